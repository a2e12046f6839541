//! The peer that owns a block's key: it takes the book over, and writes each next version.

use std::collections::{BTreeMap, BTreeSet};

use sandtable_sim::actor::Shared;

use super::book::{Ballot, Book, Entry, Member};
use super::renewal::{Renewal, Verdict};
use super::safeguards::{
    ADOPT_NEWEST_BOOK, CHANGE_MEMBERS_JOINTLY, CLOSE_BY_MAJORITY, KEEP_INPUTS_IN_ORDER,
    RENEW_MEMBERS, TAKE_INPUTS_ONCE,
};
use super::{Block, Ctx, Input, InputMessage};
use crate::overlay::{Key, Node};
use crate::world::facts::{Agreed, Closed, Received};
use crate::world::{Entity, Grid, Region};

/// A region that has reached a step may yet have to compute so many before it again.
const STEPS_KEPT: u32 = 2;

/// What a clerk knows of its world.
#[derive(Clone, Copy)]
pub(super) struct Office {
    pub grid: Grid,
    pub steps: u32,
    pub replicas: u32,
}

impl Office {
    /// The ids of the peers that should be a block's members.
    fn nearest<E: Entity>(self, ctx: &Ctx<E>, block: Block) -> Vec<Key> {
        let near = ctx.replica_set(block.key(), 2 * self.replicas as usize - 1);
        near.into_iter().map(|node| node.id).collect()
    }
}

pub(super) struct Clerk<E> {
    block: Block,
    office: Office,
    ballot: Ballot,
    term: Term<E>,
    /// Ids that may be members', to be asked beside the peers near the key.
    leads: BTreeSet<Key>,
    /// By player.
    gifts: BTreeMap<u32, Gift<E>>,
    /// The first and the last step whose lists each master waits for.
    needs: BTreeMap<(Region, Node), (u32, u32)>,
    reached: BTreeMap<Region, u32>,
    /// Whether it has been outbid since the last tick.
    was_outbid: bool,
}

struct Gift<E> {
    player: Node,
    region: Region,
    input: Input<E>,
    not_before: u32,
    is_listed: bool,
}

enum Term<E> {
    Bidding { promised: BTreeSet<Member>, newest: Option<Shared<Book<E>>> },
    Serving(Service<E>),
}

struct Service<E> {
    /// The newest version, and who has stored it.
    book: Shared<Book<E>>,
    stored: BTreeSet<Member>,
    /// The newest that a majority has stored under this ballot.
    agreed: Option<Shared<Book<E>>>,
    /// Whether the newest version was there at the last tick.
    is_old: bool,
    renewal: Renewal,
}

impl<E: Entity> Clerk<E> {
    pub fn new(ctx: &mut Ctx<E>, block: Block, office: Office, after: Ballot) -> Self {
        let mut clerk = Self {
            block,
            office,
            ballot: after,
            term: Term::Bidding { promised: BTreeSet::new(), newest: None },
            leads: BTreeSet::new(),
            gifts: BTreeMap::new(),
            needs: BTreeMap::new(),
            reached: BTreeMap::new(),
            was_outbid: false,
        };
        clerk.bid(ctx, after);
        clerk
    }

    fn bid(&mut self, ctx: &mut Ctx<E>, after: Ballot) {
        let Node { id, endpoint } = ctx.node();
        self.ballot =
            Ballot { round: after.round.saturating_add(1), clerk: Some((id, endpoint.life)) };
        self.term = Term::Bidding { promised: BTreeSet::new(), newest: None };
        self.gifts.values_mut().for_each(|gift| gift.is_listed = false);
        self.leads.extend(self.office.nearest(ctx, self.block));
        self.prepare(ctx, self.leads.iter().copied(), 0);
    }

    /// Routing to an id finds its peer in whatever life it is.
    fn prepare(&self, ctx: &mut Ctx<E>, ids: impl IntoIterator<Item = Key>, closed: u32) {
        let (block, ballot) = (self.block, self.ballot);
        ids.into_iter()
            .for_each(|id| ctx.route(id, InputMessage::Prepare { block, ballot, closed }));
    }

    pub fn on_remind(&mut self, ctx: &mut Ctx<E>, promised: Ballot, members: Vec<Member>) {
        self.on_outbid(ctx, promised);
        match &mut self.term {
            Term::Bidding { .. } => self.on_leads(ctx, members),
            Term::Serving(service) => service.renewal.was_reminded = true,
        }
    }

