//! Players' inputs and the world's pace, in the battle.

use sandtable::Outcome::{Lost, Pass, Violation};
use sandtable::apps::battle::{Battle, Campaign, Command, Settings, Unit};
use sandtable::scenario::{Outputs, Scenario, ScenarioReport, Severity, WorldSetup};
use sandtable::world::World;
use sandtable::world::check::{Census, InputsAgree};

use crate::support::{failure, metric, passing, run};

const PLAYERS: &str = "battle.players=4";
const LIGHT: &str = "battle.cost={soldier=5us,neighbour=0s}";

/// Runs a skirmish, and then one peer with one region that plays its recorded inputs.
fn run_and_replay(rules: &[&str], keys: &[&str]) -> ScenarioReport {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("records.jsonl");
    let scenario = Scenario::load("skirmish", &[rules, keys].concat()).unwrap();
    let first = scenario.run_with(Outputs::default().records(&path)).unwrap();
    first.report.assert_pass();
    let inputs = format!("battle.inputs={path:?}");
    let alone =
        passing("skirmish", &[rules, &["peers=1", "battle.regions=[1,1]", &inputs]].concat());
    for name in ["world_hash", "inputs", "births"] {
        assert_eq!(first.metrics[name], alone.metrics[name], "{name}");
    }
    assert_ne!(first.metrics["world_hash"], passing("skirmish", rules).metrics["world_hash"]);
    first
}

#[test]
fn sixteen_players_under_crashes_partitions_and_churn_make_the_world_of_their_recorded_inputs() {
    let faults = "fault=[{at=4s,do=crash,master_of=[1,1],for=9s},{at=20s,do=partition,peers=[0,1,2,3,4],for=15s}]";
    let churn = "churn={session=5m,downtime=10s,until=1m}";
    let result =
        run_and_replay(&["battle.steps=100"], &["peers=20", "battle.players=16", faults, churn]);
    assert!(metric(&result, "inputs") > 200.0 && metric(&result, "births") > 20.0);
    assert!(result.report.peers.departures > 1 && result.report.faults.iter().all(|it| it.hit));
}

#[test]
fn so_do_players_on_a_torus_with_the_balancer() {
    let result =
        run_and_replay(&["battle.steps=60", "battle.wrap=true"], &[PLAYERS, "battle.balance=true"]);
    assert!(metric(&result, "steps_lent") > 0.0);
}

#[test]
fn the_sides_of_a_long_partition_never_disagree() {
    for seed in 1..=4 {
        let (seed, split) =
            (format!("seed={seed}"), "fault=[{at=5s,do=partition,peers=[0,2,4,6],for=1m}]");
        let result = passing("skirmish", &[&seed, "battle.players=8", "battle.steps=40", split]);
        assert!(result.report.faults[0].hit && metric(&result, "completion_s") > 60.0);
    }
}

#[test]
fn the_agreement_outlives_the_replacement_of_every_peer() {
    let swap = |peer| {
        format!(
            "{{at={}s,do=join,count=1}},{{at={}s,do=crash,peers=[{peer}]}}",
            10 + 25 * peer,
            20 + 25 * peer
        )
    };
    let faults = format!("fault=[{}]", Vec::from_iter((0..5).map(swap)).join(","));
    let keys = [
        "peers=5",
        "battle.players=5",
        "battle.steps=150",
        "battle.tick=1s",
        "battle.regions=[2,2]",
        &faults,
    ];
    let result = passing("skirmish", &[&keys[..], &[LIGHT]].concat());
    assert_eq!((result.report.peers.departures, metric(&result, "steps")), (5, 150.0));
}

#[test]
fn a_distant_member_does_not_keep_a_dead_one_from_being_replaced() {
    let world = ["peers=6", LIGHT, "battle.players=1", "battle.regions=[1,1]", "battle.tick=100ms"];
    let is_held = |distant: u32| {
        let faults = format!(
            "fault=[{{at=1s,do=delay,peers=[{distant}],delay=200ms}},{{at=5s,do=crash,peers=[1]}},\
             {{at=30s,do=crash,peers=[2,3]}}]"
        );
        let result = passing("skirmish", &[&world[..], &["battle.steps=400", &faults]].concat());
        result.report.marks.contains_key("inputs: a clerk waits for a distant candidate")
    };
    assert!([0, 4, 5].map(is_held).contains(&true));
}

