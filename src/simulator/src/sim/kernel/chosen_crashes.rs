//! The crashes of a steered run, between handlers and within them. Each is an ordinary fault.

use super::Kernel;
use super::departures::fate;
use super::plan::Shot;
use super::steering::Steering;
use crate::actor::{Instant, PeerId, Topic};
use crate::sim::order::{Licence, Return};
use crate::sim::{Fault, FaultKind, Strike};

impl Kernel {
    fn crash_of(&self, peer: PeerId, then: Return) -> Strike {
        let downtime = self.steering.as_ref().map(|steering| steering.order.downtime);
        Strike {
            peers: Some(vec![peer.0]),
            lasting: downtime.filter(|_| then != Return::Never),
            wipe: then == Return::Wiped,
            within_budget: self.plan.is_steered,
            ..Strike::new(FaultKind::Crash, self.totals.now - Instant::ZERO)
        }
    }

    pub fn may_crash(&self, peer: PeerId, then: Return) -> bool {
        match self.plan.is_steered {
            true => self.view().can_spare(&self.crash_of(peer, then)),
            false => self.is_up(peer),
        }
    }

    /// It strikes once the monitors have heard what came before, as a triggered fault does.
    pub(super) fn crash(&mut self, peer: PeerId, then: Return) {
        let fault = self.enlist(Fault::from(self.crash_of(peer, then)));
        self.plan.triggered.push_front(Shot { fault, peers: vec![peer], cuts_handler: true });
        let steering = self.steering();
        steering.crashes.push(fault);
        steering.used.crashes = steering.used.crashes.saturating_add(1);
    }

    /// After how many of its effects the handler that has just run is to crash, and what follows.
    #[cold]
    pub(super) fn roll_crash_point(&mut self, peer: PeerId, effects: u32) -> Option<(u32, Return)> {
        let kinds = Return::ALL.len() as u32;
        let sides = 1 + effects.checked_sub(1).filter(|&points| points > 0)? * kinds;
        let point =
            |value: u32| (value.div_ceil(kinds), Return::ALL[((value - 1) % kinds) as usize]);
        let Steering { licence, used, .. } = *self.steering();
        let licence = licence.filter(|it| used.crashes < it.most.crashes);
        let returns = licence.into_iter().flat_map(Licence::returns);
        let returns = Vec::from_iter(returns.filter(|&then| self.may_crash(peer, then)));
        let open = (1..sides).filter(|&value| returns.contains(&point(value).1)).collect();
        let value = self.turn.rng.dice().roll(sides, |_| Topic::CrashPoint(open));
        (value > 0).then(|| point(value)).filter(|&(_, then)| self.may_crash(peer, then))
    }

    #[cold]
    pub(super) fn crash_within_handler(
        &mut self,
        peer: PeerId,
        (done, then): (u32, Return),
        of: u32,
    ) {
        let fate = fate(then);
        let words = format!("{peer} crashes after {done} of its handler's {of} effects{fate}");
        self.steering().cuts.push(words);
        self.crash(peer, then);
    }
}
