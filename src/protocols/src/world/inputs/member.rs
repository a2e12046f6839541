//! A peer as a member: it stores books, and keeps its promises to clerks.

use std::collections::BTreeMap;

use sandtable_sim::actor::Shared;

use super::book::{Ballot, Book, Member};
use super::safeguards::{REFUSE_OLD_CLERKS, STORE_BOOKS};
use super::{Block, Ctx, InputMessage};
use crate::overlay::Node;
use crate::world::Entity;
use crate::world::facts::{Enrolled, Kept};
use crate::world::lockstep::is_due;

const DISK: &str = "world/disk";
const PREFIX: &str = "world/inputs/";
const TICKS_BEFORE_REMINDING: u32 = 4;

/// What it stores for a block, for ever: an old book is what tells a clerk from long ago that the
/// members have changed.
pub type Shelved<E> = (Block, Ballot, Option<Shared<Book<E>>>);

pub(super) struct Shelf<E> {
    pub me: Member,
    blocks: BTreeMap<Block, Slot<E>>,
}

struct Slot<E> {
    promised: Ballot,
    book: Option<Shared<Book<E>>>,
    idle_ticks: u32,
}

impl<E: Entity> Shelf<E> {
    /// Reads what earlier lives have stored, and stores the books that a founder is dealt.
    pub fn open(ctx: &mut Ctx<E>, dealt: Vec<(Block, Shared<Book<E>>)>) -> Self {
        let (node, disk) = (ctx.node(), ctx.disk());
        let me = Member { id: node.id, disk: disk.read(DISK).unwrap_or(node.endpoint.life) };
        let keys = disk.keys().into_iter().filter(|key| key.starts_with(PREFIX));
        let slot =
            |(block, promised, book): Shelved<E>| (block, Slot { promised, book, idle_ticks: 0 });
        let mut shelf =
            Self { me, blocks: keys.filter_map(|key| disk.read(&key)).map(slot).collect() };
        for (block, book) in dealt {
            shelf.slot(block).book = Some(book);
            shelf.save(ctx, block, true);
        }
        // Last, so that a founder that crashes before it has its books is not taken for a member.
        ctx.disk().write(DISK, me.disk);
        ctx.disk().sync();
        let kept = |(&block, slot): (_, &Slot<E>)| {
            Some(Kept { block, stamp: slot.book.as_ref()?.stamp() })
        };
        ctx.observe(Enrolled {
            id: me.id,
            disk: me.disk,
            books: shelf.blocks.iter().filter_map(kept).collect(),
        });
        shelf
    }

    fn slot(&mut self, block: Block) -> &mut Slot<E> {
        self.blocks.entry(block).or_insert(Slot {
            promised: Ballot::default(),
            book: None,
            idle_ticks: 0,
        })
    }

    fn save(&mut self, ctx: &mut Ctx<E>, block: Block, syncs: bool) {
        let Slot { promised, book, .. } = self.slot(block);
        let shelved: Shelved<E> = (block, *promised, book.clone());
        ctx.disk().write(format!("{PREFIX}{:?}", block.0), shelved);
        if syncs {
            ctx.disk().sync();
        }
    }

    pub fn promised(&self, block: Block) -> Ballot {
        self.blocks.get(&block).map(|slot| slot.promised).unwrap_or_default()
    }

    /// Says whether it has turned the clerk away.
    fn refuses(&mut self, ctx: &mut Ctx<E>, clerk: Node, block: Block, ballot: Ballot) -> bool {
        let slot = self.slot(block);
        let is_outbid = ballot < slot.promised && ctx.keeps(REFUSE_OLD_CLERKS);
        if is_outbid {
            ctx.reach("inputs: a clerk is outbid");
            ctx.send(clerk, InputMessage::Outbid { block, by: slot.promised });
        } else {
            slot.idle_ticks = 0;
        }
        is_outbid
    }

    pub fn on_prepare(
        &mut self,
        ctx: &mut Ctx<E>,
        clerk: Node,
        block: Block,
        ballot: Ballot,
        closed: u32,
    ) {
        if self.refuses(ctx, clerk, block, ballot) {
            return;
        }
        if std::mem::replace(&mut self.slot(block).promised, ballot) != ballot {
            self.save(ctx, block, true);
        }
        let (member, book) = (self.me, self.slot(block).book.clone());
        ctx.send(clerk, InputMessage::Promise { block, ballot, closed, member, book });
    }

    pub fn on_propose(
        &mut self,
        ctx: &mut Ctx<E>,
        clerk: Node,
        block: Block,
        book: Shared<Book<E>>,
    ) {
        // What is routed to a member that is down ends at a stranger.
        let has_book = self.blocks.get(&block).is_some_and(|slot| slot.book.is_some());
        let is_concerned = has_book || book.voters().any(|it| it == self.me);
        if !is_concerned || self.refuses(ctx, clerk, block, book.ballot) {
            return;
        }
        let ((ballot, version), slot) = (book.stamp(), self.slot(block));
        if slot.book.as_ref().is_none_or(|old| old.ballot != ballot || old.version < version) {
            (slot.promised, slot.book) = (ballot, Some(book));
            self.save(ctx, block, ctx.keeps(STORE_BOOKS));
            ctx.observe(Kept { block, stamp: (ballot, version) });
        }
        ctx.send(clerk, InputMessage::Stored { block, ballot, version, member: self.me });
    }

    /// After many joins, a block's clerk may know none of its members. And one that has nothing
    /// to write would never learn that it has been outbid.
    pub fn on_tick(&mut self, ctx: &mut Ctx<E>) {
        for (&block, slot) in &mut self.blocks {
            slot.idle_ticks += 1;
            if let Some(book) = &slot.book
                && is_due(slot.idle_ticks, TICKS_BEFORE_REMINDING)
                && book.voters().any(|it| it == self.me)
            {
                ctx.route(
                    block.key(),
                    InputMessage::Remind {
                        block,
                        promised: slot.promised,
                        members: book.voters().collect(),
                    },
                );
            }
        }
    }
}
