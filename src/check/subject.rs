//! Anything that can be run case after case: a test's set-up, or a scenario.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::marker::PhantomData;
use std::panic::PanicHookInfo;
use std::rc::Rc;
use std::sync::Once;

use crate::actor::{Instant, Message};
use crate::input::InputError;
use crate::sim::{Case, Happening, Report, Sim, Tap};

pub(crate) trait Subject: Sync {
    /// Runs a case with some taps. An error means that the case cannot be set up.
    fn run(&self, case: &Case, taps: Vec<Box<dyn Tap>>) -> Result<Trial, InputError>;

    /// Runs a case with one tap, and gives that back.
    fn run_tapped<T: Tap>(&self, case: &Case, tap: T) -> Result<(Trial, T), InputError>
    where
        Self: Sized,
    {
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
}

/// One run of a case.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub report: Report,
    /// The case, with all that it left to its seed filled in.
    pub case: Case,
    /// The least value of each size.
    pub least: BTreeMap<String, u32>,
    /// How many faults the subject plans itself, the skipped ones too.
    pub planned: usize,
}

impl Trial {
    /// The first invariant that failed; empty for a pass.
    pub fn invariant(&self) -> &str {
        self.report.violations.first().map_or("", |violation| &violation.invariant)
    }
}

/// A test's closure, which fills an empty simulation.
pub(crate) struct SetUp<M, F>(pub F, pub PhantomData<fn(M)>);

impl<M: Message, F: Fn(&mut Sim<M>) + Sync> Subject for SetUp<M, F> {
    fn run(&self, case: &Case, taps: Vec<Box<dyn Tap>>) -> Result<Trial, InputError> {
        LATEST_SEED.set(Some(case.seed));
        let mut sim = Sim::of_case(case.clone());
        sim.tap_all(taps);
        sim.guarded(&self.0);
        sim.finish_setup();
        sim.validate()?;
        let (report, setup) = (sim.run(), &sim.setup);
        Ok(Trial {
            report,
            case: setup.case.clone(),
            least: setup.least.clone(),
            planned: setup.planned,
        })
    }
}

thread_local! {
    static HUSHED: Cell<bool> = const { Cell::new(false) };
    static LATEST_SEED: Cell<Option<u64>> = const { Cell::new(None) };
}

/// A panic during another's unwinding aborts the process, and only the hook can still speak.
fn name_seed_before_abort(panic: &PanicHookInfo) {
    let text = panic.payload().downcast_ref::<&str>();
    if let Some(seed) = LATEST_SEED.get()
        && text.is_some_and(|text| text.contains("in a destructor during cleanup"))
    {
        // `eprintln` would go to the test's captured output, which an abort loses.
        let _ = writeln!(
            io::stderr(),
            "seed {seed} panicked while unwinding from a panic; rerun it with SANDTABLE_SEED={seed}"
        );
    }
}

/// Runs `search` without printing the panics that it meets, of which there may be thousands.
pub(crate) fn hushed<R>(search: impl FnOnce() -> R) -> R {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            HUSHED.set(self.0);
        }
    }

    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            name_seed_before_abort(panic);
            if !HUSHED.get() {
                print(panic);
            }
        }));
    });
    let _restore = Restore(HUSHED.replace(true));
    search()
}
