//! Finds which of many moving squares overlap, step after step. The unit is one region's step.

mod engines;
mod workload;

use std::error::Error;

use sandtable::interest::{SerialMatcher, ThreadedMatcher};

use crate::harness::Suite;
use engines::{Broccoli, Engine, Rstar};
use workload::Shape::{self, Crowded, Mixed, Uniform};
use workload::Workload;

pub const SUITE: Suite = Suite {
    name: "matching",
    sizes: &[100_000, 1_000_000],
    time_cap: None,
    engines: &[
        ("sandtable", |size| steps(Uniform, size, units(1), SETTLING)),
        ("sandtable-2-threads", |size| steps(Uniform, size, units(2), SETTLING)),
        ("rstar", |size| steps(Uniform, size, Rstar::default(), 1)),
        ("broccoli", |size| steps(Uniform, size, Broccoli::default(), 1)),
        ("sandtable-sim", |size| steps(Uniform, size, SerialMatcher::<2>::new(), 1)),
        ("sandtable-crowded", |size| steps(Crowded, size, units(1), SETTLING)),
        ("rstar-crowded", |size| steps(Crowded, size, Rstar::default(), 1)),
        ("broccoli-crowded", |size| steps(Crowded, size, Broccoli::default(), 1)),
        ("sandtable-mixed", |size| steps(Mixed, size, units(1), SETTLING)),
        ("rstar-mixed", |size| steps(Mixed, size, Rstar::default(), 1)),
        ("broccoli-mixed", |size| steps(Mixed, size, Broccoli::default(), 1)),
    ],
};

/// Untimed steps. At first no region has left its margin, which would flatter the work units.
const SETTLING: u32 = 50;
/// Larger sizes are measured with the first four engines alone.
const LARGEST_FOR_ALL: u32 = 200_000;

fn units(threads: usize) -> ThreadedMatcher<2> {
    ThreadedMatcher::new(threads)
}

fn steps(
    shape: Shape,
    size: u32,
    mut engine: impl Engine + 'static,
    untimed: u32,
) -> Box<dyn FnMut() -> u64> {
    let (squares, mut step) = (Workload::new(shape, size), untimed);
    (0..untimed).for_each(|step| engine.step(&squares, step));
    Box::new(move || {
        std::hint::black_box(&mut engine).step(&squares, step);
        step += 1;
        size.into()
    })
}

/// Times the engines, and checks that they find the same pairs.
pub fn compare(sizes: &[u32], seconds: f64, rounds: usize) -> Result<(), Box<dyn Error>> {
    let runs = Vec::from_iter(sizes.iter().flat_map(|&size| {
        let count = if size > LARGEST_FOR_ALL { 4 } else { usize::MAX };
        SUITE.engines.iter().take(count).map(move |&(engine, _)| (engine, size))
    }));
    let rows = SUITE.medians(&runs, seconds, rounds)?;
    let find =
        |engine: &str, size| rows.iter().find(|row| row.engine == engine && row.size == size);
    let rivals = ["", "-crowded", "-mixed"].into_iter().flat_map(|shape| {
        ["rstar", "broccoli"].map(|peer| (format!("sandtable{shape}"), format!("{peer}{shape}")))
    });
    for (ours, other) in rivals.chain([("sandtable-2-threads".into(), "sandtable".into())]) {
        for (a, b) in sizes.iter().filter_map(|&size| find(&ours, size).zip(find(&other, size))) {
            eprintln!(
                "at {}, {ours} runs at {:.2} times {other}",
                a.size,
                a.per_second / b.per_second
            );
        }
    }
    let ours = Vec::from_iter(sizes.iter().filter_map(|&size| find("sandtable", size)));
    for (small, large) in ours.iter().zip(ours.iter().skip(1)) {
        let time = small.per_second / large.per_second;
        let memory =
            large.peak_mb / f64::from(large.size) / (small.peak_mb / f64::from(small.size));
        let (from, to) = (small.size, large.size);
        eprintln!(
            "from {from} to {to}, a region takes {time:.2} times the time and {memory:.2} times the memory"
        );
    }
    // Last, because a child process starts with its parent's peak memory.
    Ok([Uniform, Crowded, Mixed]
        .into_iter()
        .try_for_each(|shape| check_agreement(shape, sizes[0]))?)
}

/// Fails unless all engines have the same pairs at every tenth step.
fn check_agreement(shape: Shape, size: u32) -> Result<(), String> {
    let squares = Workload::new(shape, size);
    let mut engines: [Box<dyn Engine>; 4] = [
        Box::new(units(1)),
        Box::new(units(2)),
        Box::<Rstar>::default(),
        Box::<Broccoli>::default(),
    ];
    for step in 0..=SETTLING {
        let is_checked = step % 10 == 0;
        let stepping = engines.iter_mut().take(if is_checked { 4 } else { 2 });
        stepping.for_each(|engine| engine.step(&squares, step));
        let found = Vec::from_iter(engines.iter().filter(|_| is_checked).map(|engine| {
            let mut pairs = engine.pairs();
            pairs.sort_unstable();
            pairs
        }));
        if found.iter().any(|pairs| *pairs != found[0]) {
            return Err(format!("{shape:?}: the engines find different pairs at step {step}"));
        }
    }
    eprintln!("{shape:?}: all engines find the same {} pairs", engines[0].pairs().len());
    Ok(())
}
