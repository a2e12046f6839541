//! Battles with players: under chaos, at their pace, and at ten times the size.

use sandtable::scenario::{Scenario, Severity};

use crate::support::{metric, passing};

const BRISK: [&str; 3] = [
    "battle.tick=100ms",
    "battle.cost={soldier=5us,neighbour=0s}",
    "network.latency=\"10ms..30ms\"",
];

#[test]
#[ignore = "hundreds of runs"]
fn long_chaos_finds_nothing_in_a_battle_with_players() {
    for (seeds, balance) in [(0..200, "battle.balance=false"), (200..400, "battle.balance=true")] {
        let scenario = Scenario::load("skirmish", &["battle.players=4", balance]).unwrap();
        let report =
            scenario.sweep(seeds).chaos(Severity::WithinBudget).run(|_| {}).unwrap().report;
        assert!(report.passed(), "{report}");
    }
}

#[test]
#[ignore = "hundreds of runs"]
fn chaos_finds_each_missing_safeguard_of_the_inputs_in_1000_seeds() {
    for name in sandtable::world::inputs::safeguards::ALL.iter().map(|it| it.name()) {
        let game = if name == "keep-pace" { "battle.tick=2s" } else { "battle.players=4" };
        let whole = Scenario::load("skirmish", &[game]).unwrap();
        let broken = whole.with(&[&format!("disable=[{name}]")]).unwrap();
        let sweep = |scenario: &Scenario, seeds| {
            scenario
                .sweep(seeds)
                .chaos(Severity::WithinBudget)
                .fail_fast()
                .run(|_| {})
                .unwrap()
                .report
        };
        let report = sweep(&broken, 0..1000);
        let seed =
            report.summary.failures.first().unwrap_or_else(|| panic!("{name} is missed")).seed;
        assert!(sweep(&whole, seed..seed + 1).summary.failures.is_empty(), "{name}, seed {seed}");
    }
}

#[test]
#[ignore = "several long runs"]
fn sixteen_players_have_ten_steps_a_second_and_see_their_inputs_within_600_ms() {
    for seed in 1..=5 {
        let keys = [&format!("seed={seed}"), "peers=16", "battle.players=16", "battle.steps=600"];
        let result = passing("skirmish", &[&keys[..], &BRISK].concat());
        assert!(metric(&result, "steps_per_s") >= 9.95, "{result}");
        assert!(metric(&result, "input_delay_p95_s") <= 0.6, "{result}");
    }
}

#[test]
#[ignore = "160 peers"]
fn a_peers_traffic_grows_at_most_by_half_with_ten_times_the_regions_peers_and_players() {
    let bytes_per_peer = |[columns, rows]: [u32; 2]| {
        let count = columns * rows;
        let start = |it: u32| [it % columns * 64 + 32, it / columns * 64 + 32];
        let platoon = |it| format!("{{army={},start={1:?},route=[{1:?}]}}", it % 2, start(it));
        let keys = [
            format!("peers={count}"),
            format!("battle.players={count}"),
            format!("battle.regions=[{columns},{rows}]"),
            format!("battle.map=[{},{}]", 64 * columns, 64 * rows),
            format!("battle.platoon=[{}]", Vec::from_iter((0..count).map(platoon)).join(",")),
        ];
        let more = ["battle.steps=60", "battle.wrap=true", "overlay.bootstrap=settled"];
        let keys = Vec::from_iter(keys.iter().map(String::as_str).chain(more).chain(BRISK));
        let result = passing("skirmish", &keys);
        assert!(metric(&result, "inputs") > 3.0 * f64::from(count), "{result}");
        result.report.network.bytes as f64 / f64::from(count)
    };
    let (small, large) = (bytes_per_peer([4, 4]), bytes_per_peer([16, 10]));
    println!("{small:.0} bytes a peer, and then {large:.0}");
    assert!(large <= 1.5 * small, "{small} {large}");
}
