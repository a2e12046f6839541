//! Runs a case that the lab has changed: as its seed has it, but for the moves that were made.

use std::rc::Rc;

use serde::Serialize;

use super::event_loop::Halt;
use super::kernel::Handled;
use super::order::Slot;
use super::{AnySim, Engine, Sim, guarded};
use crate::actor::{Instant, Message, PeerId};

/// The number of the script that a click runs. Those of a set-up count from 1.
pub(super) const CLICK: u64 = 0;

pub(super) type OnClick<M> = Rc<dyn Fn(&mut Sim<M>, PeerId, [f64; 2])>;

/// A run just before one of its steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Glimpse {
    pub pending: Vec<Pending>,
    pub unlisted: usize,
    /// By peer.
    pub can_crash: Vec<bool>,
    pub clickers: u32,
}

/// An event that is waiting.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Pending {
    pub slot: Slot,
    pub due: Instant,
    pub words: String,
    /// Whether it can come next, and whether it will unless a move is made.
    pub is_open: bool,
    pub is_normal: bool,
    pub is_on_network: bool,
    /// Whether a move has held it back, so that it waits until no other message is due.
    pub is_overtaken: bool,
}

impl<M: Message> Sim<M> {
    /// Lets the first so many peers act on a click in the lab, at shares of a picture's sides.
    #[doc(hidden)]
    pub fn on_click(&mut self, peers: u32, act: impl Fn(&mut Self, PeerId, [f64; 2]) + 'static) {
        self.engine.kernel.clickers = peers;
        self.on_click = Some(Rc::new(act));
    }

    pub(super) fn click(&mut self) {
        let click = self.on_click.clone().zip(self.engine.kernel.steering().click.take());
        click.into_iter().for_each(|(act, (peer, at))| act(self, peer, at));
    }
}

impl Engine {
    pub(super) fn is_guided(&self) -> bool {
        self.kernel.steering.as_ref().is_some_and(|steering| steering.order.seeded)
    }

    /// If this is the step that the lab has asked about, notes what is waiting, and says so.
    pub(super) fn stops_for_a_glimpse(&mut self) -> bool {
        let is_due = self.setup.case.probe.glimpse_at == Some(self.kernel.steering().step);
        if is_due {
            self.kernel.steering().account.glimpse = Some(self.kernel.glimpse());
        }
        is_due
    }

    /// Notes when a step was over, if the lab is asking.
    pub(super) fn note_step(&mut self) {
        let now = self.setup.case.probe.glimpse_at.map(|_| self.now());
        self.kernel.steering().account.steps.extend(now);
    }
}

impl dyn AnySim {
    /// Runs up to the last move. Gives how the run ends, unless it is to go on by itself.
    pub(super) fn guide(&mut self, limit: Instant) -> Option<Halt> {
        self.engine().note_step();
        self.engine().kernel.steering().step = 1;
        loop {
            let engine = self.engine();
            if engine.monitors.verdicts.outcome.is_some() {
                return Some(Halt::Failed);
            } else if engine.stops_for_a_glimpse() {
                return Some(Halt::Asked);
            }
            let (glimpse_at, steering) =
                (engine.setup.case.probe.glimpse_at, engine.kernel.steering());
            let (step, next) = (steering.step, steering.first_unmade_step());
            if next.is_some_and(|next| next <= step) && self.depart() {
                continue;
            }
            let until = next.into_iter().chain(glimpse_at).min()?;
            if let Some(halt) = self.take_steps(until.saturating_sub(step).max(1), limit) {
                return Some(halt);
            }
        }
    }

    fn take_steps(&mut self, count: u32, limit: Instant) -> Option<Halt> {
        let (is_asked, mut times) =
            (self.engine().setup.case.probe.glimpse_at.is_some(), Vec::new());
        let (mut taken, mut events) = (0, self.engine().kernel.totals.events);
        let mut count_down = |view: &super::View| {
            times.extend(is_asked.then_some(view.0.totals.now));
            (taken, events) = (taken + 1, view.0.totals.events);
            taken == count
        };
        let halt = self.drive(limit, true, Some(&mut count_down));
        let engine = self.engine();
        engine.kernel.steering().step += taken;
        engine.kernel.steering().account.steps.append(&mut times);
        // A step that fails the run is not counted above.
        if engine.kernel.totals.events > events {
            engine.note_step();
        }
        (halt != Halt::Asked).then_some(halt)
    }

    /// Makes the move that is due, and says whether it could be made.
    fn depart(&mut self) -> bool {
        let has_moved = guarded(self, |sim| {
            let handled = sim.engine().kernel.steer();
            // What was overtaken is overdue, and the clock must not go back for it.
            sim.engine().kernel.catch_up();
            if let Handled::Script(key) = handled? {
                sim.run_script(key);
            }
            let engine = sim.engine();
            engine.prepare();
            engine.after_event();
            engine.pace.check_now(engine.kernel.totals.now);
            Some(())
        });
        if has_moved != Some(None) {
            self.engine().kernel.steering().step += 1;
            self.engine().note_step();
        }
        has_moved != Some(None)
    }
}
