//! Exercise 8: a dead master's heir finds the last state that was published.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Actor, Address, Ctx, Fault, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What the heir is told as it takes over.
pub struct Brief {
    /// The peers that hold states of the region. Fewer than `replicas` of them are dead.
    pub holders: Vec<Address>,
    /// The old master published a state only once this many of them held it.
    pub replicas: usize,
}

/// A state of the region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct State {
    step: u32,
}

impl State {
    /// The step that gave it.
    pub fn step(&self) -> u32 {
        self.step
    }
}

/// The messages. Any may be lost or repeated.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// To a holder: what is your newest state?
    Ask,
    /// The answer to each `Ask`.
    Newest(State),
}

/// Observe this, once, to carry on from a state.
#[derive(Debug, Serialize)]
pub struct Resumed(pub State);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let holders = sim.size("holders", 2..=7);
    let replicas = sim.size("replicas", 1..=4).min(holders) as usize;
    let mut rng = Rng::keyed(sim.seed(), "holdings", []);
    let published = 5 + rng.below(90) as u32;
    let lag = |holder| if holder < replicas { 0 } else { 1 + holder as u32 % 3 };
    let mut steps = Vec::from_iter((0..holders as usize).map(|holder| published - lag(holder)));
    rng.shuffle(&mut steps);
    let group = sim.spawn_many(holders, move |it| Holder(State { step: steps[it.peer().index()] }));
    answer.spawn(sim, 1, move |_| Brief { holders: group.iter().collect(), replicas });

    let mut doomed = Vec::from_iter(0..holders);
    rng.shuffle(&mut doomed);
    for &holder in &doomed[..rng.below(replicas as u64) as usize] {
        sim.fault(Fault::crash(holder).at("1ms"));
    }
    sim.network().latency("10ms..100ms").loss(0.2).duplicate(0.3);
    let judge = Takeover { holders, published, heard: BTreeSet::new(), resumed: false };
    judge.preside(sim, Duration::from_secs(120));
}

struct Holder(State);

impl Actor for Holder {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        if let Note::Ask = note {
            ctx.send(from, Note::Newest(self.0));
        }
    }
}

struct Takeover {
    holders: u32,
    published: u32,
    heard: BTreeSet<(Address, u32)>,
    resumed: bool,
}

impl Judge for Takeover {
    fn on_fact(&mut self, _now: Instant, _peer: PeerId, fact: &Fact) -> Ruling {
        if let Some(&Got { from, message: Note::Newest(state) }) = fact.get() {
            self.heard.insert((from, state.step));
        }
        let Some(&Resumed(State { step })) = fact.get() else { return Ok(()) };
        require!(!self.resumed, "resumes-once", "the heir resumed twice. Ignore late answers.");
        self.resumed = true;
        let Self { holders, published, .. } = *self;
        let hint = if self.heard.iter().any(|&(_, step)| step == published) {
            "A holder had sent it: take the newest of the answers.".to_owned()
        } else {
            format!(
                "It had heard from {} of {holders} holders, and only the others had that \
                 step. Count holders, not answers, and wait for enough of them.",
                self.heard.len()
            )
        };
        require!(
            step == published,
            "never-goes-back",
            "the heir resumed from step {step}, but step {published} was published. {hint}"
        );
        Ok(())
    }

    fn on_end(&self, view: &View) -> Ruling {
        let alive = (0..self.holders).filter(|&holder| view.is_up(PeerId(holder))).count();
        let hint = if self.heard.len() < alive {
            "Questions and answers can be lost: ask again."
        } else {
            "The dead never answer: wait for no more holders than you need."
        };
        require!(
            self.resumed,
            "the-heir-resumes",
            "the heir never resumed. Of {} holders {alive} are up, and it heard from {}. {hint}",
            self.holders,
            self.heard.len()
        );
        Ok(())
    }
}
