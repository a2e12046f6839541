//! Each model of latency, and the order of arrivals.

use sandtable_sim::net::{Matrix, Network};
use sandtable_sim::{Latency, Sim};

use crate::probe::*;

/// A note every millisecond from peer 0 to peer 1.
fn stream(configure: impl FnOnce(&mut Network) -> &mut Network) -> Sim<Message> {
    let mut sim = probes(2);
    configure(sim.network());
    sim.notes(0, 1, 0..4000);
    sim
}

fn delay(latency: impl Into<Latency>, from: u32, to: u32) -> f64 {
    let mut sim = probes(4);
    sim.network().latency(latency);
    sim.notes(from, to, [0]);
    sim.delays(to)[0]
}

#[test]
fn fixed_latency_is_exact() {
    assert_eq!(stream(|net| net.latency(Latency::fixed("25ms"))).delays(1), [25.0; 4000]);
}

#[test]
fn uniform_latency_fills_its_range_evenly() {
    let delays = stream(|net| net.latency("20ms..60ms")).delays(1);
    assert!(delays.iter().all(|delay| (20.0..=60.0).contains(delay)));
    for (share, expected) in [(0.0, 20.0), (0.25, 30.0), (0.5, 40.0), (1.0, 60.0)] {
        assert_near(quantile(&delays, share), expected, 1.0);
    }
}

#[test]
fn log_normal_latency_has_its_median_and_its_tail() {
    let delays = stream(|net| net.latency(Latency::log_normal("40ms", 0.5))).delays(1);
    assert_near(quantile(&delays, 0.5), 40.0, 1.5);
    assert_near(quantile(&delays, 0.99), 3.2 * 40.0, 12.0);
}

#[test]
fn latency_grows_with_distance_and_positions_wrap() {
    let model = Latency::by_distance("1ms", "2ms", &[[0.0, 0.0], [3.0, 4.0], [0.0, 1.0]]);
    assert_eq!([1, 2, 3].map(|to| delay(model.clone(), 0, to)), [11.0, 3.0, 1.0]);
}

#[test]
fn random_positions_lie_in_the_unit_square() {
    let between = |from, to| delay(Latency::by_distance("0s", "100ms", &[]), from, to);
    assert_eq!(between(0, 1), between(1, 0));
    assert_ne!(between(0, 1), between(0, 2));
    assert!((1..4).all(|to| between(0, to) <= 141.5));
}

#[test]
fn a_matrix_is_read_from_row_to_column_and_hosts_wrap() {
    let matrix = |round_trip| {
        Matrix::parse("test", "0 20 40\n60 0 80\n100 120 0\n", ms(1), Some(round_trip)).unwrap()
    };
    let delays = [(0, 1), (1, 0), (3, 2)].map(|(from, to)| delay(matrix(false), from, to));
    assert_eq!(delays, [20.0, 60.0, 40.0]);
    assert_eq!(delay(matrix(true), 0, 1), 10.0);
}

#[test]
fn a_links_latency_holds_for_that_direction_alone() {
    let mut sim = probes(3);
    sim.network().link(0, 1).latency("70ms");
    [(0, 1), (1, 0), (0, 2)].into_iter().for_each(|(from, to)| sim.notes(from, to, [0]));
    assert_eq!([0, 1, 2].map(|peer| sim.delays(peer)), [[10.0], [70.0], [10.0]]);
}

#[test]
fn jitter_adds_up_to_its_bound() {
    let delays = stream(|net| net.jitter("4ms")).delays(1);
    assert!(delays.iter().all(|delay| (10.0..14.0).contains(delay)));
    assert_near(mean(&delays), 12.0, 0.1);
}

#[test]
fn reordering_holds_back_its_share_of_messages() {
    let mut sim = stream(|net| net.reorder(0.2, "50ms"));
    let late = Vec::from_iter(sim.delays(1).into_iter().filter(|&delay| delay > 10.0));
    assert_near(late.len() as f64, 800.0, 80.0);
    assert_near(quantile(&late, 1.0), 59.5, 0.5);
    assert!(!sim.heard(1).is_sorted());
}

#[test]
fn fifo_links_deliver_in_the_order_sent() {
    assert!(!stream(|net| net.latency("1ms..90ms")).heard(1).is_sorted());
    let heard = stream(|net| net.latency("1ms..90ms").fifo(true)).heard(1);
    assert_eq!(heard, Vec::from_iter(0..4000));
}

#[test]
fn an_impossible_setting_is_an_error_that_names_it() {
    type Setting = fn(&mut Network);
    let cases: [(&str, Setting); 11] = [
        ("network.latency", |net| _ = net.latency("20")),
        ("network.latency", |net| _ = net.latency(Latency::uniform("2s", "1s"))),
        ("network.latency", |net| _ = net.latency(Latency::log_normal("2s", -1.0))),
        ("network.loss", |net| _ = net.loss(f64::NAN)),
        ("network.duplicate", |net| _ = net.duplicate(1.5)),
        ("network.reorder", |net| _ = net.reorder(0.5, "1s").fifo(true)),
        ("network.bursts", |net| _ = net.bursts("1s", "1s")),
        ("network.bandwidth", |net| _ = net.bandwidth(0)),
        ("network.uplink", |net| _ = net.uplink(2, 1000)),
        ("network.link", |net| _ = net.link(0, 2)),
        ("network.link.loss", |net| _ = net.link(0, 1).loss(-0.1)),
    ];
    for (key, set) in cases {
        let mut sim = probes(2);
        set(sim.network());
        let error = sim.validate().unwrap_err().to_string();
        assert!(error.contains(key), "{key}: {error}");
    }
}
