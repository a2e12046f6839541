//! Every key of a scenario has an effect.
//!
//! In these tables, the last setting of a row must change the run that the others give.

use std::collections::BTreeSet;

use crate::cli::folder::{Folder, MATRIX, sessions};

#[track_caller]
fn assert_effects(scenario: &str, table: &str, rows: &[&str]) {
    let folder = Folder::new();
    folder.write("m.txt", MATRIX).write("s.csv", &sessions(8));
    let run = |settings: &[&str]| {
        let flags: String = settings.iter().map(|key| format!(" --set {table}{key}")).collect();
        folder.report(&format!("{scenario}{flags}"))["fingerprint"].take()
    };
    let plain = run(&[]);
    let has_no_effect = |row: &&&str| match Vec::from_iter(row.split(' ')).as_slice() {
        all @ [_] => run(all) == plain,
        all => run(all) == run(&all[..all.len() - 1]),
    };
    assert_eq!(Vec::from_iter(rows.iter().filter(has_no_effect)), [&""; 0]);
}

const BRIEF: &str = "skirmish --set event_budget=3000";

#[test]
fn top_level_and_overlay_keys() {
    let rows = [
        "seed=2",
        "peers=7",
        "deadline=3s",
        "event_budget=100",
        "disable=[wait-for-neighbours]",
        "overlay.bootstrap=settled",
        "overlay.heartbeat=1s",
        "overlay.join_gap=1s",
        "overlay.leaves_per_side=4",
        "overlay.digit_bits=1",
        "overlay.repair_within=1ms",
        "fault=[{do=crash,at=2s,master_of=[1,1]}] overlay.patience=9s",
    ];
    assert_effects("skirmish", "", &rows);
}

#[test]
fn network_keys() {
    let rows = [
        "latency=7ms",
        "log_normal.median=9ms",
        "log_normal.median=9ms log_normal.sigma=1",
        "distance.per_unit=9ms",
        "distance.per_unit=9ms distance.base=1ms",
        "distance.per_unit=9ms distance.positions=[[0,0],[1,1]]",
        "matrix.file=m.txt",
        "matrix.file=m.txt matrix.unit=us",
        "matrix.file=m.txt matrix.round_trip=false",
        "jitter=1ms",
        "loss=0.1",
        "bursts={every=1s,length=100ms}",
        "duplicate=0.1",
        "reorder=0.1",
        "reorder=0.1 reorder_by=5ms",
        "fifo=true",
        "bandwidth=1Mbit/s",
        "bandwidth=1Mbit/s queue=0s",
        "uplink=[{peers=[0],bandwidth=1Mbit/s}]",
        "link=[{from=0,to=1,latency=1ms}]",
        "link=[{from=0,to=1,loss=0.5}]",
        "link=[{from=0,to=1,latency=1ms}] link[0].one_way=true",
        "nat.mix.symmetric=0.5",
        "nat.mix.full_cone=1",
        "nat.mix.port-restricted=1",
        "nat.mix.restricted=1 nat.open=[0]",
        "nat.firewall=[1]",
        "nat.full-cone=[1] nat.mapping=1ms",
        "nat.firewall=[1] lans=[[0,1]]",
    ];
    assert_effects(BRIEF, "network.", &rows);
}

#[test]
fn churn_keys() {
    let of_models = [
        "session=9s",
        "downtime=2s",
        "distribution=weibull",
        "distribution=pareto",
        "distribution=weibull shape=2",
        "distribution=pareto shape=3",
        "graceful=1",
        "wipe=true",
        "start=1s",
        "until=1s",
        "spare=[0,1,2,3]",
    ];
    assert_effects(
        &format!("{BRIEF} --set churn={{session=5s,downtime=1s}}"),
        "churn.",
        &of_models,
    );
    let of_traces = ["trace=s.csv", "trace=s.csv from=1s", "trace=s.csv speed=2"];
    assert_effects(BRIEF, "churn.", &of_traces);
}

