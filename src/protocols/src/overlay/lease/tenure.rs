//! Campaigns for the lease, renews it, and gives it up.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable_sim::actor::{Address, Digest, Instant, Message};

use super::facts::{LeaseLost, LeaseProposed};
use super::message::{Ask, Ballot, Body, Grant, Save, Timer, Version};
use super::safeguards::TAKE_OVER_LEASES;
use super::{Ctx, Lease, LeaseEvent, LeaseTimer};

/// What is unanswered is repeated at each tick, and every third tick renews the lease.
const TICK: Duration = Duration::from_millis(333);
const TICKS_PER_RENEWAL: u32 = 3;
const CANDIDACY: Duration = Duration::from_secs(2);
/// Voters campaign at random moments within this of being free to, so that they seldom collide.
const MOST_JITTER: Duration = Duration::from_millis(750);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Candidate,
    /// A majority has granted the lease, but has yet to save the state that it goes on from.
    Elected,
    Held,
}

pub(super) struct Tenure<S> {
    pub stage: Stage,
    pub began: Instant,
    pub first_ballot: Ballot,
    /// It rises past any that a failed candidate has left at a voter.
    pub ballot: Ballot,
    /// It ends then, unless more grants come first.
    pub until: Instant,
    /// Each voter's latest grant, and those who have refused since.
    pub grants: BTreeMap<Address, Grant<S>>,
    pub refusers: BTreeSet<Address>,
    pub version: Option<Version>,
    pub state: Option<S>,
    pub unsent: Option<S>,
    pub is_saved: bool,
    pub has_reached_all: bool,
    renewed: Instant,
    ticks: u32,
}

impl<S: Clone> Tenure<S> {
    pub fn is_held(&self) -> bool {
        self.stage == Stage::Held
    }

    pub fn yields_to(&self, ask: &Ask<S>) -> bool {
        self.stage == Stage::Candidate && (ask.ballot > self.ballot || !ask.is_candidate)
    }

    /// The state, for a voter that lacks it and has granted the ballot that it is numbered under.
    fn save_for(&self, voter: Address) -> Option<Save<S>> {
        let (version, grant) = (self.version?, self.grants.get(&voter)?);
        (grant.ballot >= version.ballot && grant.version != Some(version)).then(|| Save {
            to_life: grant.life,
            version,
            state: self.state.clone(),
        })
    }

    fn is_answered_by(&self, voter: Address) -> bool {
        self.grants.get(&voter).is_some_and(|grant| {
            grant.asked >= self.renewed && self.version.is_none_or(|it| grant.version == Some(it))
        })
    }
}

impl<S: Message> Lease<S> {
    pub(super) fn campaign_later(&self, ctx: &mut Ctx<S>) {
        let wait = self.voter.free_at() - ctx.now();
        let jitter = ctx.rng().duration(Duration::ZERO..MOST_JITTER * self.terms().into());
        ctx.set_timer(LeaseTimer(Timer::Stand), wait + jitter);
    }

    pub(super) fn campaign(&mut self, ctx: &mut Ctx<S>) {
        let now = ctx.now();
        if self.tenure.is_some() || self.voter.has_granted() && !ctx.keeps(TAKE_OVER_LEASES) {
            return;
        } else if now < self.voter.free_at() {
            return self.campaign_later(ctx);
        }
        let ballot = self.next_ballot();
        self.tenure = Some(Tenure {
            stage: Stage::Candidate,
            began: now,
            first_ballot: ballot,
            ballot,
            until: now + CANDIDACY * self.terms().into(),
            grants: BTreeMap::new(),
            refusers: BTreeSet::new(),
            version: None,
            state: None,
            unsent: None,
            is_saved: false,
            has_reached_all: false,
            renewed: now,
            ticks: 0,
        });
        self.watch_expiry(ctx);
        self.renew(ctx);
    }

