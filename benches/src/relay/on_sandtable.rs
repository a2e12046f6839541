//! The relay through Sandtable's public API, with the fingerprint on, as it always is.

use sandtable::actor::Message;
use sandtable::host::Host;
use sandtable::{Actor, Address, Ctx, Latency, Roster, Sim};

use super::{BATONS_PER_PEER, Baton, LEAST_LATENCY, MOST_LATENCY, slice_length};

struct Runner {
    peers: Roster,
}

impl Runner {
    fn pass(&self, ctx: &mut Ctx<Self>, baton: Baton) {
        if let Some(next) = self.peers.pick(ctx.rng()) {
            ctx.send(next, baton);
        }
    }
}

impl Actor for Runner {
    type Message = Baton;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        (0..BATONS_PER_PEER).for_each(|id| self.pass(ctx, Baton { id, hops: 0 }));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, baton: Baton) {
        self.pass(ctx, baton.passed_on());
    }
}

pub fn set_up(peers: u32) -> Box<dyn FnMut() -> u64> {
    hosted_by(Host::Sim, peers)
}

#[cfg(feature = "relay")]
pub fn set_up_hosted(peers: u32) -> Box<dyn FnMut() -> u64> {
    hosted_by(Host::Actix, peers)
}

fn hosted_by(host: Host, peers: u32) -> Box<dyn FnMut() -> u64> {
    let mut sim = Sim::new(1);
    sim.host(host).spawn_many(peers, |birth| Runner { peers: birth.group() });
    in_slices(sim, peers)
}

pub fn in_slices<M: Message>(mut sim: Sim<M>, peers: u32) -> Box<dyn FnMut() -> u64> {
    sim.network().latency(Latency::uniform(LEAST_LATENCY, MOST_LATENCY));
    sim.event_budget(u64::MAX).run_for(LEAST_LATENCY);
    Box::new(move || {
        let before = sim.view().traffic().delivered;
        assert!(sim.run_for(slice_length(peers)));
        sim.view().traffic().delivered - before
    })
}