#[test]
fn fault_verbs_and_their_keys() {
    let rows = [
        "do=leave",
        "do=pause",
        "do=partition",
        "do=hold",
        "at=2s",
        "for=1s",
        "peers=[1]",
        "wipe=true",
        "on.message=Forward",
        "on.message=Forward on.nth=9",
        "on.message=Forward on.from=3",
        "on.message=Ack on.to=6",
        "on.message=Forward on.after=1s",
        "on.observation=Computed on.with.step=5",
        "for=100ms every=1s times=2 times=3",
        "for=100ms times=2 every=1s every=2s",
        "do=partition towards=[1]",
        "do=partition direction=in",
        "do=partition direction=in direction=out",
        "do=slow factor=2 factor=3",
        "do=slow factor=2 lag=1ms",
        "do=clock offset=1s drift=0.5",
        "do=loss loss=0.1 loss=0.5",
        "do=delay delay=5ms delay=5ms..9ms",
    ];
    assert_effects(
        &format!("{BRIEF} --set fault=[{{do=crash,at=1s,peers=[0]}}]"),
        "fault[0].",
        &rows,
    );
}

#[test]
fn faults_aim_at_roles_and_are_undone_by_their_partners() {
    let multicast = "multicast --set peers=8 --set multicast.members=4";
    let cases = [
        (BRIEF, "{do=crash,at=2s,random=2}", 2..=2),
        (BRIEF, "{do=crash,at=2s,master_of=[1,1]}", 1..=1),
        (BRIEF, "{do=crash,at=2s,holders_of=[1,1]}", 3..=7),
        (BRIEF, "{do=pause,at=2s,role=everyone}", 8..=8),
        (BRIEF, "{do=crash,role=receiver,on={message=Welcome}}", 1..=1),
        (BRIEF, "{do=drop,on={message=Welcome,nth=2}}", 1..=1),
        (BRIEF, "{do=join,at=1s,count=3}", 3..=3),
        (BRIEF, "{do=crash,at=1s,peers=[1]},{do=restart,at=2s,peers=[1]}", 1..=1),
        (BRIEF, "{do=pause,at=1s,peers=[1]},{do=resume,at=2s}", 8..=8),
        (BRIEF, "{do=partition,at=1s,peers=[1]},{do=repair,at=2s}", 8..=8),
        (BRIEF, "{do=hold,at=1s,peers=[1]},{do=release,at=2s}", 8..=8),
        (multicast, "{do=crash,at=30s,root_of=0}", 1..=1),
    ];
    for (scenario, faults, peers) in cases {
        let report = Folder::new().report(&format!("{scenario} --set fault=[{faults}]"));
        let last = report["faults"].as_array().unwrap().last().unwrap();
        let aimed_at = last["peers"].as_array().unwrap().len();
        assert!(last["hit"] == true && peers.contains(&aimed_at), "{faults}: {last}");
    }
}

#[test]
fn a_clock_offset_is_given_to_its_peer() {
    let scenario = "skirmish --set fault=[{do=clock,at=1s,peers=[0],offset=1ms}]";
    assert_effects(scenario, "fault[0].", &["offset=1h"]);
}

#[test]
fn battle_keys() {
    let rows = [
        "regions=[2,2]",
        "steps=3",
        "replicas=2",
        "cameras=2",
        "camera=[{peer=2}]",
        "camera=[{peer=2}] camera[0].size=[60,60]",
        "camera=[{peer=2}] camera[0].route=[[1,1]]",
        "camera=[{peer=2}] camera[0].speed=9",
        "cost.soldier=1ms",
        "cost.neighbour=1ms",
        "platoons=2",
        "soldiers=3",
    ];
    assert_effects(BRIEF, "battle.", &rows);
}

#[test]
fn lookup_and_multicast_keys() {
    let rows = ["count=5", "over=5s", "start=30s"];
    assert_effects("lookup --set peers=6 --set lookup.count=9", "lookup.", &rows);
    let rows = ["groups=2", "members=2", "messages=2", "bytes=5", "over=5s", "start=30s"];
    assert_effects("multicast --set peers=6 --set multicast.members=3", "multicast.", &rows);
}

#[test]
fn networld_keys() {
    let base = "networld --set peers=6 --set networld={duration=20s,browse=10s}";
    let framework = ["substrate=ring", "degree=2", "ttl=1", "servers=1", "devices=[phone]"];
    let monitoring = ["probe=1s", "window=2", "report=5s"];
    let game = ["duration=25s", "bots=2", "skill=0.1", "browse=5s", "redesign=5s", "person=3"];
    let inputs = ["person=3 inputs=[{at=5s,do={press=0}}]"];
    assert_effects(base, "networld.", &[&framework[..], &monitoring, &game, &inputs].concat());
}

