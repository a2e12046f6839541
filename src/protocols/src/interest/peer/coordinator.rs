//! The coordinator: it plans each round, gathers the reports, and balances the load.

use std::collections::{BTreeMap, BTreeSet};

use sandtable_sim::actor::{Address, Ctx, Instant, Shared};

use super::message::{Findings, Plan, Round};
use super::{MatchingPeer, MatchingTimer, Message};
use crate::interest::facts::{Leading, Matched, Moved, Planned, Surveyed};
use crate::interest::map::UnitMap;
use crate::interest::safeguards::REBUILD_UNITS;
use crate::interest::{Changes, Pair};
use crate::overlay::Endpoint;

#[derive(Default)]
pub(super) struct Coordinator {
    /// Each member, with the pairs that it last reported.
    members: BTreeMap<Endpoint, Vec<Pair>>,
    map: UnitMap,
    plan: Option<Shared<Plan>>,
    began: Option<Instant>,
    awaited: BTreeSet<Endpoint>,
    /// Each unit's work in this round.
    work: Vec<u64>,
    /// The same, but for a unit that was just built, whose work says little about its next step.
    loads: Vec<u64>,
    copies: u64,
}

impl<const D: usize> MatchingPeer<D> {
    pub(super) fn lead(&mut self, ctx: &mut Ctx<Self>, others: impl IntoIterator<Item = Endpoint>) {
        let members = others.into_iter().chain([self.me]).map(|peer| (peer, Vec::new())).collect();
        let loads = vec![0; self.config.units_in_use().count() as usize];
        let map = self.worker.map().cloned().unwrap_or_default();
        self.coordinator = Some(Coordinator { members, map, loads, ..Coordinator::default() });
        ctx.observe(Leading { step: self.done });
        self.begin_round(ctx);
    }

    pub(super) fn begin_round(&mut self, ctx: &mut Ctx<Self>) {
        let (units, is_serial) = (self.config.units_in_use(), self.is_serial());
        let Some(lead) = &mut self.coordinator else { return };
        ctx.cancel_timer(MatchingTimer::NextStep);
        let follows = lead.plan.as_ref().filter(|_| lead.awaited.is_empty()).map(|it| it.round);
        let members = Vec::from_iter(lead.members.keys().copied());
        let workers = if is_serial { vec![self.me] } else { members.clone() };
        let addresses = Vec::from_iter(workers.iter().map(|worker| worker.address));
        if lead.map.0.is_empty() {
            lead.map = UnitMap::even(&units, &addresses);
        }
        if ctx.keeps(REBUILD_UNITS) {
            lead.map.hand_over(&addresses);
        }
        let is_new = |peer| lead.plan.as_ref().is_none_or(|last| !last.workers.contains(peer));
        for peer in workers.iter().filter(|&peer| is_new(peer)) {
            lead.map.split_for(&units, &addresses, peer.address);
        }
        self.rounds_begun += 1;
        let round = Round { coordinator: self.me, serial: self.rounds_begun };
        lead.awaited = workers.iter().copied().collect();
        let step = self.done;
        let plan = Shared::new(Plan {
            round,
            step,
            follows,
            workers,
            homes: self.homes.clone(),
            map: lead.map.clone(),
        });
        (lead.plan, lead.began) = (Some(plan.clone()), Some(ctx.now()));
        (lead.work, lead.copies) = (vec![0; lead.loads.len()], 0);
        ctx.observe(Planned { step });
        members.into_iter().for_each(|peer| self.send(ctx, peer, Message::Begin(plan.clone())));
    }

    /// Tells members that it lives, checks that they do, and calls for all other peers.
    pub(super) fn send_heartbeats(&mut self, ctx: &mut Ctx<Self>) {
        let Some(Coordinator { members, plan: Some(plan), .. }) = &self.coordinator else { return };
        let members = BTreeMap::from_iter(members.keys().map(|it| (it.address, *it)));
        let round = plan.round;
        for address in self.election.known.clone() {
            match members.get(&address) {
                None => self.send_once(ctx, address, Message::Call { done: self.done }),
                Some(&peer) if peer != self.me => {
                    self.send_once(ctx, address, Message::Beat { round });
                    self.wire(ctx, |link, ctx| link.probe(ctx, peer));
                }
                Some(_) => {}
            }
        }
    }

