//! `sandtable live`.

#[cfg(unix)]
mod signals;

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, Command, Stdio};

use serde_json::Value;

/// The arguments are split at spaces.
pub fn sandtable(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sandtable"));
    command.env_remove("RUST_LOG").args(arguments.split_whitespace());
    command
}

struct Running {
    child: Child,
    remarks: Lines<BufReader<ChildStderr>>,
}

impl Running {
    fn start(mut command: Command) -> Self {
        let command = command.arg("--json").stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        Self { remarks: BufReader::new(child.stderr.take().unwrap()).lines(), child }
    }

    fn report(self) -> (Option<i32>, Value) {
        let output = self.child.wait_with_output().unwrap();
        let remarks = self.remarks.map(Result::unwrap);
        let report = serde_json::from_slice(&output.stdout);
        (output.status.code(), report.unwrap_or_else(|_| panic!("{:?}", Vec::from_iter(remarks))))
    }
}

fn report(arguments: &str) -> Value {
    let (status, report) = Running::start(sandtable(arguments)).report();
    assert_eq!((status, &report["outcome"]), (Some(0), &"pass".into()), "{report:#}");
    report
}

const BATTLE: &str = "battle --set peers=8 --set battle.steps=60";

#[test]
#[ignore = "waits on the real clock"]
fn slow_a_battle_on_8_processes_has_the_simulated_hash_also_with_a_kill_and_a_join() {
    let simulated = &report(&format!("run {BATTLE}"))["metrics"];
    let midway = |step| format!("on={{observation=Published,with={{region=[3,4],step={step}}}}}");
    let faults = format!("--set fault=[{{do=crash,{}}},{{do=join,{}}}]", midway(20), midway(25));
    for (faults, departures) in [("", 0), (&*faults, 1)] {
        let live = report(&format!("live {BATTLE} {faults}"));
        assert_eq!(live["metrics"]["world_hash"], simulated["world_hash"]);
        assert_eq!(live["metrics"]["steps"], 60);
        assert_eq!([&live["peers"]["departures"], &live["peers"]["arrivals"]], [departures; 2]);
        // Regions of a hundred soldiers do not fit a datagram.
        assert!(live["network"]["bytes"].as_u64() > Some(10_000_000), "{live:#}");
    }
}

#[test]
#[ignore = "waits on the real clock"]
fn slow_players_on_8_processes_with_one_killed_make_the_world_of_their_recorded_inputs() {
    let folder = tempfile::tempdir().unwrap();
    let in_folder = |arguments: &str| {
        let mut command = sandtable(arguments);
        command.current_dir(&folder);
        let (status, report) = Running::start(command).report();
        assert_eq!(status, Some(0), "{report:#}");
        report
    };
    let rules = "skirmish --set battle.steps=50 --set battle.cost={soldier=5us,neighbour=0s}";
    let kill = "fault=[{do=crash,on={observation=Published,with={region=[1,1],step=25}}}]";
    let players = "--set battle.players=8 --set battle.tick=100ms";
    let live = in_folder(&format!("live {rules} {players} --set {kill} --records game.jsonl"));
    let alone = "--set peers=1 --set battle.regions=[1,1] --set battle.inputs=game.jsonl";
    let alone = in_folder(&format!("run {rules} {alone}"));
    assert_eq!(live["metrics"]["world_hash"], alone["metrics"]["world_hash"]);
    assert!(
        live["metrics"]["inputs"].as_u64() > Some(8) && live["peers"]["departures"] == 1,
        "{live:#}"
    );
}

#[test]
fn a_planted_bug_is_caught_live() {
    let command = sandtable("live skirmish --set disable=[adopt-arrivals]");
    let (status, report) = Running::start(command).report();
    assert_eq!(status, Some(1));
    assert_eq!(report["violations"][0]["invariant"], "world-matches-reference");
}

#[test]
fn gossip_runs_live() {
    let keys = "gossip={steps=15,interval=3}";
    let metrics = &report(&format!("live gossip --set peers=6 --set {keys}"))["metrics"];
    assert!(metrics["created"].as_u64() > Some(0), "{metrics:#}");
    assert!(metrics["coverage"].as_f64() > Some(0.5), "{metrics:#}");
    assert!(metrics["copies"].as_u64() > metrics["first_copies"].as_u64(), "{metrics:#}");
}

#[test]
fn live_gossip_ends_though_it_falls_silent_at_once() {
    let keys = "--set peers=2 --set gossip={steps=3,interval=1} --set deadline=20s";
    let report = report(&format!("live gossip {keys}"));
    assert!(report["simulated_s"].as_f64() < Some(20.0), "{report:#}");
}

#[test]
fn live_matching_finds_the_simulations_pairs_and_stalls_without_peers() {
    let keys = "interest --set peers=3 --set interest={regions=100,steps=5}";
    let hash = |command| report(&format!("{command} {keys}"))["metrics"]["matches_hash"].clone();
    assert_eq!(hash("live"), hash("run"));
    let crash = "fault=[{do=crash,peers=[0,1,2],on={observation=Matched}}]";
    let (_, report) = Running::start(sandtable(&format!("live {keys} --set {crash}"))).report();
    assert_eq!(report["violations"][0]["invariant"], "matching-finishes", "{report:#}");
}