#[test]
fn a_member_that_has_lost_its_disk_must_be_replaced() {
    let keys = ["peers=5", PLAYERS, "fault=[{at=5s,do=crash,peers=[2],for=1s,wipe=true}]"];
    let _ = passing("skirmish", &keys);
    let report = run("skirmish", &[&keys[..], &["disable=[renew-members]"]].concat()).report;
    assert!(
        failure(&report, Violation, "members-are-replaced").contains("peer 2 or its disk is gone")
    );
}

#[test]
fn a_block_that_loses_most_of_its_members_is_lost_and_not_wrong() {
    let outcomes = [[0, 1], [2, 3]].map(|peers| {
        let faults =
            format!("fault=[{{at=5s,do=crash,peers={peers:?}}},{{at=9s,do=join,count=2}}]");
        run("skirmish", &["peers=4", PLAYERS, "battle.regions=[1,1]", &faults]).report
    });
    let lost = outcomes.iter().find(|report| report.violation("inputs-survive").is_some()).unwrap();
    assert!(failure(lost, Lost, "inputs-survive").contains("only 1 of the 3 peers"));
    assert!(outcomes.iter().all(|report| matches!(report.outcome, Pass | Lost)));
}

#[test]
fn the_world_keeps_ten_steps_a_second_and_catches_up_after_a_stall() {
    let keys =
        [PLAYERS, LIGHT, "battle.steps=300", "battle.tick=100ms", "network.latency=\"10ms..30ms\""];
    let calm = passing("skirmish", &keys);
    assert!((9.9..10.05).contains(&metric(&calm, "steps_per_s")), "{:?}", calm.metrics);
    assert!(metric(&calm, "input_delay_p95_s") < 0.6, "{:?}", calm.metrics);

    let keys = [
        LIGHT,
        "battle.steps=100",
        "battle.tick=500ms",
        "fault=[{at=10s,do=crash,master_of=[1,1]}]",
    ];
    assert!((49.5..50.0).contains(&metric(&passing("skirmish", &keys), "completion_s")));
}

#[test]
fn a_paused_player_holds_nobody_up() {
    let keys = [
        "peers=24",
        LIGHT,
        "battle.players=24",
        "battle.steps=100",
        "battle.tick=200ms",
        "battle.regions=[1,1]",
    ];
    let pause = |peer| format!("fault=[{{at=5s,do=pause,peers=[{peer}],for=1m}}]");
    let ends = (20..24).map(|peer| {
        metric(&passing("skirmish", &[&keys[..], &[&pause(peer)]].concat()), "completion_s")
    });
    // One of them may be the master, or hold its copies.
    assert!(ends.filter(|&end| end < 20.0).count() >= 3);
}

#[test]
fn a_world_with_no_inputs_sends_nothing_for_them() {
    let result = run("skirmish", &["fault=[{do=drop,on={message=Inputs}}]"]);
    result.report.assert_pass();
    assert!(!result.report.faults[0].hit);
    assert!(
        passing("skirmish", &[PLAYERS, "fault=[{do=drop,on={message=Inputs}}]"]).report.faults[0]
            .hit
    );
}

#[test]
fn a_little_chaos_finds_nothing() {
    for balance in ["battle.balance=false", "battle.balance=true"] {
        let scenario = Scenario::load("skirmish", &[PLAYERS, balance]).unwrap();
        let report =
            scenario.sweep(0..15).chaos(Severity::WithinBudget).run(|_| {}).unwrap().report;
        assert!(report.passed(), "{report}");
    }
}

fn campaign(wraps: bool) -> Campaign {
    let mut settings = Settings::default();
    (settings.platoons, settings.soldiers, settings.map) = (1, 36, [200.0, 200.0]);
    Campaign::new(Battle::new(&settings, 1).unwrap(), wraps).unwrap()
}

#[test]
fn with_no_orders_a_campaign_is_the_battle() {
    let mut settings = Settings::default();
    (settings.platoons, settings.soldiers, settings.map) = (4, 16, [80.0, 80.0]);
    let battle = Battle::new(&settings, 1).unwrap();
    let campaign = Campaign::new(battle.clone(), false).unwrap();
    let soldiers =
        (1..=80).fold(battle.muster(), |all, step| battle.step(step, &all, &[]).entities);
    let units =
        (1..=80).fold(campaign.muster(), |all, step| campaign.step(step, &all, &[]).entities);
    assert!(units.iter().filter_map(Unit::soldier).eq(&soldiers));
}

