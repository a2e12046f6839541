//! Peers that come and go, by a model or by a trace.

use std::collections::BTreeMap;

use sandtable_sim::check::{Check, Life, Monitor};
use sandtable_sim::input::Sessions;
use sandtable_sim::{Churn, Fault, PeerId};

use crate::probe::*;

/// Each peer's changes, with their times in seconds.
#[derive(Default)]
struct Lives(BTreeMap<u32, Vec<(f64, Life)>>);

impl Monitor for Lives {
    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        self.0.entry(peer.0).or_default().push((check.now().as_secs_f64(), change));
    }
}

impl Lives {
    fn under(churn: Churn, peers: u32) -> Self {
        let mut sim = probes(peers);
        sim.churn(churn).monitor(Self::default()).run().assert_pass();
        std::mem::take(sim.monitor_mut().unwrap())
    }

    fn lengths_after(&self, change: Life) -> Vec<f64> {
        let pairs = self.0.values().flat_map(|changes| changes.windows(2));
        pairs.filter(|pair| pair[0].1 == change).map(|pair| pair[1].0 - pair[0].0).collect()
    }

    fn times_of(&self, wanted: Life) -> Vec<f64> {
        let changes = self.0.values().flatten();
        changes.filter(|(_, change)| *change == wanted).map(|&(at, _)| at).collect()
    }

    fn of(&self, peer: u32) -> Vec<(f64, Life)> {
        self.0.get(&peer).cloned().unwrap_or_default()
    }
}

#[test]
fn each_law_has_its_mean_and_its_shape() {
    // The 10th, 50th and 90th percentiles follow from each law's formula.
    let laws = [
        (Churn::exponential("100s", "20s"), [10.5, 69.3, 230.3]),
        (Churn::weibull("100s", 0.5, "20s"), [0.555, 24.0, 265.1]),
        (Churn::pareto("100s", 3.0, "20s"), [69.0, 84.0, 143.6]),
    ];
    for (churn, percentiles) in laws {
        let lives = Lives::under(churn.until("10d"), 4);
        let (sessions, downtimes) =
            (lives.lengths_after(Life::Up), lives.lengths_after(Life::Crashed));
        assert_near(mean(&sessions), 100.0, 4.0);
        for (share, expected) in [0.1, 0.5, 0.9].into_iter().zip(percentiles) {
            assert_near(quantile(&sessions, share), expected, expected * 0.1);
        }
        assert_near(mean(&downtimes), 20.0, 0.5);
        assert_near(quantile(&downtimes, 0.5), 13.9, 0.5);
    }
}

/// Each law, with a mean session of 1,000 s.
fn laws(downtime: &str) -> [Churn; 7] {
    [
        Churn::exponential("1000s", downtime),
        Churn::weibull("1000s", 0.2, downtime),
        Churn::weibull("1000s", 0.5, downtime),
        Churn::weibull("1000s", 100.0, downtime),
        Churn::pareto("1000s", 1.001, downtime),
        Churn::pareto("1000s", 2.0, downtime),
        Churn::pareto("1000s", 100.0, downtime),
    ]
}

#[test]
fn the_first_five_minutes_have_as_many_departures_and_peers_up_as_any_later_five() {
    const PEERS: u32 = 4000;
    let peers = f64::from(PEERS);
    for downtime in [10.0, 250.0, 3000.0] {
        let (departures, share_up) = (300.0 / (1000.0 + downtime), 1000.0 / (1000.0 + downtime));
        for churn in laws(&format!("{downtime}s")) {
            let lives = Lives::under(churn.clone().until("1h"), PEERS);
            let lives = Vec::from_iter((0..PEERS).map(|peer| lives.of(peer)));
            for from in (0..12).map(|window| 300.0 * f64::from(window)) {
                let leaves = |&&(at, change): &&(f64, Life)| {
                    change == Life::Crashed && (from..from + 300.0).contains(&at)
                };
                let counts = lives.iter().map(|changes| changes.iter().filter(leaves).count());
                let counts = Vec::from_iter(counts.map(|count| count as f64));
                // Short sessions come in bursts, so the error is taken from the peers' own spread.
                let found = mean(&counts);
                let squares = Vec::from_iter(counts.iter().map(|count| (count - found).powi(2)));
                let error = (mean(&squares) / peers).sqrt();
                assert!((found - departures).abs() < 4.0 * error, "{found} at {from}: {churn:?}");

                let last = lives.iter().filter_map(|it| it.iter().rfind(|(at, _)| *at <= from));
                let up = last.filter(|(_, change)| *change == Life::Up).count() as f64 / peers;
                let error = (share_up * (1.0 - share_up) / peers).sqrt();
                assert!((up - share_up).abs() < 4.0 * error, "{up} up at {from}: {churn:?}");
            }
        }
    }
}

