//! Raft (Ongaro and Ousterhout, 2014), with changes of one member at a time and reads that skip
//! the log (Ongaro's thesis, 2014).
//!
//! [`Raft`] is a replicated log that any actor can hold as a layer. [`Server`] keeps a register on
//! it. The log is never compacted, and is stored as one value.

mod check;
mod election;
mod register;
mod replication;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use check::{install, setup, small};
pub use register::{Access, Note, Put, Server};
use sandtable_sim::actor::Message;
use sandtable_sim::{Address, Context};
use serde::Serialize;

use crate::store;

bugs! {
    STORE_VOTE = "store-vote", "a vote is stored before it is given",
        "Scott, Fuzzing Raft for Fun and Publication (2015)";
    COUNT_VOTERS_ONCE = "count-voters-once", "a vote that arrives twice counts once",
        "Scott, Fuzzing Raft for Fun and Publication (2015)";
    IGNORE_OLD_VOTES = "ignore-old-votes", "a vote from an earlier term does not count",
        "Scott, Fuzzing Raft for Fun and Publication (2015)";
    COMPARE_TERMS = "compare-terms", "a later last term beats a longer log in an election",
        "Ongaro and Ousterhout (2014), section 5.4.1";
    COMMIT_OWN_TERM = "commit-own-term", "only an entry of the leader's term is committed by counting",
        "Ongaro and Ousterhout (2014), Figure 8";
    SYNC_LOG = "sync-log", "entries are synced before they are acknowledged",
        "Ongaro and Ousterhout (2014), Figure 2";
    TRUNCATE_ON_CONFLICT = "truncate-on-conflict", "a follower cuts its log only where it conflicts",
        "Gjengset, Students' Guide to Raft (2016)";
    COMMIT_WHAT_MATCHES = "commit-what-matches", "a follower commits no further than it is known to match",
        "Gjengset, Students' Guide to Raft (2016)";
    IGNORE_OLD_ACKS = "ignore-old-acks", "an acknowledgement from an earlier term does not count",
        "Gjengset, Students' Guide to Raft (2016)";
    CONFIRM_READS = "confirm-reads", "a leader hears from a majority before it answers a read",
        "Kingsbury, Jepsen: etcd and Consul (2014)";
    COMMIT_BEFORE_READING = "commit-before-reading", "a new leader commits an entry before it answers a read",
        "Ongaro's thesis (2014), section 6.4";
    APPLY_ONCE = "apply-once", "a write that is logged twice is applied once",
        "Ongaro's thesis (2014), section 6.3";
    ONE_CHANGE_AT_A_TIME = "one-change-at-a-time", "a change of members waits until the last is committed",
        "Ongaro's thesis (2014), section 4.1";
}

/// The most entries in one message.
const BATCH: usize = 1;

/// One server's part of a replicated log of commands `C`.
///
/// Its owner calls [`start`](Self::start), passes on its messages and timers, and after each takes
/// what is [committed](Self::next_committed). After a restart the whole log is given out again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Raft<C> {
    me: Address,
    /// All get the log, but only members vote and count.
    servers: Vec<Address>,
    founders: Vec<Address>,
    heartbeat: Duration,
    term: u64,
    vote: Option<Address>,
    log: Vec<Entry<C>>,
    /// How many entries are committed, and how many of those the owner has been given.
    committed: usize,
    applied: usize,
    role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Role {
    Follower { leader: Option<Address> },
    Candidate { voters: Vec<Address> },
    Leader { followers: BTreeMap<Address, Progress>, round: u64 },
}

/// What a leader knows of a follower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Progress {
    /// The entry to send next.
    next: usize,
    matched: usize,
    /// The last round of heartbeats that it has answered.
    round: u64,
}

/// A place in the log.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Entry<C> {
    term: u64,
    item: Item<C>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
enum Item<C> {
    /// A new leader's first entry, by which it learns what is committed.
    Nothing,
    Command(C),
    Members(Vec<Address>),
}

/// What servers send each other. A place in the log is the number of entries before it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[allow(missing_docs, reason = "the fields are the paper's")]
pub enum Rpc<C> {
    /// A candidate asks for a vote.
    AskVote { term: u64, last_term: u64, length: usize },
    /// The answer.
    Vote { term: u64, granted: bool },
    /// Entries that go at a place, if the one before it has `previous_term`.
    Append {
        term: u64,
        at: usize,
        previous_term: u64,
        entries: Vec<Entry<C>>,
        committed: usize,
        round: u64,
    },
    /// The follower's log matches this far or, if not `ok`, no further.
    Appended { term: u64, ok: bool, length: usize, round: u64 },
}

/// A server's timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timer {
    /// No leader has been heard for too long.
    Election,
    /// The leader makes itself heard.
    Heartbeat,
}

/// The context of the layer.
pub type RaftCtx<'a, C> = Context<'a, Rpc<C>, Timer>;

/// A server observes this as it becomes leader.
#[derive(Clone, Debug, Serialize)]
pub struct Elected {
    /// Its term.
    pub term: u64,
}

/// A server observes this as it learns that an entry is committed.
#[derive(Clone, Debug, Serialize)]
pub struct Committed {
    /// The number of entries before it.
    pub place: usize,
    /// The term in which it was made, which tells it from any other at its place.
    pub term: u64,
}

/// A read that waits until its leader is known to have led when it began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    term: u64,
    round: u64,
}

impl<C: Message> Raft<C> {
    /// One of `servers`, of which the `founders` are the first members. A follower stands for
    /// election after three to six heartbeats of silence.
    pub fn new(
        me: Address,
        servers: Vec<Address>,
        founders: Vec<Address>,
        heartbeat: Duration,
    ) -> Self {
        let role = Role::Follower { leader: None };
        Self {
            me,
            servers,
            founders,
            heartbeat,
            term: 0,
            vote: None,
            log: Vec::new(),
            committed: 0,
            applied: 0,
            role,
        }
    }

