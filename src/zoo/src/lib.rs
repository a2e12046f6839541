//! Classic distributed protocols, each with bugs that others have published.
//!
//! Every protocol here is sound until a run [disables](Sim::disable) one of its safeguards, which
//! plants that bug. Each module's `setup` is a whole test, with untuned chaos, and its `small` is one
//! for an exhaustive search. `docs/zoo.md` lists the bugs, and how soon each way finds them.
//!
//! ```
//! # mod sandtable { pub use sandtable_sim::*; pub use sandtable_zoo as zoo; }
//! use sandtable::{check::Sweep, zoo::commit};
//!
//! let findings = Sweep::new(0..200).run(|sim| commit::setup(sim.disable(commit::LOG_DECISION)))?;
//! assert_eq!(findings.failure.unwrap().invariant(), "all-decide-alike");
//! # Ok::<(), sandtable::InputError>(())
//! ```

/// Declares a constant for each of a protocol's safeguards, and `BUGS`.
macro_rules! bugs {
    ($($constant:ident = $name:literal, $purpose:literal, $source:literal;)*) => {
        $(#[doc = concat!("`", $name, "`: ", $purpose, ". From ", $source, ".")]
        pub const $constant: sandtable_sim::actor::Safeguard =
            sandtable_sim::actor::Safeguard::new($name, $purpose);)*

        /// The bugs that can be planted in this protocol.
        pub const BUGS: &[$crate::Bug] = &[$($crate::Bug { safeguard: $constant, source: $source }),*];
    };
}

mod agreement;
pub mod bully;
pub mod chord;
pub mod commit;
pub mod mutex;
pub mod paxos;
pub mod raft;
pub mod snapshot;
pub mod viewstamped;
mod workload;

use std::ops::Range;
use std::time::Duration;

use sandtable_sim::actor::{Message, Safeguard, Turn};
use sandtable_sim::check::subject::explain_case;
use sandtable_sim::check::{Case, Exploration, Failure, Findings, Search, Sweep};
use sandtable_sim::{Chaos, InputError, Report, Sim};

/// For how long each test has work, and chaos.
pub const WINDOW: Duration = Duration::from_secs(10);
/// When its goals are due.
const DEADLINE: Duration = Duration::from_secs(20);

/// Every protocol of the zoo.
pub const PROTOCOLS: &[Protocol] = &[
    Protocol { name: "raft", bugs: raft::BUGS, test: &Setup(raft::setup, raft::small) },
    Protocol { name: "paxos", bugs: paxos::BUGS, test: &Setup(paxos::setup, paxos::small) },
    Protocol { name: "commit", bugs: commit::BUGS, test: &Setup(commit::setup, commit::small) },
    Protocol {
        name: "viewstamped",
        bugs: viewstamped::BUGS,
        test: &Setup(viewstamped::setup, viewstamped::small),
    },
    Protocol { name: "bully", bugs: bully::BUGS, test: &Setup(bully::setup, bully::small) },
    Protocol { name: "mutex", bugs: mutex::BUGS, test: &Setup(mutex::setup, mutex::small) },
    Protocol {
        name: "snapshot",
        bugs: snapshot::BUGS,
        test: &Setup(snapshot::setup, snapshot::small),
    },
    Protocol { name: "chord", bugs: chord::BUGS, test: &Setup(chord::setup, chord::small) },
];

/// A protocol with its test, whatever the type of its messages.
#[derive(Clone, Copy)]
pub struct Protocol {
    /// The name of its module.
    pub name: &'static str,
    /// The bugs that can be planted in it.
    pub bugs: &'static [Bug],
    test: &'static dyn Test,
}

/// A mistake that a paper warns of, or that a real system has made.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Bug {
    /// What to turn off to plant it.
    pub safeguard: Safeguard,
    /// Where it was published.
    pub source: &'static str,
}

impl Protocol {
    /// Runs one case of its test, with a bug or without.
    pub fn run(&self, case: Case, bug: Option<&Bug>) -> Report {
        self.test.run(case, bug)
    }

    /// Likewise, and explains it if it fails.
    pub fn explain(&self, case: &Case, bug: Option<&Bug>) -> Result<Option<Failure>, InputError> {
        self.test.explain(case, bug)
    }

    /// How many peers its test has with a seed, for writing faults by hand.
    pub fn peers(&self, seed: u64) -> u32 {
        self.test.peers(seed)
    }

    /// Sweeps its test, with a bug or without.
    pub fn sweep(&self, sweep: &Sweep, bug: Option<&Bug>) -> Result<Findings, InputError> {
        self.test.sweep(sweep, bug)
    }

    /// Searches its small test, with a bug or without.
    pub fn explore(&self, search: &Search, bug: Option<&Bug>) -> Result<Exploration, InputError> {
        self.test.explore(search, bug)
    }
}

trait Test: Sync {
    fn peers(&self, seed: u64) -> u32;
    fn run(&self, case: Case, bug: Option<&Bug>) -> Report;
    fn explain(&self, case: &Case, bug: Option<&Bug>) -> Result<Option<Failure>, InputError>;
    fn sweep(&self, sweep: &Sweep, bug: Option<&Bug>) -> Result<Findings, InputError>;
    fn explore(&self, search: &Search, bug: Option<&Bug>) -> Result<Exploration, InputError>;
}

/// The whole test, and the small one.
struct Setup<M: Message>(fn(&mut Sim<M>), fn(&mut Sim<M>));

impl<M: Message> Setup<M> {
    fn fill(&self, sim: &mut Sim<M>, bug: Option<&Bug>) {
        self.0(bug.iter().fold(sim, |sim, bug| sim.disable(bug.safeguard)));
    }
}

impl<M: Message> Test for Setup<M> {
    fn peers(&self, seed: u64) -> u32 {
        let mut sim = Sim::new(seed);
        self.fill(&mut sim, None);
        sim.view().population().total
    }

    fn run(&self, case: Case, bug: Option<&Bug>) -> Report {
        let mut sim = Sim::of_case(case);
        self.fill(&mut sim, bug);
        sim.run()
    }

    fn explain(&self, case: &Case, bug: Option<&Bug>) -> Result<Option<Failure>, InputError> {
        explain_case(case, &|sim| self.fill(sim, bug))
    }

    fn sweep(&self, sweep: &Sweep, bug: Option<&Bug>) -> Result<Findings, InputError> {
        sweep.run(|sim| self.fill(sim, bug))
    }

    fn explore(&self, search: &Search, bug: Option<&Bug>) -> Result<Exploration, InputError> {
        search.run(|sim| self.1(bug.iter().fold(sim, |sim, bug| sim.disable(bug.safeguard))))
    }
}

/// The network and the chaos that all the tests share.
fn add_trouble<M: Message>(sim: &mut Sim<M>) {
    sim.network().latency("5ms..20ms");
    sim.chaos(Chaos::until(WINDOW));
}

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// From `least` milliseconds to twice as many, so that peers do not act in step.
fn about(least: u64) -> Range<Duration> {
    millis(least)..millis(2 * least)
}

/// Writes a value, and makes it safe.
fn store(turn: &mut Turn, key: impl Into<String>, value: impl Message) {
    turn.disk().write(key, value);
    turn.disk().sync();
}
