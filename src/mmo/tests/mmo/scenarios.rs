//! Small runs of the kind `mmo`. The full sizes are in `docs/findings.md`.

use sandtable::Outcome;
use sandtable::scenario::{Replay, Scenario};

use crate::support::{failure, metric, passing, run};

#[test]
fn every_tier_keeps_players_aware_and_regions_spare_the_cells() {
    let runs = ["cell", "bounded", "gossip"].map(|tier| {
        let keys =
            ["peers=17", "mmo={duration=30s,neighbours=16,arrive_every=200ms,controllers=0}"];
        passing("mmo", &[&keys[..], &[&format!("mmo.interest={tier}")]].concat())
    });
    for result in &runs {
        assert!(metric(result, "counted_pairs") > 2000.0, "{result}");
        assert!(metric(result, "awareness") >= 0.99, "{result}");
    }
    let [by_cells, by_regions, _] = runs.map(|result| {
        let mut rows = result.metrics["peer_traffic"].as_array().unwrap().iter();
        let share = rows.find(|row| row["type"] == "Register").unwrap()["share"].as_f64().unwrap();
        share * result.report.network.bytes as f64
    });
    assert!(by_regions < by_cells, "{by_regions} against {by_cells}");
}

#[test]
fn awareness_falls_when_nothing_gets_through() {
    let cut = "fault=[{at=10s,do=partition,role=everyone,for=20s}]";
    let result = passing("mmo", &["peers=6", "mmo.duration=20s", cut]);
    assert!(metric(&result, "awareness") < 0.5, "{result}");
}

#[test]
fn hybrid_mode_takes_three_quarters_off_the_server() {
    let [server, hybrid] = ["server", "hybrid"].map(|mode| {
        metric(&passing("mmo", &["peers=16", &format!("mmo.mode={mode}")]), "server_bytes")
    });
    assert!(hybrid <= 0.25 * server, "{hybrid} against {server}");
}

#[test]
fn a_settled_ring_with_operators_and_scenes_plays_too() {
    let keys = "mmo={operators=2,discovery=[operators],scenes=2,duration=10s}";
    let result = passing("mmo", &["peers=9", "overlay.bootstrap=settled", keys]);
    assert_eq!(metric(&result, "users"), 8.0);
}

#[test]
fn a_player_that_can_never_log_in_is_reported() {
    let keys = ["peers=3", "mmo.duration=10s", "overlay.repair_within=20s"];
    let result = run("mmo", &[&keys[..], &["network.link=[{from=0,to=2,loss=1.0}]"]].concat());
    failure(&result.report, Outcome::Violation, "players-get-online");
}

/// Each file is named for its cause. A busy relay once starved mail, leases and the ring.
#[test]
#[ignore = "many runs"]
fn slow_runs_that_once_failed_pass() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mmo/regressions");
    for file in std::fs::read_dir(folder).unwrap() {
        Replay::load(file.unwrap().path()).unwrap().scenario().run().unwrap().report.assert_pass();
    }
}

#[test]
fn sound_scenarios_at_the_edges_pass() {
    let rows: [&[&str]; 6] = [
        &["peers=12", "mmo={slow=1,capacity=4kbit/s,controllers=12}"],
        &[
            "peers=3",
            "mmo={crowd=1,duration=12m,controllers=0}",
            "fault=[{do=partition,peers=[1],at=30s,for=11m}]",
        ],
        &["mmo={cheats=[forge],neighbours=0.1,duration=10s}"],
        &["mmo={cheats=[overreach],switch=[{at=1h,mode=hybrid}],duration=10s}"],
        &["mmo={view=10000,speed=0.001,duration=20s}"],
        &[
            "peers=3",
            "mmo={view=10000,speed=5000,duration=6m,controllers=0}",
            "fault=[{do=pause,peers=[2],at=30s,for=5m}]",
        ],
    ];
    for keys in rows {
        let _ = passing("mmo", &[&["peers=6"], keys].concat());
    }
}

#[test]
fn impossible_keys_are_refused_by_name() {
    let rows = [
        ("mmo.speed=0", "mmo.speed"),
        ("mmo.view=-1", "mmo.view"),
        ("mmo.uplink=1kbit/s", "mmo.uplink"),
        ("mmo.gossip_from=3", "mmo.gossip_from"),
        ("mmo.discovery=[]", "mmo.discovery"),
        ("mmo.discovery=[operators]", "mmo.discovery"),
        ("mmo.cheats=[flood,flood,flood]", "mmo.cheats"),
        ("mmo.neighbours=0", "mmo.neighbours"),
        ("mmo.scenes=0", "mmo.scenes"),
        ("mmo.mode=hybird", "hybrid"),
        ("network.nat.symmetric=[0]", "network.nat"),
        ("peers=50000", "20000"),
    ];
    for (key, named) in rows {
        let ran = Scenario::load("mmo", &["peers=3", key]).and_then(|scenario| scenario.run());
        let error = ran.err().unwrap_or_else(|| panic!("{key} was taken")).to_string();
        assert!(error.contains(named), "{key}: {error}");
    }
}

#[test]
fn a_character_runs_twice_across_a_cut_unless_voters_keep_their_promises() {
    let cut = "fault=[{do=partition,on={observation=LeaseActed,nth=20},towards=[4],for=20s}]";
    let keys = ["peers=6", "mmo.duration=30s", cut];
    let _ = passing("mmo", &keys);
    let without = run("mmo", &[&keys[..], &["disable=[keep-lease-promises]"]].concat());
    failure(&without.report, Outcome::Violation, "one-lease-holder");
}

#[test]
fn every_catchable_cheat_is_removed_by_players_and_by_the_server_alike() {
    for (mode, caught) in [("p2p", 4.0), ("server", 5.0)] {
        let cheats = "mmo.cheats=[forge,replay,flood,teleport,overreach,slander,impostor]";
        let result =
            passing("mmo", &["peers=14", "mmo.duration=45s", cheats, &format!("mmo.mode={mode}")]);
        assert_eq!(metric(&result, "removed"), caught, "{mode}");
    }
}
