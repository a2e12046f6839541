//! Runs a case whose order an exhaustive search has chosen, step by step.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use super::event_loop::Halt;
use super::guided::Glimpse;
use super::kernel::{Handled, Mergeable};
use super::native::Native;
use super::order::{Departure, Licence};
use super::{AnySim, Engine, Looks, Sim, guarded};
use crate::actor::{Actor, Instant, Message, SEED_WAS_READ, hash_by_std};

/// What a cycle with no goal may take, before it is called endless.
const EVENTS_OF_A_CYCLE: u64 = 100_000;

/// What became of a steered run.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Steered {
    /// Each departure that was made, in words.
    pub departures: Vec<(Instant, String)>,
    /// The step of each.
    pub made_at: Vec<u32>,
    /// For the lab: when each step was over, and what was waiting before the one that it asked about.
    pub steps: Vec<Instant>,
    pub glimpse: Option<Glimpse>,
    /// Those that could follow the last.
    pub next: Vec<Departure>,
    /// What the set-up's network and chaos allow.
    pub allowed: Licence,
    /// When the cycle began and ended, if the order has one.
    pub cycle: Option<(Instant, Instant)>,
    pub met_steps: bool,
    pub met_timeouts: bool,
    /// Why orders cannot be merged, each with whether it also means that something was sampled.
    pub entanglements: BTreeMap<String, bool>,
    pub samples: BTreeSet<Sample>,
}

/// Something that a search tries in one way, or not at all, and that does not hinder merging.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sample(pub &'static str);

impl Sample {
    pub const DRAW: Self = Self("an actor draws from more than 16 values");
    pub const SEED: Self = Self("the set-up or an actor reads the seed");
    pub const STOP: Self = Self("`stop_at` ends some runs, and another timing might get further");
    pub const AFTERMATH: Self = Self("what follows the workload runs in the normal order alone");
    pub const CHAOS: Self = Self("the chaos has clock faults, joins or leaves, and no run has");
}

impl<M: Message> Sim<M> {
    /// Lets an [exhaustive search](crate::check::Search) treat actors of this type that hash alike
    /// as one state, however they came to it. Its `Hash` must cover all that it remembers. Other
    /// runs ignore this.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{Actor, Address, Ctx, Sim, check::Search};
    /// #[derive(Clone, Hash)]
    /// struct Adder { sum: u32 }
    ///
    /// impl Actor for Adder {
    ///     type Message = u32;
    ///     type Timer = ();
    ///
    ///     fn on_start(&mut self, ctx: &mut Ctx<Self>) {
    ///         ctx.send(sandtable::PeerId(0).address(), self.sum);
    ///     }
    ///
    ///     fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, amount: u32) {
    ///         self.sum += amount;
    ///     }
    /// }
    ///
    /// let setup = |sim: &mut Sim<u32>| _ = sim.spawn_many(4, |birth| Adder { sum: birth.rank() });
    /// assert_eq!(Search::new().run(setup)?.endings, 24, "four messages have 24 orders");
    /// assert_eq!(Search::new().run(|sim| setup(sim.merge::<Adder>()))?.endings, 1);
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn merge<A: Actor<Message = M> + Clone + Hash>(&mut self) -> &mut Self {
        fn actor<A: Actor>(host: &dyn Any) -> Option<&A> {
            host.downcast_ref::<Native<A>>().map(Native::actor)
        }
        let how = Mergeable {
            hash: |host| actor::<A>(host).map(hash_by_std),
            copy: |host| Some(Box::new(Native::new(actor::<A>(host)?.clone()))),
        };
        self.engine.kernel.merged.insert(TypeId::of::<Native<A>>(), how);
        self
    }
}

impl Engine {
    pub(crate) fn is_steered(&self) -> bool {
        self.kernel.view().is_steered()
    }

    pub(crate) fn stop(&self) -> Instant {
        self.pace.stop
    }

    /// Takes over the order of events, and all that the network left to chance.
    pub(super) fn begin_steering(&mut self) {
        let has_own_timers = self.kernel.clock.is_none();
        let Some(order) = self.setup.case.order.clone().filter(|_| has_own_timers) else { return };
        self.kernel.begin_steering(order, self.setup.case.probe.licence);
        if !self.is_steered() {
            return;
        }
        let account = &mut self.kernel.steering().account;
        account.allowed = self.setup.allowed;
        account.samples.extend(self.setup.has_other_faults.then_some(Sample::CHAOS));
        self.kernel.turn.is_under_chaos |= self.setup.draw_storm.take().is_some();
        self.monitors.hearing = Some(Box::default());
    }

    /// Call whenever the network or the plan may have changed.
    pub(super) fn take_chance_out_of_the_network(&mut self) {
        let (loses, duplicates) = self.kernel.wire.settings.leave_nothing_to_chance();
        let steering = self.kernel.steering();
        let most = &mut steering.account.allowed.most;
        most.losses |= u8::from(loses);
        most.duplicates |= u8::from(duplicates);
        if steering.step > 0 {
            self.entangle("a script changes the network or the faults", false);
        }
    }

