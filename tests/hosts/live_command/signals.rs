//! Live runs whose processes get signals.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use super::*;

struct Peer {
    process: u32,
    address: SocketAddr,
}

impl Running {
    /// Waits until so many more peers listen.
    fn peers(&mut self, count: usize) -> Vec<Peer> {
        let peer = |line: String| {
            let (process, address) = line.split_once(" is process ")?.1.split_once(" at ")?;
            Some(Peer { process: process.parse().ok()?, address: address.parse().ok()? })
        };
        let lines = self.remarks.by_ref().take(count).map(Result::unwrap);
        lines.map(|line| peer(line.clone()).unwrap_or_else(|| panic!("{line}"))).collect()
    }
}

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

#[test]
#[ignore = "waits on the real clock"]
fn slow_a_process_killed_from_outside_counts_as_a_crash() {
    let mut running = Running::start(sandtable("live skirmish --pace 0.2"));
    let peers = running.peers(8);
    signal("KILL", peers[7].process);
    let (status, live) = running.report();
    assert_eq!((status, &live["peers"]["live"]), (Some(0), &7.into()), "{live:#}");
    assert_eq!(live["metrics"]["world_hash"], report("run skirmish")["metrics"]["world_hash"]);
    assert_all_end(&peers);
}

#[test]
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
#[ignore = "waits on the real clock"]
fn slow_peers_started_one_by_one_compute_the_simulated_battle() {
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
#[ignore = "waits on the real clock"]
fn slow_a_process_that_is_stopped_from_outside_holds_up_no_other() {
    let mut running =
        Running::start(sandtable("live skirmish --set peers=5 --set battle.steps=10 --pace 0.2"));
    let peers = running.peers(5);
    signal("STOP", peers[4].process);
    let (status, live) = running.report();
    assert_eq!((status, &live["peers"]["live"]), (Some(0), &4.into()), "{live:#}");
}

#[test]
#[ignore = "waits on the real clock"]
fn slow_a_peer_on_an_ipv6_socket_introduces_peers_on_ipv4() {
    const LIVE: &str = "live lookup --set peers=3 --for 5s";
    if std::net::UdpSocket::bind("[::ffff:127.0.0.1]:0").is_err() {
        return eprintln!("this machine has no IPv6");
    }
    let mut first = Running::start(sandtable(&format!("{LIVE} --listen [::ffff:127.0.0.1]:0")));
    let port = first.peers(1)[0].address.port();
    let folder = tempfile::tempdir().unwrap();
    let others = ["1", "2"].map(|name| {
        let mut command = sandtable(&format!("{LIVE} --join 127.0.0.1:{port} --peer {name}"));
        command.arg("--records").arg(folder.path().join(name));
        (name, Running::start(command))
    });
    for (name, peer) in others {
        assert_eq!(peer.report().0, Some(0));
        let records = std::fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(records.contains(r#""record":"peer""#), "peer {name} never joined");
    }
    assert_eq!(first.report().0, Some(0));
}
