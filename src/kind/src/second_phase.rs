//! The fresh workload that follows the faults, for the kinds that excuse misses among them.

use std::time::Duration;

use sandtable_sim::actor::{Instant, Message};
use sandtable_sim::sim::{Check, Monitor, Sim};

use crate::{Metrics, Stage};

const INVARIANT: &str = "second-phase";

/// Plans a second phase, and keeps what came of it.
pub struct SecondPhase {
    /// Why there is none, until there is.
    skipped: Option<&'static str>,
    /// The kind's metrics as it began. They are the run's, so that it changes no figure.
    metrics: Option<Metrics>,
}

type Script<M, T> = Box<dyn FnOnce(&mut Sim<M>) -> T>;

/// What a kind's second phase is made of.
pub struct Workload<M: Message> {
    /// How long after the last fault it begins.
    pub calm: Duration,
    /// How long it takes.
    pub length: Duration,
    /// Whether any of the first phase went wrong or undone, which must have been excused.
    pub has_missed: fn(&mut Sim<M>) -> bool,
    pub measure: Script<M, Option<Metrics>>,
    pub begin: Script<M, ()>,
}

impl SecondPhase {
    /// A run that has missed anything must have its second phase. One that had faults and missed
    /// nothing has it too, unless that would take real minutes, or outlast the deadline.
    pub fn plan<M: Message>(sim: &mut Sim<M>, stage: &Stage, workload: Workload<M>) {
        let Workload { calm, length, has_missed, measure, begin } = workload;
        let (is_live, deadline) = (stage.is_live(), Instant::ZERO + stage.deadline());
        let (limit, series) = (stage.repair_limit(), stage.series().clone());
        sim.monitor(Self { skipped: Some("the run ended before it"), metrics: None });
        sim.after_faults(Duration::ZERO, move |sim| {
            let skipped = match sim.view().last_fault() {
                _ if has_missed(sim) => None,
                None => Some("no fault hit, and nothing was missed"),
                Some(_) if is_live => Some("nothing was missed in this live run"),
                Some(last) if (last + calm).max(sim.now()) + length + limit > deadline => {
                    Some("nothing was missed, and the deadline leaves no time for it")
                }
                Some(_) => None,
            };
            if skipped.is_some() {
                return Self::of(sim).skipped = skipped;
            }
            series.end_at(sim.now());
            sim.after_faults(calm, |sim| {
                *Self::of(sim) = Self { skipped: None, metrics: measure(sim) };
                begin(sim);
            });
        });
    }

    fn of<M: Message>(sim: &mut Sim<M>) -> &mut Self {
        sim.monitor_mut().expect("`plan` has added it")
    }

    /// The metrics of the first phase, if a second has begun.
    pub fn first_metrics<M: Message>(sim: &mut Sim<M>) -> Option<Metrics> {
        sim.monitor_mut::<Self>()?.metrics.take()
    }

    /// Gives the verdict on a second phase in which so many `things` were due, and so many missed.
    ///
    /// A miss that has come this far was put down to a fault that never ends, or to the network's
    /// own loss. Neither may pass for a working protocol.
    pub fn judge(check: &mut Check, things: &str, due: u64, missed: u64) {
        let missed_words = format!("{missed} of its {due} {things} went wrong");
        if due == 0 {
            check.stalled(
                INVARIANT,
                format!("once the faults were over, no peer was left for any {things}"),
            );
        } else if missed > 0 && check.calm_since().is_none() {
            check.stalled(
                INVARIANT,
                format!("a fault of the network never ended, and {missed_words}"),
            );
        } else if 2 * missed > due {
            check.stalled(INVARIANT, format!("the network loses too much: {missed_words}"));
        }
    }
}

impl Monitor for SecondPhase {
    fn invariants(&self) -> Vec<&str> {
        vec![INVARIANT]
    }

    fn on_end(&mut self, check: &mut Check) {
        match self.skipped {
            Some(why) => check.skip(INVARIANT, why),
            None => check.judged(INVARIANT, 1),
        }
    }
}
