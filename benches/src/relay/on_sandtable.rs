//! The relay through Sandtable's public API, with the fingerprint on, as it always is.

use std::marker::PhantomData;

use sandtable::actor::Message;
use sandtable::host::Host;
use sandtable::{Actor, Address, Ctx, Fault, Latency, PeerId, Roster, Sim};
use serde::Serialize;

use super::{BATONS_PER_PEER, Baton, LEAST_LATENCY, MOST_LATENCY, slice_length};

/// What a baton carries besides: nothing, or the 240 bytes that make it 256.
trait Load: Message + Default {}
impl Load for () {}
impl Load for [u64; 30] {}

#[derive(Clone, Debug, Serialize)]
struct Loaded<L> {
    baton: Baton,
    load: L,
}

impl<L: Load> Loaded<L> {
    fn new(id: u64) -> Self {
        Self { baton: Baton { id, hops: 0 }, load: L::default() }
    }
}

struct Runner<L> {
    peers: Roster,
    load: PhantomData<L>,
}

impl<L: Load> Runner<L> {
    fn pass(&self, ctx: &mut Ctx<Self>, message: Loaded<L>) {
        if let Some(next) = self.peers.pick(ctx.rng()) {
            ctx.send(next, message);
        }
    }
}

impl<L: Load> Actor for Runner<L> {
    type Message = Loaded<L>;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        (0..BATONS_PER_PEER).for_each(|id| self.pass(ctx, Loaded::new(id)));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, mut message: Loaded<L>) {
        message.baton = message.baton.passed_on();
        self.pass(ctx, message);
    }
}

fn runners<L: Load>(host: Host, peers: u32) -> Sim<Loaded<L>> {
    let mut sim = Sim::new(1);
    sim.host(host).spawn_many(peers, |birth| Runner { peers: birth.group(), load: PhantomData });
    sim
}

pub fn set_up(peers: u32) -> Box<dyn FnMut() -> u64> {
    in_slices(runners::<()>(Host::Sim, peers), peers)
}

pub fn set_up_heavy(peers: u32) -> Box<dyn FnMut() -> u64> {
    in_slices(runners::<[u64; 30]>(Host::Sim, peers), peers)
}

#[cfg(feature = "relay")]
pub fn set_up_hosted(peers: u32) -> Box<dyn FnMut() -> u64> {
    in_slices(runners::<()>(Host::Actix, peers), peers)
}

/// With 1% loss and uplinks of 1 Mbit/s. One peer is down, one is cut off and one is delayed.
pub fn set_up_faulty(peers: u32) -> Box<dyn FnMut() -> u64> {
    let mut sim = runners::<()>(Host::Sim, peers);
    sim.network().loss(0.01).bandwidth(1_000_000);
    sim.fault(Fault::crash(0)).fault(Fault::partition(1)).fault(Fault::delay(2, "10ms", "50ms"));
    begin(&mut sim);
    let (slice, mut replaced) = (slice_length(peers).min(MOST_LATENCY), 0);
    Box::new(move || {
        let before = sim.view().traffic().delivered;
        assert!(sim.run_for(slice));
        // The batons that were lost are replaced, or soon none would be left.
        while replaced < sim.view().traffic().dropped {
            sim.inject(PeerId((replaced % u64::from(peers)) as u32), Loaded::new(replaced));
            replaced += 1;
        }
        sim.view().traffic().delivered - before
    })
}

fn begin<M: Message>(sim: &mut Sim<M>) {
    sim.network().latency(Latency::uniform(LEAST_LATENCY, MOST_LATENCY));
    sim.event_budget(u64::MAX).run_for(LEAST_LATENCY);
}

pub fn in_slices<M: Message>(mut sim: Sim<M>, peers: u32) -> Box<dyn FnMut() -> u64> {
    begin(&mut sim);
    Box::new(move || {
        let before = sim.view().traffic().delivered;
        assert!(sim.run_for(slice_length(peers)));
        sim.view().traffic().delivered - before
    })
}
