//! A scenario has one fingerprint: in any build profile, on any thread, after any other run.

use crate::support::{assert_golden, run};

const LOSSY: &str = "network={latency=\"5ms..80ms\",loss=0.05,duplicate=0.02,reorder=0.1}";
const CHURN: &str = "churn={session=1m,downtime=10s,distribution=weibull,graceful=0.3,until=1m}";
const LOOKUPS: &str = "lookup={count=200,over=30s}";
const GROUPS: &str = "multicast={groups=3,members=10,messages=5}";

const RUNS: &[(&str, &[&str])] = &[
    ("skirmish", &[]),
    ("skirmish", &["seed=2"]),
    ("skirmish", &[LOSSY, "fault=[{at=5s,do=crash,master_of=[1,1],for=20s}]"]),
    ("skirmish", &["fault=[{at=3s,do=join,count=2},{at=5s,do=partition,peers=[0,1,2],for=30s}]"]),
    ("skirmish", &["fault=[{at=5s,do=crash,holders_of=[0,0]}]"]),
    ("battle", &["battle.steps=5"]),
    ("lookup", &["peers=40", LOOKUPS]),
    ("lookup", &["peers=40", LOOKUPS, "overlay.bootstrap=settled"]),
    ("lookup", &["peers=40", LOOKUPS, CHURN, "network.log_normal={median=30ms}"]),
    ("multicast", &["peers=30", GROUPS]),
    ("multicast", &["peers=30", GROUPS, LOSSY, "fault=[{at=30s,do=crash,root_of=0}]"]),
    ("tavern", &[]),
    ("gossip", &["peers=30", "gossip.steps=100"]),
    ("gossip", &["peers=20", "gossip={protocol=adaptive3,topology=scale-free}", LOSSY, CHURN]),
    ("interest", &["interest={regions=400,steps=30,movement=crowding}"]),
    (
        "interest",
        &[
            "interest={regions=400,steps=30,variant=altdim}",
            LOSSY,
            "fault=[{at=2s,do=crash,peers=[0]}]",
        ],
    ),
    ("networld", &["peers=8", "networld.duration=1m"]),
    ("networld", &["peers=8", "networld={substrate=ring,duration=1m}", LOSSY, CHURN]),
];

fn line(&(name, keys): &(&str, &[&str])) -> String {
    let report = run(name, keys).report;
    format!("{} {} {}\n", report.fingerprint, report.outcome, [&[name], keys].concat().join(" "))
}

#[test]
fn small_runs_have_their_golden_fingerprints() {
    assert_golden("full_size/fingerprints.txt", &String::from_iter(RUNS.iter().map(line)));
}

#[test]
fn neither_the_thread_nor_earlier_runs_change_a_fingerprint() {
    let on_fresh_threads = RUNS.iter().map(|run| std::thread::spawn(|| line(run)).join().unwrap());
    let mut one_after_another = Vec::from_iter(RUNS.iter().rev().map(line));
    one_after_another.reverse();
    assert_eq!(Vec::from_iter(on_fresh_threads), one_after_another);
}
