//! Flooding on a random graph with two edges for each peer, beside the relay among as many peers.
//! The unit is a delivery. Then the peak memory of few and of many messages.

use std::error::Error;
use std::time::Duration;

use sandtable::Sim;
use sandtable::overlay::check::GossipDelivery;
use sandtable::overlay::gossip::{
    Gossip, GossipApp, GossipConfig, GossipEvent, Neighbourhood, OnGossip,
};
use sandtable::overlay::{Graph, Topology};
use sandtable::scenario::Scenario;

use crate::harness::Suite;
use crate::relay::on_sandtable::{in_slices, set_up as relay};

pub const SUITE: Suite = Suite {
    name: "gossip",
    sizes: &[100_000],
    time_cap: None,
    engines: &[
        (RELAY, relay),
        (LAYER, layer),
        (KIND, |peers| scenario(peers, FLOODS_TIMED)),
        (FEW, |peers| scenario(peers, 1000)),
        (MANY, |peers| scenario(peers, 10_000)),
    ],
};

const RELAY: &str = "sandtable-relay";
const LAYER: &str = "sandtable";
const KIND: &str = "sandtable-scenario";
const FEW: &str = "sandtable-1000-messages";
const MANY: &str = "sandtable-10000-messages";

/// Enough to reach every peer.
const TTL: u32 = 32;
const FLOODS_TIMED: u32 = 50;
/// Few enough to fill every cache many times over within seconds.
const PEERS_FOR_MEMORY: u32 = 1000;
/// A flood has three copies for each peer, so this keeps as many under way as the relay does.
const TIME_BETWEEN_FLOODS: Duration = Duration::from_millis(41);

pub fn compare(sizes: &[u32], seconds: f64, rounds: usize) -> Result<(), Box<dyn Error>> {
    for &size in sizes {
        let rows = SUITE.medians(&[RELAY, LAYER, KIND].map(|it| (it, size)), seconds, rounds)?;
        for row in &rows[1..] {
            let ratio = rows[0].per_second / row.per_second;
            eprintln!("at {size}, a delivery of {} costs {ratio:.2} times the relay's", row.engine);
        }
    }
    let rows = SUITE.medians(&[FEW, MANY].map(|it| (it, PEERS_FOR_MEMORY)), 0.0, 1)?;
    let ratio = rows[1].peak_mb / rows[0].peak_mb;
    eprintln!("ten times the messages take {ratio:.2} times the memory");
    Ok(())
}

struct Publisher {
    mean_gap: Duration,
}

impl GossipApp for Publisher {
    type Payload = ();
    type Timer = ();

    fn on_start(&mut self, around: &mut Neighbourhood<(), ()>) {
        let gap = self.mean_gap.mul_f64(around.rng().exponential());
        around.set_timer((), gap);
    }

    fn on_event(&mut self, _around: &mut Neighbourhood<(), ()>, _event: GossipEvent<()>) {}

    fn on_timer(&mut self, around: &mut Neighbourhood<(), ()>, _timer: ()) {
        around.publish(());
        self.on_start(around);
    }
}

/// On the relay's network, with copies of 16 bytes and the checker on. Setting up is not timed.
fn layer(peers: u32) -> Box<dyn FnMut() -> u64> {
    let graph = Graph::generate(Topology::Random, peers, 4, 1).expect("there is such a graph");
    let (config, mean_gap) = (GossipConfig::default().ttl(TTL), TIME_BETWEEN_FLOODS * peers);
    let mut sim = Sim::new(1);
    sim.monitor(GossipDelivery::new(&config)).check_every("1s");
    sim.spawn_many(peers, move |birth| {
        let gossip = Gossip::new(birth, &config, graph.neighbours_at(birth));
        OnGossip::new(gossip, Publisher { mean_gap })
    });
    in_slices(sim, peers)
}

/// A whole run of the kind, with about one message a step. It includes making the graph, and
/// checking each flood against breadth-first search.
fn scenario(peers: u32, messages: u32) -> Box<dyn FnMut() -> u64> {
    let keys = format!("gossip={{ttl={TTL},interval={peers},steps={messages}}}");
    let scenario = Scenario::load("gossip", &[&format!("peers={peers}"), &keys]);
    let scenario = scenario.expect("the scenario is valid");
    Box::new(move || {
        let report = scenario.run().expect("the scenario is valid").report;
        report.assert_pass();
        report.network.delivered
    })
}
