//! The time that an exhaustive search of a protocol's small test takes to find a bug.

use std::time::Instant;

use sandtable::check::Search;
use sandtable::zoo::{Bug, Protocol};
use serde::Serialize;

type Engine = (&'static str, fn() -> Search);

/// Each is the same for every bug: one of each fault, and then orders alone.
pub const ENGINES: [Engine; 2] = [
    ("sandtable-explore", || Search::new().timeouts(4)),
    ("sandtable-explore-orders", || Search::new().timeouts(3).losses(0).duplicates(0).crashes(0)),
];
const TIME: &str = "3s";

#[derive(Serialize)]
pub struct Row {
    engine: &'static str,
    bug: String,
    /// The states that were seen.
    size: u64,
    per_second: f64,
    /// Those of the failure, if it found one.
    departures: Option<u32>,
    seconds_to_find: f64,
}

pub fn measure(protocol: &Protocol, bug: &Bug, (engine, bounds): Engine) -> Row {
    let began = Instant::now();
    let search = bounds().lasting(TIME).jobs(1);
    let found = protocol.explore(&search, Some(bug)).expect("the zoo's tests repeat");
    let seconds_to_find = began.elapsed().as_secs_f64();
    Row {
        engine,
        bug: format!("{}/{}", protocol.name, bug.safeguard.name()),
        size: found.states,
        per_second: (found.states as f64 / seconds_to_find).round(),
        departures: found.failure.map(|failure| failure.case.departures()),
        seconds_to_find,
    }
}
