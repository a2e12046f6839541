//! With a safeguard off the right invariant fires, and with it on the same scenario passes.

use sandtable::Outcome::{self, Stalled, Violation};
use sandtable::overlay::{lease, store};
use sandtable::scenario::{Scenario, Severity};

use crate::protocols::shares::{self, SEEDS, Trouble};
use crate::support::{failure, passing, run};

fn prove(safeguard: &str, scenario: &str, keys: &[&str], outcome: Outcome, invariant: &str) {
    let disable = format!("disable=[{safeguard}]");
    for seed in ["seed=1", "seed=2", "seed=3"] {
        let with = [&["peers=6", seed], keys].concat();
        let _ = passing(scenario, &with);
        let without = run(scenario, &[&with[..], &[&disable]].concat());
        failure(&without.report, outcome, invariant);
    }
}

struct Row {
    test: &'static str,
    scenario: &'static str,
    keys: &'static [&'static str],
}

/// Makes a test of each row, for the safeguard that has the test's name.
macro_rules! table {
    ($($test:ident: $scenario:literal $keys:expr => $outcome:ident $invariant:literal;)*) => {
        const ROWS: &[Row] = &[$(Row { test: stringify!($test), scenario: $scenario, keys: &$keys }),*];

        $(#[test]
        fn $test() {
            prove(&stringify!($test).replace('_', "-"), $scenario, &$keys, $outcome, $invariant);
        })*
    };
}

const FEW_LOOKUPS: &str = "lookup={count=200,over=20s}";
const CROWD: &str = "interest={regions=300,steps=15,movement=crowding,units=[6,6]}";
const DENSE_LOOKUPS: &str = "lookup={count=2000,start=4s,over=2s}";
const FEW_GROUPS: &str = "multicast={groups=4,members=3,messages=5}";
const BRIEF_GOSSIP: &str = "gossip.steps=100";
const LONG_TAIL: &str = "network.log_normal={median=200ms,sigma=1.0}";
const THREE_JOIN: &str = "fault=[{at=5s,do=join,count=3}]";
const BALANCE: &str = "battle.balance=true";
const BORROWER_CRASHES: &str = "fault=[{do=crash,on={observation=Borrowed}}]";
const LOANS_COME_LATE: &str = "fault=[{do=drop,on={message=Lend},times=60}]";
const PLAYERS: &str = "battle.players=6";
const LONGER: &str = "battle.steps=60";
const SPLIT: &str = "fault=[{at=5s,do=partition,peers=[0,1,2],for=1m}]";
const SPLITS: &str = "fault=[{at=5s,do=partition,peers=[0,1,2,3,4,5],for=30s},\
                      {at=40s,do=partition,peers=[0,2,4,6,8,10],for=30s}]";
const PAUSES: &str = "fault=[{at=3s,do=pause,peers=[0,1],for=15s},\
                      {at=25s,do=pause,peers=[2,3],for=15s},{at=45s,do=pause,peers=[4,5],for=15s}]";
const MINUTE: &str = "networld.duration=1m";
const SERVER_IS_AWAY: &str = "fault=[{at=30s,do=crash,peers=[1,4,5],for=20s,wipe=true}]";
const LINKS_FLAP: &str =
    "fault=[{at=5s,do=partition,peers=[0,1],towards=[2,3],for=8s,every=11s,times=25}]";
const CHATTY: &str = "mmo={duration=10s,talk_every=1s,act_every=2s,controllers=0}";
const SLOW_RECEIVERS: &str =
    "mmo={duration=35s,slow=0.4,capacity=4kbit/s,crowd=1,talk_every=100ms}";
const SYMMETRIC: &str = "network.nat.symmetric=[2,3,4]";
const LOSSY: &str = "network.loss=0.1";
const SOON: &str = "overlay.repair_within=50s";