    pub(super) fn next_ballot(&mut self) -> Ballot {
        self.highest_round = self.highest_round.saturating_add(1);
        Ballot { round: self.highest_round, holder: self.me }
    }

    pub(super) fn tick(&mut self, ctx: &mut Ctx<S>) {
        let Some(tenure) = &mut self.tenure else { return };
        tenure.ticks += 1;
        if tenure.ticks >= TICKS_PER_RENEWAL {
            // One state at a time, lest on slow links none is ever acknowledged.
            if tenure.is_saved {
                self.propose_unsent(ctx);
            }
            return self.renew(ctx);
        }
        ctx.set_timer(LeaseTimer(Timer::Tick), TICK);
        let silent =
            Vec::from_iter(self.voters.iter().copied().filter(|&it| !tenure.is_answered_by(it)));
        let is_needed = tenure.stage == Stage::Candidate || 2 * silent.len() >= self.voters.len();
        // On a slow link the answers cannot have come yet, and the next renewal will do as a repeat.
        if is_needed && TICK * tenure.ticks >= self.round_trip {
            silent.into_iter().for_each(|voter| self.ask(ctx, voter));
        }
        self.count(ctx);
    }

    pub(super) fn renew(&mut self, ctx: &mut Ctx<S>) {
        let Some(tenure) = &mut self.tenure else { return };
        (tenure.renewed, tenure.ticks) = (ctx.now(), 0);
        ctx.set_timer(LeaseTimer(Timer::Tick), TICK);
        self.voters.clone().into_iter().for_each(|voter| self.ask(ctx, voter));
    }

    fn ask(&mut self, ctx: &mut Ctx<S>, voter: Address) {
        let Some(tenure) = &self.tenure else { return };
        let (ballot, is_candidate) = (tenure.ballot, tenure.stage == Stage::Candidate);
        let ask = Ask {
            ballot,
            sent: ctx.now(),
            terms: self.terms(),
            is_candidate,
            save: tenure.save_for(voter),
        };
        self.send(ctx, voter, Body::Ask(ask));
    }

    pub(super) fn propose_unsent(&mut self, ctx: &mut Ctx<S>) {
        let Some(tenure) = &mut self.tenure else { return };
        if let (Some(state), Some(version)) = (tenure.unsent.take(), &mut tenure.version) {
            version.serial += 1;
            (tenure.state, tenure.is_saved) = (Some(state), false);
            ctx.observe(LeaseProposed { lease: self.name, state: hash(&tenure.state) });
        }
    }

    pub(super) fn watch_expiry(&self, ctx: &mut Ctx<S>) {
        if let Some(tenure) = &self.tenure {
            ctx.set_timer(LeaseTimer(Timer::Expiry), tenure.until - ctx.now());
        }
    }

    /// Comes before all else, so that no late grant can bridge a gap in which another held it.
    pub(super) fn expire_if_due(&mut self, ctx: &mut Ctx<S>) {
        if let Some(tenure) = self.tenure.as_mut().filter(|tenure| ctx.now() >= tenure.until) {
            // Its state may be out of date by now, and must not reach a voter that has been wiped.
            tenure.version = None;
            self.step_down(ctx);
        }
    }

    pub(super) fn step_down(&mut self, ctx: &mut Ctx<S>) {
        let Some(tenure) = self.tenure.take() else { return };
        if tenure.is_held() {
            ctx.observe(LeaseLost { lease: self.name });
            // An application that has yet to hear that it had the lease need hear neither.
            if self.events.pop_back().is_none() {
                self.events.push_back(LeaseEvent::Lost);
            }
        }
        for voter in self.voters.clone() {
            let release = Body::Release { ballot: tenure.ballot, save: tenure.save_for(voter) };
            self.send(ctx, voter, release);
        }
        self.campaign_later(ctx);
    }
}

pub(super) fn hash<S: Message>(state: &Option<S>) -> Option<u64> {
    state.as_ref().map(|state| Digest::of(state).hash())
}
