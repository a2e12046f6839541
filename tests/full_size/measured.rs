//! Runs on measured latencies and sessions, from the folder that `SANDTABLE_DATA` names.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use sandtable::actor::Fact;
use sandtable::check::{Check, Life, Monitor};
use sandtable::net::Matrix;
use sandtable::world::Region;
use sandtable::world::facts::Mastery;
use sandtable::{Churn, PeerId};

use crate::battle::{assert_runs_unchanged, assert_unchanged_with_steady_masters, by_hand};
use crate::support::{metric, passing};

fn data(file: &str) -> PathBuf {
    let folder = std::env::var_os("SANDTABLE_DATA").expect("SANDTABLE_DATA should name a folder");
    PathBuf::from(folder).join(file)
}

fn assert_battle_unchanged_on(file: &str, round_trip: bool) {
    let matrix = format!("network.matrix={{file={:?},round_trip={round_trip}}}", data(file));
    assert_unchanged_with_steady_masters(&[&matrix]);
}

#[test]
#[ignore = "needs SANDTABLE_DATA"]
fn measured_planetlab_latencies_leave_the_battle_unchanged() {
    assert_battle_unchanged_on("planetlab-490.txt", true);
}

#[test]
#[ignore = "needs SANDTABLE_DATA"]
fn measured_king_latencies_leave_the_battle_unchanged() {
    assert_battle_unchanged_on("king-128.top", false);
}

#[test]
#[ignore = "needs SANDTABLE_DATA"]
fn measured_cloud_latencies_leave_the_battle_unchanged() {
    assert_battle_unchanged_on("cloudping-p50.json", true);
}

/// Counts the peers that went down while they mastered a region of an unfinished world.
#[derive(Default)]
struct FallenMasters {
    mastered: BTreeSet<(PeerId, Region)>,
    count: u32,
}

impl Monitor for FallenMasters {
    fn on_fact(&mut self, _: &mut Check, peer: PeerId, fact: &Fact) {
        match fact.get() {
            Some(&Mastery { region, taken: true }) => _ = self.mastered.insert((peer, region)),
            Some(&Mastery { region, taken: false }) => _ = self.mastered.remove(&(peer, region)),
            None => {}
        }
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        if change.is_departure() && check.work_ended().is_none() {
            let before = self.mastered.len();
            self.mastered.retain(|&(master, _)| master != peer);
            self.count += u32::from(self.mastered.len() < before);
        }
    }
}

#[test]
#[ignore = "needs SANDTABLE_DATA"]
fn measured_planetlab_latencies_with_loss_and_churn_leave_the_battle_unchanged() {
    let matrix = Matrix::load(data("planetlab-490.txt"), Duration::from_millis(1), Some(true));
    let mut sim = by_hand();
    sim.network().latency(matrix.unwrap()).loss(0.05);
    sim.churn(Churn::weibull("5m", 0.5, "20s").starting("30s")).monitor(FallenMasters::default());
    assert_runs_unchanged(&mut sim);
    let fallen = sim.monitor_mut::<FallenMasters>().unwrap().count;
    assert!(fallen >= 10, "only {fallen} masters went down");
}

#[test]
#[ignore = "needs SANDTABLE_DATA"]
fn measured_skype_sessions_leave_the_ring_whole() {
    // At this speed the trace's 28.7 days take 41 minutes. A pass includes `ring-converges`.
    let churn = format!("churn={{trace={:?},speed=1000}}", data("skype-1000.avt"));
    let result = passing("lookup", &[&churn, "lookup.over=40m"]);
    assert_eq!((result.report.peers.total, metric(&result, "lookups")), (1000, 10_000.0));
    assert!(metric(&result, "live_peers") >= 100.0, "{result}");
    assert!(metric(&result, "largest_departure") >= 100.0, "{result}");
    assert!(metric(&result, "wrong") + metric(&result, "lost") < 1000.0, "{result}");
}

#[test]
#[ignore = "needs SANDTABLE_DATA"]
fn measured_gnutella_is_flooded_as_breadth_first_search_goes() {
    for ttl in [3, 8] {
        let file = data("gnutella-2002-08-05.txt");
        // A pass includes `flood-matches-search` for every message.
        let keys = format!("gossip={{graph={file:?},ttl={ttl},steps=10,interval=1000}}");
        let result = passing("gossip", &[&keys]);
        let graph = ["live_peers", "edges", "components"].map(|name| metric(&result, name));
        assert_eq!(graph, [8846.0, 31_839.0, 3.0]);
        assert!(metric(&result, "created") > 50.0, "{result}");
        assert_eq!(metric(&result, "coverage") > 0.99, ttl == 8, "{result}");
    }
}