table! {
    acknowledge_hops: "lookup" [FEW_LOOKUPS, "network.loss=0.05"] => Violation "lookups-arrive";
    drop_repeats: "multicast" [FEW_GROUPS, "network.duplicate=0.2"]
        => Violation "multicast-at-most-once";
    greet_before_serving: "lookup" ["peers=3", DENSE_LOOKUPS, THREE_JOIN]
        => Violation "closest-peer-owns";
    confirm_deaths: "lookup" [DENSE_LOOKUPS, LONG_TAIL] => Violation "closest-peer-owns";
    heartbeats: "lookup" ["lookup={count=0,start=10m}", "fault=[{at=9m,do=crash,peers=[2]}]"]
        => Violation "ring-converges";
    merge_rings: "lookup" [FEW_LOOKUPS, "fault=[{at=5s,do=partition,peers=[0,1,2],for=2m}]"]
        => Violation "ring-converges";
    repair_trees: "multicast" [FEW_GROUPS, "fault=[{at=30s,do=crash,root_of=0}]"]
        => Violation "trees-reach-members";
    move_roots: "multicast" ["peers=3", FEW_GROUPS, "fault=[{at=30s,do=join,count=3}]"]
        => Violation "trees-reach-members";
    expire_copies: "gossip" ["gossip={ttl=1,steps=100}"] => Violation "gossip-within-ttl";
    remember_rumours: "gossip" [BRIEF_GOSSIP] => Violation "gossip-once-while-cached";
    skip_creator: "gossip" [BRIEF_GOSSIP, "network.loss=0.3"] => Violation "gossip-skips-creator";
    number_lives: "gossip" ["fault=[{at=20s,do=crash,peers=[1,2],for=1s}]"]
        => Violation "gossip-ids-are-unique";
    wait_for_neighbours: "skirmish" [] => Violation "inputs-before-step";
    adopt_arrivals: "skirmish" [] => Violation "world-matches-reference";
    release_departures: "skirmish" [] => Violation "world-matches-reference";
    keep_two_states: "skirmish" [] => Violation "kept-until-superseded";
    replicas_keep_both: "skirmish" [] => Violation "kept-until-superseded";
    keep_after_resigning: "skirmish" ["peers=3", THREE_JOIN] => Violation "kept-until-superseded";
    keep_offering: "skirmish" ["peers=3", THREE_JOIN] => Stalled "world-finishes";
    jump_to_newer: "skirmish" ["fault=[{at=3s,do=crash,master_of=[1,1],for=20s}]"]
        => Stalled "world-finishes";
    replicate_before_publishing: "skirmish" [] => Violation "replicated-before-use";
    share_only_replicated: "skirmish" [] => Violation "replicated-before-use";
    step_only_from_replicated: "skirmish" [] => Violation "replicated-before-use";
    ask_for_missing: "skirmish" ["fault=[{at=3s,do=crash,master_of=[1,1]}]"]
        => Stalled "world-finishes";
    recall_loans: "skirmish" [BALANCE, BORROWER_CRASHES] => Stalled "world-finishes";
    refuse_stale_loans: "skirmish" [BALANCE, "battle.steps=100", LOANS_COME_LATE]
        => Violation "inputs-before-step";
    wait_for_inputs: "skirmish" [PLAYERS, SPLIT] => Violation "inputs-are-agreed";
    close_by_majority: "skirmish" [PLAYERS, SPLIT] => Violation "inputs-are-agreed";
    adopt_newest_book: "skirmish" [PLAYERS, LONGER, PAUSES] => Violation "inputs-are-agreed";
    refuse_old_clerks: "skirmish" [PLAYERS, LONGER, PAUSES] => Violation "inputs-are-agreed";
    store_books: "skirmish" [PLAYERS, "fault=[{do=crash,on={observation=Kept,nth=20},for=1s,times=8}]"]
        => Violation "members-keep-their-books";
    renew_members: "skirmish" [PLAYERS, "fault=[{at=5s,do=crash,peers=[2]}]"]
        => Violation "members-are-replaced";
    change_members_jointly: "skirmish" ["peers=12", "battle.players=12", "battle.steps=40",
        "battle.replicas=2", "battle.regions=[6,6]", "battle.map=[128,128]", SPLITS]
        => Violation "inputs-are-agreed";
    take_inputs_once: "skirmish" [PLAYERS, "battle.steps=100"] => Violation "input-takes-effect-once";
    keep_inputs_in_order: "skirmish" [PLAYERS, "battle.steps=100"] => Violation "inputs-keep-their-order";
    number_inputs_by_life: "skirmish" [PLAYERS, LONGER, "fault=[{at=5s,do=crash,peers=[2],for=1s,wipe=true}]"]
        => Violation "inputs-are-as-given";
    resend_inputs: "skirmish" [PLAYERS, "fault=[{at=5s,do=crash,peers=[2,3],for=5s}]"]
        => Violation "inputs-are-answered";
    keep_pace: "skirmish" ["battle.tick=2s"] => Violation "steps-keep-pace";
    report_in_one_unit: "interest" [CROWD] => Violation "pair-once";
    wait_for_owners: "interest" [CROWD] => Violation "matches-exact";
    drop_moved_units: "interest" [CROWD] => Violation "pair-once";
    rebuild_units: "interest" [CROWD, "fault=[{at=500ms,do=crash,peers=[3]}]"]
        => Violation "matches-exact";
    check_transfers: "networld" [MINUTE, "networld.redesign=500ms"]
        => Violation "transfers-arrive-intact";
    expire_reports: "networld" [MINUTE, "fault=[{at=20s,do=crash,peers=[4]}]"]
        => Violation "index-matches-graph";
    merge_tallies: "networld" [MINUTE] => Violation "scores-count-once";
    store_scores_twice: "networld" [MINUTE] => Violation "scores-survive";
    share_tallies: "networld" [MINUTE, SERVER_IS_AWAY] => Violation "scores-converge";
    wait_out_seats: "networld" [MINUTE, "fault=[{at=20s,do=partition,peers=[0,1,2],for=20s}]"]
        => Violation "player-in-one-place";
    cross_by_link: "networld" [LINKS_FLAP, "networld.duration=5m"] => Violation "crossings-use-live-links";
    divert_players: "networld" [MINUTE, "fault=[{do=crash,on={observation=Passed},times=2}]"]
        => Violation "players-arrive";
    freeze_shapes: "networld" [MINUTE] => Violation "room-keeps-its-shape";
    refuse_unsolvable: "networld" [MINUTE, "networld.redesign=5s"]
        => Violation "puzzles-are-solvable";
    skip_stale_scenes: "networld" [MINUTE, "network.latency=\"10ms..900ms\""]
        => Violation "one-puzzle-per-room";
    register_again: "mmo" ["mmo={duration=4m,neighbours=1.5,controllers=0,speed=3}"]
        => Violation "neighbours-are-found";
    hold_tier: "mmo" ["mmo={duration=40s,neighbours=2,bounded_from=2,speed=20,controllers=0}"]
        => Violation "tiers-do-not-flap";
    pace_uplink: "mmo" ["mmo={duration=5s,uplink=32kbit/s,talk_every=100ms}"]
        => Violation "uplink-within-budget";
    heed_capacity: "mmo" [SLOW_RECEIVERS] => Violation "updates-within-capacity";
    resend_mail: "mmo" [CHATTY, LOSSY, SOON] => Violation "mail-arrives";
    skip_seen_mail: "mmo" [CHATTY, LOSSY] => Violation "mail-once-and-in-order";
    fetch_missed_lines: "mmo" [CHATTY, SOON] => Violation "mail-arrives";
    check_certificates: "mmo" [CHATTY, "mmo.cheats=[impostor]"]
        => Violation "strangers-get-nothing";
    encrypt_tunnels: "mmo" [CHATTY, SYMMETRIC, "mmo.levels.updates=authenticated"]
        => Violation "tunnels-are-opaque";
    spot_forgeries: "mmo" [CHATTY, SOON, "mmo.cheats=[forge]"] => Violation "cheats-are-removed";
    spot_replays: "mmo" [CHATTY, SOON, "mmo.cheats=[replay]"] => Violation "cheats-are-removed";
    spot_floods: "mmo" [CHATTY, SOON, "mmo.cheats=[flood]"] => Violation "cheats-are-removed";
    spot_teleports: "mmo" [CHATTY, SOON, "mmo.cheats=[teleport]"] => Violation "cheats-are-removed";
    need_witnesses: "mmo" [CHATTY, "mmo.cheats=[slander]"] => Violation "honest-peers-stay";
    validate_actions: "mmo" [CHATTY, "mmo.cheats=[overreach]", "mmo.mode=hybrid"]
        => Violation "actions-are-validated";
    punch_holes: "mmo" ["mmo.duration=45s", "network.nat.port-restricted=[2,3,4]"]
        => Violation "direct-where-possible";
    open_tunnels: "mmo" [CHATTY, SYMMETRIC, SOON, "overlay.bootstrap=settled"]
        => Violation "mail-arrives";
    forget_silent_users: "mmo" [CHATTY, SOON, "fault=[{at=15s,do=crash,peers=[2]}]"]
        => Violation "centre-counts-users";
}

