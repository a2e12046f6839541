//! The exports, held to the rules of the tools that read them.

use std::collections::{BTreeMap, BTreeSet};

use sandtable_sim::trace::{Perfetto, ShiViz};
use sandtable_sim::{Fault, Sim};
use serde_json::Value;

use crate::probe::*;

/// Peer 1 wakes from a pause to hundreds of pings, and answers them all at one instant.
fn crowded(latency: &str) -> Sim<Message> {
    let mut sim = probes(4);
    sim.network().latency(latency).loss(0.05).duplicate(0.05);
    sim.fault(Fault::pause(1).at("1ms").lasting("2s"));
    (0..1200).for_each(|n| sim.send(n.into(), n % 4, (n / 4) % 2, Message::Ping(n)));
    sim
}

#[test]
fn in_perfetto_each_end_of_a_flow_has_one_slice_to_bind_to() {
    for latency in ["0ms", "1ms..80ms"] {
        let mut sim = crowded(latency);
        let end = sim.tap(Perfetto::new(Vec::<u8>::new())).finish().simulated;
        let trace = sim.tap_mut::<Perfetto<Vec<u8>>>().unwrap().finish(end).unwrap();
        let trace: Value = serde_json::from_slice(&trace).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        let those = |phase: &'static str| events.iter().filter(move |it| it["ph"] == phase);
        // Some of Perfetto's releases round a time down.
        let place = |it: &Value| (it["tid"].as_u64(), (it["ts"].as_f64().unwrap() * 1e3) as u64);

        let slices = BTreeMap::from_iter(those("X").map(|slice| (place(slice), slice)));
        assert_eq!(slices.len(), those("X").count());
        assert!(slices.values().any(|slice| slice["cat"] == "copy"));
        let starts = BTreeMap::from_iter(those("s").map(|it| (it["id"].as_u64(), place(it))));
        for end in those("f") {
            let (from, to) = (starts[&end["id"].as_u64()], place(end));
            assert_eq!(slices[&from]["args"]["message"], slices[&to]["args"]["message"]);
            assert!(from.1 < to.1, "{end}");
        }
        assert_eq!(starts.len(), those("f").count());
        assert!(starts.len() > 1500);
    }
}

struct Logged {
    host: String,
    clock: BTreeMap<String, usize>,
    words: String,
}

/// A log's events, and how many it says that it lacks.
fn shiviz(choose: fn(ShiViz<Vec<u8>>) -> ShiViz<Vec<u8>>) -> (Vec<Logged>, u64) {
    let mut sim = crowded("1ms..80ms");
    sim.tap(choose(ShiViz::new(Vec::new()))).run().assert_pass();
    let tap = sim.tap_mut::<ShiViz<Vec<u8>>>().unwrap();
    let log = String::from_utf8(tap.finish().unwrap()).unwrap();
    let lines = Vec::from_iter(log.lines().skip(2));
    let events = lines.chunks(2).map(|pair| {
        let (host, clock) = pair[0].split_once(' ').unwrap();
        let clock = serde_json::from_str(clock).unwrap();
        Logged { host: host.into(), clock, words: pair[1].into() }
    });
    (events.collect(), tap.left_out())
}

#[test]
fn shiviz_gets_the_last_events_with_clocks_that_count_from_the_first_of_them() {
    let (whole, left_out) = shiviz(ShiViz::all);
    assert!(whole.len() > 4000 && left_out == 0);
    for (size, (window, left_out)) in
        [(3000, shiviz(|log| log)), (500, shiviz(|log| log.last(500)))]
    {
        let (before, last) = whole.split_at(whole.len() - size);
        assert_eq!((window.len(), left_out), (size + 1, before.len() as u64));
        let note = window[0].words.replace(',', "");
        assert!(note.starts_with(&format!("{left_out} earlier events are left out")), "{note}");
        assert_eq!(window[0].clock, [("test".to_owned(), 1)].into());

        let missing = |host: &str| before.iter().filter(|event| event.host == host).count();
        let hosts = BTreeSet::from_iter(whole.iter().map(|event| event.host.as_str()));
        let missing = BTreeMap::from_iter(hosts.into_iter().map(|host| (host, missing(host))));
        for (found, original) in window[1..].iter().zip(last) {
            // What an event knew of the window, it still knows.
            let known = original.clock.iter().filter_map(|(host, count)| {
                let count = count.checked_sub(missing[host.as_str()]).filter(|&count| count > 0)?;
                Some((host.clone(), count + usize::from(host == "test")))
            });
            assert_eq!((&found.host, &found.words), (&original.host, &original.words));
            assert_eq!(found.clock, known.collect());
        }
    }
}

#[test]
fn a_run_that_fits_the_window_is_written_whole() {
    let ((whole, _), (window, left_out)) = (shiviz(ShiViz::all), shiviz(|log| log.last(100_000)));
    assert_eq!(left_out, 0);
    assert!(window.iter().map(|it| &it.clock).eq(whole.iter().map(|it| &it.clock)));
}