    pub(super) fn on_decline(&mut self, ctx: &mut Ctx<Self>, from: Endpoint, round: Round) {
        if self.coordinator.as_ref().is_some_and(|lead| lead.is_in(round)) {
            self.drop_member(ctx, from);
        }
    }

    /// Goes on without a peer. If the round under way may need it, the step is begun again.
    pub(super) fn drop_member(&mut self, ctx: &mut Ctx<Self>, peer: Endpoint) {
        let is_needed = !self.is_finished() && !self.is_serial();
        let Some(lead) = &mut self.coordinator else { return };
        if lead.members.remove(&peer).is_some() && !lead.awaited.is_empty() && is_needed {
            self.begin_round(ctx);
        }
    }

    pub(super) fn on_report(
        &mut self,
        ctx: &mut Ctx<Self>,
        from: Endpoint,
        round: Round,
        found: &Findings,
    ) {
        let Some(lead) = self.coordinator.as_mut().filter(|lead| lead.is_in(round)) else { return };
        let Some(pairs) = lead.members.get_mut(&from).filter(|_| lead.awaited.remove(&from)) else {
            return;
        };
        if found.is_whole {
            pairs.clear();
        }
        Changes { began: found.began.clone(), ended: found.ended.clone() }.apply_to(pairs);
        for &(unit, work, was_built) in &found.loads {
            lead.work[unit as usize] = work;
            if !was_built {
                lead.loads[unit as usize] = work;
            }
        }
        lead.copies += found.copies;
        if lead.awaited.is_empty() {
            self.finish_step(ctx);
        }
    }

    fn finish_step(&mut self, ctx: &mut Ctx<Self>) {
        let units = self.config.units_in_use();
        let Some(lead) = &mut self.coordinator else { return };
        let (Some(plan), Some(began)) = (lead.plan.clone(), lead.began) else { return };
        // A rival may have reported this step meanwhile.
        if plan.step == self.done {
            let mut pairs = Vec::from_iter(lead.members.values().flatten().copied());
            pairs.sort();
            let step = plan.step;
            ctx.observe(Surveyed {
                step,
                holders: plan.map.0.clone(),
                loads: lead.work.clone(),
                isolated: plan.map.isolated(&units),
                copies: lead.copies,
            });
            ctx.observe(Matched { step, pairs: Shared::new(pairs) });
        }
        lead.loads.iter_mut().zip(&lead.work).for_each(|(load, &work)| *load = work.min(*load));
        self.learn_done(ctx, plan.step + 1);
        if self.is_finished() {
            return self.broadcast(ctx, &Message::Finished);
        }
        self.prepare_next_step(ctx, &plan.addresses());
        ctx.set_timer(
            MatchingTimer::NextStep,
            self.config.interval.saturating_sub(ctx.now() - began),
        );
    }

    /// Newcomers are let in only here, so that one that cannot work costs a delay but never a step.
    fn prepare_next_step(&mut self, ctx: &mut Ctx<Self>, workers: &[Address]) {
        let (units, step) = (self.config.units_in_use(), self.done);
        let Some(lead) = &mut self.coordinator else { return };
        for (unit, from) in lead.map.balance(self.config.variant, &units, workers, &lead.loads) {
            ctx.observe(Moved { step, unit, from, to: lead.map.0[unit as usize] });
        }
        for peer in self.election.take_seekers() {
            if lead.members.keys().all(|member| member.address != peer.address) {
                lead.members.insert(peer, Vec::new());
            }
        }
    }
}

impl Coordinator {
    fn is_in(&self, round: Round) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.round == round)
    }
}