#[test]
fn the_peers_that_start_up_are_known_beforehand_and_include_peer_0_and_the_spared() {
    for (downtime, expected) in [("0s", 100), ("1m", 52), ("1d", 2)] {
        let churn = Churn::weibull("1m", 0.5, downtime).sparing([8]).starting("1s").until("2s");
        let founders = Vec::from_iter((0..100).filter(|&peer| churn.is_up_at_start(PeerId(peer))));
        assert!(founders.contains(&0) && founders.contains(&8));
        assert_eq!(founders.len(), expected);
        let lives = Lives::under(churn, 100);
        assert_eq!(Vec::from_iter((0..100).filter(|&peer| lives.of(peer)[0].0 < 1.0)), founders);
    }
}

#[test]
fn a_peer_that_joins_begins_a_whole_session() {
    let mut sim = probes(1);
    // Each of these sessions lasts 99 s or more.
    sim.churn(Churn::pareto("100s", 100.0, "100s").sparing([0])).fault(Fault::join(50).at("1s"));
    let peers = sim.stop_at("99s").run().peers;
    assert_eq!((peers.live, peers.departures), (51, 0));
}

#[test]
fn the_graceful_share_of_departures_are_leaves() {
    let lives = Lives::under(Churn::exponential("10s", "1s").graceful(0.25).until("1h"), 10);
    let [left, crashed] = [Life::Left, Life::Crashed].map(|how| lives.times_of(how).len() as f64);
    assert_near(left / (left + crashed), 0.25, 0.025);
}

#[test]
fn departures_keep_to_the_window_and_everyone_comes_back() {
    let lives = Lives::under(Churn::exponential("10s", "10s").starting("50s").until("100s"), 50);
    let crashes = lives.times_of(Life::Crashed);
    assert!(crashes.len() > 50 && crashes.iter().all(|at| (50.0..100.0).contains(at)));
    assert!((0..50).all(|peer| lives.of(peer).last().unwrap().1 == Life::Up));
}

#[test]
fn spared_peers_stay_up() {
    let lives = Lives::under(Churn::exponential("1s", "1s").sparing([1]).until("1m"), 2);
    assert!(lives.of(0).len() > 10);
    assert_eq!(lives.of(1), [(0.0, Life::Up)]);
}

#[test]
fn wiping_churn_erases_the_disk_at_each_departure() {
    let lives = Lives::under(Churn::exponential("1s", "1s").wiping().until("1m"), 1);
    assert!(lives.of(0).len() > 10);
    assert_eq!(lives.times_of(Life::Wiped), lives.times_of(Life::Crashed));
}

fn trace(from: &str, speed: f64) -> Churn {
    let text = "peer,start,end\n0,0,100\n1,0,20\n1,60,80\n2,40,100\n";
    Churn::trace(Sessions::parse("test.csv", text).unwrap(), from, speed)
}

#[test]
fn peers_follow_a_trace_and_those_up_at_its_end_stay() {
    use Life::{Crashed, Up};
    let lives = Lives::under(trace("0s", 1.0), 3);
    assert_eq!(lives.of(0), [(0.0, Up)]);
    assert_eq!(lives.of(1), [(0.0, Up), (20.0, Crashed), (60.0, Up), (80.0, Crashed)]);
    assert_eq!(lives.of(2), [(40.0, Up)]);
}

#[test]
fn a_trace_can_be_entered_late_played_fast_and_cut_short() {
    use Life::{Crashed, Up};
    let lives = Lives::under(trace("50s", 10.0), 3);
    assert_eq!((lives.of(1), lives.of(2)), (vec![(1.0, Up), (3.0, Crashed)], vec![(0.0, Up)]));
    assert_eq!(Lives::under(trace("50s", 10.0).until("2s"), 3).of(1), [(1.0, Up)]);
}

#[test]
fn impossible_churn_is_an_error_that_names_its_key() {
    let cases = [
        ("session", Churn::exponential("0s", "1s")),
        ("shape", Churn::weibull("1s", 0.0, "1s")),
        ("shape", Churn::pareto("1s", 1.0, "1s")),
        ("graceful", Churn::exponential("1s", "1s").graceful(2.0)),
        ("spare", Churn::exponential("1s", "1s").sparing([4])),
        ("speed", trace("0s", 0.0)),
        ("from", trace("100s", 1.0)),
        ("trace", trace("0s", 1.0)),
    ];
    for (key, churn) in cases {
        let error = probes(4).churn(churn).validate().unwrap_err().to_string();
        assert!(error.contains(&format!("churn.{key}")), "{key}: {error}");
    }
}
