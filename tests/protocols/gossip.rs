//! Gossip under an application, its checker, and the kind.

use sandtable::Outcome::{Stalled, Violation};
use sandtable::overlay::check::{GossipDelivery, GossipTally};
use sandtable::overlay::gossip::{
    Gossip, GossipApp, GossipConfig, GossipEvent, GossipMessage, Neighbourhood, OnGossip, RumourId,
    Spreading,
};
use sandtable::overlay::{Graph, Topology};
use sandtable::scenario::{Scenario, Severity};
use sandtable::{Address, Fault, PeerId, Report, Sim};

use crate::support::{failure, metric, passing, run};

/// Answers each message straight to its creator.
#[derive(Default)]
struct Echo {
    heard: Vec<(u8, u32)>,
    answers: Vec<Address>,
}

impl GossipApp for Echo {
    type Payload = u8;
    type Timer = ();

    fn on_event(&mut self, around: &mut Neighbourhood<u8, ()>, event: GossipEvent<u8>) {
        match event {
            GossipEvent::Rumour(rumour) => {
                self.heard.push((rumour.payload, rumour.hops));
                around.send(rumour.id.origin, 0);
            }
            GossipEvent::Direct { from, .. } => self.answers.push(from),
            _ => {}
        }
    }
}

type Net = Sim<GossipMessage<u8>>;

fn peers_on(graph: &Graph, config: GossipConfig, checker: GossipDelivery) -> Net {
    let (mut sim, graph) = (Sim::new(1), graph.clone());
    sim.network().latency("10ms");
    sim.monitor(checker).spawn_many(graph.nodes(), move |birth| {
        OnGossip::new(Gossip::new(birth, &config, graph.neighbours_at(birth)), Echo::default())
    });
    sim
}

fn act<R>(sim: &mut Net, peer: u32, act: impl FnOnce(&mut Neighbourhood<u8, ()>) -> R) -> R {
    let called = sim
        .call(peer, |peer: &mut OnGossip<Echo>, ctx| peer.with_app(ctx, |_, around| act(around)));
    called.expect("the peer is up")
}

fn publish(sim: &mut Net, peer: u32) -> RumourId {
    act(sim, peer, |around| around.publish(7))
}

fn tally(sim: &mut Net) -> GossipTally {
    sim.run().assert_pass();
    sim.monitor_mut::<GossipDelivery>().unwrap().tally()
}

/// A ring of five, with a tail at peer 2.
fn kite() -> Graph {
    Graph::from_edges(6, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 0), (2, 5)])
}

fn flood_from_0(config: GossipConfig, checker: GossipDelivery, set: fn(&mut Net)) -> Report {
    let mut sim = peers_on(&kite(), config, checker);
    set(&mut sim);
    publish(&mut sim, 0);
    sim.run()
}

#[test]
fn an_application_gets_each_payload_once_and_the_tally_adds_up() {
    let config = GossipConfig::default().ttl(2);
    let mut sim = peers_on(&kite(), config, GossipDelivery::new(&config).flooding_in_step(&kite()));
    publish(&mut sim, 0);
    publish(&mut sim, 2);
    let tally = tally(&mut sim);
    let echo = |peer| sim.view().actor::<Echo>(peer).unwrap();
    assert_eq!((&echo(3).heard[..], echo(0).answers.len()), (&[(7, 1), (7, 2)][..], 4));
    // Peer 5 is three hops from peer 0.
    assert_eq!((tally.first_copies, tally.lower_bound, tally.coverage), (9, 10, 0.9));
    assert_eq!((tally.complete_peers, tally.delay_hops), (5.0 / 6.0, 13.0 / 9.0));
}

#[test]
fn a_flood_that_misses_a_peer_is_caught_unless_something_failed() {
    let (flood, mute) = (GossipConfig::default(), GossipConfig::new(Spreading::Fixed(0.0)));
    for demand in [GossipDelivery::flooding, GossipDelivery::flooding_in_step] {
        let checker = || demand(GossipDelivery::new(&flood), &kite());
        let message =
            failure(&flood_from_0(mute, checker(), |_| {}), Violation, "flood-reaches-all");
        assert!(message.starts_with("peer 2 never got message 0 of peer 0"), "{message}");
        flood_from_0(flood, checker(), |sim| _ = sim.network().lose(2, 5, 1)).assert_pass();
    }
}

#[test]
fn a_first_copy_that_goes_the_long_way_is_caught() {
    let config = GossipConfig::default();
    let slow: fn(&mut Net) = |sim| _ = sim.network().link(1, 2).latency("1s");
    let checker = || GossipDelivery::new(&config);
    let report = flood_from_0(config, checker().flooding_in_step(&kite()), slow);
    failure(&report, Violation, "flood-matches-search");
    flood_from_0(config, checker().flooding(&kite()), slow).assert_pass();
}

#[test]
fn a_message_that_nobody_created_is_caught() {
    let config = GossipConfig::default();
    let mut sim = peers_on(&kite(), config, GossipDelivery::new(&config));
    publish(&mut sim, 0);
    // This one has missed the creation.
    sim.monitor(GossipDelivery::new(&config));
    failure(&sim.run(), Violation, "gossip-was-created");
}

