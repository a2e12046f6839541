//! Benchmarks of Sandtable beside its peers. Each measurement is a process of its own, so that its
//! peak memory is its own.

#![expect(clippy::disallowed_methods, reason = "a benchmark reads the real clock")]

mod bugs;
#[cfg(feature = "explore")]
mod explore;
#[cfg(feature = "krabmaga")]
mod flocking;
mod gossip;
mod harness;
mod histories;
#[cfg(feature = "matching")]
mod matching;
mod memory;
mod relay;
#[cfg(feature = "streams")]
mod streams;
mod sweep;
mod waterloo;
mod zoo;

use clap::{Parser, ValueEnum};

/// Measures Sandtable beside its peers, and prints a line of JSON for each engine and size.
#[derive(Parser)]
#[command(bin_name = "benches/run")]
struct Arguments {
    benchmark: Benchmark,
    /// Sizes to measure, in place of the benchmark's own
    #[arg(long, value_delimiter = ',')]
    sizes: Vec<u32>,
    /// How long each measurement lasts
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
    /// How many times to measure each engine; the median is reported
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Measure only this engine, in this process
    #[arg(long, hide = true)]
    engine: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    /// Deliveries a second, as peers pass messages on at random
    Relay,
    /// Requests a second that are answered over connections
    Streams,
    /// Peak memory of a short and a long battle under churn
    Memory,
    /// Chaos seeds a second, on one job, two jobs and two processes
    Sweep,
    /// Agent-steps a second of a flock, on one thread
    Flocking,
    /// Region-steps a second of interest matching, as squares move
    Matching,
    /// Soldier-steps a second of 250,000 soldiers, beside their rules alone and smaller battles
    Waterloo,
    /// Deliveries a second of a flood beside the relay, and memory for few and many messages
    Gossip,
    /// Events and time to find each of the zoo's bugs; the size is the most seeds for each
    Bugs,
    /// Chaos seeds a second of each of the zoo's protocols; the size is the number of seeds
    Zoo,
    /// Calls a second that are judged for linearizability, in right and wrong histories
    Histories,
    /// Whole checks a second of two-phase commit and Paxos; the sizes are participants, acceptors
    Explore,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Arguments::parse();
    let suite = match arguments.benchmark {
        Benchmark::Relay => relay::SUITE,
        #[cfg(feature = "streams")]
        Benchmark::Streams => streams::SUITE,
        #[cfg(not(feature = "streams"))]
        Benchmark::Streams => return Err("this needs the cargo feature `streams`".into()),
        Benchmark::Memory => memory::SUITE,
        Benchmark::Sweep => sweep::SUITE,
        #[cfg(feature = "krabmaga")]
        Benchmark::Flocking => flocking::SUITE,
        #[cfg(not(feature = "krabmaga"))]
        Benchmark::Flocking => return Err("this needs the cargo feature `krabmaga`".into()),
        #[cfg(feature = "matching")]
        Benchmark::Matching => matching::SUITE,
        #[cfg(not(feature = "matching"))]
        Benchmark::Matching => return Err("this needs the cargo feature `matching`".into()),
        Benchmark::Waterloo => waterloo::SUITE,
        Benchmark::Gossip => gossip::SUITE,
        Benchmark::Histories => histories::SUITE,
        #[cfg(feature = "explore")]
        Benchmark::Explore => explore::SUITE,
        #[cfg(not(feature = "explore"))]
        Benchmark::Explore => return Err("this needs the cargo feature `explore`".into()),
        Benchmark::Zoo => {
            zoo::measure(*arguments.sizes.first().unwrap_or(&zoo::SEEDS));
            return Ok(());
        }
        Benchmark::Bugs => return bugs::compare(*arguments.sizes.first().unwrap_or(&bugs::SEEDS)),
    };
    let sizes = if arguments.sizes.is_empty() { suite.sizes } else { &arguments.sizes };
    if let Some(engine) = &arguments.engine {
        return suite.measure_here(engine, sizes[0], arguments.seconds);
    }
    match arguments.benchmark {
        #[cfg(feature = "krabmaga")]
        Benchmark::Flocking => flocking::compare(sizes, arguments.seconds, arguments.rounds),
        #[cfg(feature = "matching")]
        Benchmark::Matching => matching::compare(sizes, arguments.seconds, arguments.rounds),
        #[cfg(feature = "explore")]
        Benchmark::Explore => explore::compare(sizes, arguments.rounds),
        Benchmark::Waterloo => waterloo::compare(sizes, arguments.rounds),
        Benchmark::Gossip => gossip::compare(sizes, arguments.seconds, arguments.rounds),
        _ => suite.compare(sizes, arguments.seconds, arguments.rounds),
    }
}
