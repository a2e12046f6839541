//! Chaos seeds of `skirmish`, with the run-twice check on its usual sample. The unit is a seed.

use std::process::{Command, Stdio};

use sandtable::scenario::{Scenario, Severity};

use crate::harness::Suite;

pub const SUITE: Suite = Suite {
    name: "sweep",
    sizes: &[400],
    time_cap: None,
    engines: &[
        ("sandtable-2-jobs", |seeds| in_this_process(seeds, 2)),
        ("sandtable-2-processes", in_two_processes),
        ("sandtable", |seeds| in_this_process(seeds, 1)),
    ],
};

fn in_this_process(seeds: u32, jobs: usize) -> Box<dyn FnMut() -> u64> {
    let scenario = Scenario::load("skirmish", &[]).expect("the scenario is valid");
    Box::new(move || {
        // Each job's share is the same seeds that one process runs.
        let sweep = || scenario.sweep(0..seeds.into()).chaos(Severity::WithinBudget).jobs(jobs);
        let reports = (0..jobs).map(|_| sweep().run(|_| {}).expect("the scenario is valid").report);
        reports.inspect(|report| assert!(report.passed())).map(|report| report.summary.runs).sum()
    })
}

fn in_two_processes(seeds: u32) -> Box<dyn FnMut() -> u64> {
    Box::new(move || {
        let start = |_| {
            let mut child =
                Command::new(std::env::current_exe().expect("the benchmark has a path"));
            child.args(["sweep", "--engine", "sandtable", "--seconds", "0", "--sizes"]);
            child.arg(seeds.to_string()).stdout(Stdio::null()).spawn().expect("a process starts")
        };
        for mut child in [0, 1].map(start) {
            assert!(child.wait().is_ok_and(|status| status.success()));
        }
        2 * u64::from(seeds)
    })
}