#[test]
fn the_table_covers_every_safeguard() {
    let catalogue = sandtable::scenario::Catalogue::default();
    // These need rare moments, which `lease.rs` and `store.rs` script for each one of them.
    let scripted = [lease::safeguards::ALL, store::safeguards::ALL].concat();
    let names = catalogue
        .safeguards()
        .iter()
        .filter(|guard| !scripted.contains(guard))
        .map(|guard| guard.name().replace('-', "_"));
    assert_eq!(Vec::from_iter(names), Vec::from_iter(ROWS.iter().map(|row| row.test)));
}

#[test]
#[ignore = "thousands of runs"]
fn long_chaos_hides_no_missing_safeguard_of_the_overlay_or_the_world() {
    let rooms = [sandtable::overlay::safeguards::ALL, sandtable::world::safeguards::ALL].concat();
    shares::compare(&rooms, |safeguard, trouble| {
        let row = ROWS.iter().find(|row| row.test.replace('_', "-") == safeguard.name()).unwrap();
        let disable = format!("disable=[{}]", safeguard.name());
        let keys = [&["peers=6", &disable], row.keys].concat();
        let sweep = |keys: &[&str], seeds, severity: Option<Severity>| {
            let scenario = Scenario::load(row.scenario, keys).unwrap();
            let sweep = severity.into_iter().fold(scenario.sweep(seeds), |it, how| it.chaos(how));
            sweep.run(|_| {}).unwrap().report.summary.failures
        };
        let planned = row.keys.iter().find_map(|key| key.strip_prefix("fault=["));
        let with_harmless = |seed| {
            let fault = shares::harmless(seed);
            let faults = format!("fault=[{fault:?},{}", planned.unwrap_or("]"));
            sweep(&[&keys[..], &[&faults]].concat(), seed..seed + 1, None)
        };
        match trouble {
            Trouble::Calm => sweep(&keys, SEEDS, None),
            Trouble::Harmless => SEEDS.flat_map(with_harmless).collect(),
            Trouble::Chaos => sweep(&keys, SEEDS, Some(Severity::WithinBudget)),
        }
    });
}

#[test]
fn the_manual_lists_every_safeguard() {
    let manual = [
        include_str!("../../docs/guarantees.md"),
        include_str!("../../docs/leases.md"),
        include_str!("../../docs/overlay.md"),
    ]
    .concat();
    for safeguard in sandtable::scenario::Catalogue::default().safeguards() {
        assert!(manual.contains(&format!("| `{}` |", safeguard.name())), "{safeguard:?}");
    }
}
