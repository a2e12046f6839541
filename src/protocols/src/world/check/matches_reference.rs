//! The headline invariant: the distributed world equals the single-process one.

use std::collections::BTreeMap;
use std::rc::Rc;

use sandtable_sim::actor::{Digest, Evidence, Fact, PeerId, Shared};
use sandtable_sim::check::{Check, Monitor, Status};

use super::reference::Reference;
use crate::world::facts::{Closed, Computed, Saw};
use crate::world::{Plan, Region, State, World};

const MATCHES: &str = "world-matches-reference";
const CONTRACT: &str = "rules-keep-their-contract";
const TRUE_STATES: &str = "cameras-see-true-states";

/// A smaller world's step is over too soon to repay a thread.
const LEAST_ENTITIES_FOR_A_THREAD: usize = 10_000;
const USUAL_CAUSES: &str = ". Do the rules heed anything beyond `perception`, or depend on the \
                            order of entities?";

/// Checks `world-matches-reference` on every step computed, and `cameras-see-true-states` on every
/// state shown, bit for bit. Fails `rules-keep-their-contract` if the rules break [`World`]'s.
pub struct MatchesReference<W: World> {
    plan: Rc<Plan<W>>,
    reference: Reference<W>,
    /// The last step that each region has computed.
    computed: Vec<u32>,
    /// By step, the states that wait until distant regions' inputs are known too.
    waiting: BTreeMap<u32, Vec<Claim<W::Entity>>>,
}

/// A state that a peer has computed, or shown.
struct Claim<E> {
    peer: PeerId,
    state: State<E>,
    is_computed: bool,
    evidence: Evidence,
}

impl<W: World> MatchesReference<W> {
    /// A checker for the world that starts with these entities.
    pub fn new(plan: Rc<Plan<W>>, entities: Vec<W::Entity>) -> Self {
        let computed = vec![0; plan.grid.count()];
        let is_large = entities.len() >= LEAST_ENTITIES_FOR_A_THREAD;
        Self {
            reference: Reference::new(Rc::clone(&plan), entities),
            plan,
            computed,
            waiting: BTreeMap::new(),
        }
        .on_second_thread(is_large)
    }

    /// Whether the single-process world is stepped on a thread of its own, a few steps ahead. By
    /// default it is from 10,000 entities up. The report is the same either way.
    #[must_use]
    pub fn on_second_thread(mut self, wanted: bool) -> Self {
        self.reference.use_thread(wanted);
        self
    }

    fn hear(&mut self, check: &mut Check, claim: Claim<W::Entity>) {
        if self.reference.knows(claim.state.step) {
            self.judge(check, claim);
        } else {
            self.waiting.entry(claim.state.step).or_default().push(claim);
        }
    }

    fn judge(&mut self, check: &mut Check, claim: Claim<W::Entity>) {
        let Claim { peer, state: State { region, step, entities }, is_computed, evidence } = claim;
        let invariant = if is_computed { MATCHES } else { TRUE_STATES };
        check.judged(invariant, 1);
        if let Some(difference) = self.difference(check, region, step, &entities) {
            let message = match is_computed {
                true => {
                    format!("the worlds part at step {step} in {region}, on {peer}: {difference}")
                }
                false => {
                    format!("{peer}'s camera shows step {step} of {region}, where {difference}")
                }
            };
            if self.plan.takes_inputs() {
                check.cite(evidence).blame(peer);
            }
            check.violation(invariant, message);
        } else if is_computed {
            let latest = &mut self.computed[self.plan.grid.index(region)];
            *latest = step.max(*latest);
        }
    }

    /// How a state differs from the reference, if it does.
    fn difference(
        &mut self,
        check: &mut Check,
        region: Region,
        step: u32,
        found: &Shared<Vec<W::Entity>>,
    ) -> Option<String> {
        if !self.plan.grid.contains(region) || step > self.plan.steps {
            return Some("the world has no such state".to_owned());
        }
        let mut report_flaw = |flaw| check.violation(CONTRACT, flaw);
        if self.reference.digest(region, step).map_err(&mut report_flaw).ok()? == found.digest() {
            return None;
        }
        let expected = self.reference.state(region, step).map_err(report_flaw).ok()?;
        let (mut expected, mut found) = (expected.iter(), found.iter());
        loop {
            let pair = (expected.next(), found.next());
            return Some(match pair {
                (None, None) => return None,
                // Digests tell 0.0 from -0.0, and find a NaN equal to itself.
                (Some(expected), Some(found)) if Digest::of(expected) == Digest::of(found) => {
                    continue;
                }
                (Some(expected), Some(found)) if W::id(expected) == W::id(found) => {
                    let id = W::id(found);
                    format!("entity {id} is {found:?}, but should be {expected:?}{USUAL_CAUSES}")
                }
                (expected, Some(found))
                    if expected.is_none_or(|next| W::id(found) < W::id(next)) =>
                {
                    format!("entity {} should not be there: {found:?}", W::id(found))
                }
                (expected, _) => format!("entity {} is missing: {:?}", W::id(expected?), expected?),
            });
        }
    }
}

impl<W: World> Monitor for MatchesReference<W> {
    fn invariants(&self) -> Vec<&str> {
        vec![MATCHES, CONTRACT, TRUE_STATES]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Computed"]
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(vec!["Computed", "Saw", "Closed"])
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let claim =
            |state, is_computed| Claim { peer, state, is_computed, evidence: fact.evidence() };
        if let Some(&Computed { region, step, ref entities, .. }) = fact.get() {
            self.hear(check, claim(State::new(region, step, entities.clone()), true));
        } else if let Some(Saw { state }) = fact.get() {
            self.hear(check, claim(state.clone(), false));
        } else if let Some(closed) =
            fact.get::<Closed<_>>().filter(|it| self.plan.grid.contains(it.region))
        {
            self.reference.ledger.note(closed);
            while let Some(first) =
                self.waiting.first_entry().filter(|it| self.reference.knows(*it.key()))
            {
                first.remove().into_iter().for_each(|claim| self.judge(check, claim));
            }
        }
    }

    fn on_check(&mut self, _check: &mut Check) -> Status {
        let slowest = self.computed.iter().copied().min().unwrap_or(0);
        self.reference.forget_before(slowest.saturating_sub(2));
        Status::Watching
    }

    fn on_end(&mut self, check: &mut Check) {
        // No state can depend on a list that was never closed.
        for claim in std::mem::take(&mut self.waiting).into_values().flatten() {
            self.judge(check, claim);
        }
        check.judged(CONTRACT, self.computed.iter().copied().max().unwrap_or(0).into());
        check.skip(TRUE_STATES, "no camera showed a state");
    }
}
