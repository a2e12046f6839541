//! Exercise 16: participants in two-phase commit decide alike, through losses and crashes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Actor, Address, Ctx, Fault, Instant, PeerId, Roster, Sim, Trigger, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What a participant is told at each start.
pub struct Brief {
    /// The only peer to which it sends.
    pub coordinator: Address,
    /// How it must vote.
    pub can_commit: bool,
}

/// The messages. Those to the coordinator are never lost.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// From the coordinator.
    Prepare,
    /// The answer: whether the participant can commit.
    Vote(bool),
    /// To the coordinator: what is the outcome?
    Ask,
    /// From the coordinator: whether the transaction commits.
    Outcome(bool),
}

/// Observe this with whether the transaction commits.
#[derive(Debug, Serialize)]
pub struct Decided(pub bool);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let count = sim.size("participants", 1..=3);
    let (coordinator, mut rng) = (PeerId(count), Rng::keyed(sim.seed(), "transaction", []));
    let can = Vec::from_iter((0..count).map(|_| rng.chance(0.9)));
    let (briefs, ms) = (can.clone(), Duration::from_millis);
    let participants = answer.spawn(sim, count, move |birth| Brief {
        coordinator: coordinator.address(),
        can_commit: briefs[birth.rank() as usize],
    });
    sim.spawn(move |_| Coordinator { participants, yes: BTreeSet::new(), commits: None });
    sim.network().latency("10ms..100ms");
    for peer in 0..count {
        sim.network().link(coordinator, peer).loss(0.1);
        if rng.chance(0.4) {
            sim.fault(Fault::crash(peer).at(rng.duration(ms(20)..ms(400))).lasting(ms(300)));
        } else if rng.chance(0.5) {
            // This one comes in the middle of a handler, just after the vote has left.
            sim.fault(Fault::crash(peer).on(Trigger::any_message().from(peer)).lasting(ms(300)));
        }
    }
    Court { can, ..Court::default() }.preside(sim, Duration::from_secs(6));
}

struct Coordinator {
    participants: Roster,
    yes: BTreeSet<Address>,
    commits: Option<bool>,
}

#[derive(Debug, Serialize)]
enum Logged {
    Vote(Address, bool),
    Decision(bool),
}

impl Coordinator {
    fn decide(&mut self, ctx: &mut Ctx<Self>, commits: bool) {
        if self.commits.is_none() {
            self.commits = Some(commits);
            ctx.observe(Logged::Decision(commits));
            self.participants.iter().for_each(|it| ctx.send(it, Note::Outcome(commits)));
        }
    }
}

impl Actor for Coordinator {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.participants.iter().for_each(|it| ctx.send(it, Note::Prepare));
        ctx.set_timer((), Duration::from_secs(1));
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        self.decide(ctx, false);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match (note, self.commits) {
            (Note::Vote(is_yes), _) => {
                ctx.observe(Logged::Vote(from, is_yes));
                self.yes.insert(from);
                if !is_yes || self.yes.len() == self.participants.len() {
                    self.decide(ctx, is_yes);
                }
            }
            (Note::Ask, Some(commits)) => ctx.send(from, Note::Outcome(commits)),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Court {
    can: Vec<bool>,
    asked: BTreeSet<PeerId>,
    voted: BTreeSet<PeerId>,
    decided: BTreeMap<PeerId, bool>,
    outcome: Option<bool>,
}

impl Judge for Court {
    fn on_fact(&mut self, _now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        if let Some(Got { message: Note::Prepare, .. }) = fact.get() {
            self.asked.insert(peer);
        } else if let Some(&Logged::Vote(from, is_yes)) = fact.get() {
            let from = PeerId::at(from);
            require!(
                is_yes == self.can[from.0 as usize],
                "votes-as-it-can",
                "{from} did not vote as its brief says."
            );
            self.voted.insert(from);
        } else if let Some(&Logged::Decision(commits)) = fact.get() {
            self.outcome = Some(commits);
        } else if let Some(&Decided(commits)) = fact.get() {
            require!(
                !commits || self.outcome.is_some(),
                "all-decide-alike",
                "{peer} committed before the coordinator had decided."
            );
            let before = self.decided.insert(peer, commits);
            require!(
                before != Some(!commits),
                "all-decide-alike",
                "{peer} decided both ways. After a yes, only the coordinator knows the outcome."
            );
        }
        let verb = |commits| if commits { "committed" } else { "aborted" };
        for (peer, &commits) in &self.decided {
            require!(
                self.outcome != Some(!commits),
                "all-decide-alike",
                "{peer} {}, but the coordinator {}. After a yes, only the coordinator knows the \
                 outcome, so ask it until it answers.",
                verb(commits),
                verb(!commits)
            );
        }
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        for peer in &self.asked {
            require!(
                self.voted.contains(peer),
                "votes-as-it-can",
                "{peer} was asked, and did not vote."
            );
            require!(
                !self.can[peer.0 as usize] || self.decided.contains_key(peer),
                "nobody-stays-in-doubt",
                "{peer} voted yes, and never learnt the outcome. It must ask until it is \
                 answered, also after a crash, so sync the vote on the disk before you send it."
            );
        }
        Ok(())
    }
}
