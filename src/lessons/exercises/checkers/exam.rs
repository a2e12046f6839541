//! Runs a checker's set-up with many seeds.

use std::ops::Range;
use std::path::{Path, PathBuf};

use sandtable::actor::Message;
use sandtable::check::{Failure, Sweep};
use sandtable::trace::Page;
use sandtable::{InputError, Sim};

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
        if let Some(path) = &self.page {
            match write_page(path, &failure, setup) {
                Ok(()) => eprintln!("Watch the failure in {}\n", path.display()),
                Err(error) => eprintln!("warning: {error}"),
            }
        }
        Some(failure)
    }
}

fn write_page<M: Message>(
    path: &Path,
    failure: &Failure,
    setup: impl Fn(&mut Sim<M>),
) -> Result<(), InputError> {
    let mut sim = Sim::of_case(failure.case.clone());
    setup(sim.tap(Page::new(failure.invariant())));
    // One run cannot show that two differ, so the verdict comes from the failure.
    let _ = sim.run();
    sim.tap_mut::<Page>().map_or(Ok(()), |page| page.save(path, &failure.report))
}