    fn on_leads(&mut self, ctx: &mut Ctx<E>, members: impl IntoIterator<Item = Member>) {
        if let Term::Bidding { .. } = self.term {
            let new = Vec::from_iter(
                members.into_iter().map(|it| it.id).filter(|&id| self.leads.insert(id)),
            );
            self.prepare(ctx, new, 0);
        }
    }

    pub fn on_outbid(&mut self, ctx: &mut Ctx<E>, by: Ballot) {
        // Two peers that both think that they own the key take turns, a tick at a time.
        if by > self.ballot && !std::mem::replace(&mut self.was_outbid, true) {
            self.bid(ctx, by);
        }
    }

    pub fn on_promise(
        &mut self,
        ctx: &mut Ctx<E>,
        (ballot, closed): (Ballot, u32),
        member: Member,
        book: Option<Shared<Book<E>>>,
    ) {
        match &mut self.term {
            _ if ballot != self.ballot => {}
            Term::Serving(service) => {
                service.renewal.on_promise(member, closed);
                self.write(ctx);
            }
            Term::Bidding { promised, newest } => {
                promised.insert(member);
                let is_newer = |it: &Shared<Book<E>>| {
                    newest
                        .as_ref()
                        .is_none_or(|old| old.stamp() < it.stamp() && ctx.keeps(ADOPT_NEWEST_BOOK))
                };
                *newest = book.filter(is_newer).or(newest.take());
                let Some(book) = newest.clone() else { return };
                if !book.is_quorum(promised) {
                    return self.on_leads(ctx, book.voters());
                }
                self.leads = book.voters().map(|it| it.id).collect();
                let (stored, renewal) = Default::default();
                self.term = Term::Serving(Service {
                    book: book.clone(),
                    stored,
                    agreed: None,
                    is_old: false,
                    renewal,
                });
                // It may never have been agreed, so nothing is built on it until it is.
                self.propose(ctx, Book::clone(&book));
            }
        }
    }

    fn propose(&mut self, ctx: &mut Ctx<E>, book: Book<E>) {
        let Term::Serving(service) = &mut self.term else { return };
        let book = Shared::new(Book { ballot: self.ballot, version: book.version + 1, ..book });
        // Those who stop being members are told so.
        let ids = BTreeSet::from_iter(service.book.voters().chain(book.voters()).map(|it| it.id));
        if service.agreed.is_none() || book.members != service.book.members {
            ctx.observe(Agreed::of(self.block, &book, false));
        }
        (service.book, service.is_old) = (book.clone(), false);
        service.stored.clear();
        for id in ids {
            ctx.route(id, InputMessage::Propose { block: self.block, book: book.clone() });
        }
    }

    pub fn on_stored(&mut self, ctx: &mut Ctx<E>, stamp: (Ballot, u64), member: Member) {
        let Term::Serving(service) = &mut self.term else { return };
        service.renewal.heard.insert(member);
        if stamp != service.book.stamp() || !service.stored.insert(member) || service.is_agreed() {
            return;
        }
        if service.book.is_quorum(&service.stored) || !ctx.keeps(CLOSE_BY_MAJORITY) {
            let book = service.book.clone();
            let known = service.agreed.replace(book.clone()).map_or(0, |old| old.closed);
            for step in book.first.max(known + 1)..=book.closed {
                for region in self.block.regions(self.office.grid) {
                    ctx.observe(Closed { region, step, inputs: book.list(region, step) });
                }
            }
            ctx.observe(Agreed::of(self.block, &book, true));
            self.answer(ctx);
            self.write(ctx);
        }
    }

    pub fn on_give(
        &mut self,
        ctx: &mut Ctx<E>,
        player: Node,
        region: Region,
        input: Input<E>,
        not_before: u32,
    ) {
        ctx.observe(Received { player: input.player, number: input.number });
        if self.gifts.get(&input.player).is_none_or(|old| old.input.number <= input.number) {
            self.gifts
                .insert(input.player, Gift { player, region, input, not_before, is_listed: false });
            self.answer(ctx);
        }
    }

    pub fn on_need(
        &mut self,
        ctx: &mut Ctx<E>,
        master: Node,
        region: Region,
        steps: (u32, u32),
        reached: u32,
    ) {
        let need = self.needs.entry((region, master)).or_insert(steps);
        *need = (need.0.min(steps.0), need.1.max(steps.1));
        let known = self.reached.entry(region).or_default();
        *known = reached.max(*known);
        self.answer(ctx);
        self.write(ctx);
    }