    /// Reads what an earlier life has stored, under keys that begin with `raft/`.
    pub fn start(&mut self, ctx: &mut RaftCtx<C>) {
        (self.term, self.vote) = ctx.disk().read("raft/vote").unwrap_or_default();
        self.log = ctx.disk().read("raft/log").unwrap_or_default();
        self.await_leader(ctx);
    }

    /// Takes a message from another server.
    pub fn on_message(&mut self, ctx: &mut RaftCtx<C>, from: Address, rpc: Rpc<C>) {
        let (Rpc::AskVote { term, .. }
        | Rpc::Vote { term, .. }
        | Rpc::Append { term, .. }
        | Rpc::Appended { term, .. }) = rpc;
        if term > self.term {
            (self.term, self.vote) = (term, None);
            store(ctx, "raft/vote", (self.term, self.vote));
            self.step_down(ctx);
        }
        match rpc {
            Rpc::AskVote { last_term, length, .. } => {
                self.on_ask_vote(ctx, from, term, last_term, length)
            }
            Rpc::Vote { granted: true, .. } => self.on_vote(ctx, from, term),
            Rpc::Vote { granted: false, .. } => {}
            Rpc::Append { at, previous_term, entries, committed, round, .. } => {
                let fits = at <= self.log.len() && self.term_before(at) == previous_term;
                if term == self.term {
                    self.role = Role::Follower { leader: Some(from) };
                    self.await_leader(ctx);
                }
                let ok = fits && term == self.term;
                let length = match ok {
                    true => self.accept(ctx, at, entries, committed),
                    false => self.log.len().min(at.saturating_sub(1)),
                };
                // An old leader's round must not pass for one of this term.
                let round = if term == self.term { round } else { 0 };
                ctx.send(from, Rpc::Appended { term: self.term, ok, length, round });
            }
            Rpc::Appended { ok, length, round, .. } => {
                self.on_appended(ctx, from, term, ok, length, round)
            }
        }
    }

    /// Takes one of its timers.
    pub fn on_timer(&mut self, ctx: &mut RaftCtx<C>, timer: Timer) {
        match timer {
            Timer::Election => self.stand(ctx),
            Timer::Heartbeat => self.broadcast(ctx),
        }
    }

    /// The server that leads, as far as this one knows.
    pub fn leader(&self) -> Option<Address> {
        match self.role {
            Role::Follower { leader } => leader,
            Role::Candidate { .. } => None,
            Role::Leader { .. } => Some(self.me),
        }
    }

    /// Logs a command, and says whether this server leads. It may still never be committed.
    pub fn propose(&mut self, ctx: &mut RaftCtx<C>, command: C) -> bool {
        self.append(ctx, Item::Command(command))
    }

    /// The members, by the latest change in the log, be it committed or not.
    pub fn members(&self) -> &[Address] {
        self.last_change().map_or(&self.founders, |(_, members)| members)
    }

    /// Adds one of the servers to the members, or removes it. Says whether that was logged.
    pub fn set_member(&mut self, ctx: &mut RaftCtx<C>, server: Address, is_member: bool) -> bool {
        let mut members = BTreeSet::from_iter(self.members().iter().copied());
        let differs = if is_member { members.insert(server) } else { members.remove(&server) };
        let is_changing = self.last_change().is_some_and(|(place, _)| place >= self.committed);
        differs
            && !members.is_empty()
            && self.leader() == Some(self.me)
            // Else two leaders' changes could make majorities that share no member.
            && self.has_committed_in_term()
            && !(is_changing && ctx.keeps(ONE_CHANGE_AT_A_TIME))
            && self.append(ctx, Item::Members(members.into_iter().collect()))
    }

    /// Begins a read, if this server leads.
    pub fn begin_read(&mut self, ctx: &mut RaftCtx<C>) -> Option<Read> {
        self.broadcast(ctx);
        let Role::Leader { round, .. } = self.role else { return None };
        Some(Read { term: self.term, round })
    }

    /// Whether a read may be answered from all that is committed. `None` if it never will.
    pub fn may_answer(&self, ctx: &RaftCtx<C>, read: Read) -> Option<bool> {
        let Role::Leader { followers, .. } = &self.role else { return None };
        let is_confirmed =
            self.is_majority(|it| it == self.me || followers[&it].round >= read.round);
        (read.term == self.term).then(|| {
            (is_confirmed || !ctx.keeps(CONFIRM_READS))
                && (self.has_committed_in_term() || !ctx.keeps(COMMIT_BEFORE_READING))
        })
    }

    /// The next command that is committed.
    pub fn next_committed(&mut self) -> Option<&C> {
        while self.applied < self.committed {
            self.applied += 1;
            if let Item::Command(command) = &self.log[self.applied - 1].item {
                return Some(command);
            }
        }
        None
    }

    fn last_change(&self) -> Option<(usize, &[Address])> {
        self.log.iter().enumerate().rev().find_map(|(place, entry)| match &entry.item {
            Item::Members(members) => Some((place, members.as_slice())),
            _ => None,
        })
    }

    fn is_majority(&self, counts: impl Fn(Address) -> bool) -> bool {
        let members = self.members();
        2 * members.iter().filter(|&&member| counts(member)).count() > members.len()
    }

    fn others(&self) -> impl Iterator<Item = Address> {
        self.servers.iter().copied().filter(|&server| server != self.me)
    }

    fn term_before(&self, place: usize) -> u64 {
        self.log[..place].last().map_or(0, |entry| entry.term)
    }

    fn has_committed_in_term(&self) -> bool {
        self.term_before(self.committed) == self.term
    }
}
