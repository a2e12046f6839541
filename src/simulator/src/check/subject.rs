//! Anything that can be run case after case: a test's set-up, or a scenario.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::mem::take;
use std::path::Path;
use std::rc::Rc;
use std::sync::OnceLock;

use super::Failure;
use super::saved::{Saved, write_json};
use super::sealed::on_sealed_thread;
use crate::actor::{Instant, Message};
use crate::input::InputError;
use crate::sim::{AnySim, Case, Happening, Probe, Report, Setup, Sim, Tap, guarded, panics};

#[doc(hidden)]
pub trait Subject: Sync {
    /// Runs a case with some taps. An error means that the case cannot be set up.
    fn run(&self, case: &Case, taps: Vec<Box<dyn Tap>>) -> Result<Trial, InputError>;
}

impl dyn Subject + '_ {
    /// Runs a case with one tap, and gives that back.
    pub fn run_tapped<T: Tap>(&self, case: &Case, tap: T) -> Result<(Trial, T), InputError> {
        let lent = Rc::new(RefCell::new(Some(tap)));
        let trial = self.run(case, vec![Box::new(Lent(Rc::clone(&lent)))])?;
        Ok((trial, lent.take().expect("only this call takes the tap back")))
    }
}

struct Lent<T>(Rc<RefCell<Option<T>>>);

impl<T: Tap> Tap for Lent<T> {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        self.0.borrow_mut().iter_mut().for_each(|tap| tap.on_happening(at, happening));
    }

    fn on_offer(&mut self, offer: &dyn std::any::Any) {
        self.0.borrow_mut().iter_mut().for_each(|tap| tap.on_offer(offer));
    }
}

/// One run of a case.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Trial {
    pub report: Report,
    /// The case, with all that it left to its seed filled in.
    pub case: Case,
    /// The least value of each size.
    pub least: BTreeMap<String, u32>,
    /// How many faults the subject plans itself, the skipped ones too.
    pub planned: usize,
    /// Whether it stands in for a run of its seed that passed under a storm.
    pub without_storm: bool,
}

impl Trial {
    /// Writes the faults that chaos planned during the run into the case.
    pub fn new(
        mut report: Report,
        case: Case,
        least: BTreeMap<String, u32>,
        planned: usize,
    ) -> Self {
        let mut case = Case { probe: Probe::default(), ..case };
        case.chaos.iter_mut().for_each(|storm| storm.faults.append(&mut report.improvised));
        Self { report, case, least, planned, without_storm: false }
    }

    /// The first invariant that failed; empty for a pass.
    pub fn invariant(&self) -> &str {
        self.report.violations.first().map_or("", |violation| &violation.invariant)
    }
}

/// A test's closure, which fills an empty simulation.
pub(crate) struct SetUp<'a, M: Message> {
    fill: &'a (dyn Fn(&mut Sim<M>) + Sync),
    /// Where a case that aborts the process is saved.
    file: Option<&'a Path>,
    /// Set once the closure has asked for a seal.
    sealed: OnceLock<()>,
}

impl<'a, M: Message> SetUp<'a, M> {
    pub fn new(fill: &'a (dyn Fn(&mut Sim<M>) + Sync)) -> Self {
        Self { fill, file: None, sealed: OnceLock::new() }
    }

    pub fn saving_in(self, file: &'a Path) -> Self {
        Self { file: Some(file), ..self }
    }

    fn fill(&self, case: &Case, taps: Vec<Box<dyn Tap>>) -> Result<Sim<M>, InputError> {
        save_on_abort(case, self.file);
        let mut sim = Sim::of_case(case.clone());
        sim.tap_all(taps);
        guarded(&mut sim, self.fill);
        sim.engine.finish_setup();
        sim.validate()?;
        Ok(sim)
    }

    /// A case's simulation, which has yet to run.
    pub fn build(&self, case: &Case) -> Result<Box<dyn AnySim>, InputError> {
        let sim = self.fill(case, Vec::new())?;
        if sim.engine.kernel.wants_seal {
            return Err(InputError::new("an exhaustive search cannot be sealed; use `check`"));
        }
        Ok(Box::new(sim))
    }

    fn run_sealed(&self, case: &Case, taps: Vec<Box<dyn Tap>>) -> Result<Trial, InputError> {
        on_sealed_thread(case.seed, || self.fill(case, taps).map(finish))
    }
}

impl<M: Message> Subject for SetUp<'_, M> {
    fn run(&self, case: &Case, taps: Vec<Box<dyn Tap>>) -> Result<Trial, InputError> {
        if self.sealed.get().is_some() {
            return self.run_sealed(case, taps);
        }
        let mut sim = self.fill(case, taps)?;
        if !sim.engine.kernel.wants_seal {
            return Ok(finish(sim));
        }
        // What libraries set up once in a process may draw entropy, so a first run is thrown away.
        // It has no storm, which could end it before it has touched everything.
        let calm = Case::of_sweep(case.seed, true);
        self.sealed.get_or_init(|| _ = panics::unseen(|| self.run_sealed(&calm, Vec::new())));
        self.run_sealed(case, take(&mut sim.engine.kernel.taps))
    }
}

fn finish<M: Message>(mut sim: Sim<M>) -> Trial {
    let report = sim.run();
    let Setup { case, least, planned, .. } = &mut sim.engine.setup;
    Trial::new(report, take(case), take(least), *planned)
}

/// One seed of a set-up, with its faults written out.
#[doc(hidden)]
pub fn run_seed<M: Message>(
    seed: u64,
    fill: &(dyn Fn(&mut Sim<M>) + Sync),
) -> Result<Trial, InputError> {
    SetUp::new(fill).run(&Case::of_seed(seed), Vec::new())
}

/// One case of a set-up, explained if it fails.
#[doc(hidden)]
pub fn explain_case<M: Message>(
    case: &Case,
    fill: &(dyn Fn(&mut Sim<M>) + Sync),
) -> Result<Option<Failure>, InputError> {
    let subject = SetUp::new(fill);
    let trial = panics::unseen(|| subject.run(case, Vec::new()))?;
    Ok((!trial.report.violations.is_empty()).then(|| Failure::explain(&subject, trial)))
}

fn save_on_abort(case: &Case, file: Option<&Path>) {
    let (case, file) = (case.clone(), file.map(Path::to_owned));
    panics::before_abort(move || save_before_abort(&case, file.as_deref()));
}

/// The process is about to abort, so the case is saved as it stands and nothing is shrunk.
fn save_before_abort(case: &Case, file: Option<&Path>) {
    let saved = file.filter(|file| write_json(file, &Saved::new(case, None)).is_ok());
    let saved =
        saved.map(|file| format!("\nit is saved in {}", file.display())).unwrap_or_default();
    // `eprintln` would go to the test's captured output, which an abort loses.
    let _ = writeln!(
        io::stderr(),
        "seed {0} panicked while unwinding from a panic; rerun it with SANDTABLE_SEED={0}{saved}",
        case.seed
    );
}