    /// Tells masters and players what has been agreed.
    fn answer(&mut self, ctx: &mut Ctx<E>) {
        let Term::Serving(Service { agreed: Some(book), .. }) = &self.term else { return };
        self.needs.retain(|&(region, master), (first, last)| {
            let steps = book.first.max(*first)..=book.closed.min(*last);
            if !steps.is_empty() {
                let (first, lists) =
                    (*steps.start(), steps.map(|step| book.list(region, step)).collect());
                ctx.send(master, InputMessage::Lists { region, first, lists });
            }
            *first = (book.closed + 1).max(*first);
            first <= last
        });
        self.gifts.retain(|player, gift| {
            let (number, is_known) =
                (gift.input.number, gift.is_listed || ctx.keeps(TAKE_INPUTS_ONCE));
            let step = match book.latest.get(player) {
                Some(&(latest, _)) if latest > number => return false,
                Some(&(latest, step)) if latest == number && is_known => Some(step),
                _ if book.closed < self.office.steps => return true,
                _ => None,
            };
            ctx.send(gift.player, InputMessage::Taken { number, step });
            false
        });
    }

    /// Proposes the next version, if the last is agreed and there is anything to change.
    fn write(&mut self, ctx: &mut Ctx<E>) {
        let Term::Serving(service) = &mut self.term else { return };
        if !service.is_agreed() {
            return;
        }
        let wanted = self.needs.values().map(|&(_, last)| last).max().unwrap_or(0);
        let nearest = || self.office.nearest(ctx, self.block);
        let renewal = match service.renewal.judge(&service.book, self.office.replicas, nearest) {
            Verdict::Keep => None,
            Verdict::Change(members) => Some(members),
            Verdict::Hold => return,
            Verdict::AskAgain => {
                let (ids, closed) = (nearest(), service.book.closed);
                ctx.reach("inputs: a clerk waits for a distant candidate");
                return self.prepare(ctx, ids, closed);
            }
        };
        if wanted <= service.book.closed && renewal.is_none() && service.book.former.is_empty() {
            return;
        }
        let mut book = Book { former: Vec::new(), ..Book::clone(&service.book) };
        if let Some(members) = renewal {
            ctx.reach("inputs: the members change");
            let former = std::mem::replace(&mut book.members, members);
            book.former = if ctx.keeps(CHANGE_MEMBERS_JOINTLY) { former } else { Vec::new() };
        }
        for (&player, gift) in &mut self.gifts {
            let step = (book.closed + 1).max(if ctx.keeps(KEEP_INPUTS_IN_ORDER) {
                gift.not_before
            } else {
                0
            });
            if step <= wanted {
                gift.is_listed = true;
                book.latest.insert(player, (gift.input.number, step));
                book.inputs.push(Entry { step, region: gift.region, input: gift.input.clone() });
            }
        }
        book.closed = book.closed.max(wanted);
        let reached = |region| self.reached.get(&region).copied().unwrap_or(0);
        let slowest = self.block.regions(self.office.grid).map(reached).min().unwrap_or(0);
        book.first = book.first.max(slowest.saturating_sub(STEPS_KEPT));
        book.inputs.retain(|entry| entry.step >= book.first);
        self.propose(ctx, book);
    }

    pub fn on_tick(&mut self, ctx: &mut Ctx<E>) {
        self.was_outbid = false;
        let nearest = self.office.nearest(ctx, self.block);
        match &mut self.term {
            Term::Bidding { promised, .. } => {
                self.leads.extend(nearest);
                let silent = self.leads.iter().filter(|&&id| promised.iter().all(|it| it.id != id));
                let silent = Vec::from_iter(silent.copied());
                self.prepare(ctx, silent, 0);
            }
            Term::Serving(service) => {
                let book = service.book.clone();
                if std::mem::replace(&mut service.is_old, true) && !service.is_agreed() {
                    for Member { id, .. } in book.voters().filter(|it| !service.stored.contains(it))
                    {
                        ctx.route(
                            id,
                            InputMessage::Propose { block: self.block, book: book.clone() },
                        );
                    }
                }
                let is_in_doubt = service.renewal.on_tick(&book, self.office.replicas, &nearest);
                if is_in_doubt && ctx.keeps(RENEW_MEMBERS) {
                    self.prepare(ctx, nearest, book.closed);
                }
                self.write(ctx);
            }
        }
    }
}

impl<E> Service<E> {
    fn is_agreed(&self) -> bool {
        self.agreed.as_ref().is_some_and(|agreed| agreed.version == self.book.version)
    }
}
