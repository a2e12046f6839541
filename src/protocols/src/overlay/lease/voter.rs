//! Grants the lease, and keeps the state.
//!
//! Exclusion rests on promises in memory, and on sitting them out after a restart. The ballots serve
//! only the state.

use sandtable_sim::actor::{Address, Instant, Message};
use serde::{Deserialize, Serialize};

use super::message::{Ask, Ballot, Body, Grant, Save, Version};
use super::safeguards::{KEEP_LEASE_PROMISES, SIT_OUT_RESTARTS, SYNC_LEASE_STATE};
use super::{Ctx, Lease, MOST_TERMS, TERM};

/// What a voter keeps on its disk. A live run must name it to `Portable::stored`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeaseRecord<S> {
    /// No lower ballot is granted.
    granted: Option<Ballot>,
    version: Option<Version>,
    state: Option<S>,
    is_intact: bool,
    /// No promise of its lasts for more terms than this.
    terms: u8,
}

pub(super) struct Voter<S> {
    record: LeaseRecord<S>,
    /// Until then it may have made promises that it has forgotten.
    silent_until: Instant,
    promised_until: Instant,
    /// Until then it takes it that another holds the lease, though it may have had to refuse it.
    deferring_until: Instant,
    /// A late copy of a request must not renew what has been given up.
    released: Option<Ballot>,
}

impl<S> Default for Voter<S> {
    fn default() -> Self {
        Self {
            record: LeaseRecord {
                granted: None,
                version: None,
                state: None,
                is_intact: false,
                terms: 1,
            },
            silent_until: Instant::NEVER,
            promised_until: Instant::ZERO,
            deferring_until: Instant::ZERO,
            released: None,
        }
    }
}

impl<S> Voter<S> {
    /// When it can next stand for the lease.
    pub fn free_at(&self) -> Instant {
        self.silent_until.max(self.promised_until).max(self.deferring_until)
    }

    pub fn has_granted(&self) -> bool {
        self.record.granted.is_some()
    }

    pub fn retire(&mut self) {
        self.silent_until = Instant::NEVER;
    }
}

impl<S: Message> Lease<S> {
    pub(super) fn restore_voter(&mut self, ctx: &mut Ctx<S>) {
        let found = ctx.disk().read::<LeaseRecord<S>>(&self.disk_key());
        let is_new = self.me.life == 0 && found.is_none();
        let sits_out = !is_new && ctx.keeps(SIT_OUT_RESTARTS);
        let terms = found.as_ref().map_or(if is_new { 1 } else { MOST_TERMS }, |it| it.terms);
        self.voter.silent_until = ctx.now() + TERM * if sits_out { terms.into() } else { 0 };
        match found {
            Some(record) => self.voter.record = record,
            // From now on, an empty disk is a wiped one.
            None => {
                (self.voter.record.is_intact, self.voter.record.terms) = (is_new, terms);
                self.write_record(ctx);
            }
        }
        self.highest_round = self.voter.record.granted.map_or(0, |ballot| ballot.round);
    }

    pub(super) fn on_ask(&mut self, ctx: &mut Ctx<S>, from: Address, ask: Ask<S>) {
        let (now, ballot) = (ctx.now(), ask.ballot);
        if now < self.voter.silent_until || self.voter.released == Some(ballot) {
            return;
        }
        self.highest_round = self.highest_round.max(ballot.round);
        if self.tenure.as_ref().is_some_and(|tenure| tenure.yields_to(&ask)) {
            self.step_down(ctx);
        }
        let granted = self.voter.record.granted;
        let is_promised_elsewhere = now < self.voter.promised_until
            && granted.is_some_and(|granted| granted.holder != ballot.holder);
        if granted > Some(ballot) || is_promised_elsewhere && ctx.keeps(KEEP_LEASE_PROMISES) {
            // The holder will come back with a higher ballot, unless this peer outbids it again.
            if !ask.is_candidate {
                self.voter.deferring_until = now + TERM;
            }
            let round = granted.map_or(0, |granted| granted.round);
            return self.send(ctx, from, Body::Refuse { ballot, round });
        }
        let (terms, before) = (ask.terms.min(MOST_TERMS), self.voter.record.terms);
        let until = now + TERM * terms.into();
        // A longer promise that it has made already must stand.
        if until >= self.voter.promised_until {
            (self.voter.promised_until, self.voter.record.terms) = (until, terms);
        }
        self.voter.record.granted = Some(ballot);
        if self.take(ask.save) || granted != Some(ballot) || self.voter.record.terms != before {
            self.write_record(ctx);
        }
        self.campaign_later(ctx);
        let LeaseRecord { version, ref state, is_intact, .. } = self.voter.record;
        let state = state.as_ref().filter(|_| ask.is_candidate).cloned();
        let grant =
            Grant { ballot, asked: ask.sent, terms, life: self.me.life, is_intact, version, state };
        self.send(ctx, from, Body::Grant(grant));
    }

    pub(super) fn on_release(&mut self, ctx: &mut Ctx<S>, ballot: Ballot, save: Option<Save<S>>) {
        let is_released = |granted: Ballot| granted.holder == ballot.holder && granted <= ballot;
        if self.voter.record.granted.is_some_and(is_released) {
            (self.voter.promised_until, self.voter.released) = (Instant::ZERO, Some(ballot));
            if self.take(save) {
                self.write_record(ctx);
            }
            self.campaign_later(ctx);
        }
    }

    /// Takes a state that is news, and says whether it was.
    fn take(&mut self, save: Option<Save<S>>) -> bool {
        let record = &mut self.voter.record;
        let is_news =
            |save: &Save<S>| save.to_life == self.me.life && Some(save.version) > record.version;
        let Some(Save { version, state, .. }) = save.filter(is_news) else { return false };
        (record.version, record.state, record.is_intact) = (Some(version), state, true);
        true
    }

    fn write_record(&self, ctx: &mut Ctx<S>) {
        ctx.disk().write(self.disk_key(), self.voter.record.clone());
        if ctx.keeps(SYNC_LEASE_STATE) {
            ctx.disk().sync();
        }
    }

    fn disk_key(&self) -> String {
        format!("lease {}", self.name)
    }
}
