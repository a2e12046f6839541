//! Runs a checker's set-up with many seeds.

use std::ops::Range;
use std::path::PathBuf;

use sandtable::Sim;
use sandtable::actor::Message;
use sandtable::check::{Failure, Sweep};

/// How an answer is examined.
pub struct Exam {
    /// The seeds to try.
    pub seeds: Range<u64>,
    /// Where to write the page of a failure.
    pub page: Option<PathBuf>,
}

impl Exam {
    /// The first failure, shrunk; `None` if every seed passes.
    pub(super) fn sit<M: Message>(&self, setup: impl Fn(&mut Sim<M>) + Sync) -> Option<Failure> {
        let findings = Sweep::new(self.seeds.clone()).jobs(1).run(&setup);
        let failure = findings.expect("a checker's set-up is valid").failure?;
        Some(failure)
    }
}
