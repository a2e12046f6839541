//! The events and the CPU time that it takes to find each of the zoo's bugs.

mod dense;
mod release;
mod search;

use std::time::{Duration, Instant};

use sandtable::Outcome;
use sandtable::actor::Rng;
use sandtable::check::Case;
use sandtable::zoo::{Bug, PROTOCOLS, Protocol};
use serde::Serialize;
use serde_json::{Value, json};

/// The most seeds for one bug and engine, and the failures after which no more are needed.
pub const SEEDS: u32 = 30_000;
const ENOUGH: u32 = 30;
/// Chaos was developed without a look at what it finds in these.
const HELD_OUT: [&str; 3] = ["paxos", "viewstamped", "mutex"];

/// Writes out the faults for a seed and so many peers.
pub type Storm = fn(u64, u32) -> Value;

/// With no storm, the test's own chaos draws one.
pub const ENGINES: [(&str, Option<Storm>); 3] =
    [("sandtable", None), ("release", Some(release::storm)), ("dense-loop", Some(dense::storm))];

#[derive(Default, Serialize)]
pub struct Row {
    engine: &'static str,
    bug: String,
    /// The seeds that were run.
    pub size: u32,
    /// Events.
    per_second: f64,
    pub failures: u32,
    pub first_seed: Option<u32>,
    /// Means. With no failure, they are what was spent in vain.
    pub events_to_find: u64,
    pub seconds_to_find: f64,
}

/// Takes a bug's protocol, and its row for the release.
type Belongs<'a> = &'a dyn Fn(&str, &Row) -> bool;

pub fn compare(most_seeds: u32) -> Result<(), Box<dyn std::error::Error>> {
    let mut all = Vec::new();
    for protocol in PROTOCOLS {
        for bug in protocol.bugs {
            let rows =
                ENGINES.map(|engine| measure(protocol, Some(bug), engine, 0..most_seeds, ENOUGH));
            for row in &rows {
                println!("{}", serde_json::to_string(row)?);
            }
            for engine in search::ENGINES {
                println!("{}", serde_json::to_string(&search::measure(protocol, bug, engine))?);
            }
            all.push((protocol.name, rows));
        }
    }
    let is_rare = |release: &Row| 1000 * release.failures < release.size;
    let groups: [(&str, Belongs); 4] = [
        ("bugs", &|_, _| true),
        ("held-out bugs", &|name, _| HELD_OUT.contains(&name)),
        ("rare bugs", &|_, release| is_rare(release)),
        ("rare held-out bugs", &|name, release| HELD_OUT.contains(&name) && is_rare(release)),
    ];
    for (group, belongs) in groups {
        let rows =
            || all.iter().filter(|(name, rows)| belongs(name, &rows[1])).map(|(_, rows)| rows);
        let count = rows().count();
        for other in [1, 2] {
            let gain = |cost: fn(&Row) -> f64| {
                let logs = rows().map(|rows| (cost(&rows[other]) / cost(&rows[0])).log2());
                (logs.sum::<f64>() / count as f64).exp2()
            };
            eprintln!(
                "over {count} {group}, {} takes {:.1} times the events and {:.1} times the time",
                ENGINES[other].0,
                gain(|row| row.events_to_find as f64),
                gain(|row| row.seconds_to_find),
            );
        }
    }
    Ok(())
}

pub fn measure(
    protocol: &Protocol,
    bug: Option<&Bug>,
    (engine, storm): (&'static str, Option<Storm>),
    seeds: std::ops::Range<u32>,
    enough: u32,
) -> Row {
    let name = format!("{}/{}", protocol.name, bug.map_or("none", |bug| bug.safeguard.name()));
    let (mut row, mut events, mut time) =
        (Row { engine, bug: name, ..Row::default() }, 0, Duration::ZERO);
    for seed in seeds {
        let chaos = storm.map(|storm| storm(seed.into(), protocol.peers(seed.into())));
        let case: Case = serde_json::from_value(json!({ "seed": seed, "chaos": chaos }))
            .expect("a storm is a case's");
        let began = Instant::now();
        let report = protocol.run(case, bug);
        (row.size, events, time) = (row.size + 1, events + report.events, time + began.elapsed());
        if report.outcome != Outcome::Pass {
            row.first_seed.get_or_insert(seed);
            row.failures += 1;
        }
        if row.failures == enough {
            break;
        }
    }
    Row {
        per_second: (events as f64 / time.as_secs_f64()).round(),
        events_to_find: events / u64::from(row.failures.max(1)),
        seconds_to_find: (time / row.failures.max(1)).as_secs_f64(),
        ..row
    }
}

fn log_uniform(rng: &mut Rng, least: Duration, most: Duration) -> Duration {
    tidy(least.mul_f64((most.div_duration_f64(least).log2() * rng.unit()).exp2()).min(most))
}

/// Rounds down to three significant digits.
fn tidy(time: Duration) -> Duration {
    let nanos = time.as_nanos() as u64;
    Duration::from_nanos(nanos - nanos % 10_u64.pow(nanos.max(1).ilog10().saturating_sub(2)))
}

fn text(time: Duration) -> Value {
    format!("{}ns", time.as_nanos()).into()
}
