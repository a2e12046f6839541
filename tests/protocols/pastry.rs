//! The ring forms, routes and mends, under an application of the test's own.

use std::time::Duration;

use sandtable::overlay::check::{ClosestOwns, RingConverges};
use sandtable::overlay::facts::{Adjacent, Arrived};
use sandtable::overlay::pastry::{PastryMessage, Routes};
use sandtable::overlay::{Key, OnRing, Pastry, PastryConfig, Ring, RingApp, RingEvent};
use sandtable::scenario::Scenario;
use sandtable::{Churn, Fault, PeerId, Sim, Trigger, View};

use crate::support::{assert_survived, metric, passing};

type Wire = PastryMessage<u32>;

/// Routes questions by key, and answers each straight to the asker with its own number.
#[derive(Default)]
struct Directory {
    answers: Vec<u32>,
}

impl RingApp for Directory {
    type Payload = u32;
    type Timer = ();

    fn on_event(&mut self, ring: &mut Ring<u32, ()>, event: RingEvent<u32>) {
        match event {
            RingEvent::Routed { origin, .. } => {
                let me = PeerId::at(ring.me());
                ring.send(origin, me.0);
            }
            RingEvent::Direct { payload, .. } => self.answers.push(payload),
            _ => {}
        }
    }
}

fn ring(seed: u64, peers: u32, config: PastryConfig) -> Sim<Wire> {
    let mut sim = Sim::new(seed);
    sim.network().latency("10ms..100ms");
    sim.spawn_many(peers, move |birth| {
        OnRing::new(Pastry::with_config(birth, &config), Directory::default())
    });
    sim.monitor(ClosestOwns::default()).monitor(RingConverges::default());
    sim
}

/// Who answers peer 0's question about a key; exactly one peer must.
#[track_caller]
fn owner(sim: &mut Sim<Wire>, key: Key) -> u32 {
    sim.call(0, |peer: &mut OnRing<Directory>, ctx| {
        peer.with_app(ctx, |directory, ring| {
            directory.answers.clear();
            ring.route(key, 0);
        });
    });
    assert!(sim.run_for("30s"), "{}", sim.run());
    let answers = &sim.view().actor::<Directory>(0).unwrap().answers;
    assert_eq!(answers.len(), 1, "{answers:?}");
    answers[0]
}

fn by_closeness(seed: u64, peers: u32, key: Key) -> Vec<u32> {
    let mut peers = Vec::from_iter(0..peers);
    peers.sort_by_key(|&peer| {
        let clockwise = Key::of_peer(seed, PeerId(peer)).0.wrapping_sub(key.0);
        clockwise.min(clockwise.wrapping_neg())
    });
    peers
}

/// The pairs of a peer and one of its leaves.
fn acquaintances(view: &View) -> Vec<(u32, u32)> {
    let of_each = view.actors_by_peer::<Routes>().flat_map(|(peer, routes)| {
        routes.leaves().iter().map(move |leaf| (peer.0, PeerId::at(leaf.endpoint.address).0))
    });
    of_each.collect()
}

#[test]
fn an_application_hears_once_from_the_closest_peer_despite_loss_and_duplication() {
    let mut sim = ring(1, 60, PastryConfig::default());
    sim.network().loss(0.1).duplicate(0.1);
    assert!(sim.run_for("1m"));
    for key in (0..12).map(|name| Key::of(&name)) {
        assert_eq!(owner(&mut sim, key), by_closeness(1, 60, key)[0]);
    }
}

#[test]
fn a_route_goes_round_the_dead_to_the_next_closest_peer() {
    let key = Key::of("wanted");
    let line = by_closeness(1, 60, key);
    let mut sim = ring(1, 60, PastryConfig::default());
    sim.fault(Fault::crash(line[..3].to_vec()).at("59.9s"));
    assert!(sim.run_for("1m"));
    assert_eq!(owner(&mut sim, key), line[3]);
    assert_survived(&sim.run());
}

#[test]
fn fifty_peers_joining_at_once_between_two_neighbours_end_in_one_ring() {
    for (seed, loss) in (1..=8).zip([0.0, 0.05].into_iter().cycle()) {
        // The 20 founders are far apart, and the joiners all fall between founders 3 and 4.
        let id_of = move |peer: PeerId| match u128::from(peer.0) {
            founder @ 0..20 => Key(founder * (u128::MAX / 20)),
            _ => Key(3 * (u128::MAX / 20) + Key::of_peer(seed, peer).0 / 20),
        };
        let mut sim = ring(seed, 20, PastryConfig::default().ids(id_of));
        sim.network().loss(loss);
        sim.fault(Fault::join(50).at("30s"));
        assert_survived(&sim.run());
        assert_eq!(RingConverges::flaw(&sim.view()), None);
        assert_eq!(sim.view().actors::<Routes>().filter(|routes| routes.has_joined()).count(), 70);
    }
}

