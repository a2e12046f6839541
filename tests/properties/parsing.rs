//! Gives each parser its samples, damaged samples and arbitrary input.

use std::fs;
use std::path::Path;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use sandtable::input::{GraphFile, Sessions, format_duration, parse_duration};
use sandtable::net::Matrix;

use crate::properties::{config, parsers};

/// Text that means something to one parser or another.
#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "", "0", "1", "-", "-1", ".", "..", ",", ";", "/", "=", "#", "%", "\"", "[", "]", "{", "}", " ",
    "\t", "\n", "\r", "\0", "\u{feff}", "µ", "e", "1e999", "1e-999", "nan", "inf", "null", "ms", "h",
    "65536", "4294967295", "18446744073709551615", "99999999999999999999999999",
];

fn samples(parser: &str) -> Vec<Vec<u8>> {
    let folder =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/properties/samples").join(parser);
    let files = fs::read_dir(folder).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    let mut samples = Vec::from_iter(files);
    samples.sort();
    samples
}

/// A sample with a few short stretches replaced, and sometimes cut short.
fn damaged(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let edits = vec((any::<Index>(), 0..4_usize, select(TOKENS)), 1..4);
    let cut = proptest::option::weighted(0.1, any::<Index>());
    (select(samples), edits, cut).prop_map(|(mut bytes, edits, cut)| {
        for (place, length, token) in edits {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), token.bytes());
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len() + 1)));
        bytes
    })
}

fn withstands(name: &str, parser: fn(&[u8]) -> bool) {
    let samples = samples(name);
    for sample in &samples {
        assert!(parser(sample), "this sample is refused:\n{}", String::from_utf8_lossy(sample));
    }
    let inputs = prop_oneof![
        6 => damaged(samples),
        1 => vec(select(TOKENS), 0..12).prop_map(|tokens| tokens.concat().into_bytes()),
        1 => any::<String>().prop_map(String::into_bytes),
        1 => vec(any::<u8>(), 0..64),
    ];
    let outcome = TestRunner::new(config(1000)).run(&inputs, |bytes| {
        parser(&bytes);
        Ok(())
    });
    outcome.unwrap();
}

macro_rules! test_each {
    ($($parser:ident),*) => {$(
        #[test]
        fn $parser() {
            withstands(stringify!($parser), parsers::$parser);
        }
    )*};
}

test_each!(duration, rate, toml_scenario, json_scenario, set, matrix, regions, churn);
test_each!(replay, sweep_report, seeds, shard, frame, graph);

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn durations_are_read_back_exactly(nanos in 0..3_000_000_000_000_000_000_u64, zeros in 0..19_u32) {
        let duration = Duration::from_nanos(nanos - nanos % 10_u64.pow(zeros));
        prop_assert_eq!(parse_duration(&format_duration(duration))?, duration);
    }

    #[test]
    fn a_written_grid_is_read_back(
        rows in (2..6_usize).prop_flat_map(|hosts| vec(vec(1..1000_u64, hosts), hosts)),
        separator in select(&[",", ";", "\t", "  "][..]),
        ending in select(&["\n", "\r\n"][..]),
    ) {
        // Halves, since whole numbers can happen to look like labels.
        let line = |row: &Vec<u64>| Vec::from_iter(row.iter().map(|cell| format!("{cell}.5")));
        let text = Vec::from_iter(rows.iter().map(|row| line(row).join(separator))).join(ending);
        let matrix = Matrix::parse("grid", &text, Duration::from_micros(1), Some(false))?;
        prop_assert_eq!(matrix.hosts(), rows.len());
        for (from, row) in rows.iter().enumerate() {
            for (to, micros) in row.iter().enumerate() {
                prop_assert_eq!(matrix.one_way_nanos(from, to), micros * 1000 + 500);
            }
        }
    }

    #[test]
    fn both_graph_formats_give_the_same_graph(edges in vec((0..9_u32, 9..30_u32), 1..20)) {
        let write = |between, end| {
            String::from_iter(edges.iter().map(|(one, other)| format!("{one}{between}{other}{end}")))
        };
        let list = GraphFile::parse("list", &write("\t", "\r\n"))?;
        let name = |node: u32| list.names()[node as usize].parse::<u32>().unwrap();
        let read = list.edges().iter().map(|&(one, other)| (name(one), name(other)));
        prop_assert!(read.eq(std::collections::BTreeSet::from_iter(edges.clone())));
        prop_assert_eq!(&GraphFile::parse("bare", &write(" -- ", ";\n"))?, &list);
        prop_assert_eq!(GraphFile::parse("dot", &format!("graph {{{}}}", write("->", " ")))?, list);
    }

    #[test]
    fn both_churn_formats_give_the_same_sessions(nodes in vec(vec((1..99_u32, 1..99_u32), 1..4), 1..6)) {
        let (mut avt, mut csv) = (String::new(), String::new());
        for (node, sessions) in nodes.iter().enumerate() {
            avt += &format!("\nn{node} {}", sessions.len());
            let mut end = 0;
            for (downtime, uptime) in sessions {
                let start = end + downtime;
                end = start + uptime;
                avt += &format!(" {start} {end}");
                csv += &format!("{node},{start},{end}\n");
            }
        }
        let trace = Sessions::parse("trace.avt", &avt)?;
        prop_assert_eq!(trace.nodes(), nodes.len());
        prop_assert_eq!(Sessions::parse("trace.csv", &csv)?, trace);
    }
}
