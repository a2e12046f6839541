//! The one call for a fuzz target.

use super::Failure;
use super::chaos::seed_from;
use super::saved::{Saved, raw_literal};
use super::subject::{SetUp, Subject};
use crate::actor::Message;
use crate::sim::panics::hushed;
use crate::sim::{Case, Outcome, Sim};

/// Runs a set-up once, with a seed and faults read from any bytes, and panics if the run fails.
///
/// The faults are those that the set-up's [`Chaos`](super::Chaos) allows, so they keep within the
/// budget and heal in time. The first 6 bytes give the seed and the steady trouble on the network,
/// and each further 16 give one fault. A failure is shrunk and explained; no file is written.
///
/// ```
#[doc = crate::actor::countdown!()]
/// // In a fuzz target, the bytes are the fuzzer's.
/// sandtable::check::fuzz(b"any bytes at all will do", |sim| {
///     sim.spawn_many(3, Countdown::new);
///     sim.chaos(sandtable::Chaos::until("10s")).budget().most_down(1);
///     sim.always("two are up", |view| view.population().live >= 2);
/// });
/// ```
///
/// # Panics
/// Also if the set-up is invalid, or does not call [`Sim::chaos`].
#[track_caller]
pub fn fuzz<M: Message>(bytes: &[u8], setup: impl Fn(&mut Sim<M>) + Sync) {
    let fuzzed = |sim: &mut Sim<M>| {
        sim.engine.setup.fuzzed = Some(bytes.to_vec());
        setup(sim);
    };
    run_once(bytes, &SetUp::new(&fuzzed), &SetUp::new(&setup));
}

/// `fuzzed` reads its faults from the bytes, and `plain` has them from the case.
#[track_caller]
fn run_once(bytes: &[u8], fuzzed: &dyn Subject, plain: &dyn Subject) {
    // A fuzzer's panic hook aborts, so an actor's panic must not reach it before it is explained.
    let case = Case::of_seed(seed_from(bytes));
    let trial = match hushed(|| fuzzed.run(&case, Vec::new())) {
        Ok(trial) => trial,
        Err(error) => panic!("{error}"),
    };
    if trial.report.outcome == Outcome::Pass {
        assert!(trial.case.chaos.is_some(), "the set-up must call `Sim::chaos` to allow faults");
        return;
    }
    let failure = hushed(|| Failure::investigate(plain, trial, &|| false));
    let case = serde_json::to_string(&Saved::new(&failure.case, None)).unwrap_or_default();
    panic!(
        "{failure}\n\nKeep it as a test, where `setup` is what you gave to `fuzz`\n\n\
         #[test]\nfn found_by_fuzzing() {{\n    sandtable::replay({}, setup).assert_pass();\n}}\n",
        raw_literal(&case)
    );
}