    /// What a script can change, apart from peers, the network and the faults.
    fn settings(&self) -> impl PartialEq + use<> {
        let (pace, turn) = (&self.pace, &self.kernel.turn);
        let counts = (self.view().peers().len(), self.scripts_added, turn.disabled.len());
        (counts, pace.stop, pace.deadline, pace.limits.event_budget, turn.is_under_chaos)
    }

    pub(super) fn entangle(&mut self, why: &str, is_sampled: bool) {
        self.kernel.steering().account.entanglements.insert(why.to_owned(), is_sampled);
    }

    /// The account of the run so far, if its case has an order.
    pub(crate) fn account(&mut self) -> Option<&mut Steered> {
        self.kernel.steering.as_ref()?;
        if self.is_steered() {
            let reasons = self.kernel.entanglements();
            reasons.into_iter().for_each(|(why, is_sampled)| self.entangle(why, is_sampled));
        }
        let hearing =
            self.monitors.hearing.as_mut().map(|it| std::mem::take(&mut it.entanglements));
        let has_second_phase = self.monitors.has_second_phase();
        let steering = self.kernel.steering();
        steering.account.entanglements.extend(hearing.into_iter().flatten());
        steering.account.samples.extend(has_second_phase.then_some(Sample::AFTERMATH));
        steering.account.samples.extend(SEED_WAS_READ.get().then_some(Sample::SEED));
        Some(&mut steering.account)
    }

    /// Leaves the run to itself, with deadlines that count from now. Says whether to let it go on.
    fn end_steering(&mut self) -> bool {
        self.account();
        let (now, has_goal) =
            (self.now(), self.monitors.has_goal() || self.monitors.has_work_left());
        let steering = self.kernel.steering();
        let cycle = steering.account.cycle.as_mut().map(|(_, end)| *end = now);
        let is_endless = cycle.is_some() && steering.timeouts == steering.timeouts_before_cycle;
        let is_endless = is_endless && self.kernel.has_only_messages();
        self.kernel.end_steering();
        let (pace, events) = (&mut self.pace, self.kernel.totals.events);
        pace.deadline = Instant(pace.deadline.0.saturating_add(now.0));
        if has_goal {
            pace.stop = Instant(pace.stop.0.saturating_add(now.0));
        } else if is_endless {
            pace.limits.event_budget.get_or_insert(events + EVENTS_OF_A_CYCLE);
        }
        pace.check_now(now);
        has_goal || is_endless && pace.stop == Instant::NEVER
    }
}

impl dyn AnySim {
    /// Takes one step, and runs every check. Says whether there was one, and the run still passes.
    pub fn steer(&mut self) -> bool {
        let engine = self.engine();
        if engine.monitors.verdicts.outcome.is_some() {
            return false;
        }
        let (now, stop, steering) = (engine.now(), engine.stop(), engine.kernel.steering());
        steering.stop = stop;
        let is_first = steering.step == 0;
        if steering.order.cycle == Some(steering.step) {
            steering.account.cycle = Some((now, now));
            steering.timeouts_before_cycle = steering.timeouts;
        }
        let has_moved = guarded(self, |sim| {
            if !is_first {
                match sim.engine().kernel.steer() {
                    None => return false,
                    Some(Handled::Script(key)) => sim.run_steered_script(key),
                    Some(_) => {}
                }
            }
            let engine = sim.engine();
            engine.prepare();
            engine.after_event();
            if engine.monitors.verdicts.outcome.is_none() {
                engine.monitors.check(&mut engine.kernel);
            }
            true
        });
        if has_moved != Some(false) {
            self.engine().kernel.end_step();
            self.engine().note_step();
        }
        has_moved == Some(true) && self.engine().monitors.verdicts.outcome.is_none()
    }

    fn run_steered_script(&mut self, key: u64) {
        let before = self.engine().settings();
        self.engine().was_reached_into = false;
        self.engine().kernel.totals.looks.take();
        self.run_script(key);
        let engine = self.engine();
        let looks = engine.kernel.totals.looks.get();
        if looks.has(Looks::TIME) {
            engine.entangle("a script reads the time", true);
        }
        if looks.has(Looks::TRAFFIC) {
            engine.entangle("a script counts messages", false);
        }
        if engine.was_reached_into || engine.settings() != before {
            engine.entangle("a script changes the set-up", false);
        }
        engine
            .monitors
            .hearing
            .iter_mut()
            .for_each(|hearing| hearing.looks_of_script = Some(looks));
    }

    /// Takes all the steps that are left. Gives how the run ends, unless it is to go on by itself.
    pub(super) fn steer_to_the_end(&mut self) -> Option<Halt> {
        while self.steer() {
            if self.engine().stops_for_a_glimpse() {
                return Some(Halt::Asked);
            }
        }
        let engine = self.engine();
        let goes_on = engine.end_steering();
        // Goals are asked before any overdue timer fires, so that the state alone decides.
        let is_met = goes_on
            && engine.monitors.verdicts.outcome.is_none()
            && guarded(engine, |it| it.monitors.check(&mut it.kernel)) == Some(true);
        match engine.monitors.verdicts.outcome {
            Some(_) => Some(Halt::Failed),
            None if is_met => Some(Halt::GoalsMet),
            None => (!goes_on).then_some(Halt::Asked),
        }
    }
}
