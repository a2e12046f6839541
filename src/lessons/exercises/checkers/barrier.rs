//! Exercise 6: regions in a row step only from their neighbours' previous step.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable::actor::Fact;
use sandtable::check::Failure;
use sandtable::{Address, Context, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What a region's master is told at its start.
pub struct Brief {
    /// The masters of the one or two regions beside it.
    pub neighbours: Vec<Address>,
    /// The last step to compute.
    pub steps: u32,
    /// Its stretch of a metal rod, through which heat spreads.
    pub rod: Rod,
}

/// The only message: a region's state after a step. None is lost or repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct State {
    region: u32,
    step: u32,
    heat: u32,
}

impl State {
    /// The step that gave it; 0 for the start.
    pub fn step(&self) -> u32 {
        self.step
    }
}

/// One region of the rod.
pub struct Rod {
    state: State,
    next: Option<State>,
}

impl Rod {
    /// Its state after the last step that it finished.
    pub fn state(&self) -> State {
        self.state
    }

    /// Whether a step is begun and not finished.
    pub fn is_busy(&self) -> bool {
        self.next.is_some()
    }

    /// Begins the next step, from one state of each neighbour, in any order. The work takes a
    /// while, during which messages still come. When it is done, `on_timer` is called.
    pub fn begin(&mut self, ctx: &mut Context<State, ()>, inputs: &[State]) {
        let step = self.state.step + 1;
        ctx.observe(Began { step, was_busy: self.is_busy(), inputs: inputs.to_vec() });
        let total = self.state.heat + inputs.iter().map(|input| input.heat).sum::<u32>();
        self.next = Some(State { step, heat: total / (inputs.len() as u32 + 1), ..self.state });
        let time = ctx.rng().duration(Duration::from_millis(1)..Duration::from_millis(100));
        ctx.work((), time);
    }

    /// Ends the step. Call it from `on_timer`.
    pub fn finish(&mut self, ctx: &mut Context<State, ()>) {
        self.state = self.next.take().expect("`finish` was called with no step begun");
        ctx.observe(Finished(self.state.step));
    }
}

type Note = State;

#[derive(Debug, Serialize)]
struct Began {
    step: u32,
    was_busy: bool,
    inputs: Vec<State>,
}

#[derive(Debug, Serialize)]
struct Finished(u32);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<State>, answer: &Answer<Brief, State>) {
    let (regions, steps) = (sim.size("regions", 2..=6), sim.size("steps", 1..=12));
    answer.spawn(sim, regions, move |birth| {
        let region = birth.peer().0;
        let state = State { region, step: 0, heat: if region == 0 { 1000 } else { 0 } };
        let neighbours = beside(region, regions).map(|it| PeerId(it).address()).collect();
        Brief { neighbours, steps, rod: Rod { state, next: None } }
    });
    sim.network().latency("5ms..150ms");
    Barrier { regions, steps, finished: BTreeMap::new() }.preside(sim, Duration::from_secs(30));
}

fn beside(region: u32, regions: u32) -> impl Iterator<Item = u32> {
    (0..regions).filter(move |other| other.abs_diff(region) == 1)
}

struct Barrier {
    regions: u32,
    steps: u32,
    finished: BTreeMap<PeerId, u32>,
}

impl Judge for Barrier {
    fn on_fact(&mut self, _now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        if let Some(&Finished(step)) = fact.get() {
            self.finished.insert(peer, step);
        }
        let Some(&Began { step, was_busy, ref inputs }) = fact.get() else { return Ok(()) };
        require!(
            !was_busy,
            "one-step-at-a-time",
            "{peer} began step {step} while it was busy with it. Messages come during a step too."
        );
        require!(
            step <= self.steps,
            "stops-at-the-end",
            "{peer} began step {step} of {}.",
            self.steps
        );
        let mut sources = Vec::from_iter(inputs.iter().map(|input| input.region));
        sources.sort_unstable();
        let needed = Vec::from_iter(beside(peer.0, self.regions));
        require!(
            sources == needed,
            "inputs-before-step",
            "{peer} began step {step} with states of the regions {sources:?}. It must wait for \
             one from each of {needed:?}."
        );
        for &State { region, step: given, .. } in inputs {
            let hint = if given < step {
                "Wait for it."
            } else {
                "A neighbour can be one step ahead, so keep more than its latest state."
            };
            require!(
                given + 1 == step,
                "inputs-of-the-step-before",
                "{peer} began step {step} from step {given} of region {region}, and needs its \
                 step {}. {hint}",
                step - 1
            );
        }
        Ok(())
    }

    fn on_end(&self, view: &View) -> Ruling {
        let progress = view.peers().map(|it| (self.finished.get(&it).copied().unwrap_or(0), it));
        let Some((step, peer)) = progress.min() else { return Ok(()) };
        view.blame(peer);
        require!(
            step == self.steps,
            "the-world-finishes",
            "{peer} stopped after step {step} of {}. Send every state to each neighbour, let no \
             newer state push out one that you need, and try to begin both when a state comes and \
             when a step ends.",
            self.steps
        );
        Ok(())
    }
}
