//! States are there before they are used, safe before they are shared, and kept while needed.

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Life, Monitor};

use super::holdings::Holdings;
use super::name_peers;
use crate::world::facts::{Began, Held, Published, Released};
use crate::world::{Grid, Plan, Region, World};

const INPUTS_FIRST: &str = "inputs-before-step";
const REPLICATED: &str = "replicated-before-use";
const KEPT: &str = "kept-until-superseded";

/// Checks `inputs-before-step`: a peer begins step i of a region only while it holds step i-1 of
/// that region and all its neighbours.
///
/// It speaks at the end of the run, so that the reference check can first show the damage.
pub struct StepBarrier {
    holdings: Holdings,
    first_breach: Option<String>,
}

impl StepBarrier {
    /// A checker for this world.
    pub fn new<W: World>(plan: &Plan<W>) -> Self {
        Self { holdings: Holdings::new(plan.grid), first_breach: None }
    }
}

impl Monitor for StepBarrier {
    fn invariants(&self) -> Vec<&str> {
        vec![INPUTS_FIRST]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Began", "Held", "Released"]
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(self.needs_facts())
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        self.holdings.on_fact(peer, fact);
        // A live peer's last words may be heard after its death.
        if let (Some(&Began { region, step }), None) = (fact.get(), &self.first_breach)
            && check.is_up(peer)
        {
            check.judged(INPUTS_FIRST, 1);
            let (before, now) = (step.saturating_sub(1), check.now());
            let lacks =
                |&input: &Region| self.holdings.holders(input, before).all(|holder| holder != peer);
            self.first_breach = self.holdings.grid.around(region).find(lacks).map(|input| {
                format!("at {now}, {peer} began step {step} of {region} without step {before} of {input}")
            });
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        self.holdings.on_life(peer, change);
    }

    fn on_end(&mut self, check: &mut Check) {
        if let Some(breach) = self.first_breach.take() {
            check.violation(INPUTS_FIRST, breach);
        }
    }
}

/// Checks the two rules on which the fault budget rests, so that a breach shows without the rare
/// crash that would exploit it.
///
/// `replicated-before-use`: `replicas` peers have stored a state before it is published or stepped
/// from. `kept-until-superseded`: no peer deletes step i of a region until its step i+2 exists.
pub struct Custody {
    grid: Grid,
    replicas: usize,
    /// For each region, every peer that has held each of its last few steps.
    ever_held: Vec<Holders>,
}

/// Who has ever held each of a region's last steps, the oldest step first.
#[derive(Clone, Default)]
struct Holders(Vec<(u32, Vec<Holder>)>);

#[derive(Clone, Copy)]
struct Holder {
    peer: PeerId,
    has_stored: bool,
}

impl Holders {
    fn get(&self, step: u32) -> Option<&[Holder]> {
        self.0.iter().find(|it| it.0 == step).map(|(_, peers)| &peers[..])
    }

    fn note(&mut self, step: u32, holder: Holder) {
        match self.0.binary_search_by_key(&step, |it| it.0) {
            Ok(place) => match self.0[place].1.iter_mut().find(|it| it.peer == holder.peer) {
                Some(known) => known.has_stored |= holder.has_stored,
                None => self.0[place].1.push(holder),
            },
            Err(place) if self.0.len() < STEPS_REMEMBERED => {
                self.0.insert(place, (step, vec![holder]))
            }
            Err(0) => {}
            Err(place) => {
                // The oldest step's list is used again.
                self.0[..place].rotate_left(1);
                let (known, peers) = &mut self.0[place - 1];
                *known = step;
                peers.clear();
                peers.push(holder);
            }
        }
    }
}

/// An older step was checked when the step after it began.
const STEPS_REMEMBERED: usize = 4;

impl Custody {
    /// A checker for this world.
    pub fn new<W: World>(plan: &Plan<W>) -> Self {
        let ever_held = vec![Holders::default(); plan.grid.count()];
        Self { grid: plan.grid, replicas: plan.replicas as usize, ever_held }
    }

    fn check_use(&self, check: &mut Check, region: Region, step: u32, usage: impl Fn() -> String) {
        let holders = self.ever_held[self.grid.index(region)].get(step);
        check.judged(REPLICATED, holders.is_some().into());
        let stored = || holders.into_iter().flatten().filter(|it| it.has_stored).map(|it| it.peer);
        if holders.is_some() && stored().take(self.replicas).count() < self.replicas {
            let (holders, replicas) = (name_peers(stored()), self.replicas);
            let message = format!(
                "{} step {step} of {region}, which only {holders} had stored, not {replicas}",
                usage()
            );
            check.violation(REPLICATED, message);
        }
    }
}

impl Monitor for Custody {
    fn invariants(&self) -> Vec<&str> {
        vec![REPLICATED, KEPT]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Held"]
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(vec!["Held", "Published", "Began", "Released"])
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Held { region, step, durable }) = fact.get() {
            let holder = Holder { peer, has_stored: durable };
            self.ever_held[self.grid.index(region)].note(step, holder);
        } else if let Some(&Published { region, step }) = fact.get() {
            self.check_use(check, region, step, || format!("{peer} published"));
        } else if let Some(&Began { region, step }) = fact.get() {
            // An input that the peer never had was not used, which is `StepBarrier`'s complaint.
            let before = step.saturating_sub(1);
            let had = |&input: &Region| {
                let holders = self.ever_held[self.grid.index(input)].get(before);
                holders.is_some_and(|holders| holders.iter().any(|it| it.peer == peer))
            };
            for input in self.grid.around(region).filter(had) {
                self.check_use(check, input, before, || format!("{peer} stepped {region} from"));
            }
        } else if let Some(&Released { region, step }) = fact.get() {
            check.judged(KEPT, 1);
            let newest = self.ever_held[self.grid.index(region)].0.last();
            if newest.is_none_or(|&(newest, _)| newest < step + 2) {
                let message = format!(
                    "{peer} deleted step {step} of {region} before step {} existed",
                    step + 2
                );
                check.violation(KEPT, message);
            }
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        check.skip(KEPT, "no state was deleted");
    }
}
