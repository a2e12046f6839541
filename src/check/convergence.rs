//! Demands that something becomes right again once faults stop.

use std::time::Duration;

use crate::actor::Instant;
use crate::sim::{Check, Status};

/// The bookkeeping of a monitor that demands repair within a time limit.
///
/// The state must be seen right within the limit after every fault, after the start, and after
/// the workload ends. Nothing is demanded while a fault has the network in its grip.
#[derive(Clone, Debug)]
pub struct Convergence {
    invariant: &'static str,
    limit: Duration,
    /// The disturbance after which the state was last seen right.
    right_after: Option<Instant>,
    alarm: Instant,
    longest: Duration,
}

impl Convergence {
    /// Demands repair within `limit`, or fails the named invariant.
    pub fn new(invariant: &'static str, limit: Duration) -> Self {
        Self { invariant, limit, right_after: None, alarm: Instant::ZERO, longest: Duration::ZERO }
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
        let Some(calm) = check.calm_since() else { return Status::Done };
        let since = calm.max(check.work_ended().unwrap_or(calm));
        if self.right_after == Some(since) {
            return Status::Done;
        }
        let (now, due) = (check.now(), since + self.limit);
        let Some(flaw) = flaw(check) else {
            self.right_after = Some(since);
            self.longest = self.longest.max(now - since);
            return Status::Done;
        };
        if now >= due {
            let limit = self.limit.as_secs_f64();
            check.violation(self.invariant, format!("after {limit} s without a fault, {flaw}"));
        } else if self.alarm <= now {
            self.alarm = due;
            check.check_at(due);
        }
        Status::Waiting
    }
}
