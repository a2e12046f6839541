//! Viewstamped Replication (Liskov and Cowling, 2012). The log is kept in memory alone, and a
//! replica that restarts recovers it from the others. Only the view's number is stored, as Michael,
//! Ports, Sharma and Szekeres (2017) showed that it must be.
//!
//! The primary makes up the operations, and a replica that is behind is sent the whole log.

mod check;
mod recovery;
mod view_change;

use std::collections::{BTreeMap, BTreeSet};

pub use check::{setup, small};
use sandtable_sim::{Actor, Address, Birth, Ctx};
use serde::Serialize;

use crate::workload::Workload;
use crate::{about, millis};

bugs! {
    PREFER_LATEST_VIEW = "prefer-latest-view", "a new primary takes the log of the latest view, not the longest",
        "Liskov and Cowling (2012), section 4.2";
    RECOVER_FIRST = "recover-first", "a replica joins no view change until it has recovered",
        "Liskov and Cowling (2012), section 4.3";
    MATCH_NONCE = "match-nonce", "an answer to an earlier recovery is ignored",
        "Liskov and Cowling (2012), section 4.3";
    START_VIEW_ONCE = "start-view-once", "a late copy of a view's log does not shorten a replica's own",
        "Liskov and Cowling (2012), section 2.1, on late and repeated messages";
    KEEP_LOG_IN_TRANSFER = "keep-log-in-transfer", "a replica that asks for a later view's log keeps its own meanwhile",
        "Vanlightly, VR Revisited: State Transfer (2022)";
}

/// What replicas send. A place in the log is the number of operations before it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[allow(missing_docs, reason = "the fields are the paper's")]
pub enum Note {
    /// The primary's next operation or, with none, word that it lives.
    Prepare { view: u64, at: usize, operation: Option<u32>, committed: usize },
    /// The backup has this much of the view's log.
    PrepareOk { view: u64, length: usize },
    /// The sender has given up on earlier views.
    StartViewChange { view: u64 },
    /// So has a majority, and this is the sender's log.
    DoViewChange { view: u64, normal_view: u64, log: Vec<u32> },
    /// The primary's log, as the view starts or when it is asked for.
    StartView { view: u64, log: Vec<u32>, committed: usize },
    /// The sender is behind.
    GetState { view: u64 },
    /// The sender has restarted, and may follow no view before this one.
    Recovery { view: u64, nonce: u32 },
    /// The answer. Only a primary's has a log.
    RecoveryResponse { view: u64, nonce: u32, log: Option<Vec<u32>> },
}

/// A replica's timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timer {
    /// Time to send, or to send again.
    Tick,
    /// The primary has been silent for too long.
    Suspect,
}

/// A replica observes this as it carries an operation out.
#[derive(Clone, Debug, Serialize)]
pub struct Executed {
    /// The number of operations before it.
    pub place: usize,
    /// The operation.
    pub operation: u32,
}

/// One of an odd number of replicas.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Replica {
    me: Address,
    group: Vec<Address>,
    view: u64,
    /// The last view in which it worked normally.
    normal_view: u64,
    log: Vec<u32>,
    committed: usize,
    status: Status,
    work: Workload,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Status {
    Normal { lengths: BTreeMap<Address, usize> },
    Changing { started: BTreeSet<Address>, logs: BTreeMap<Address, (u64, Vec<u32>)> },
    Recovering { nonce: u32, answers: BTreeMap<Address, (u64, Option<Vec<u32>>)> },
}

impl Replica {
    /// One of its group.
    pub fn new(birth: &Birth) -> Self {
        let status = match birth.incarnation() {
            0 => Status::Normal { lengths: BTreeMap::new() },
            nonce => Status::Recovering { nonce, answers: BTreeMap::new() },
        };
        let (me, group) = (birth.address(), birth.group().iter().collect());
        Self {
            me,
            group,
            view: 0,
            normal_view: 0,
            log: Vec::new(),
            committed: 0,
            status,
            work: Workload::LONG,
        }
    }

    fn primary_of(&self, view: u64) -> Address {
        self.group[view as usize % self.group.len()]
    }

    fn is_primary(&self) -> bool {
        self.primary_of(self.view) == self.me
    }

    fn is_normal(&self) -> bool {
        matches!(self.status, Status::Normal { .. })
    }

    fn is_recovering(&self) -> bool {
        matches!(self.status, Status::Recovering { .. })
    }

    fn majority(&self) -> usize {
        self.group.len() / 2 + 1
    }

    fn broadcast(&self, ctx: &mut Ctx<Self>, note: Note) {
        self.group.iter().filter(|&&it| it != self.me).for_each(|&it| ctx.send(it, note.clone()));
    }

