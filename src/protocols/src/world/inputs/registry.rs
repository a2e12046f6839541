//! One peer's part in the agreement: a member of some blocks, and the clerk of some.

use std::collections::BTreeMap;

use sandtable_sim::actor::Shared;

use super::book::Book;
use super::clerk::{Clerk, Office};
use super::member::Shelf;
use super::{Block, Ctx, InputMessage};
use crate::overlay::Node;
use crate::world::{Entity, Plan, World};

pub struct Registry<E> {
    office: Office,
    shelf: Shelf<E>,
    clerks: BTreeMap<Block, Clerk<E>>,
}

impl<E: Entity> Registry<E> {
    pub fn start<W: World>(
        ctx: &mut Ctx<E>,
        plan: &Plan<W>,
        dealt: Vec<(Block, Shared<Book<E>>)>,
    ) -> Self {
        let office = Office { grid: plan.grid, steps: plan.steps, replicas: plan.replicas };
        Self { office, shelf: Shelf::open(ctx, dealt), clerks: BTreeMap::new() }
    }

    /// Whoever is routed a block's business is its clerk, until it finds that it does not own the key.
    fn clerk(&mut self, ctx: &mut Ctx<E>, block: Block) -> &mut Clerk<E> {
        let hire = || Clerk::new(ctx, block, self.office, self.shelf.promised(block));
        self.clerks.entry(block).or_insert_with(hire)
    }

    pub fn on_message(&mut self, ctx: &mut Ctx<E>, from: Node, message: InputMessage<E>) {
        match message {
            InputMessage::Give { region, input, not_before } => {
                self.clerk(ctx, Block::of(region)).on_give(ctx, from, region, input, not_before);
            }
            InputMessage::Need { region, first, last, reached } => {
                self.clerk(ctx, Block::of(region)).on_need(
                    ctx,
                    from,
                    region,
                    (first, last),
                    reached,
                );
            }
            InputMessage::Remind { block, promised, members } => {
                self.clerk(ctx, block).on_remind(ctx, promised, members);
            }
            InputMessage::Prepare { block, ballot, closed } => {
                self.shelf.on_prepare(ctx, from, block, ballot, closed)
            }
            InputMessage::Propose { block, book } => self.shelf.on_propose(ctx, from, block, book),
            InputMessage::Promise { block, ballot, closed, member, book } => {
                let clerk = self.clerks.get_mut(&block);
                clerk
                    .into_iter()
                    .zip([book])
                    .for_each(|(it, book)| it.on_promise(ctx, (ballot, closed), member, book));
            }
            InputMessage::Stored { block, ballot, version, member } => {
                self.clerks
                    .get_mut(&block)
                    .into_iter()
                    .for_each(|it| it.on_stored(ctx, (ballot, version), member));
            }
            InputMessage::Outbid { block, by } => {
                self.clerks.get_mut(&block).into_iter().for_each(|it| it.on_outbid(ctx, by));
            }
            InputMessage::Taken { .. } | InputMessage::Lists { .. } => {}
        }
    }

    pub fn on_tick(&mut self, ctx: &mut Ctx<E>) {
        self.clerks.retain(|block, _| ctx.owns(block.key()));
        self.clerks.values_mut().for_each(|clerk| clerk.on_tick(ctx));
        self.shelf.on_tick(ctx);
    }
}
