//! All of a simulation that does not depend on the type of its messages, and so is compiled once.

use std::any::{Any, TypeId};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use super::event_loop::Pace;
use super::kernel::{Event, Kernel};
use super::messages::Messages;
use super::monitors::Monitors;
use super::outside::Surroundings;
use super::process::{Handler, Process};
use super::{Churn, Fault, Monitor, Nemesis, Outcome, Setup, Tap, View, Violation, log, panics};
use crate::actor::{Instant, PeerId, SEED_WAS_READ, SharedMemory, ambient};

pub(crate) struct Engine {
    pub kernel: Kernel,
    pub monitors: Monitors,
    pub(super) pace: Pace,
    pub setup: Setup,
    pub(super) scripts_added: u64,
    /// Set when the test is handed a monitor or the budget, or adds a monitor.
    pub(super) was_reached_into: bool,
    offers: Vec<Box<dyn Any>>,
}

impl Engine {
    pub(super) fn new(seed: u64, messages: Box<dyn Messages>, message_type: TypeId) -> Self {
        log::install_from_environment();
        SEED_WAS_READ.set(false);
        Self {
            kernel: Kernel::new(seed, messages, message_type),
            monitors: Monitors::default(),
            pace: Pace::default(),
            setup: Setup::new(seed),
            scripts_added: 0,
            was_reached_into: false,
            offers: Vec::new(),
        }
    }

    pub fn view(&self) -> View<'_> {
        self.kernel.view()
    }

    #[inline]
    pub(super) fn now(&self) -> Instant {
        self.kernel.totals.now
    }

    pub(super) fn plan_fault(&mut self, fault: Fault) {
        self.pace.validated = false;
        if self.setup.admits_next_fault() {
            self.kernel.plan_fault(fault);
        }
    }

    #[track_caller]
    pub(super) fn set_churn(&mut self, churn: Churn) {
        assert!(!self.kernel.started, "churn must be set before the run begins");
        self.pace.validated = false;
        self.kernel.churn.model = Some(churn);
    }

    pub fn unleash(&mut self, nemesis: Box<dyn Nemesis>) {
        self.kernel.unleash(nemesis);
    }

    pub(super) fn expect_mark(&mut self, mark: &'static str) {
        self.kernel.turn.marks.entry(mark).or_default();
    }

    pub fn add_monitor(&mut self, monitor: Box<dyn Monitor>, type_name: &'static str) {
        (self.kernel.history.is_wanted, self.was_reached_into) = (true, true);
        self.monitors.add(monitor, type_name);
    }

    pub fn monitor_mut<T: Monitor>(&mut self) -> Option<&mut T> {
        self.was_reached_into = true;
        self.monitors.monitor()
    }

    /// Lists an invariant in the report, for a monitor that gains one after it was added.
    pub fn declare_invariant(&mut self, name: &str) {
        self.monitors.verdicts.tally.declare(name);
    }

    pub fn add_taps(&mut self, taps: Vec<Box<dyn Tap>>) {
        for mut tap in taps {
            self.offers.iter().for_each(|offer| tap.on_offer(&**offer));
            self.kernel.taps.push(tap);
            self.kernel.turn.notes_reads = true;
        }
    }

    /// Shows a value to every tap, those that are added later too.
    pub fn offer_to_taps(&mut self, offer: Box<dyn Any>) {
        self.kernel.taps.iter_mut().for_each(|tap| tap.on_offer(&*offer));
        self.offers.push(offer);
    }

    /// Gives the number by which the event loop will ask for the script.
    pub(super) fn schedule_script(&mut self, at: Instant) -> u64 {
        self.scripts_added += 1;
        self.kernel.schedule(at, Event::Script(self.scripts_added));
        self.scripts_added
    }

    /// Likewise, for a script that waits for so much calm after the last fault.
    pub(super) fn schedule_script_after_faults(&mut self, calm: Duration) -> u64 {
        self.scripts_added += 1;
        self.monitors.add_script_after_faults(calm, self.scripts_added);
        self.kernel.schedule_check(self.now());
        self.scripts_added
    }

    /// Runs a handler on a peer whose native process is of the type `host`, and says whether it
    /// ran with no panic.
    #[track_caller]
    pub(super) fn call(
        &mut self,
        peer: PeerId,
        host: TypeId,
        actor: &str,
        handler: &mut Handler,
    ) -> bool {
        self.prepare();
        if self.monitors.verdicts.outcome.is_some() || !self.view().is_running(peer) {
            return false;
        }
        let native = self.kernel.process_mut(peer).and_then(Process::native);
        assert!(native.is_some_and(|native| (*native).type_id() == host), "{peer} is no {actor}");
        let ran = guarded(self, |engine| {
            engine.kernel.call(peer, handler);
            engine.after_event();
        });
        ran.is_some()
    }

    fn surroundings(&self) -> Option<Surroundings> {
        self.kernel.clock.as_ref()?.surroundings()
    }

    fn fail_for_panic(&mut self, panic: &(dyn Any + Send)) {
        let ours = if self.setup.finished { "a check or a script" } else { "the set-up" };
        let peer = self.kernel.abandon_turn();
        let who = peer.map_or(ours.to_owned(), |peer| peer.to_string());
        let (invariant, message) = match panic.downcast_ref() {
            Some(SharedMemory(words)) => ("no-shared-memory", format!("at {who}, {words}")),
            None => match ambient::take_breach().as_ref().or(panic.downcast_ref()) {
                Some(ambient::Breach { invariant, words }) => {
                    (*invariant, format!("{who} {words}"))
                }
                None => ("no-panic", format!("{who} panicked: {}", panics::text(panic))),
            },
        };
        let violation = Violation { peer, ..Violation::new(invariant, self.now(), message) };
        self.monitors.verdicts.fail(Outcome::Violation, violation);
    }
}

pub(crate) trait HasEngine {
    fn engine(&mut self) -> &mut Engine;
}

impl HasEngine for Engine {
    fn engine(&mut self) -> &mut Engine {
        self
    }
}

/// Turns a panic, in an actor or in a check, into a violation.
pub(crate) fn guarded<S: HasEngine + ?Sized, R>(
    sim: &mut S,
    run: impl FnOnce(&mut S) -> R,
) -> Option<R> {
    let (mut run, mut result) = (Some(run), None);
    let surroundings = sim.engine().surroundings();
    if let Err(panic) = catch(surroundings, &mut || result = run.take().map(|run| run(sim))) {
        sim.engine().fail_for_panic(&*panic);
    }
    result
}

fn catch(surroundings: Option<Surroundings>, run: &mut dyn FnMut()) -> std::thread::Result<()> {
    catch_unwind(AssertUnwindSafe(|| match surroundings {
        Some(surround) => surround(run),
        None => run(),
    }))
}
