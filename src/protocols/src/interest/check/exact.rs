//! Each step's result is the truth.

use std::sync::Arc;

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Monitor, Status};

use crate::interest::facts::Matched;
use crate::interest::{Changes, Pair, Source, brute_force, pairs_among};

const ONCE: &str = "pair-once";
const EXACT: &str = "matches-exact";
const IN_ORDER: &str = "steps-in-order";
const FINISHES: &str = "matching-finishes";

/// Beyond this many regions, trying every pair would take far longer than the run.
const MOST_FOR_BRUTE_FORCE: usize = 5000;

/// Checks `pair-once`, `matches-exact` and `steps-in-order` at every report, and
/// `matching-finishes` at the end. A step that is reported again is checked again.
pub struct MatchesExact<const D: usize> {
    source: Arc<dyn Source<D>>,
    done: u32,
    is_live: bool,
}

impl<const D: usize> MatchesExact<D> {
    /// A checker for a run on these regions.
    pub fn new(source: Arc<dyn Source<D>>) -> Self {
        Self { source, done: 0, is_live: false }
    }

    /// A live run never falls silent, so it must be ended once its last peer is down for good.
    #[doc(hidden)]
    pub fn live(self, is_live: bool) -> Self {
        Self { is_live, ..self }
    }

    fn judge(&self, check: &mut Check, step: u32, pairs: &[Pair]) {
        let name = |it: &Pair| format!("update {} and subscription {}", it.update, it.subscription);
        if let Some(twice) = pairs.windows(2).find(|two| two[0] == two[1]) {
            let text = format!("step {step} reports {} more than once", name(&twice[0]));
            return check.violation(ONCE, text);
        }
        let regions = self.source.all(step);
        let is_small = regions.len() <= MOST_FOR_BRUTE_FORCE;
        let truth = if is_small { brute_force(regions) } else { pairs_among(&regions) };
        let Changes { began, ended } = Changes::between(&truth, pairs);
        let missed = ended.first().map(|it| format!("misses {}, which overlap", name(it)));
        let invented =
            began.first().map(|it| format!("reports {}, which do not overlap", name(it)));
        if let Some(fault) = missed.or(invented) {
            check.violation(EXACT, format!("step {step} {fault}"));
        }
    }
}

impl<const D: usize> Monitor for MatchesExact<D> {
    fn invariants(&self) -> Vec<&str> {
        vec![ONCE, EXACT, IN_ORDER, FINISHES]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(&Matched { step, ref pairs }) = fact.get() else { return };
        [ONCE, EXACT, IN_ORDER].into_iter().for_each(|name| check.judged(name, 1));
        if step > self.done || step >= self.source.steps() {
            let text = format!("{peer} reports step {step}, with {} done", self.done);
            return check.violation(IN_ORDER, text);
        }
        self.judge(check, step, pairs);
        self.done = self.done.max(step + 1);
        if self.done == self.source.steps() {
            check.check_at(check.now());
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        if self.is_live && check.population().live == 0 && !check.has_faults_ahead() {
            self.on_end(check);
        }
        if self.done < self.source.steps() { Status::Working } else { Status::Done }
    }

    fn on_end(&mut self, check: &mut Check) {
        let (done, steps) = (self.done, self.source.steps());
        check.judged(FINISHES, 1);
        if done < steps {
            check.stalled(FINISHES, format!("{done} of {steps} steps were reported"));
        }
    }
}
