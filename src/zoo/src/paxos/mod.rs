//! Paxos (Lamport, Paxos Made Simple, 2001), for a series of decrees that are each chosen apart.
//!
//! Nobody announces a result: a proposer learns a decree by getting it accepted.

mod check;

use std::collections::BTreeSet;

pub use check::{setup, small};
use sandtable_sim::{Actor, Address, Birth, Ctx, Roster};
use serde::Serialize;

use crate::workload::Workload;
use crate::{about, store};

bugs! {
    STORE_PROMISE = "store-promise", "a promise is stored before it is given",
        "Lamport, Paxos Made Simple (2001), section 2.5";
    STORE_BALLOT = "store-ballot", "a proposer never uses a ballot again after a restart",
        "Lamport, Paxos Made Simple (2001), section 2.5";
    ADOPT_HIGHEST = "adopt-highest", "of the values that acceptors report, the highest ballot's is proposed",
        "Lamport, Paxos Made Simple (2001), section 2.2";
    MATCH_PROMISES = "match-promises", "a promise counts only for the ballot that it answers",
        "Lamport, Paxos Made Simple (2001), section 2.2";
    PROMISE_ON_ACCEPTING = "promise-on-accepting", "accepting a ballot rules out lower ones",
        "Brooker, The Bug in Paxos Made Simple (2021)";
}

/// A round, and the proposer whose it is.
pub type Ballot = (u64, Address);

/// What proposers and acceptors send.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[allow(missing_docs, reason = "the fields are the paper's")]
pub enum Note {
    /// Phase 1a.
    Prepare { decree: u64, ballot: Ballot },
    /// Phase 1b.
    Promise { decree: u64, ballot: Ballot, accepted: Option<(Ballot, u32)> },
    /// Phase 2a.
    Accept { decree: u64, ballot: Ballot, value: u32 },
    /// Phase 2b.
    Accepted { decree: u64, ballot: Ballot },
    /// The acceptor has promised this higher round.
    Outbid { round: u64 },
}

/// A proposer observes this once a majority has accepted its ballot.
#[derive(Clone, Debug, Serialize)]
pub struct Chosen {
    /// Which decree.
    pub decree: u64,
    /// Its value.
    pub value: u32,
}

/// What an acceptor knows of one decree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct Record {
    promised: Option<Ballot>,
    accepted: Option<(Ballot, u32)>,
}

/// Promises and accepts. All that it knows is on its disk.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Acceptor;

impl Actor for Acceptor {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let (Note::Prepare { decree, ballot } | Note::Accept { decree, ballot, .. }) = note else {
            return;
        };
        let key = decree.to_string();
        let mut record: Record = ctx.disk().read(&key).unwrap_or_default();
        if let Some((round, _)) = record.promised.filter(|&promised| promised > ballot) {
            return ctx.send(from, Note::Outbid { round });
        }
        if let Note::Accept { value, .. } = note {
            if record.promised < Some(ballot) && ctx.keeps(PROMISE_ON_ACCEPTING) {
                record.promised = Some(ballot);
            }
            store(ctx, key, Record { accepted: Some((ballot, value)), ..record });
            return ctx.send(from, Note::Accepted { decree, ballot });
        }
        ctx.disk().write(key, Record { promised: Some(ballot), ..record });
        if ctx.keeps(STORE_PROMISE) {
            ctx.disk().sync();
        }
        ctx.send(from, Note::Promise { decree, ballot, accepted: record.accepted });
    }
}

/// Tries to have a value of its own chosen for one decree after another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Proposer {
    acceptors: Vec<Address>,
    decree: u64,
    ballot: Ballot,
    /// The highest round that an acceptor has named.
    outbid: u64,
    phase: Phase,
    /// Those that have answered in this phase.
    heard: BTreeSet<Address>,
    work: Workload,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Phase {
    Resting,
    Preparing { highest: Option<(Ballot, u32)> },
    Proposing { value: u32 },
}

impl Proposer {
    /// A proposer to these acceptors.
    pub fn new(birth: &Birth, acceptors: Roster) -> Self {
        let (acceptors, ballot) = (acceptors.iter().collect(), (0, birth.address()));
        Self {
            acceptors,
            decree: 0,
            ballot,
            outbid: 0,
            phase: Phase::Resting,
            heard: BTreeSet::new(),
            work: Workload::LONG,
        }
    }

    fn begin(&mut self, ctx: &mut Ctx<Self>, phase: Phase, note: Note) {
        (self.phase, self.heard) = (phase, BTreeSet::new());
        self.acceptors.iter().for_each(|&acceptor| ctx.send(acceptor, note.clone()));
    }

    fn completes_majority(&mut self, acceptor: Address) -> bool {
        self.heard.insert(acceptor);
        2 * self.heard.len() > self.acceptors.len()
    }

    fn wait(ctx: &mut Ctx<Self>) {
        ctx.set_timer_between((), about(100));
    }
}

impl Actor for Proposer {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.decree = ctx.disk().read("decree").unwrap_or(0);
        if let Some(round) = ctx.disk().read("round").filter(|_| ctx.keeps(STORE_BALLOT)) {
            self.ballot.0 = round;
        }
        Self::wait(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        if self.phase != Phase::Resting || self.work.goes_on(ctx) {
            self.ballot.0 = self.ballot.0.max(self.outbid) + 1;
            store(ctx, "round", self.ballot.0);
            let prepare = Note::Prepare { decree: self.decree, ballot: self.ballot };
            self.begin(ctx, Phase::Preparing { highest: None }, prepare);
            Self::wait(ctx);
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match (note, self.phase) {
            (Note::Promise { decree, ballot, accepted }, Phase::Preparing { highest })
                if decree == self.decree
                    && (ballot == self.ballot || !ctx.keeps(MATCH_PROMISES)) =>
            {
                let is_higher =
                    accepted > highest && (highest.is_none() || ctx.keeps(ADOPT_HIGHEST));
                let highest = if is_higher { accepted } else { highest };
                self.phase = Phase::Preparing { highest };
                if self.completes_majority(from) {
                    let value = highest.map_or(self.work.value(ctx, 1_000_000), |(_, value)| value);
                    let accept = Note::Accept { decree, ballot: self.ballot, value };
                    self.begin(ctx, Phase::Proposing { value }, accept);
                }
            }
            (Note::Accepted { decree, ballot }, Phase::Proposing { value })
                if (decree, ballot) == (self.decree, self.ballot)
                    && self.completes_majority(from) =>
            {
                ctx.observe(Chosen { decree, value });
                (self.decree, self.phase) = (decree + 1, Phase::Resting);
                store(ctx, "decree", self.decree);
            }
            (Note::Outbid { round }, _) => self.outbid = self.outbid.max(round),
            _ => {}
        }
    }
}
