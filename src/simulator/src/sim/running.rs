//! Running a simulation, to its end or by hand.

use super::event_loop::{Halt, Pace, Pause, Stop};
use super::{HasEngine, Report, Sim, View, guarded};
use crate::actor::{Instant, Message, ambient};
use crate::input::IntoDuration;

impl<M: Message> Sim<M> {
    /// Runs to the end: until a check fails, the monitors' goals are met, or nothing is left to
    /// happen. A second call gives the same report.
    ///
    /// # Panics
    /// If [`validate`](Sim::validate) fails.
    #[track_caller]
    pub fn run(&mut self) -> Report {
        (self as &mut dyn AnySim).run()
    }

    /// Handles one event. Gives false if there is none, or the run has failed.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.inject(0, 1);
    /// assert_eq!([sim.step(), sim.step(), sim.step()], [true, true, false]);
    /// ```
    #[track_caller]
    pub fn step(&mut self) -> bool {
        (self as &mut dyn AnySim).run_until_event(&mut |_| true)
    }

    /// Runs until a condition holds, asking after every event. Gives false if the run fails, falls
    /// silent or reaches its deadline first.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.inject(0, 9);
    /// assert!(sim.run_until(|view| !view.actor::<Countdown>(2).unwrap().heard.is_empty()));
    /// assert_eq!(sim.now().to_string(), "0.02s");
    /// ```
    #[track_caller]
    pub fn run_until(&mut self, mut condition: impl FnMut(&View) -> bool) -> bool {
        self.engine.prepare();
        condition(&self.view()) || (self as &mut dyn AnySim).run_until_event(&mut condition)
    }

    /// Lets simulated time pass. Gives false if the run fails meanwhile.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.inject(0, 9);
    /// assert!(sim.run_for("35ms"));
    /// assert_eq!(sim.view().actor::<Countdown>(0).unwrap().heard, [9, 6]);
    /// ```
    #[track_caller]
    pub fn run_for(&mut self, time: impl IntoDuration) -> bool {
        let until = self.now() + time.into_duration();
        (self as &mut dyn AnySim).run_to(until)
    }

    /// How many handlers have run.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.inject(0, 1);
    /// sim.run().assert_pass();
    /// assert_eq!(sim.events(), 3 + 2, "three starts and two messages");
    /// ```
    pub fn events(&self) -> u64 {
        self.engine.kernel.totals.events
    }
}

/// A [`Sim`] of any type of message. Only its scripts need the type.
pub(crate) trait AnySim: HasEngine {
    fn run_script(&mut self, key: u64);
}

impl dyn AnySim {
    #[track_caller]
    pub fn run(&mut self) -> Report {
        if let Some(report) = &self.engine().pace.report {
            return report.clone();
        }
        self.engine().prepare();
        let Pace { deadline, stop, .. } = self.engine().pace;
        let halt = match (self.engine().is_steered(), self.engine().is_guided()) {
            (true, _) => self.steer_to_the_end(),
            (_, true) => self.guide(deadline.min(stop)),
            _ => None,
        };
        let Pace { deadline, stop, .. } = self.engine().pace;
        let halt = halt.unwrap_or_else(|| self.drive(deadline.min(stop), true, None));
        self.engine().conclude(halt, deadline < stop)
    }

    #[track_caller]
    fn run_until_event(&mut self, stop: &mut dyn FnMut(&View) -> bool) -> bool {
        let deadline = self.engine().pace.deadline;
        self.drive(deadline, false, Some(stop)) == Halt::Asked
    }

    #[track_caller]
    fn run_to(&mut self, until: Instant) -> bool {
        let passing = self.drive(until, false, None) != Halt::Failed;
        if passing {
            let engine = self.engine();
            (engine.kernel.totals.now, engine.pace.last_event) = (until, until);
        }
        passing
    }

    #[track_caller]
    pub(super) fn drive(&mut self, limit: Instant, to_goals: bool, mut stop: Stop) -> Halt {
        self.engine().prepare();
        if self.engine().pace.report.is_some() {
            return Halt::Failed;
        }
        if self.engine().is_steered() {
            self.engine().entangle("the test drives the run by hand", true);
            self.engine().kernel.catch_up();
        }
        let halt = guarded(self, |sim| {
            loop {
                match sim.engine().event_loop(limit, to_goals, &mut stop) {
                    Pause::Halt(halt) => return halt,
                    Pause::Script(key) => {
                        ambient::set_clock(sim.engine().now());
                        sim.run_script(key);
                    }
                }
                sim.engine().prepare();
                if sim.engine().finish_event(&mut stop) {
                    return Halt::Asked;
                }
            }
        });
        halt.unwrap_or(Halt::Failed)
    }
}
