//! TiKV's `raft` as a key-value store, with its state in a [`Log`] on simulated files.

use std::{collections::BTreeMap, time::Duration};

use protobuf::Message as _;
use raft::{RawNode, StateRole, prelude::*, storage::MemStorage};
use sandtable::actor::{Encoded, Safeguard};
use sandtable::{Actor, Address, Birth, Ctx, PeerId, tasks::Result};

use crate::wal::Log;

pub const SYNC_FIRST: Safeguard = Safeguard::new("sync-first", "syncs before it sends");

/// A request gives a key a value, unless that is 0, and is answered with the value before.
#[derive(Clone, Debug, serde::Serialize)]
pub enum Wire {
    Raft(Encoded<Message>),
    Request { id: u32, key: u32, value: u32 },
    Reply { id: u32, value: u32 },
}

pub struct Store {
    node: RawNode<MemStorage>,
    log: Log,
    values: BTreeMap<u32, u32>,
    /// By client and request, so that one that comes twice takes effect once.
    answers: BTreeMap<(u32, u32), u32>,
}

impl Store {
    pub fn open(birth: &Birth) -> Result<Self> {
        let storage = MemStorage::new_with_conf_state((1..=birth.group().len() as u64, []));
        let (log, records) = Log::open(&birth.files(), None)?;
        records.iter().try_for_each(|it| keep(&storage, &Message::parse_from_bytes(it)?))?;
        let config = Config { election_tick: 10, ..Config::new(u64::from(birth.rank()) + 1) };
        let node = RawNode::new(&config, storage, &slog::Logger::root(slog::Discard, slog::o!()))?;
        Ok(Self { node, log, values: BTreeMap::new(), answers: BTreeMap::new() })
    }

    fn advance(&mut self, ctx: &mut Ctx<Self>) {
        while self.node.has_ready() {
            let mut ready = self.node.ready();
            send(ctx, ready.take_messages());
            if !ctx.keeps(SYNC_FIRST) {
                send(ctx, ready.take_persisted_messages());
            }
            if ready.must_sync() {
                let HardState { term, vote, commit, .. } = self.node.raft.hard_state();
                let entries = ready.take_entries().into();
                let record = Message { term, to: vote, commit, entries, ..Message::default() };
                self.log.append(&record.write_to_bytes().unwrap()).unwrap();
                keep(self.node.store(), &record).unwrap();
            }
            send(ctx, ready.take_persisted_messages());
            let mut committed = ready.take_committed_entries();
            let mut rest = self.node.advance(ready);
            send(ctx, rest.take_messages());
            committed.extend(rest.take_committed_entries());
            committed.iter().for_each(|entry| self.apply(ctx, entry));
            self.node.advance_apply();
        }
    }

    fn apply(&mut self, ctx: &mut Ctx<Self>, entry: &Entry) {
        let Ok((client, id, key, value)) = postcard::from_bytes(&entry.data) else { return };
        let held = self.values.entry(key).or_default();
        let swap = || std::mem::replace(held, if value == 0 { *held } else { value });
        let value = *self.answers.entry((client, id)).or_insert_with(swap);
        if self.node.raft.state == StateRole::Leader {
            ctx.send(PeerId(client).address(), Wire::Reply { id, value });
        }
    }
}

/// A record is a message that holds new entries and the hard state, with the vote as `to`.
fn keep(storage: &MemStorage, record: &Message) -> raft::Result<()> {
    let &Message { term, to: vote, commit, .. } = record;
    storage.wl().set_hardstate(HardState { term, vote, commit, ..HardState::default() });
    storage.wl().append(&record.entries)
}

fn send(ctx: &mut Ctx<Store>, messages: Vec<Message>) {
    for message in messages {
        let to = PeerId(message.to as u32 - 1).address();
        ctx.send(to, Wire::Raft(Encoded::new(message, |it| it.write_to_bytes().unwrap())));
    }
}

impl Actor for Store {
    type Message = Wire;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.on_timer(ctx, ());
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        ctx.set_timer((), Duration::from_millis(50));
        self.node.tick();
        self.advance(ctx);
    }

    /// What `raft` refuses is dropped, and its sender tries again.
    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Wire) {
        if let Wire::Raft(message) = message {
            _ = self.node.step(message.into_inner());
        } else if let Wire::Request { id, key, value } = message {
            let words = (PeerId::at(from).0, id, key, value);
            _ = self.node.propose(vec![], postcard::to_allocvec(&words).unwrap());
        }
        self.advance(ctx);
    }
}
