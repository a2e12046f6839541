//! Demands that something becomes right again once faults stop.

use std::time::Duration;

use crate::actor::Instant;
use crate::sim::{Check, Status};

/// The bookkeeping of a monitor that demands repair within a time limit.
///
/// The state must be seen right within the limit after every fault, after the start, and after
/// the workload ends. Nothing is demanded while a fault has the network in its grip.
///
/// ```
/// # use std::time::Duration;
/// # use sandtable::{Fault, check::{Check, Convergence, Monitor, Status}};
#[doc = crate::actor::countdown!()]
/// struct AllInformed(Convergence);
///
/// impl Monitor for AllInformed {
///     fn on_check(&mut self, check: &mut Check) -> Status {
///         self.0.judge(check, |check| {
///             let mut peers = check.actors_by_peer::<Countdown>();
///             let (peer, _) = peers.find(|(_, it)| it.heard.is_empty())?;
///             Some(format!("{} has heard nothing", check.blame(peer)))
///         })
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.network().latency("1s");
/// sim.monitor(AllInformed(Convergence::new("all-informed", Duration::from_secs(5))));
/// sim.fault(Fault::crash(2).at("1m").lasting("1s")).inject(0, 2);
///
/// let message = &sim.run().violations[0].message;
/// assert_eq!(message, "after 5 s without a fault, peer 2 has heard nothing");
/// assert_eq!(sim.monitor_mut::<AllInformed>().unwrap().0.longest_repair().as_secs(), 2);
/// ```
#[derive(Clone, Debug)]
pub struct Convergence {
    invariant: &'static str,
    limit: Duration,
    /// The disturbance after which the state was last seen right.
    right_after: Option<Instant>,
    alarm: Instant,
    longest: Duration,
    is_excused: bool,
}

impl Convergence {
    /// Demands repair within `limit`, or fails the named invariant.
    pub fn new(invariant: &'static str, limit: Duration) -> Self {
        Self {
            invariant,
            limit,
            right_after: None,
            alarm: Instant::ZERO,
            longest: Duration::ZERO,
            is_excused: false,
        }
    }

    /// The name of its invariant, for [`Monitor::invariants`](crate::sim::Monitor::invariants).
    pub fn invariant(&self) -> &'static str {
        self.invariant
    }

    /// The longest time that a repair has taken, to the nearest check.
    pub fn longest_repair(&self) -> Duration {
        self.longest
    }

    /// Call from `on_check`. `flaw` says what is wrong now, and is asked only when that matters.
    pub fn judge(
        &mut self,
        check: &mut Check,
        flaw: impl FnOnce(&Check) -> Option<String>,
    ) -> Status {
        let Some(calm) = check.calm_since() else {
            // A fault with no end keeps the state from ever being judged.
            if !check.has_faults_ahead() && !std::mem::replace(&mut self.is_excused, true) {
                check.excused(self.invariant, 1);
            }
            return Status::Done;
        };
        let since = calm.max(check.work_ended().unwrap_or(calm));
        if self.right_after == Some(since) {
            return Status::Done;
        }
        let (now, due) = (check.now(), since + self.limit);
        let Some(flaw) = flaw(check) else {
            check.judged(self.invariant, 1);
            self.right_after = Some(since);
            self.longest = self.longest.max(now - since);
            return Status::Done;
        };
        if now >= due {
            let limit = self.limit.as_secs_f64();
            check.overdue(self.invariant, format!("after {limit} s without a fault, {flaw}"));
        } else if self.alarm <= now {
            self.alarm = due;
            check.check_at(due);
        }
        Status::Waiting
    }
}
