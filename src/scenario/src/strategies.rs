//! [proptest] strategies for whole scenarios, small enough to run hundreds of times.
//!
//! Their faults keep within the kind's budget, so each should pass. They print as TOML files, and
//! shrink towards no faults, a clean network, little work and few peers.
//!
//! ```
//! use proptest::prelude::*;
//! use sandtable::scenario::{Scenario, strategies::*};
//!
//! let mine = Scenario::load("lookup", &["peers=4", "lookup.count=10"])?;
//! let any = prop_oneof![scenarios(), lookups(), multicasts(), gossips(), battles(), with_faults(mine)];
//! proptest!(ProptestConfig::with_cases(2), |(scenario in any)| {
//!     scenario.run()?.report.assert_pass();
//! });
//! # Ok::<(), sandtable::InputError>(())
//! ```

use proptest::prelude::{Just, Strategy, any};
use sandtable_sim::check::chaos::bytes_of;
use sandtable_sim::check::strategies::{networks, plan_bytes};
use sandtable_sim::input::Document;
use serde_json::{Value, json};

use super::Scenario;

const MOST_PEERS: u32 = 12;
const MOST_FAULTS: usize = 8;
/// As much as chaos draws.
const MOST_LOSS: f64 = 0.15;

/// Any of [`lookups`], [`multicasts`], [`battles`] and [`gossips`]. [`with_faults`] serves the other kinds.
pub fn scenarios() -> impl Strategy<Value = Scenario> {
    proptest::prop_oneof![lookups(), multicasts(), battles(), gossips()]
}

/// Up to 30 lookups on up to 12 peers.
pub fn lookups() -> impl Strategy<Value = Scenario> {
    let keys = (1..=30, 1..=MOST_PEERS);
    of_kind("lookup", keys.prop_map(|(count, peers)| (peers, json!({ "count": count }))))
}

/// Up to 3 groups with up to 5 messages each, on up to 12 peers.
pub fn multicasts() -> impl Strategy<Value = Scenario> {
    let keys = (1..=5, 1..=3, 1..=MOST_PEERS, 1..=MOST_PEERS);
    let keys = keys.prop_map(|(messages, groups, members, peers)| {
        (peers, json!({ "groups": groups, "members": members.min(peers), "messages": messages }))
    });
    of_kind("multicast", keys)
}

/// Up to 120 steps of any gossip protocol, with a TTL of up to 4, on up to 12 peers.
pub fn gossips() -> impl Strategy<Value = Scenario> {
    const PROTOCOLS: &[&str] =
        &["flood", "fixed", "broadcast", "adaptive1", "adaptive2", "adaptive3"];
    let keys = (proptest::sample::select(PROTOCOLS), 1..=120, 1..=4, 1..=MOST_PEERS);
    let keys = keys.prop_map(|(protocol, steps, ttl, peers)| {
        (peers, json!({ "protocol": protocol, "steps": steps, "ttl": ttl }))
    });
    of_kind("gossip", keys)
}

/// Up to 24 soldiers in up to 3 by 3 regions, for up to 24 steps, on up to 12 peers.
pub fn battles() -> impl Strategy<Value = Scenario> {
    let keys = (1..=24, 1..=6, 1..=4, [1..=3, 1..=3], 0..=1, 1..=MOST_PEERS);
    let keys = keys.prop_map(|(steps, soldiers, platoons, regions, cameras, peers)| {
        let table = json!({
            "map": [64, 64],
            "regions": regions,
            "platoons": platoons,
            "soldiers": soldiers,
            "steps": steps,
            "cameras": cameras,
            // Slow steps keep the battle going while the faults strike.
            "cost": { "soldier": "40ms", "neighbour": "2ms" },
        });
        (peers, table)
    });
    of_kind("battle", keys)
}

/// A scenario of your own, with any seed and up to 8 more faults within its kind's budget.
///
/// # Panics
/// If the scenario is not [valid](Scenario::validate).
#[track_caller]
pub fn with_faults(scenario: Scenario) -> impl Strategy<Value = Scenario> {
    if let Err(error) = scenario.validate() {
        panic!("{error}");
    }
    struck(Just(scenario))
}

/// `keys` gives the number of peers and the kind's own table.
fn of_kind(
    kind: &'static str,
    keys: impl Strategy<Value = (u32, Value)>,
) -> impl Strategy<Value = Scenario> {
    struck((networks(MOST_LOSS), keys).prop_map(move |(network, (peers, table))| {
        let keys = json!({ "kind": kind, "peers": peers, "network": network, kind: table });
        Document::from_value("scenario", keys)
            .and_then(|document| {
                Scenario::from_document(&super::Catalogue::default(), document, &[])
            })
            .expect("generated keys are in range")
    }))
}

fn struck(calm: impl Strategy<Value = Scenario>) -> impl Strategy<Value = Scenario> {
    // proptest shrinks from left to right, and a new seed is the likeliest change to lose a failure.
    (plan_bytes(MOST_FAULTS), calm, any::<u32>()).prop_map(|(plan, scenario, seed)| {
        scenario.with_faults_from(&bytes_of(seed, &plan)).expect("faults keep a scenario valid")
    })
}