#[test]
fn a_joiner_links_up_and_a_restarted_neighbour_finds_it_again() {
    let (config, graph) = (GossipConfig::default(), Graph::from_edges(2, [(0, 1)]));
    let mut sim = peers_on(&graph, config, GossipDelivery::new(&config));
    sim.fault(Fault::join(1).at("1s")).fault(Fault::crash([0, 1]).at("2s").lasting("1s"));
    let degrees = |sim: &Net| sim.view().actors::<Gossip>().map(|it| it.neighbours().len()).sum();
    sim.run_for("1500ms");
    let linked: usize = degrees(&sim);
    sim.run_for("2s");
    let forgotten = degrees(&sim);
    publish(&mut sim, 2);
    sim.run_for("1s");
    assert_eq!([linked, forgotten, degrees(&sim)], [4, 3, 4]);
    publish(&mut sim, 0);
    assert_eq!(tally(&mut sim).coverage, 1.0);
}

#[test]
fn flooding_is_breadth_first_search_on_every_topology() {
    for topology in ["random", "scale-free", "small-world", "regular"] {
        for ttl in [2, 30] {
            // A pass includes `flood-matches-search` for every message.
            let keys = format!("gossip={{topology={topology},ttl={ttl},steps=20}}");
            let result = passing("gossip", &[&keys]);
            assert_eq!(metric(&result, "coverage") == 1.0, ttl == 30, "{result}");
            assert!(metric(&result, "created") > 40.0, "{result}");
        }
    }
    let graph = Graph::generate(Topology::Random, 100, 4, 1).unwrap();
    let config = GossipConfig::default().ttl(3);
    let mut sim = peers_on(&graph, config, GossipDelivery::new(&config));
    publish(&mut sim, 0);
    sim.run().assert_pass();
    let echoes = sim.view().actors_by_peer::<Echo>();
    let heard = echoes.flat_map(|(PeerId(peer), it)| it.heard.iter().map(move |it| (peer, it.1)));
    let mut searched = graph.search(0, 3).split_off(1);
    searched.sort_unstable();
    assert_eq!(Vec::from_iter(heard), searched);
}

#[test]
fn a_small_cache_lets_repeats_through_and_counts_them_once() {
    let [small, large] = [2, 256]
        .map(|ids| passing("gossip", &["peers=20", &format!("gossip={{cache={ids},steps=40}}")]));
    assert!(metric(&small, "repeats") > 0.0 && metric(&large, "repeats") == 0.0);
    assert!(metric(&small, "overhead_ratio") > metric(&large, "overhead_ratio"));
    for name in ["coverage", "delay_hops", "first_copies"] {
        assert_eq!(metric(&small, name), metric(&large, name));
    }
}

#[test]
fn the_default_load_thins_on_a_large_graph_unless_the_protocol_is_adaptive() {
    let created = |keys: &[&str]| metric(&passing("gossip", keys), "created");
    let near = |found: f64, expected: f64| (found / expected - 1.0).abs() < 0.3;
    let [small, large] = ["peers=200", "peers=1000"];
    assert!(near(created(&[small, "gossip={ttl=1,steps=30}"]), 200.0));
    assert!(near(created(&[large, "gossip={ttl=1,steps=60}"]), 150.0));
    assert!(near(created(&[large, "gossip={ttl=1,steps=6,interval=30}"]), 200.0));
    assert!(near(created(&[large, "gossip={ttl=1,steps=6,protocol=adaptive1}"]), 200.0));
    assert!(created(&["peers=5000", "gossip={ttl=1,steps=5}"]) >= 10.0);
    let idle = Scenario::load("gossip", &["gossip={steps=5,interval=1000}"]).unwrap();
    assert!(idle.warnings()[0].starts_with("perhaps no message"));
}

#[test]
fn peers_that_are_down_count_against_coverage_but_not_live_coverage() {
    let keys = ["peers=5", "gossip.steps=100", "fault=[{at=0s,do=crash,peers=[4]}]"];
    let result = passing("gossip", &keys);
    let shares = ["coverage", "live_coverage", "complete_peers"].map(|it| metric(&result, it));
    assert_eq!(shares, [0.75, 1.0, 0.8]);
}

#[test]
fn a_run_ends_though_copies_are_held_for_good_and_stalls_if_cut_short() {
    let keys = ["peers=8", "gossip={protocol=adaptive3,steps=200}"];
    let with = |key| run("gossip", &[keys[0], keys[1], key]).report;
    with("fault=[{at=1s,do=hold,peers=[0]},{at=1s,do=pause,peers=[1]}]").assert_pass();
    failure(&with("deadline=3s"), Stalled, "gossip-finishes");
}

#[test]
fn chaos_and_churn_break_no_invariant() {
    for protocol in ["flood", "adaptive3"] {
        let keys = format!("gossip={{protocol={protocol},steps=150}}");
        let churn = "churn={session=20s,downtime=2s,graceful=0.5}";
        let scenario = Scenario::load("gossip", &["peers=10", &keys, churn]).unwrap();
        let sweep = scenario.sweep(0..20).chaos(Severity::WithinBudget);
        let report = sweep.run(|_| {}).unwrap().report;
        assert!(report.passed(), "{report}");
    }
}
