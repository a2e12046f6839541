//! Chaos finds every safeguard's absence, and nothing when all are on.

use sandtable::apps::mmo;
use sandtable::apps::networld::safeguards::ALL as NETWORLD;
use sandtable::overlay::{lease, store};
use sandtable::scenario::{Catalogue, Scenario, Severity};
use sandtable::world::inputs::safeguards::ALL as INPUTS;

/// A small scenario of each kind.
fn small(kind: &str) -> Scenario {
    let keys: &[&str] = match kind {
        "lookup" => &["peers=24", "lookup={count=60,over=30s}"],
        "multicast" => &["peers=24", "multicast={groups=3,members=8,messages=8,over=30s}"],
        "gossip" => &["peers=16", "gossip={protocol=adaptive3,ttl=3,steps=150}"],
        "interest" => &["peers=6", "interest={regions=100,steps=20,movement=crowding,units=[6,6]}"],
        "networld" => &["peers=6", "networld={duration=1m,redesign=2s}"],
        "mmo" => &["peers=6", "mmo.duration=20s"],
        _ => &[],
    };
    Scenario::load(kind, keys).unwrap()
}

#[test]
#[ignore = "thousands of runs"]
fn long_each_missing_safeguard_is_found_in_1000_seeds_and_shrunk() {
    // These are hunted beside the tests that use them alone.
    let others = [lease::safeguards::ALL, store::safeguards::ALL, INPUTS].concat();
    let (catalogue, mut told, mut missed) = (Catalogue::default(), 0, Vec::new());
    for name in catalogue.safeguards().iter().filter(|it| !others.contains(it)).map(|it| it.name())
    {
        // The world asks again for what is lost, ignores repeats, and finds the dead by its own
        // traffic, so it needs none of these.
        let kind = match name {
            "acknowledge-hops" | "heartbeats" => "lookup",
            "drop-repeats" => "multicast",
            "expire-copies" | "remember-rumours" | "skip-creator" | "number-lives" => "gossip",
            "report-in-one-unit" | "wait-for-owners" | "drop-moved-units" | "rebuild-units" => {
                "interest"
            }
            _ if NETWORLD.iter().any(|safeguard| safeguard.name() == name) => "networld",
            _ if mmo::safeguards::ALL.iter().any(|safeguard| safeguard.name() == name) => "mmo",
            _ => "skirmish",
        };
        // Chaos draws the network and the peers, but not the game that they play.
        let game: &[&str] = match name {
            "recall-loans" | "refuse-stale-loans" => &["peers=6", "battle.balance=true"],
            "register-again" => &["mmo={duration=4m,neighbours=1.5,controllers=0,speed=3}"],
            "hold-tier" => &["mmo={duration=40s,neighbours=2,bounded_from=2,speed=20}"],
            "heed-capacity" => &["mmo={duration=35s,capacity=4kbit/s,crowd=1,talk_every=100ms}"],
            "pace-uplink" => &["mmo.talk_every=100ms"],
            "validate-actions" => &["mmo.mode=hybrid"],
            "encrypt-tunnels" => &["mmo.levels.updates=authenticated"],
            _ => &[],
        };
        let scenario = small(kind).with(game).unwrap();
        let scenario = scenario.with(&[&format!("disable=[{name}]")]).unwrap();
        let sweep = scenario.sweep(0..1000).chaos(Severity::WithinBudget).fail_fast().shrink(1);
        let findings = sweep.run(|_| {}).unwrap();
        let (failure, replay) =
            findings.shrunk.first().unwrap_or_else(|| panic!("{name} is missed"));
        let (peers, faults) = (failure.report.peers.total, failure.report.faults.len());
        let (seed, invariant) = (failure.seed, failure.invariant());
        let drops = failure.case.drops().len();
        println!("| `{name}` | `{kind}` | {seed} | `{invariant}` | {peers} | {faults} | {drops} |");
        assert!(peers <= 6 && faults <= 4, "{name}: {failure}");
        let mended = replay.scenario().with(&["disable=[]"]).unwrap();
        mended.run().unwrap().report.assert_pass();

        let line = failure.misstep.map(|it| format!(" {:.6}s  {}", it.at.as_secs_f64(), it.peer));
        match line.is_some_and(|line| failure.chain.iter().any(|it| it.contains(&line))) {
            _ if failure.to_string().contains("marks the last progress") => {}
            true => told += 1,
            false => missed.push(name),
        }
    }
    println!("{told} stories have the first misstep, and these do not: {missed:?}");
    assert!(told >= 4 * missed.len(), "{missed:?}");
}

#[test]
#[ignore = "thousands of runs"]
fn long_chaos_within_the_budget_finds_nothing() {
    for kind in ["skirmish", "lookup", "multicast", "gossip", "interest", "networld"] {
        let scenario = small(kind);
        let sweep = scenario.sweep(0..1000).chaos(Severity::WithinBudget);
        let report = sweep.run(|_| {}).unwrap().report;
        assert!(report.passed(), "{report}");
    }
}

#[test]
#[ignore = "dozens of long runs"]
fn long_chaos_finds_nothing_in_the_tavern() {
    for game in [small("tavern"), small("mmo")] {
        let report = game.sweep(0..40).chaos(Severity::WithinBudget).run(|_| {}).unwrap().report;
        assert!(report.passed(), "{report}");
    }
}
