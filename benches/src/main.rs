//! Benchmarks of Sandtable beside its peers. Each measurement is a process of its own, so that its
//! peak memory is its own.

#![expect(clippy::disallowed_methods, reason = "a benchmark reads the real clock")]

mod harness;
mod memory;
mod relay;
mod sweep;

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
    /// Peak memory of a short and a long battle under churn
    Memory,
    /// Chaos seeds a second, on one job, two jobs and two processes
    Sweep,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Arguments::parse();
    let suite = match arguments.benchmark {
        Benchmark::Relay => relay::SUITE,
        Benchmark::Memory => memory::SUITE,
        Benchmark::Sweep => sweep::SUITE,
    };
    let sizes = if arguments.sizes.is_empty() { suite.sizes } else { &arguments.sizes };
    match &arguments.engine {
        Some(engine) => suite.measure_here(engine, sizes[0], arguments.seconds),
        None => suite.compare(sizes, arguments.seconds, arguments.rounds),
    }
}