#[test]
fn gossip_keys() {
    let base = "gossip --set peers=10 --set gossip={protocol=adaptive3,probability=0.2,steps=200}";
    let spreading = ["protocol=adaptive2", "probability=0.5", "ttl=2", "cache=1"];
    let workload = ["steps=150", "step=1s", "interval=20", "bytes=5"];
    let graph = ["topology=regular", "degree=3"];
    let stimuli = ["setup=5", "period=40", "magnitude=0.1", "length=10", "threshold=2"];
    let rows = [&spreading[..], &workload, &graph, &stimuli, &["round_down=false"]].concat();
    assert_effects(base, "gossip.", &rows);
    assert_effects(
        &format!("{base} --set gossip.topology=small-world"),
        "gossip.",
        &["rewire=0.9"],
    );
}

#[test]
fn mmo_keys() {
    let base = "mmo --set peers=5 --set mmo={duration=8s,arrive_every=0s}";
    let rows = [
        "mode=server",
        "switch=[{at=5s,mode=hybrid}]",
        "interest=gossip",
        "bounded_from=1",
        "bounded_from=1 gossip_from=1",
        "crowd=1",
        "crowd=1 spot=5",
        "view=50",
        "speed=2",
        "neighbours=2",
        "scenes=2",
        "arrive_every=1s",
        "duration=9s",
        "act_every=1s",
        "talk_every=1s",
        "content=5000",
        "controllers=0",
        "talk_every=100ms uplink=32kbit/s",
        "slow=1",
        "slow=1 capacity=5kbit/s",
        "discovery=[recent]",
        "operators=1",
        "levels.upkeep=authenticated",
        "cheats=[teleport]",
        "cheats=[teleport] witnesses=1",
    ];
    assert_effects(base, "mmo.", &rows);
}

#[test]
fn a_trigger_can_name_whatever_a_built_in_kind_sends_or_observes() {
    let crash = "fault=[{do=crash,at=3s,peers=[2],for=2s}]";
    let runs: [(&str, &[&str]); 11] = [
        ("skirmish", &["battle.balance=true", "battle.cameras=1", "battle.steps=6", crash]),
        ("lookup", &["peers=6", "lookup.count=9", crash]),
        ("multicast", &["peers=6", "multicast.members=3", crash]),
        ("gossip", &["peers=10", "gossip={protocol=adaptive3,probability=0.2,steps=200}"]),
        ("interest", &["peers=3", "interest={regions=20,steps=5}"]),
        ("mmo", &["peers=5", "mmo={duration=15s,talk_every=1s,content=1000}", crash]),
        ("mmo", &["peers=4", "mmo={duration=8s,mode=server,cheats=[teleport]}"]),
        ("networld", &["peers=4", "networld={duration=20s,browse=5s}", crash]),
        ("networld", &["peers=4", "networld={duration=20s,browse=5s,substrate=ring}"]),
        ("ledger.toml", &[]),
        ("tug-of-war.toml", &[]),
    ];
    let folder = Folder::new();
    folder.write("ledger.toml", "kind = 'ledger'\npeers = 2");
    folder.write("tug-of-war.toml", "kind = 'tug-of-war'\npeers = 2");
    for (name, settings) in runs {
        let source = if name.ends_with(".toml") { folder.path(name) } else { name.into() };
        let scenario = sandtable::lessons::catalogue().load(source, settings).unwrap();
        let outputs = sandtable::scenario::Outputs::default().trace(folder.path("trace"));
        let _ = scenario.run_with(outputs).unwrap();
        let triggers = BTreeSet::from_iter(folder.json_lines("trace").iter().flat_map(|line| {
            let key = [("send", "message"), ("observe", "observation")];
            let key = key.into_iter().find(|&(event, _)| line["event"] == event);
            let names = key.into_iter().flat_map(|(_, key)| {
                line["type"]
                    .as_str()
                    .unwrap()
                    .split(" + ")
                    .map(move |name| format!("{key}='{name}'"))
            });
            Vec::from_iter(names)
        }));
        assert!(triggers.len() > 1, "{name}");
        let faults = triggers.iter().map(|on| format!("{{do='crash',peers=[0],on={{{on}}}}}"));
        let faults = format!("fault=[{}]", Vec::from_iter(faults).join(","));
        let checked = scenario.with(&[&faults]).and_then(|scenario| scenario.validate());
        checked.unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}
