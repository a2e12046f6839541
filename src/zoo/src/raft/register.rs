//! A register on Raft, its clients, and an operator who changes its members.

use std::collections::BTreeMap;

use sandtable_sim::check::{Call, Return};
use sandtable_sim::{Actor, Address, Birth, Ctx, Roster};
use serde::Serialize;

use super::{APPLY_ONCE, Raft, RaftCtx, Read, Rpc, Timer};
use crate::workload::Workload;
use crate::{about, millis};

const FEWEST_MEMBERS: usize = 3;

/// What a client asks of the register. Either way it is told the value afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Access {
    /// Leaves it as it is.
    Read,
    /// Sets it.
    Write(u32),
}

/// A write, as the log holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Put {
    client: Address,
    number: u64,
    value: u32,
}

/// What the register's peers send.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Note {
    /// Between servers.
    Raft(Rpc<Put>),
    /// A client's call, with its number.
    Ask(u64, Access),
    /// That call's result.
    Answer(u64, u32),
    /// Another server leads.
    Try(Address),
    /// The operator wants this server added, or removed if it is a member.
    Toggle(Address),
}

/// One copy of the register.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Server {
    /// Its log.
    pub raft: Raft<Put>,
    value: u32,
    /// Each client's last write.
    sessions: BTreeMap<Address, u64>,
    reads: Vec<(Read, Address, u64)>,
}

impl Server {
    /// One of its group, of which the first `founders` are members.
    pub fn new(birth: &Birth, founders: usize) -> Self {
        let servers = Vec::from_iter(birth.group().iter());
        let raft =
            Raft::new(birth.address(), servers.clone(), servers[..founders].into(), millis(100));
        Self { raft, value: 0, sessions: BTreeMap::new(), reads: Vec::new() }
    }

    fn with_raft<R>(
        &mut self,
        ctx: &mut Ctx<Self>,
        act: impl FnOnce(&mut Raft<Put>, &mut RaftCtx<Put>) -> R,
    ) -> R {
        ctx.scope(Note::Raft, |timer| timer, |ctx| act(&mut self.raft, ctx))
    }

    fn serve(&mut self, ctx: &mut Ctx<Self>) {
        while let Some(&Put { client, number, value }) = self.raft.next_committed() {
            let last = self.sessions.entry(client).or_default();
            if number > *last || !ctx.keeps(APPLY_ONCE) {
                (*last, self.value) = (number, value);
            }
            if self.raft.leader() == Some(ctx.me()) {
                ctx.send(client, Note::Answer(number, value));
            }
        }
        for waiting @ (read, client, number) in std::mem::take(&mut self.reads) {
            match self.with_raft(ctx, |raft, ctx| raft.may_answer(ctx, read)) {
                Some(true) => ctx.send(client, Note::Answer(number, self.value)),
                Some(false) => self.reads.push(waiting),
                None => {}
            }
        }
    }
}

impl Actor for Server {
    type Message = Note;
    type Timer = Timer;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.with_raft(ctx, Raft::start);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match (note, self.raft.leader()) {
            (Note::Raft(rpc), _) => {
                self.with_raft(ctx, |raft, ctx| raft.on_message(ctx, from, rpc))
            }
            (Note::Ask(..), Some(leader)) if leader != ctx.me() => {
                ctx.send(from, Note::Try(leader))
            }
            (Note::Ask(number, Access::Write(value)), _) => {
                self.with_raft(ctx, |raft, ctx| {
                    raft.propose(ctx, Put { client: from, number, value })
                });
            }
            (Note::Ask(number, Access::Read), _) => {
                let read = self.with_raft(ctx, Raft::begin_read);
                self.reads.extend(read.map(|read| (read, from, number)));
            }
            (Note::Toggle(server), _) => {
                let joins = !self.raft.members().contains(&server);
                if joins || self.raft.members().len() > FEWEST_MEMBERS {
                    self.with_raft(ctx, |raft, ctx| raft.set_member(ctx, server, joins));
                }
            }
            (Note::Answer(..) | Note::Try(_), _) => {}
        }
        self.serve(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Timer) {
        self.with_raft(ctx, |raft, ctx| raft.on_timer(ctx, timer));
        self.serve(ctx);
    }
}

/// Makes one call at a time, and repeats it until it is answered.
#[derive(Clone, Debug, Hash)]
pub(super) struct Client {
    servers: Roster,
    server: Option<Address>,
    number: u64,
    pub open: Option<Access>,
    work: Workload,
}

impl Client {
    pub fn new(birth: &Birth, servers: Roster, work: Workload) -> Self {
        // Its numbers must go on rising after a restart.
        Self {
            servers,
            server: None,
            number: 1000 * u64::from(birth.incarnation()),
            open: None,
            work,
        }
    }

    fn ask(&mut self, ctx: &mut Ctx<Self>) {
        self.server = self.server.or_else(|| self.servers.pick(ctx.rng()));
        if let (Some(server), Some(access)) = (self.server, self.open) {
            ctx.send(server, Note::Ask(self.number, access));
            ctx.set_timer((), millis(200));
        }
    }
}

impl Actor for Client {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.on_timer(ctx, ());
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Answer(number, value) if number == self.number && self.open.take().is_some() => {
                ctx.observe(Return::new(number, value));
                ctx.set_timer_between((), about(150));
            }
            Note::Try(leader) if self.server == Some(from) => {
                self.server = Some(leader);
                self.ask(ctx);
            }
            _ => {}
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        if self.open.is_some() {
            self.server = None;
        } else if self.work.goes_on(ctx) {
            let value = self.work.value(ctx, 1_000_000);
            let access = if ctx.rng().chance(0.5) { Access::Write(value) } else { Access::Read };
            (self.number, self.open) = (self.number + 1, Some(access));
            ctx.observe(Call::new(self.number, access));
        }
        self.ask(ctx);
    }
}

/// Now and then tells all the servers to add or remove one of them.
#[derive(Clone, Debug)]
pub(super) struct Operator(pub Roster);

impl Actor for Operator {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.set_timer_between((), about(200));
    }

    fn on_message(&mut self, _ctx: &mut Ctx<Self>, _from: Address, _note: Note) {}

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        if let Some(chosen) = self.0.pick(ctx.rng()).filter(|_| Workload::LONG.goes_on(ctx)) {
            self.0.iter().for_each(|server| ctx.send(server, Note::Toggle(chosen)));
            self.on_start(ctx);
        }
    }
}