#[test]
fn routes_are_shorter_with_wider_digits() {
    for bootstrap in ["overlay.bootstrap=settled", "overlay.bootstrap=join"] {
        let hops = [1, 2, 3, 4, 6].map(|bits| {
            let bits = format!("overlay.digit_bits={bits}");
            let keys =
                ["peers=300", "overlay.leaves_per_side=4", "lookup.over=5s", &bits, bootstrap];
            let result = passing("lookup", &keys);
            assert_eq!(metric(&result, "wrong") + metric(&result, "lost"), 0.0);
            metric(&result, "mean_hops")
        });
        assert!(hops.is_sorted_by(|narrow, wide| narrow > wide), "{bootstrap}: {hops:?}");
    }
}

#[test]
fn rings_of_other_sizes_hold_under_churn() {
    for (seed, (per_side, bits)) in (1..).zip([(4, 1), (5, 3), (16, 5), (32, 6)]) {
        let config = PastryConfig::default().leaves_per_side(per_side).digit_bits(bits);
        let churn = Churn::weibull("10m", 0.5, "1m").until("5m");
        let founders = (0..80).map(PeerId).filter(|&peer| churn.is_up_at_start(peer));
        let mut sim = ring(seed, 80, config.founders(founders));
        let report = sim.churn(churn).run();
        assert_survived(&report);
        assert!(report.peers.departures > 15, "{report}");
        let is_full = |routes: &Routes| routes.leaves().len() == 2 * per_side as usize;
        assert_eq!(sim.view().actors::<Routes>().filter(|it| is_full(it)).count(), 80);
    }
}

#[test]
fn a_peer_is_excused_only_once_as_many_neighbours_have_gone_as_a_side_holds() {
    let line = by_closeness(1, 60, Key(0));
    for per_side in [4, 8, 12] {
        for gone in [per_side - 1, per_side] {
            let mut sim = ring(1, 60, PastryConfig::default().leaves_per_side(per_side));
            sim.fault(Fault::crash(line[..gone as usize].to_vec()).at("60s")).run_for("61s");
            let key = Key::of_peer(1, PeerId(line[gone as usize + 1]));
            sim.call(line[gone as usize], |_: &mut OnRing<Directory>, ctx| {
                ctx.observe(Adjacent { clockwise: Key(1), anticlockwise: Key(1) });
                ctx.observe(Arrived { key });
            });
            let is_caught = sim.run().violation("closest-peer-owns").is_some();
            assert_eq!(is_caught, gone < per_side, "{gone} of {per_side}");
        }
    }
}

#[test]
fn a_neighbour_that_goes_again_and_again_excuses_nothing() {
    let line = by_closeness(1, 6, Key(0));
    let mut sim = ring(1, 6, PastryConfig::default());
    sim.fault(Fault::crash(line[0]).at("20s").lasting("5s").every("15s").times(9)).run_for("141s");
    sim.call(line[1], |_: &mut OnRing<Directory>, ctx| {
        ctx.observe(Adjacent {
            clockwise: Key::of_peer(1, PeerId(line[1])),
            anticlockwise: Key(1),
        });
        ctx.observe(Arrived { key: Key::of_peer(1, PeerId(line[2])) });
    });
    let report = sim.run();
    assert!(report.violation("closest-peer-owns").is_some(), "{report}");
}

#[test]
fn more_copies_or_neighbours_than_a_leaf_set_holds_are_errors() {
    let error = |name, keys: &str| {
        let keys = ["peers=12", "overlay.leaves_per_side=4", keys];
        Scenario::load(name, &keys).and_then(|it| it.run()).err().map(|error| error.to_string())
    };
    assert_eq!(error("skirmish", "battle.replicas=9"), None);
    let copies = error("skirmish", "battle.replicas=10").unwrap();
    assert!(copies.contains("battle.replicas") && copies.contains("hold 9 copies"), "{copies}");
    let degree = error("networld", "networld={substrate=ring,degree=10}").unwrap();
    assert!(degree.contains("networld.degree") && degree.contains("only 8"), "{degree}");
}

#[test]
fn a_downtime_that_keeps_many_peers_from_the_start_gets_a_warning() {
    let warnings = |churn| {
        let scenario = Scenario::load("lookup", &["peers=100", churn]).unwrap();
        Vec::from_iter(scenario.warnings().iter().map(ToString::to_string))
    };
    assert!(warnings("churn={session=10m,downtime=1m}").is_empty());
    assert!(warnings("churn={session=1m,downtime=1m}")[0].contains("only 51 of the 100 peers"));
}

