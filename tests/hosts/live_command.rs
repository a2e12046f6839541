//! `sandtable live`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Lines};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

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

struct Peer {
    process: u32,
    address: SocketAddr,
}

impl Running {
    fn start(mut command: Command) -> Self {
        let command = command.arg("--json").stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        Self { remarks: BufReader::new(child.stderr.take().unwrap()).lines(), child }
    }

    /// Waits until so many more peers listen.
    fn peers(&mut self, count: usize) -> Vec<Peer> {
        let peer = |line: String| {
            let (process, address) = line.split_once(" is process ")?.1.split_once(" at ")?;
            Some(Peer { process: process.parse().ok()?, address: address.parse().ok()? })
        };
        let lines = self.remarks.by_ref().take(count).map(Result::unwrap);
        lines.map(|line| peer(line.clone()).unwrap_or_else(|| panic!("{line}"))).collect()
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

#[cfg(unix)]
fn signal(name: &str, process: u32) {
    let sent = Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status();
    assert!(sent.unwrap().success());
}

fn assert_all_end(peers: &[Peer]) {
    let began = Instant::now();
    while peers.iter().any(|peer| TcpStream::connect(peer.address).is_ok()) {
        assert!(began.elapsed() < Duration::from_secs(60), "a peer still listens");
        std::thread::sleep(Duration::from_millis(20));
    }
}

const BATTLE: &str = "battle --set peers=8 --set battle.steps=60";

#[test]
fn a_battle_on_8_processes_has_the_simulated_hash_also_with_a_kill_and_a_join() {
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
fn the_mmo_runs_live_with_keys_from_the_system() {
    let keys = "mmo={duration=5s,arrive_every=0s,talk_every=300ms,controllers=0}";
    let metrics = &report(&format!("live mmo --set peers=4 --set {keys}"))["metrics"];
    assert!(metrics["delivered"].as_u64() > Some(0), "{metrics:#}");
}

#[test]
fn lookups_and_multicast_run_live() {
    let lookup = &report("live lookup --set peers=5 --set lookup={count=50,over=1s}")["metrics"];
    assert_eq!([&lookup["lookups"], &lookup["wrong"], &lookup["lost"]], [50, 0, 0]);
    let groups = "multicast={groups=2,members=3,messages=4,over=1s}";
    let multicast = &report(&format!("live multicast --set peers=5 --set {groups}"))["metrics"];
    assert_eq!([&multicast["expected"], &multicast["delivered"]], [24, 24]);
}

#[test]
#[cfg(unix)]
fn a_process_killed_from_outside_counts_as_a_crash() {
    let mut running = Running::start(sandtable("live skirmish --pace 0.2"));
    let peers = running.peers(8);
    signal("KILL", peers[7].process);
    let (status, live) = running.report();
    assert_eq!((status, &live["peers"]["live"]), (Some(0), &7.into()), "{live:#}");
    assert_eq!(live["metrics"]["world_hash"], report("run skirmish")["metrics"]["world_hash"]);
    assert_all_end(&peers);
}

#[test]
#[cfg(unix)]
fn no_peer_outlives_ctrl_c_or_a_killed_supervisor() {
    for name in ["INT", "KILL"] {
        let mut running = Running::start(sandtable("live skirmish --pace 1000"));
        let peers = running.peers(8);
        assert!(peers.iter().all(|peer| peer.address.ip().is_loopback()));
        signal(name, running.child.id());
        if name == "INT" {
            let (status, report) = running.report();
            assert_eq!(
                (status, &report["violations"][0]["invariant"]),
                (Some(1), &"interrupted".into())
            );
        } else {
            running.child.wait().unwrap();
        }
        assert_all_end(&peers);
    }
}

#[test]
#[cfg(unix)]
fn peers_started_one_by_one_compute_the_simulated_battle() {
    const SMALL: &str = "skirmish --set peers=3 --set battle.steps=2000";
    let folder = tempfile::tempdir().unwrap();
    let recording = |name: &str, arguments: &str| {
        let mut command = sandtable(arguments);
        command.arg("--records").arg(folder.path().join(name));
        Running::start(command)
    };
    let steps = |names: &[&str]| {
        let text = names.iter().map(|name| std::fs::read_to_string(folder.path().join(name)));
        let text = String::from_iter(text.map(Result::unwrap));
        let records = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let state =
            |it: Value| (format!("{} {}", it["region"], it["step"]), it["entities"].clone());
        BTreeMap::from_iter(records.filter(|record| record["record"] == "step").map(state))
    };
    assert_eq!(recording("simulated", &format!("run {SMALL}")).report().0, Some(0));

    let mut peers = vec![recording("0", &format!("live {SMALL} --listen 0 --for 8s"))];
    for name in ["1", "2"] {
        let contact = peers.last_mut().unwrap().peers(1)[0].address;
        peers.push(recording(name, &format!("live {SMALL} --join {contact}")));
    }
    for (number, peer) in peers.into_iter().enumerate() {
        if number > 0 {
            signal("INT", peer.child.id());
        }
        let (status, report) = peer.report();
        assert_eq!((status, &report["peer"]), (Some(0), &number.into()));
    }
    let (live, simulated) = (steps(&["0", "1", "2"]), steps(&["simulated"]));
    assert!(live.len() >= 9 * 3, "only {} states were computed", live.len());
    assert!(live.iter().all(|(state, entities)| simulated[state] == *entities));
}

#[test]
fn what_cannot_run_live_is_bad_input() {
    let taken = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap();
    for (arguments, cause) in [
        ("--set fault=[{do=partition,peers=[1]}]", "fault[0].do: a live run has no partition"),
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
