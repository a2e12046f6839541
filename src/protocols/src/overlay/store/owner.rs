//! The key's owner puts each request to all replicas, and answers when they have.

use std::collections::BTreeMap;

use sandtable_sim::actor::Message;

use super::entry::{Content, Record};
use super::facts::WriteKept;
use super::message::{Body, Query, Reply};
use super::safeguards::{AWAIT_FOUR_COPIES, POLL_REPLICAS};
use super::{COPIES, Ctx, RequestId, Store, StoreMessage};
use crate::overlay::{Endpoint, Key, Node};

/// Beyond this the oldest is dropped, and its client asks again.
const MOST_OPEN_REQUESTS: usize = 1024;

/// A client's request, while the owner waits for the replicas.
pub(super) struct OpenRequest<V> {
    client: Node,
    id: RequestId,
    key: Key,
    query: Query<V>,
    /// The replicas that have been asked, each with whether it has answered.
    asked: BTreeMap<Node, bool>,
    highest_version: u32,
}

impl<V> OpenRequest<V> {
    pub fn forget_peer(&mut self, peer: Endpoint) {
        self.asked.retain(|node, _| node.endpoint != peer);
    }
}

impl<V: Message> Store<V> {
    pub(super) fn on_request(
        &mut self,
        ring: &mut Ctx<V>,
        client: Node,
        id: RequestId,
        key: Key,
        mut query: Query<V>,
    ) {
        let mut highest_version = 0;
        match &mut query {
            Query::Version { name } => highest_version = self.version(key, *name),
            Query::Write(record) if !self.has_room(key, record.name, ring.now()) => {
                return ring.send(client, StoreMessage(Body::Answer { id, reply: Reply::Full }));
            }
            Query::Write(record) => self.keep(ring, key, record.clone(), None),
            Query::Read { summary } => *summary = self.summary(key, ring.now()),
        }
        let (ticket, asked) = (self.next_serial(), BTreeMap::from([(ring.node(), true)]));
        self.open_requests
            .insert(ticket, OpenRequest { client, id, key, query, asked, highest_version });
        if self.open_requests.len() > MOST_OPEN_REQUESTS {
            self.open_requests.pop_first();
        }
        self.poll_replicas(ring, ticket);
    }

    /// Asks the replicas that have not been asked, and answers the client if none is outstanding.
    pub(super) fn poll_replicas(&mut self, ring: &mut Ctx<V>, ticket: u32) {
        let Some(request) = self.open_requests.get_mut(&ticket) else { return };
        let (key, mut is_complete) = (request.key, true);
        for replica in ring.replica_set(key, COPIES) {
            is_complete &= *request.asked.entry(replica).or_insert_with(|| {
                let query = request.query.clone();
                ring.send(replica, StoreMessage(Body::Poll { ticket, key, query }));
                false
            });
        }
        let is_write = matches!(request.query, Query::Write(_));
        if !is_complete && ring.keeps(if is_write { AWAIT_FOUR_COPIES } else { POLL_REPLICAS }) {
            return;
        }
        let Some(done) = self.open_requests.remove(&ticket) else { return };
        let reply = match done.query {
            Query::Version { .. } => Reply::Version(done.highest_version),
            Query::Write(_) => Reply::Written,
            Query::Read { .. } => {
                let entries = self.entries(key, ring.now());
                Reply::Entries(entries.map(|(name, value)| (name, value.clone())).collect())
            }
        };
        ring.send(done.client, StoreMessage(Body::Answer { id: done.id, reply }));
    }

    pub(super) fn on_poll(
        &mut self,
        ring: &mut Ctx<V>,
        owner: Node,
        ticket: u32,
        key: Key,
        query: Query<V>,
    ) {
        let mut version = 0;
        let mut records = Vec::new();
        let now = ring.now();
        match query {
            Query::Version { name } => version = self.version(key, name),
            Query::Write(record) => self.keep(ring, key, record, Some(owner)),
            Query::Read { summary } if summary == self.summary(key, now) => {}
            Query::Read { .. } => {
                let entries = self.remembered(key, now);
                records.extend(entries.map(|(name, entry)| entry.to_record(name, now)));
            }
        }
        ring.send(owner, StoreMessage(Body::Polled { ticket, version, records }));
    }

    pub(super) fn on_polled(
        &mut self,
        ring: &mut Ctx<V>,
        replica: Node,
        ticket: u32,
        version: u32,
        records: Vec<Record<V>>,
    ) {
        let Some(request) = self.open_requests.get_mut(&ticket) else { return };
        request.asked.insert(replica, true);
        request.highest_version = request.highest_version.max(version);
        let key = request.key;
        records.into_iter().for_each(|record| self.merge(ring, key, record, Some(replica)));
        self.poll_replicas(ring, ticket);
    }

    fn keep(&mut self, ring: &mut Ctx<V>, key: Key, record: Record<V>, from: Option<Node>) {
        if let Content::Put { write, .. } = record.content {
            ring.observe(WriteKept { write });
        }
        self.merge(ring, key, record, from);
    }
}
