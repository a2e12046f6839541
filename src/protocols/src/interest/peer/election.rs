//! Finding a coordinator. Of the peers that hear each other, the lowest address wins.

use std::collections::{BTreeMap, BTreeSet};

use sandtable_sim::actor::{Address, Birth, Ctx, Shared};

use super::message::{Plan, Round};
use super::{MatchingPeer, Message};
use crate::overlay::Endpoint;

/// After so many ticks without its coordinator, a peer looks for another.
pub(super) const PATIENT_TICKS: u32 = 8;
/// How many ticks it looks before it takes the lead, and for how long a `Hello` counts.
const ELECTION_TICKS: u32 = 3;

pub(super) struct Election {
    pub known: BTreeSet<Address>,
    /// The coordinator that it last welcomed, whose plan may yet be on its way.
    followed: Option<Address>,
    silent_ticks: u32,
    /// Peers that look for a coordinator.
    seekers: BTreeMap<Address, Seeker>,
    /// The last round of each coordinator whose plan has come. The plan comes once, so a round
    /// that was declined or left cannot be joined later.
    answered: BTreeMap<Address, Round>,
}

struct Seeker {
    peer: Endpoint,
    ticks_since_hello: u32,
}

impl Election {
    pub fn new(birth: &Birth) -> Self {
        let silent_ticks = if birth.is_founding() { 0 } else { PATIENT_TICKS };
        Self {
            known: birth.everyone().iter().collect(),
            followed: None,
            silent_ticks,
            seekers: BTreeMap::new(),
            answered: BTreeMap::new(),
        }
    }

    pub fn note(&mut self, peer: Address) {
        self.known.insert(peer);
    }

    pub fn take_seekers(&mut self) -> Vec<Endpoint> {
        std::mem::take(&mut self.seekers).into_values().map(|seeker| seeker.peer).collect()
    }

    fn is_seeking(&self) -> bool {
        self.silent_ticks >= PATIENT_TICKS
    }
}

impl<const D: usize> MatchingPeer<D> {
    pub(super) fn broadcast(&mut self, ctx: &mut Ctx<Self>, message: &Message<D>) {
        for peer in self.election.known.clone() {
            self.send_once(ctx, peer, message.clone());
        }
    }

    pub(super) fn count_silence(&mut self, ctx: &mut Ctx<Self>) {
        let election = &mut self.election;
        election.silent_ticks = election.silent_ticks.saturating_add(1);
        election.seekers.values_mut().for_each(|seeker| seeker.ticks_since_hello += 1);
        election.seekers.retain(|_, seeker| seeker.ticks_since_hello <= ELECTION_TICKS);
        let is_lowest = election.seekers.keys().all(|&peer| peer > self.me.address);
        if election.silent_ticks > PATIENT_TICKS + ELECTION_TICKS && is_lowest {
            let seekers = election.take_seekers();
            self.lead(ctx, seekers);
        } else if election.is_seeking() {
            self.broadcast(ctx, &Message::Hello { done: self.done });
        }
    }

    /// Whether this peer would rather follow that one than whom it follows now.
    fn prefers(&self, peer: Endpoint) -> bool {
        if self.coordinator.is_some() {
            return peer.address <= self.me.address;
        }
        self.election.is_seeking() || self.election.followed.is_none_or(|it| peer.address <= it)
    }

    pub(super) fn on_begin(&mut self, ctx: &mut Ctx<Self>, plan: Shared<Plan>) {
        let (round, from) = (plan.round, plan.round.coordinator);
        self.learn_done(ctx, plan.step);
        let joins = self.heed(ctx, round) && self.worker.round() != Some(round);
        self.election
            .answered
            .entry(from.address)
            .and_modify(|it| *it = round.max(*it))
            .or_insert(round);
        if joins {
            self.coordinator.take_if(|_| from != self.me);
            self.join_round(ctx, plan);
        }
    }

    /// Says whether this peer is in a round or would join it, and otherwise declines it.
    pub(super) fn heed(&mut self, ctx: &mut Ctx<Self>, round: Round) -> bool {
        let from = round.coordinator;
        let is_new = self.election.answered.get(&from.address).is_none_or(|&last| last < round);
        let is_welcome = self.worker.round() == Some(round) || is_new && self.prefers(from);
        if is_welcome {
            (self.election.followed, self.election.silent_ticks) = (Some(from.address), 0);
        } else {
            self.send_once(ctx, from.address, Message::Decline { round, done: self.done });
        }
        is_welcome
    }

    pub(super) fn on_hello(&mut self, from: Endpoint) {
        self.election.seekers.insert(from.address, Seeker { peer: from, ticks_since_hello: 0 });
    }

    pub(super) fn on_call(&mut self, ctx: &mut Ctx<Self>, from: Endpoint) {
        if self.prefers(from) {
            if self.coordinator.take().is_some() || self.election.is_seeking() {
                self.election.silent_ticks = PATIENT_TICKS;
            }
            self.send_once(ctx, from.address, Message::Hello { done: self.done });
        }
    }

    pub(super) fn on_bye(&mut self, ctx: &mut Ctx<Self>, from: Endpoint) {
        if self.worker.round().is_some_and(|round| round.coordinator == from) {
            self.election.silent_ticks = self.election.silent_ticks.max(PATIENT_TICKS);
        }
        self.election.seekers.remove(&from.address);
        self.drop_member(ctx, from);
    }
}
