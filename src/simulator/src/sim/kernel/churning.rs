//! Makes peers come and go as a [`Churn`] says.

use std::collections::BTreeMap;

use super::lives::{Absence, Cause};
use super::{Event, Kernel};
use crate::actor::PeerId;
use crate::sim::Churn;
use crate::sim::fault::Schedule;

#[derive(Default)]
pub(in crate::sim) struct Churning {
    pub model: Option<Churn>,
    /// The peers that have a change ahead.
    pub(super) schedules: BTreeMap<PeerId, Schedule>,
}

impl Kernel {
    /// Gives a new peer its schedule, and says whether it starts up.
    pub(super) fn enrol_in_churn(&mut self, peer: PeerId) -> bool {
        let Some(model) = &self.churn.model else { return true };
        let schedule = model.schedule(self.seed, peer, self.totals.now, !self.started);
        let up = schedule.is_up();
        let will_end = self.await_change(peer, schedule);
        if !up {
            self.absences.entry(peer).or_default().push(Absence { cause: Cause::Churn, will_end });
        }
        up
    }

    pub(super) fn churn_peer(&mut self, peer: PeerId) {
        let (Some(model), Some(mut schedule)) =
            (&self.churn.model, self.churn.schedules.remove(&peer))
        else {
            return;
        };
        let (graceful, wipes) = (model.advance(&mut schedule), model.wipes());
        let up = schedule.is_up();
        let will_end = self.await_change(peer, schedule);
        if up {
            self.end_absences(peer, |cause| cause == Cause::Churn);
            return;
        }
        self.take_down(peer, Absence { cause: Cause::Churn, will_end }, graceful);
        if wipes {
            self.wipe(peer);
        }
    }

    fn await_change(&mut self, peer: PeerId, schedule: Schedule) -> bool {
        let Some(at) = schedule.next_change() else { return false };
        self.churn.schedules.insert(peer, schedule);
        self.schedule(at, Event::Churn(peer));
        true
    }
}
