//! A few more messages, once the faults are over.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use sandtable_kind::playtime::Playtime;
use sandtable_kind::second_phase::{SecondPhase, Workload};
use sandtable_protocols::overlay::Graph;
use sandtable_protocols::overlay::check::GossipDelivery;
use sandtable_protocols::overlay::gossip::Received;
use sandtable_sim::actor::{Fact, Instant, PeerId, Rng};
use sandtable_sim::net::DropCause;
use sandtable_sim::sim::{Check, Happening, Monitor, Sim, Tap};

use super::measure::measure;
use super::player::Create;
use super::{GossipKind, Wire};
use crate::kinds::workload;

const MESSAGES: u32 = 10;

impl GossipKind {
    /// Gossip repairs nothing, so it need not wait. Each message has the network to itself.
    pub(super) fn second_phase(
        &self,
        graph: &Graph,
        is_recording: Rc<Cell<bool>>,
    ) -> Workload<Wire> {
        let graph = graph.clone();
        let length = self.keys.step.0.saturating_mul(MESSAGES * self.keys.ttl.clamp(1, 16));
        Workload {
            calm: Duration::ZERO,
            length,
            has_missed: |sim| {
                let is_idle = |it: &mut GossipDelivery| it.tally().first_copies == 0;
                sim.view().peers().len() > 1
                    && (sim.view().traffic().dropped > 0 || sim.monitor_mut().is_some_and(is_idle))
            },
            measure: Box::new(move |sim| measure(sim, sim.view().traffic().delivered, &graph)),
            begin: Box::new(move |sim| {
                is_recording.set(false);
                let (dropped_before, unreceived) =
                    (sim.view().traffic().dropped, Unreceived::default());
                sim.tap(unreceived.clone()).monitor(LateCopies {
                    dropped_before,
                    unreceived,
                    taken: 0,
                });
                let end = sim.now() + length;
                sim.monitor_mut::<Playtime>().into_iter().for_each(|playtime| playtime.end_at(end));
                workload::spread(sim, MESSAGES.into(), length, create);
            }),
        }
    }
}

/// Gossip promises no coverage on a lossy network, but one that carries next to nothing is no pass.
struct LateCopies {
    dropped_before: u64,
    unreceived: Unreceived,
    taken: u64,
}

/// Counts the copies for peers that are down, which the network is not to blame for.
#[derive(Clone, Default)]
struct Unreceived(Rc<Cell<u64>>);

impl Tap for Unreceived {
    fn on_happening(&mut self, _at: Instant, happening: &Happening) {
        if let Happening::Drop { cause: DropCause::ReceiverDown, .. } = happening {
            self.0.update(|count| count + 1);
        }
    }
}

impl Monitor for LateCopies {
    fn on_fact(&mut self, _check: &mut Check, _peer: PeerId, fact: &Fact) {
        self.taken += u64::from(fact.get::<Received>().is_some());
    }

    fn on_end(&mut self, check: &mut Check) {
        let unreceived = self.unreceived.0.get();
        let lost = check.traffic().dropped - self.dropped_before - unreceived;
        if unreceived > 0 && lost + self.taken == 0 {
            check.stalled("second-phase", "every copy went to a peer that is down for good");
        } else if lost > 0 && check.calm_since().is_none() {
            SecondPhase::judge(check, "copies", self.taken + lost, lost);
        } else if lost > 0 || check.is_live() {
            let due = u64::from(MESSAGES);
            SecondPhase::judge(check, "messages", due, due.saturating_sub(self.taken));
        }
    }
}

fn create(sim: &mut Sim<Wire>, number: u64) {
    let view = sim.view();
    let running = Vec::from_iter(view.peers().filter(|&peer| view.is_running(peer)));
    if let Some(&peer) = Rng::keyed(sim.seed(), "late creator", [number]).pick(&running) {
        sim.errand(peer, Create);
    }
}