#[test]
fn an_order_spreads_through_its_platoon_which_takes_the_short_way_across_an_edge() {
    let (rules, to) = (campaign(true), [170.0, 100.0]);
    let units = rules.muster();
    let at = Campaign::position(&units[20]);
    let setup = WorldSetup::new(rules, units).peers(4).regions([4, 4]).steps(45).with_inputs();
    let mut sim = setup.build(1).unwrap();
    let order =
        |number| Unit::Order { player: 3, number, at, platoon: 0, command: Command::March(to) };
    assert_eq!(WorldSetup::<Campaign>::play(&mut sim, 3, |seat| seat.add(order)), Some(1));
    sim.run().assert_pass();

    let taken =
        Vec::from_iter(sim.monitor_mut::<InputsAgree<Campaign>>().unwrap().inputs().map(|it| it.0));
    let told = WorldSetup::<Campaign>::play(&mut sim, 3, |seat| seat.last_taken());
    assert!(taken.len() == 1 && told.is_none_or(|told| told == Some((1, taken[0]))));
    let census = sim.monitor_mut::<Census<Campaign>>().unwrap();
    let soldiers = census.entities().filter_map(Unit::soldier);
    let standing = Vec::from_iter(soldiers.filter(|it| it.platoon == 0 && it.is_standing()));
    assert_eq!(standing.len(), 36);
    for soldier in standing {
        let distance =
            (f64::from(soldier.x) - to[0]).abs().max((f64::from(soldier.y) - to[1]).abs());
        assert!(distance < 25.0, "{soldier:?}");
    }
}

/// A player whose disk was wiped can give two orders for one step.
#[test]
fn of_two_orders_at_once_the_same_holds_whichever_is_seen_first() {
    let (rules, mut units) = (campaign(false), campaign(false).muster());
    let at = Campaign::position(&units[0]);
    let order = |number, x| Unit::Order {
        player: 0,
        number,
        at,
        platoon: 0,
        command: Command::March([x, 9.0]),
    };
    units.truncate(1);
    let step = |orders: [Unit; 2]| rules.step(2, &units, &orders).entities;
    assert_eq!(step([order(1, 9.0), order(2, 99.0)]), step([order(2, 99.0), order(1, 9.0)]));
}

#[test]
fn a_bad_file_of_inputs_is_refused_with_its_line_and_cause() {
    let order = |player, step, x| {
        let entity = format!(
            r#"{{"order":{{"player":0,"number":1,"at":[{x},1],"platoon":0,"command":"reinforce"}}}}"#
        );
        format!(
            r#"{{"record":"input","player":{player},"number":1,"step":{step},"entity":{entity}}}"#
        )
    };
    let folder = tempfile::tempdir().unwrap();
    let play = |text: &str| {
        let path = folder.path().join("old.jsonl");
        std::fs::write(&path, text).unwrap();
        Scenario::load("skirmish", &[&format!("battle.inputs={path:?}")]).and_then(|it| it.run())
    };
    let good = order(0, 5, 1);
    assert_eq!(play(&format!("\u{feff}{good}\r\n\r\n")).unwrap().metrics["births"], 2);
    for (text, words) in [
        (format!("{good}\n{}", &good[..40]), "line 2"),
        (format!("{good}\n{good}"), "input 1 of player 0 is listed twice"),
        (good.replace("step", "stpe"), "stpe"),
        (good.replace("reinforce", "flee"), "flee"),
        (r#"{"record":"lookup"}"#.to_owned(), "a world has no record `lookup`"),
        (format!("{good}\n{}", order(1, 5, 1)), "has the id of another"),
        (order(0, 1, 1), "before step 2"),
        (order(0, 5, 99), "off the map"),
    ] {
        let error = play(&text).map(drop).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_block_that_loses_its_first_members_before_any_clerk_serves_is_lost() {
    let keys = [
        "peers=12",
        "battle.players=4",
        "overlay.bootstrap=settled",
        "fault=[{at=1ms,do=crash,peers=[1,2,3],for=1ms,wipe=true}]",
    ];
    let report = crate::support::run("skirmish", &keys).report;
    assert!(report.violation("inputs-survive").is_some(), "{report}");
}
