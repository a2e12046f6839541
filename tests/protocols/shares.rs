//! Compares how often a missing safeguard is found on calm seeds, and among faults.

use std::ops::Range;
use std::time::Duration;

use sandtable::actor::{Message, Rng, Safeguard};
use sandtable::check::{FailedSeed, Sweep};
use sandtable::{Fault, Sim};

pub const SEEDS: Range<u64> = 0..200;

/// A storm often excuses these, or upsets the moment that they need, so many of their seeds fail
/// only when the sweep runs them again without it.
const NEED_CALM: [&str; 9] = [
    "greet-before-serving",
    "confirm-deaths",
    "heartbeats",
    "repair-trees",
    "jump-to-newer",
    "recall-loans",
    "await-four-copies",
    "poll-replicas",
    "remember-removals",
];

#[derive(Clone, Copy)]
pub enum Trouble {
    /// Only what the safeguard's own scenario has.
    Calm,
    Harmless,
    Chaos,
}

/// A fault that no protocol should notice, at a random time in the first 20 s.
pub fn harmless(seed: u64) -> Fault {
    let rng = &mut Rng::keyed(seed, "harmless", []);
    let peer = rng.below(3) as u32;
    let faults = [
        Fault::clock(peer, 1_000_000, 0.0),
        Fault::pause(peer),
        Fault::hold(peer),
        Fault::delay(peer, "0s", "1ms"),
    ];
    let at = Duration::from_millis(rng.below(20_000));
    rng.pick(&faults).unwrap().clone().at(at).lasting("1ms")
}

/// Prints the manual's table. `failures` gives the seeds that fail.
pub fn compare(safeguards: &[Safeguard], failures: impl Fn(Safeguard, Trouble) -> Vec<FailedSeed>) {
    let mut hidden = Vec::new();
    for &safeguard in safeguards {
        let failed =
            [Trouble::Calm, Trouble::Harmless, Trouble::Chaos].map(|it| failures(safeguard, it));
        let in_storm = failed[2].iter().filter(|it| !it.without_storm).count();
        let [calm, harmless, chaos] = failed.map(|seeds| seeds.len());
        println!("| `{}` | {calm} | {harmless} | {chaos} | {in_storm} |", safeguard.name());
        // The second run must not cover for an excuse that has grown too wide.
        let is_too_lenient = !NEED_CALM.contains(&safeguard.name()) && 10 * in_storm < 9 * calm;
        let is_hidden = calm == 0 || 10 * harmless.min(chaos) < 9 * calm || is_too_lenient;
        hidden.extend(is_hidden.then_some(safeguard.name()));
    }
    assert!(hidden.is_empty(), "faults hide {hidden:?}");
}

/// Prints the manual's rows of the first seed that fails without each safeguard.
pub fn hunt<M: Message>(safeguards: &[Safeguard], storm: fn(&mut Sim<M>)) {
    let mut missed = Vec::new();
    for &safeguard in safeguards {
        let (name, sweep) = (safeguard.name(), Sweep::new(0..20_000));
        match sweep.run(|sim| storm(sim.disable(safeguard))).unwrap().failure {
            Some(failure) => {
                let (seed, invariant, report) =
                    (failure.seed, failure.invariant(), &failure.report);
                let (peers, faults) = (report.peers.total, report.faults.len());
                let drops = failure.case.drops().len();
                println!(
                    "| `{name}` | A test | {seed} | `{invariant}` | {peers} | {faults} | {drops} |"
                );
            }
            None => missed.push(name),
        }
    }
    assert!(missed.is_empty(), "chaos misses {missed:?}");
}
