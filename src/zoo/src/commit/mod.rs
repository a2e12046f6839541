//! Two-phase commit (Gray, 1978) with presumed abort (Mohan, Lindsay and Obermarck, 1986). A
//! participant in doubt asks the others too (Bernstein, Hadzilacos and Goodman, 1987).

mod check;

use std::collections::BTreeSet;

pub use check::{install, setup, small};
use sandtable_sim::{Actor, Address, Birth, Ctx};
use serde::Serialize;

use crate::workload::Workload;
use crate::{millis, store};

bugs! {
    LOG_DECISION = "log-decision", "the coordinator stores a commit before it tells anyone",
        "Gray, Notes on Data Base Operating Systems (1978)";
    LOG_VOTE = "log-vote", "a participant syncs its yes before it sends it",
        "Mohan, Lindsay and Obermarck, Transaction Management in the R* System (1986)";
    PRESUME_ONLY_WHEN_OVER = "presume-only-when-over", "no abort is presumed while votes are still being counted",
        "Mohan, Lindsay and Obermarck, Transaction Management in the R* System (1986)";
    WAIT_IN_DOUBT = "wait-in-doubt", "a participant that has voted yes never decides alone",
        "Bernstein, Hadzilacos and Goodman (1987), section 7.4";
    ABORT_WHEN_ASKED = "abort-when-asked", "a participant that is asked before it has voted aborts, and does not just say so",
        "Bernstein, Hadzilacos and Goodman (1987), section 7.4";
}

/// What the peers send. Each names its transaction first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Note {
    /// The coordinator asks for a vote.
    Prepare(u64),
    /// The participant can commit, and will if told to.
    Yes(u64),
    /// It is committed.
    Commit(u64),
    /// It is aborted. To the coordinator, this is a vote against.
    Abort(u64),
    /// A participant in doubt asks for the outcome.
    Ask(u64),
}

/// A participant observes this as it learns an outcome, or decides it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Decided {
    /// Which transaction.
    pub transaction: u64,
    /// Whether it commits.
    pub commits: bool,
}

fn outcome(transaction: u64, commits: bool) -> Note {
    if commits { Note::Commit(transaction) } else { Note::Abort(transaction) }
}

/// Runs one transaction after another. It is peer 0, and all other peers take part.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Coordinator {
    participants: Vec<Address>,
    transaction: u64,
    /// Those that have yet to vote; empty between transactions.
    awaited: BTreeSet<Address>,
    work: Workload,
}

impl Coordinator {
    /// The coordinator of all other peers.
    pub fn new(birth: &Birth) -> Self {
        let participants = birth.everyone().iter().skip(1).collect();
        Self { participants, transaction: 0, awaited: BTreeSet::new(), work: Workload::LONG }
    }

    fn decide(&mut self, ctx: &mut Ctx<Self>, commits: bool) {
        let (key, note) = (self.transaction.to_string(), outcome(self.transaction, commits));
        let is_hasty = commits && !ctx.keeps(LOG_DECISION);
        if commits && !is_hasty {
            store(ctx, &key, ());
        }
        self.participants.iter().for_each(|&participant| ctx.send(participant, note));
        if is_hasty {
            store(ctx, key, ());
        }
        self.awaited.clear();
        ctx.set_timer((), millis(100));
    }
}

impl Actor for Coordinator {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.transaction = ctx.disk().read("last").unwrap_or(0);
        ctx.set_timer((), millis(100));
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        if !self.awaited.is_empty() {
            self.decide(ctx, false);
        } else if self.work.goes_on(ctx) {
            self.transaction += 1;
            store(ctx, "last", self.transaction);
            self.awaited.extend(&self.participants);
            self.participants.iter().for_each(|&it| ctx.send(it, Note::Prepare(self.transaction)));
            ctx.set_timer((), millis(400));
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let open = (!self.awaited.is_empty()).then_some(self.transaction);
        match note {
            Note::Yes(transaction) if open == Some(transaction) => {
                self.awaited.remove(&from);
                if self.awaited.is_empty() {
                    self.decide(ctx, true);
                }
            }
            Note::Abort(transaction) if open == Some(transaction) => self.decide(ctx, false),
            Note::Ask(transaction)
                if open != Some(transaction) || !ctx.keeps(PRESUME_ONLY_WHEN_OVER) =>
            {
                let commits = ctx.disk().read::<()>(&transaction.to_string()).is_some();
                ctx.send(from, outcome(transaction, commits));
            }
            _ => {}
        }
    }
}

/// Votes against one transaction in twenty. Its timers are named by transaction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Participant {
    others: Vec<Address>,
    in_doubt: BTreeSet<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
enum State {
    Prepared,
    Decided(bool),
}

impl Participant {
    /// A participant, which knows all other peers.
    pub fn new(birth: &Birth) -> Self {
        let others = birth.everyone().iter().filter(|&peer| peer != birth.address()).collect();
        Self { others, in_doubt: BTreeSet::new() }
    }

    fn doubt(&mut self, ctx: &mut Ctx<Self>, transaction: u64) {
        self.in_doubt.insert(transaction);
        ctx.set_timer(transaction, millis(200));
    }

    fn decide(&mut self, ctx: &mut Ctx<Self>, transaction: u64, commits: bool) {
        store(ctx, transaction.to_string(), State::Decided(commits));
        ctx.observe(Decided { transaction, commits });
        self.in_doubt.remove(&transaction);
        ctx.cancel_timer(transaction);
    }
}

impl Actor for Participant {
    type Message = Note;
    type Timer = u64;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        for key in ctx.disk().keys() {
            if let (Some(State::Prepared), Ok(transaction)) = (ctx.disk().read(&key), key.parse()) {
                self.doubt(ctx, transaction);
            }
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, transaction: u64) {
        if !ctx.keeps(WAIT_IN_DOUBT) {
            return self.decide(ctx, transaction, false);
        }
        self.others.iter().for_each(|&peer| ctx.send(peer, Note::Ask(transaction)));
        self.doubt(ctx, transaction);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        use Note::{Abort, Ask, Commit, Prepare, Yes};
        let (Prepare(transaction) | Yes(transaction) | Commit(transaction) | Abort(transaction)
        | Ask(transaction)) = note;
        match (note, ctx.disk().read(&transaction.to_string())) {
            (Prepare(_) | Ask(_), Some(State::Decided(commits))) => {
                ctx.send(from, outcome(transaction, commits));
            }
            (Prepare(_), None) if ctx.rng().chance(0.05) => {
                self.decide(ctx, transaction, false);
                ctx.send(from, Abort(transaction));
            }
            (Prepare(_), _) => {
                ctx.disk().write(transaction.to_string(), State::Prepared);
                if ctx.keeps(LOG_VOTE) {
                    ctx.disk().sync();
                }
                ctx.send(from, Yes(transaction));
                self.doubt(ctx, transaction);
            }
            (Ask(_), None) => {
                if ctx.keeps(ABORT_WHEN_ASKED) {
                    self.decide(ctx, transaction, false);
                }
                ctx.send(from, Abort(transaction));
            }
            (Commit(_) | Abort(_), None | Some(State::Prepared)) => {
                self.decide(ctx, transaction, note == Commit(transaction));
            }
            _ => {}
        }
    }
}
