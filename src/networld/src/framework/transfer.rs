//! Holds shared resources, and fetches others' in chunks.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Digest, Turn};

use crate::facts::{Fetched, Offered};
use crate::outbox::{Notice, Outbox};
use crate::safeguards::CHECK_TRANSFERS;
use crate::wire::{CoreCtx, FrameworkTimer, Listing, Note};

/// A tenth of a second on the slowest link, so that a chunk holds up little else.
const CHUNK: usize = 512;
/// Chunks that are asked for at once.
const WINDOW: u32 = 4;
const MOST_TRANSFERS: usize = 16;
const MOST_RESOURCES: usize = 1024;
const MOST_BYTES: usize = 16 << 20;
/// A transfer fails after this many times the patience with no chunk.
const LONGEST_STALL: u32 = 15;

pub(super) struct Transfers {
    me: Address,
    stall: Duration,
    shared: BTreeMap<String, Resource>,
    under_way: BTreeMap<u64, Transfer>,
    /// Begins with the life, so that a chunk for an earlier one fits no transfer.
    serial: u64,
}

struct Resource {
    listing: Listing,
    content: Vec<u8>,
}

struct Transfer {
    listing: Listing,
    asked: u32,
    chunks: BTreeMap<u32, Vec<u8>>,
}

impl Transfer {
    fn length(&self) -> u32 {
        self.listing.bytes.div_ceil(CHUNK as u32).max(1)
    }

    fn ask_for_next(&mut self, outbox: &mut Outbox, transfer: u64) {
        if self.asked < self.length() {
            let name = self.listing.name.clone();
            outbox.send(self.listing.holder, Note::Want { transfer, name, chunk: self.asked });
            self.asked += 1;
        }
    }
}

impl Transfers {
    pub fn new(me: Endpoint, patience: Duration) -> Self {
        Self {
            me: me.address,
            stall: patience.saturating_mul(LONGEST_STALL),
            shared: BTreeMap::new(),
            under_way: BTreeMap::new(),
            serial: u64::from(me.life) << 32,
        }
    }

    pub fn share(&mut self, turn: &mut Turn, name: String, content: Vec<u8>) -> Option<Listing> {
        let has_room = self.shared.len() < MOST_RESOURCES || self.shared.contains_key(&name);
        if !has_room || content.len() > MOST_BYTES {
            return None;
        }
        let (bytes, hash) = (content.len() as u32, Digest::of(&content).hash());
        let listing = Listing { name: name.clone(), holder: self.me, bytes, hash };
        turn.observe(Offered { hash });
        self.shared.insert(name, Resource { listing: listing.clone(), content });
        Some(listing)
    }

    pub fn listings(&self) -> impl Iterator<Item = &Listing> {
        self.shared.values().map(|resource| &resource.listing)
    }

    pub fn bytes_held(&self) -> u64 {
        self.listings().map(|listing| u64::from(listing.bytes)).sum()
    }

    pub fn chunk(&self, name: &str, chunk: u32) -> Option<Vec<u8>> {
        let rest = self.shared.get(name)?.content.get(chunk as usize * CHUNK..)?;
        Some(rest[..rest.len().min(CHUNK)].to_vec())
    }

    pub fn fetch(&mut self, ctx: &mut CoreCtx, outbox: &mut Outbox, listing: Listing) -> bool {
        if self.under_way.len() >= MOST_TRANSFERS || listing.bytes as usize > MOST_BYTES {
            return false;
        }
        self.serial += 1;
        let mut transfer = Transfer { listing, asked: 0, chunks: BTreeMap::new() };
        (0..WINDOW).for_each(|_| transfer.ask_for_next(outbox, self.serial));
        self.under_way.insert(self.serial, transfer);
        ctx.set_timer(FrameworkTimer::Transfer(self.serial), self.stall);
        true
    }

    pub fn on_chunk(
        &mut self,
        ctx: &mut CoreCtx,
        outbox: &mut Outbox,
        serial: u64,
        chunk: u32,
        bytes: Option<Vec<u8>>,
    ) {
        let Some(transfer) = self.under_way.get_mut(&serial) else { return };
        let Some(bytes) = bytes else { return self.fail(ctx, outbox, serial) };
        transfer.chunks.insert(chunk, bytes);
        if transfer.chunks.len() < transfer.length() as usize {
            transfer.ask_for_next(outbox, serial);
            return ctx.set_timer(FrameworkTimer::Transfer(serial), self.stall);
        }
        let content = Vec::from_iter(transfer.chunks.values().flatten().copied());
        let (listing, hash) = (transfer.listing.clone(), Digest::of(&content).hash());
        if hash != listing.hash && ctx.keeps(CHECK_TRANSFERS) {
            ctx.reach("networld: a transfer fails its check");
            return self.fail(ctx, outbox, serial);
        }
        self.under_way.remove(&serial);
        ctx.cancel_timer(FrameworkTimer::Transfer(serial));
        ctx.observe(Fetched { holder: listing.holder, listed: listing.hash, hash });
        outbox.tell(Notice::Fetched(listing, content));
    }

    pub fn on_failure(&mut self, ctx: &mut CoreCtx, outbox: &mut Outbox, peer: Address) {
        let from_it = self.under_way.iter().filter(|(_, it)| it.listing.holder == peer);
        for serial in Vec::from_iter(from_it.map(|(&serial, _)| serial)) {
            self.fail(ctx, outbox, serial);
        }
    }

    pub fn fail(&mut self, ctx: &mut CoreCtx, outbox: &mut Outbox, serial: u64) {
        if let Some(transfer) = self.under_way.remove(&serial) {
            ctx.cancel_timer(FrameworkTimer::Transfer(serial));
            outbox.tell(Notice::NotFetched(transfer.listing));
        }
    }
}