#[test]
#[ignore = "waits on the real clock"]
fn slow_the_mmo_runs_live_with_keys_from_the_system() {
    let keys = "mmo={duration=5s,arrive_every=0s,talk_every=300ms,controllers=0}";
    let join = "fault=[{do=join,on={observation=Connected}}]";
    let report = report(&format!("live mmo --set peers=4 --set {keys} --set {join}"));
    assert!(report["checks"]["mail-once-and-in-order"]["judged"].as_u64() > Some(0), "{report:#}");
    assert_eq!(report["faults"][0]["hit"], true, "{report:#}");
}

#[test]
#[ignore = "waits on the real clock"]
fn slow_live_players_take_a_restarted_centre_for_the_same() {
    let keys = "mmo={duration=7s,arrive_every=0s,controllers=0,mode=server}";
    // The last fault only asks whether the centre has been reached by one that knew it before.
    let faults = "fault=[{do=crash,peers=[0],at=2s,for=500ms},\
        {do=join,at=2500ms,on={observation=Connected,from=0}}]";
    let report = report(&format!("live mmo --set peers=3 --set {keys} --set {faults}"));
    assert_eq!(report["faults"][1]["hit"], true, "{report:#}");
}

#[test]
#[ignore = "waits on the real clock"]
fn slow_lookups_and_multicast_run_live() {
    let lookup = &report("live lookup --set peers=5 --set lookup={count=50,over=1s}")["metrics"];
    assert_eq!([&lookup["lookups"], &lookup["wrong"], &lookup["lost"]], [50, 0, 0]);
    let groups = "multicast={groups=2,members=3,messages=4,over=1s}";
    let multicast = &report(&format!("live multicast --set peers=5 --set {groups}"))["metrics"];
    assert_eq!([&multicast["expected"], &multicast["delivered"]], [24, 24]);
}

#[test]
fn a_wrong_owner_is_caught_live_and_what_cannot_be_judged_is_named() {
    let keys = "--set peers=4 --set lookup={count=3000,over=2s,start=1s} \
                --set disable=[greet-before-serving] --set fault=[{do=join,count=12,at=1500ms}]";
    let (_, report) = Running::start(sandtable(&format!("live lookup {keys}"))).report();
    assert_eq!(report["violations"][0]["invariant"], "closest-peer-owns", "{report:#}");
    assert!(report["checks"]["ring-converges"]["skipped"].is_string(), "{report:#}");
}

#[test]
#[ignore = "waits on the real clock"]
fn slow_the_network_and_its_faults_are_applied_live() {
    let keys = "--set peers=3 --set lookup={count=40,over=1s} --set network.latency=50ms \
                --set network.loss=0.1 --set network.duplicate=0.2 \
                --set fault=[{do=partition,peers=[2],on={observation=Asked},for=700ms}]";
    let report = report(&format!("live lookup {keys}"));
    assert!(report["metrics"]["latency_p90_s"].as_f64() >= Some(0.05), "{report:#}");
    assert!(report["network"]["dropped"].as_u64() > Some(0), "{report:#}");
    assert!(report["network"]["duplicated"].as_u64() > Some(0), "{report:#}");
    assert_eq!(report["faults"][0]["hit"], true, "{report:#}");
}

#[test]
#[ignore = "waits on the real clock"]
fn slow_a_live_world_comes_back_from_its_disks_unless_they_are_wiped() {
    let crash = |wipe| {
        let fault = format!(
            "{{do=crash,role=everyone,on={{observation=Published,nth=20}},for=200ms,wipe={wipe}}}"
        );
        let keys = "--set peers=1 --pace 0.05 --set battle.cameras=0 --set deadline=8s";
        Running::start(sandtable(&format!("live skirmish {keys} --set fault=[{fault}]"))).report().1
    };
    assert_eq!(crash(false)["outcome"], "pass");
    assert_ne!(crash(true)["outcome"], "pass");
}

#[test]
fn what_cannot_run_live_is_bad_input() {
    let taken = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap();
    for (arguments, cause) in [
        ("--set fault=[{do=pause,peers=[1]}]", "fault[0].do: a live run has no pause"),
        ("--set fault=[{do=crash,master_of=[0,0]}]", "cannot see who has a role"),
        ("--set fault=[{do=crash,on={message=Copy}}]", "sees no messages"),
        ("--set peers=300", "at most 256 processes"),
        ("--pace nan", "must be from 0"),
        ("--listen 0 --peer 3", "peer 3 needs a running peer to join"),
        ("--listen nowhere", "expected HOST:PORT"),
        (&format!("--listen {taken}"), "cannot listen on"),
        (&format!("--join {taken} --for 300ms"), "same scenario and seed"),
    ] {
        let output = sandtable(&format!("live skirmish {arguments}")).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && error.contains(cause), "{arguments}: {error}");
    }
}
