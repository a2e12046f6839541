//! Lending steps makes the world faster, on unequal peers too, and changes nothing else.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable::apps::battle::Soldier;
use sandtable::scenario::ScenarioReport;
use sandtable::sim::{Happening, Tap};
use sandtable::world::check::{Census, LoanTally};
use sandtable::world::facts::{Began, Borrowed, Computed, Published};
use sandtable::world::{Region, WorldMessage};
use sandtable::{Fault, Instant, PeerId, Report, Sim, Target, Trigger};

use crate::protocols::strip::{Strip, Walker, Wire, assert_true_ending, setup};
use crate::protocols::world::skirmish_hash;
use crate::support::{assert_survived, metric, passing};

const BALANCE: &str = "battle.balance=true";
const STEPS: u32 = 100;
/// What every step of the strip costs.
const COST: Duration = Duration::from_millis(100);

/// What the peers said they computed, and what the simulator charged them.
#[derive(Default)]
struct Timesheet {
    charged: BTreeMap<PeerId, Duration>,
    claimed: BTreeMap<PeerId, Duration>,
    begun: BTreeMap<PeerId, u32>,
    published: BTreeMap<(Region, u32), Instant>,
}

impl Tap for Timesheet {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        match *happening {
            Happening::Compute { peer, length, .. } => {
                *self.charged.entry(peer).or_default() += length
            }
            Happening::Observe { peer, fact, .. } => {
                if let Some(computed) = fact.get::<Computed<Walker>>() {
                    *self.claimed.entry(peer).or_default() += computed.cost;
                } else if fact.get::<Began>().is_some() {
                    *self.begun.entry(peer).or_default() += 1;
                } else if let Some(&Published { region, step }) = fact.get() {
                    self.published.entry((region, step)).or_insert(at);
                }
            }
            _ => {}
        }
    }
}

/// One region, mastered by peer 0 and held by nobody else, so that peers 1 to 3 can only borrow.
fn with_a_slow_master(faults: impl IntoIterator<Item = Fault>) -> (Sim<Wire>, Report) {
    let mut sim = setup(1, 4, STEPS).replicas(1).balance(true).build(1).unwrap();
    sim.network().latency("1ms");
    sim.tap(Timesheet::default()).fault(Fault::slow(0, 4.0));
    faults.into_iter().for_each(|fault| _ = sim.fault(fault));
    let report = sim.run();
    report.assert_pass();
    assert_true_ending(&mut sim, STEPS);
    (sim, report)
}

fn completion(sim: &mut Sim<Wire>) -> Duration {
    sim.monitor_mut::<Census<Strip>>().unwrap().tally().completion
}

#[test]
fn the_world_hash_is_that_of_the_rules_stepped_directly() {
    let variants: [&[&str]; 5] = [
        &[],
        &["peers=40"],
        &["peers=2", "network.latency=0ms"],
        &["network.loss=0.1", "network.duplicate=0.05", "network.reorder=0.2"],
        &["fault=[{at=5s,do=crash,master_of=[1,1]},{at=6s,do=join,count=2}]"],
    ];
    for keys in variants {
        let result = passing("skirmish", &[&[BALANCE], keys].concat());
        assert_eq!(result.metrics["world_hash"], skirmish_hash(), "{keys:?}");
        assert!(metric(&result, "steps_lent") > 0.0, "{keys:?}");
    }
    assert_eq!(metric(&passing("skirmish", &[BALANCE, "peers=1"]), "steps_lent"), 0.0);
}

#[test]
fn the_peer_that_computes_a_step_is_the_one_that_observes_it() {
    let (mut sim, _) = with_a_slow_master([]);
    let loans = sim.monitor_mut::<LoanTally>().unwrap().taken;
    let sheet = sim.tap_mut::<Timesheet>().unwrap();
    assert_eq!(sheet.begun.values().sum::<u32>(), STEPS);
    assert_eq!(u64::from(STEPS - sheet.begun[&PeerId(0)]), loans);
    assert!(loans > 90, "{loans}");
    for (peer, &charged) in &sheet.charged {
        assert_eq!(sheet.claimed[peer], COST * sheet.begun[peer]);
        assert!(peer.0 == 0 || charged == sheet.claimed[peer], "{peer}: {charged:?}");
    }
}

#[test]
fn a_slow_master_finds_the_one_fast_peer() {
    let mut met_a_slow_borrower = false;
    for fast in 1..4 {
        let slow = Vec::from_iter((1..4).filter(|&peer| peer != fast));
        let (mut sim, report) = with_a_slow_master([Fault::slow(slow, 3.0)]);
        met_a_slow_borrower |= report.faults[1].hit;
        assert!(completion(&mut sim) < (COST * STEPS).mul_f64(1.2), "{:?}", completion(&mut sim));
        assert!(sim.tap_mut::<Timesheet>().unwrap().begun[&PeerId(fast)] >= STEPS * 9 / 10);
    }
    assert!(met_a_slow_borrower);
}

#[test]
fn unequal_peers_share_the_battle_by_their_speeds() {
    let keys = ["battle.steps=40", "fault=[{do=slow,factor=4,peers=[0,1,2,3]}]"];
    let closest = passing("battle", &keys);
    let balanced = passing("battle", &[&keys[..], &[BALANCE]].concat());
    assert_eq!(balanced.metrics["world_hash"], closest.metrics["world_hash"]);
    // Twelve whole peers, and four that are worth a quarter each.
    let bound = (metric(&balanced, "compute_s") / 13.0).max(metric(&balanced, "bound_s"));
    let over_bound = |result: &ScenarioReport| metric(result, "completion_s") / bound;
    assert!(over_bound(&balanced) < 1.3, "{balanced}");
    assert!(over_bound(&closest) > 3.0, "{closest}");
}

#[test]
fn a_borrower_that_fails_holds_a_region_up_for_under_a_second() {
    let failures: [fn(Target) -> Fault; 5] =
        [Fault::crash, Fault::leave, Fault::pause, Fault::partition, |it| Fault::slow(it, 100.0)];
    for failure in failures {
        let borrowing = Trigger::observation(|fact: &Borrowed| fact.step == 20);
        let (mut sim, report) =
            with_a_slow_master([failure(Target::sender()).on(borrowing).lasting("1m")]);
        assert_survived(&report);
        let times = Vec::from_iter(sim.tap_mut::<Timesheet>().unwrap().published.values().copied());
        let longest = times.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap();
        assert!(longest < Duration::from_secs(1), "{longest:?}");
        assert!(completion(&mut sim) < (COST * STEPS).mul_f64(1.3), "{:?}", completion(&mut sim));
    }
}

#[test]
fn loans_make_no_other_message_larger() {
    assert!(size_of::<WorldMessage<Soldier>>() <= 40);
}