#[test]
#[should_panic = "`digit_bits` must be from 1 to 6, not 7"]
fn a_setting_out_of_range_is_refused() {
    _ = PastryConfig::default().digit_bits(7);
}

#[test]
fn a_wrongly_suspected_peer_is_taken_back() {
    let knowing_peer_3 = |sim: &Sim<Wire>| {
        acquaintances(&sim.view()).into_iter().filter(|&(_, leaf)| leaf == 3).count()
    };
    let mut sim = ring(1, 6, PastryConfig::default());
    sim.fault(Fault::pause(3).at("10s").lasting("1m"));
    assert!(sim.run_for("69s"));
    assert_eq!(knowing_peer_3(&sim), 0);
    assert_survived(&sim.run());
    assert_eq!(knowing_peer_3(&sim), 5);
}

/// For how long peer 0 lacks peer 3, which it cannot reach for 10 s. No heartbeat brings it news.
fn estrangement(fault: Option<Fault>) -> Duration {
    let mut sim = ring(1, 6, PastryConfig::default().heartbeat(Duration::from_secs(36_000)));
    sim.fault(Fault::partition(0).towards([3]).outbound().at("30s").lasting("10s"));
    fault.into_iter().for_each(|fault| _ = sim.fault(fault));
    assert!(sim.run_for("31s"));
    sim.call(0, |peer: &mut OnRing<Directory>, ctx| {
        peer.with_app(ctx, |_, ring| ring.route(Key::of_peer(1, PeerId(3)), 0));
    });
    let step = Duration::from_millis(10);
    let is_lacking = |_: &u32| {
        assert!(sim.run_for(step));
        !acquaintances(&sim.view()).contains(&(0, 3))
    };
    step * (0..6000).filter(is_lacking).count() as u32
}

#[test]
fn a_peer_that_hears_of_its_own_death_speaks_up_at_once() {
    let time = estrangement(None);
    assert!(!time.is_zero() && time < Duration::from_secs(1), "{time:?}");
}

#[test]
fn a_scout_from_a_neighbour_is_answered() {
    let no_witness = Fault::drop_message(Trigger::message_named("Mourned")).times(100);
    let time = estrangement(Some(no_witness));
    assert!((3..15).contains(&time.as_secs()), "{time:?}");
}

#[test]
fn two_rings_merge_after_a_partition() {
    let across = |sim: &Sim<Wire>| {
        acquaintances(&sim.view()).into_iter().filter(|&(a, b)| (a < 20) != (b < 20)).count()
    };
    for seed in 1..=4 {
        let mut sim = ring(seed, 40, PastryConfig::default());
        sim.fault(Fault::partition(0..20).at("30s").lasting("5m"));
        assert!(sim.run_for("329s"));
        assert_eq!(across(&sim), 0, "each side should have become a ring of its own");
        assert_survived(&sim.run());
        assert_eq!(RingConverges::flaw(&sim.view()), None);
    }
}

#[test]
fn rings_that_have_never_met_merge() {
    let mut sim = ring(1, 12, PastryConfig::default());
    sim.fault(Fault::partition(0..6).lasting("2m"));
    assert!(sim.run_for("119s"));
    assert!(sim.view().actors::<Routes>().all(Routes::has_joined));
    assert!(acquaintances(&sim.view()).iter().all(|&(a, b)| (a < 6) == (b < 6)));
    assert_survived(&sim.run());
    assert_eq!(acquaintances(&sim.view()).len(), 12 * 11);
}

#[test]
fn tables_prefer_near_peers() {
    let measure = |keys: &[&str]| {
        let result = passing("lookup", &[&["lookup.count=3000"], keys].concat());
        (metric(&result, "stretch"), metric(&result, "mean_hops"))
    };
    // Where no peer is nearer than another, a hop is as long as the direct way.
    let (stretch, hops) = measure(&["overlay.bootstrap=settled"]);
    assert!(stretch / hops > 0.95);
    let [joined, settled] =
        ["overlay.bootstrap=join", "overlay.bootstrap=settled"].map(|bootstrap| {
            let (stretch, hops) = measure(&[bootstrap, "network.distance={per_unit=100ms}"]);
            assert!(stretch / hops < 0.65, "stretch {stretch} in {hops} hops with {bootstrap}");
            stretch
        });
    assert!(joined < 1.08 * settled, "{joined} against {settled}");
}
