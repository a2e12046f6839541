//! A few more messages, once the faults are over.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use sandtable_kind::playtime::Playtime;
use sandtable_kind::second_phase::Workload;
use sandtable_protocols::overlay::Graph;
use sandtable_protocols::overlay::check::GossipDelivery;
use sandtable_sim::actor::Rng;
use sandtable_sim::sim::Sim;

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
                sim.monitor_mut::<GossipDelivery>().is_some_and(|it| it.tally().messages == 0)
            },
            measure: Box::new(move |sim| measure(sim, sim.view().traffic().delivered, &graph)),
            begin: Box::new(move |sim| {
                is_recording.set(false);
                let end = sim.now() + length;
                sim.monitor_mut::<Playtime>().into_iter().for_each(|playtime| playtime.end_at(end));
                workload::spread(sim, MESSAGES.into(), length, create);
            }),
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