    fn await_primary(ctx: &mut Ctx<Self>) {
        ctx.set_timer_between(Timer::Suspect, about(300));
    }

    fn prepare(&mut self, ctx: &mut Ctx<Self>) {
        let (view, at, committed) = (self.view, self.log.len(), self.committed);
        let has_work = self.work.goes_on(ctx) && ctx.rng().chance(0.5);
        let operation = has_work.then(|| self.work.value(ctx, 1_000_000));
        self.log.extend(operation);
        self.broadcast(ctx, Note::Prepare { view, at, operation, committed });
    }

    fn on_prepare(
        &mut self,
        ctx: &mut Ctx<Self>,
        view: u64,
        at: usize,
        operation: Option<u32>,
        committed: usize,
    ) {
        if view > self.view && self.is_normal() && !ctx.keeps(KEEP_LOG_IN_TRANSFER) {
            self.enter_view(ctx, view, self.log[..self.committed].to_vec());
        }
        if view > self.view || !self.is_normal() || at > self.log.len() {
            return ctx.send(self.primary_of(view), Note::GetState { view });
        }
        self.log.extend(operation.filter(|_| at == self.log.len()));
        self.follow(ctx, committed);
    }

    /// Call when the log is known to be a part of the primary's.
    fn follow(&mut self, ctx: &mut Ctx<Self>, committed: usize) {
        let note = Note::PrepareOk { view: self.view, length: self.log.len() };
        ctx.send(self.primary_of(self.view), note);
        self.execute(ctx, committed);
        Self::await_primary(ctx);
    }

    fn on_prepare_ok(&mut self, ctx: &mut Ctx<Self>, from: Address, length: usize) {
        let backups = self.majority() - 1;
        let Status::Normal { lengths } = &mut self.status else { return };
        lengths.entry(from).and_modify(|known| *known = length.max(*known)).or_insert(length);
        let mut lengths = Vec::from_iter(lengths.values().copied());
        lengths.sort_unstable();
        if let Some(&length) = lengths.iter().nth_back(backups - 1) {
            self.execute(ctx, length);
        }
    }

    fn execute(&mut self, ctx: &mut Ctx<Self>, length: usize) {
        while self.committed < length.min(self.log.len()) {
            ctx.observe(Executed { place: self.committed, operation: self.log[self.committed] });
            self.committed += 1;
        }
    }
}

impl Actor for Replica {
    type Message = Note;
    type Timer = Timer;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.view = ctx.disk().read("view").unwrap_or(0);
        Self::await_primary(ctx);
        self.on_timer(ctx, Timer::Tick);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Timer) {
        if timer == Timer::Suspect {
            if !(self.is_recovering() || self.is_normal() && self.is_primary()) {
                self.change_view(ctx, self.view + 1);
            }
            return;
        }
        match self.status {
            Status::Normal { .. } if self.is_primary() => self.prepare(ctx),
            Status::Normal { .. } => {}
            Status::Changing { .. } => {
                self.broadcast(ctx, Note::StartViewChange { view: self.view })
            }
            Status::Recovering { nonce, .. } => {
                self.broadcast(ctx, Note::Recovery { view: self.view, nonce })
            }
        }
        ctx.set_timer(Timer::Tick, millis(100));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::RecoveryResponse { view, nonce, log } => {
                self.on_recovery_response(ctx, from, view, nonce, log)
            }
            Note::StartViewChange { view }
                if view > self.view && self.is_recovering() && !ctx.keeps(RECOVER_FIRST) =>
            {
                self.on_start_view_change(ctx, from, view);
            }
            _ if self.is_recovering() => {}
            Note::Recovery { view, nonce } => self.on_recovery(ctx, from, view, nonce),
            Note::Prepare { view, at, operation, committed } if view >= self.view => {
                self.on_prepare(ctx, view, at, operation, committed);
            }
            Note::PrepareOk { view, length } if view == self.view => {
                self.on_prepare_ok(ctx, from, length)
            }
            Note::GetState { view } if view == self.view && self.is_normal() => {
                ctx.send(from, self.state())
            }
            Note::StartViewChange { view } if view >= self.view => {
                self.on_start_view_change(ctx, from, view)
            }
            Note::DoViewChange { view, normal_view, log } if view >= self.view => {
                self.on_do_view_change(ctx, from, view, (normal_view, log));
            }
            Note::StartView { view, log, committed } if view >= self.view => {
                self.on_start_view(ctx, view, log, committed)
            }
            _ => {}
        }
    }
}
