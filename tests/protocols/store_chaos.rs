//! Peers put, remove, get and hold at random, through faults and long after them.

use std::any::Any;
use std::convert::identity;
use std::time::Duration;

use sandtable::check::{Check, FaultKind, Monitor, Status, Sweep};
use sandtable::overlay::check::{CopiesConverge, WritesLast};
use sandtable::overlay::pastry::PastryMessage;
use sandtable::overlay::{
    Key, Layer, OnRing, Pastry, Ring, RingApp, RingEvent, Store, StoreMessage, StoreTimer, store,
};
use sandtable::{Chaos, Fault, Instant, Sim, Target};

use crate::protocols::shares::{self, SEEDS, Trouble};

type Ctx<'a> = Ring<'a, StoreMessage<u64>, Layer<StoreTimer, ()>>;

const WORK_FOR: Duration = Duration::from_secs(330);

#[derive(Default)]
struct User(Store<u64>);

impl User {
    fn work(&mut self, ring: &mut Ring<StoreMessage<u64>, StoreTimer>) {
        let rng = ring.rng();
        let (key, name, value) = (Key::of(&rng.below(3)), rng.below(6), rng.next_u64());
        let lifetime = rng.duration(Duration::ZERO..Duration::from_secs(200));
        match rng.below(8) {
            0 => _ = self.0.remove(ring, key, name),
            1 => _ = self.0.put(ring, key, name, value, Some(lifetime)),
            2 | 3 => _ = self.0.put(ring, key, name, value, None),
            _ => _ = self.0.get(ring, key),
        }
        if ring.owns(key) {
            self.0.hold(ring, key, 100 + name, value, lifetime);
        }
    }
}

impl RingApp for User {
    type Payload = StoreMessage<u64>;
    type Timer = Layer<StoreTimer, ()>;

    fn on_start(&mut self, ring: &mut Ctx) {
        self.on_timer(ring, Layer::App(()));
    }

    fn on_event(&mut self, ring: &mut Ctx, event: RingEvent<Self::Payload>) {
        ring.scope(identity, Layer::Overlay, |ring| self.0.on_event(ring, event));
        while self.0.poll_event().is_some() {}
    }

    fn on_timer(&mut self, ring: &mut Ctx, timer: Self::Timer) {
        if let Layer::Overlay(timer) = timer {
            return ring.scope(identity, Layer::Overlay, |ring| self.0.on_timer(ring, timer));
        }
        ring.scope(identity, Layer::Overlay, |ring| self.work(ring));
        // Busiest while the faults strike.
        let longest = Duration::from_secs(if ring.now().as_secs_f64() < 70.0 { 8 } else { 40 });
        let pause = ring.rng().duration(Duration::ZERO..longest);
        ring.set_timer(Layer::App(()), pause);
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.0);
    }
}

struct Workload;

impl Monitor for Workload {
    fn on_check(&mut self, check: &mut Check) -> Status {
        if check.now() < Instant::ZERO + WORK_FOR { Status::Working } else { Status::Done }
    }
}

type Wire = PastryMessage<StoreMessage<u64>>;

fn spawn_users(sim: &mut Sim<Wire>, peers: u32) {
    sim.spawn_many(peers, |birth| OnRing::new(Pastry::new(birth), User::default()));
    sim.monitor(WritesLast::default()).monitor(CopiesConverge::<u64>::default()).monitor(Workload);
}

fn chaos(kinds: &[FaultKind]) -> Chaos {
    Chaos::until("60s").kinds(kinds.iter().copied()).for_good().aimed_at("WriteKept", 200)
}

fn storm(sim: &mut Sim<Wire>, kinds: &[FaultKind]) {
    let peers = sim.size("peers", 2..=12);
    spawn_users(sim, peers);
    sim.chaos(chaos(kinds)).sometimes("a get is held to a write");
    sim.at(WORK_FOR, |sim| {
        let judged = sim.monitor_mut::<WritesLast>().unwrap().reads_judged();
        sim.call(0, |_: &mut OnRing<User>, ctx| {
            (judged > 0).then(|| ctx.reach("a get is held to a write"))
        });
    });
}

#[test]
fn the_store_bears_every_kind_of_fault() {
    sandtable::check(24, |sim| storm(sim, FaultKind::ALL));
}

/// With no fault that misleads, the checkers excuse far less.
#[test]
fn the_store_bears_peers_that_come_and_go_under_loss() {
    sandtable::check(24, |sim| {
        sim.network().loss(0.03);
        storm(sim, &[FaultKind::Crash, FaultKind::Leave, FaultKind::Join]);
    });
}

#[test]
#[ignore = "thousands of runs"]
fn long_chaos_hides_no_missing_safeguard_of_the_store() {
    shares::compare(store::safeguards::ALL, |safeguard, trouble| {
        let findings = Sweep::new(SEEDS).keep_going().run(|sim| {
            spawn_users(sim, 6);
            // Three of the safeguards matter only while the replicas change.
            sim.disable(safeguard).fault(Fault::join(1).at("10s").every("40s").times(8));
            sim.fault(
                Fault::crash(Target::random(1)).at("25s").every("40s").times(8).within_budget(),
            );
            match trouble {
                Trouble::Calm => {}
                Trouble::Harmless => _ = sim.fault(shares::harmless(sim.seed())),
                Trouble::Chaos => _ = sim.chaos(chaos(FaultKind::ALL)),
            }
        });
        findings.unwrap().summary.failures
    });
}

#[test]
#[ignore = "thousands of runs"]
fn long_chaos_finds_each_missing_safeguard_of_the_store() {
    shares::hunt(store::safeguards::ALL, |sim| storm(sim, FaultKind::ALL));
}
