//! Checks every order of two-phase commit and of Paxos, on one thread. The unit is a whole check.

mod machines;
mod on_sandtable;
mod on_stateright;

use std::error::Error;

use machines::{Commit, Machine, Paxos};

use crate::harness::Suite;

/// The sizes are the participants of the commit, and the acceptors of Paxos.
pub const SUITE: Suite = Suite {
    name: "explore",
    sizes: &[7, 4],
    time_cap: None,
    engines: &[
        ("sandtable-commit", |size| engine::<Commit>(0, size)),
        ("stateright-bfs-commit", |size| engine::<Commit>(1, size)),
        ("stateright-dfs-commit", |size| engine::<Commit>(2, size)),
        ("sandtable-paxos", |size| engine::<Paxos>(0, size)),
        ("stateright-bfs-paxos", |size| engine::<Paxos>(1, size)),
        ("stateright-dfs-paxos", |size| engine::<Paxos>(2, size)),
    ],
};
const CHECKERS: usize = 3;

struct Verdict {
    holds: bool,
    states: u64,
}

fn check<P: Machine>(checker: usize, size: u32, is_sound: bool) -> Verdict {
    let size = u8::try_from(size).ok().filter(|it| (1..15).contains(it)).expect("from 1 to 14");
    match checker {
        0 => on_sandtable::check::<P>(size, is_sound),
        _ => on_stateright::check::<P>(size, is_sound, checker == 2),
    }
}

fn engine<P: Machine>(checker: usize, size: u32) -> Box<dyn FnMut() -> u64> {
    Box::new(move || {
        let Verdict { holds, states } = check::<P>(checker, size, true);
        assert!(holds, "the sound protocol agrees");
        eprintln!("{states} states");
        1
    })
}

pub fn compare(sizes: &[u32], rounds: usize) -> Result<(), Box<dyn Error>> {
    for (engines, &size) in SUITE.engines.chunks(CHECKERS).zip(sizes.iter().cycle()) {
        let runs = Vec::from_iter(engines.iter().map(|&(engine, _)| (engine, size)));
        let rows = SUITE.medians(&runs, 0.0, rounds)?;
        for other in &rows[1..] {
            let (time, memory) =
                (other.per_second / rows[0].per_second, rows[0].peak_mb / other.peak_mb);
            eprintln!(
                "at {size}, {} takes {time:.2} times the time and {memory:.2} times the memory of {}",
                rows[0].engine, other.engine
            );
        }
    }
    // Last, since a child's peak memory is never below its parent's.
    for checker in 0..CHECKERS {
        if check::<Commit>(checker, 3, false).holds || check::<Paxos>(checker, 3, false).holds {
            return Err("a checker has missed a planted bug".into());
        }
    }
    Ok(())
}
