//! A peer's part in a round: it sends out the regions that it owns, and matches those that come.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Address, Ctx, Shared};

use super::holdings::Holdings;
use super::message::{Findings, Plan, Round};
use super::{MatchingPeer, MatchingTimer, Message};
use crate::interest::facts::Worked;
use crate::interest::map::UnitMap;
use crate::interest::safeguards::{DROP_MOVED_UNITS, REPORT_IN_ONE_UNIT, WAIT_FOR_OWNERS};
use crate::interest::{Changes, Entry, Pair};
use crate::overlay::Endpoint;

#[derive(Default)]
pub(super) struct Worker<const D: usize> {
    plan: Option<Shared<Plan>>,
    rounds_joined: u64,
    outbox: BTreeMap<Address, Vec<Entry<D>>>,
    /// Each owner's latest regions. They may come before the plan does.
    inbox: BTreeMap<Address, Batch<D>>,
    holdings: Holdings<D>,
    matched: Option<LastMatch>,
    findings: Option<Findings>,
    compute: Duration,
}

/// The last round that a worker matched, and its pairs then.
struct LastMatch {
    round: Round,
    pairs: Vec<Pair>,
}

struct Batch<const D: usize> {
    /// The owner's life and count of rounds, by which a batch that was overtaken is known.
    age: (u32, u64),
    round: Round,
    regions: Shared<Vec<Entry<D>>>,
}

impl<const D: usize> Worker<D> {
    pub fn round(&self) -> Option<Round> {
        self.plan.as_ref().map(|plan| plan.round)
    }

    pub fn map(&self) -> Option<&UnitMap> {
        self.plan.as_ref().map(|plan| &plan.map)
    }
}

impl<const D: usize> MatchingPeer<D> {
    pub(super) fn join_round(&mut self, ctx: &mut Ctx<Self>, plan: Shared<Plan>) {
        ctx.cancel_timer(MatchingTimer::Hashed);
        ctx.cancel_timer(MatchingTimer::Matched);
        let worker = &mut self.worker;
        let units = self.config.units_in_use();
        let me = self.me.address;
        (worker.plan, worker.findings) = (Some(plan.clone()), None);
        worker.rounds_joined += 1;
        self.homes.clone_from(&plan.homes);
        if !plan.workers.contains(&self.me) {
            return;
        }
        let (peers, shares) = (plan.addresses(), self.homes.len() as u32);
        let owned = (0..).zip(self.homes.iter().copied()).filter(|&(share, home)| {
            let successor = peers[share as usize % peers.len()];
            me == if peers.binary_search(&home).is_ok() { home } else { successor }
        });
        worker.outbox = peers.iter().map(|&peer| (peer, Vec::new())).collect();
        let (mut work, mut copies) = (0, 0);
        for entry @ (.., region) in
            owned.flat_map(|(share, _)| self.config.source.share(plan.step, share, shares))
        {
            for holder in units.touched_by(&region).map(|unit| plan.map.0[unit as usize]) {
                work += 1;
                if let Some(batch) =
                    worker.outbox.get_mut(&holder).filter(|it| it.last() != Some(&entry))
                {
                    batch.push(entry);
                    copies += u64::from(holder != me);
                }
            }
        }
        worker.compute = self.config.cost(work, copies);
        ctx.work(MatchingTimer::Hashed, worker.compute);
    }

    pub(super) fn send_regions(&mut self, ctx: &mut Ctx<Self>) {
        let Some(plan) = self.worker.plan.clone() else { return };
        let (round, count) = (plan.round, self.worker.rounds_joined);
        for (&to, regions) in
            plan.workers.iter().zip(std::mem::take(&mut self.worker.outbox).into_values())
        {
            self.send(ctx, to, Message::Regions { round, count, regions: Shared::new(regions) });
        }
    }

    pub(super) fn on_regions(
        &mut self,
        ctx: &mut Ctx<Self>,
        from: Endpoint,
        round: Round,
        count: u64,
        regions: Shared<Vec<Entry<D>>>,
    ) {
        let (worker, age) = (&mut self.worker, (from.life, count));
        if worker.inbox.get(&from.address).is_none_or(|held| held.age < age) {
            worker.inbox.insert(from.address, Batch { age, round, regions });
        }
        let Some(plan) = worker.plan.clone().filter(|plan| plan.round == round) else { return };
        let has_come =
            |it: &Endpoint| worker.inbox.get(&it.address).is_some_and(|it| it.round == round);
        let is_due = worker.matched.as_ref().is_none_or(|last| last.round != round);
        if is_due && (plan.workers.iter().all(has_come) || !ctx.keeps(WAIT_FOR_OWNERS)) {
            self.match_units(ctx, &plan);
        }
    }

    fn match_units(&mut self, ctx: &mut Ctx<Self>, plan: &Plan) {
        let worker = &mut self.worker;
        let units = self.config.units_in_use();
        let me = self.me.address;
        let batches = || worker.inbox.iter().filter(|(_, batch)| batch.round == plan.round);
        let copies =
            batches().filter(|(from, _)| **from != me).map(|(_, it)| it.regions.len() as u64).sum();
        let is_mine = |unit: u32| plan.map.0[unit as usize] == me;
        worker.holdings.forget(|unit| !is_mine(unit) && ctx.keeps(DROP_MOVED_UNITS));
        let regions = batches().flat_map(|(_, batch)| batch.regions.iter());
        let loads = worker.holdings.step(&units, is_mine, regions);
        let pairs = worker.holdings.pairs(&units, ctx.keeps(REPORT_IN_ONE_UNIT));

        let base = worker.matched.take().filter(|last| Some(last.round) == plan.follows);
        let Changes { began, ended } =
            Changes::between(base.as_ref().map_or(&[], |it| &it.pairs), &pairs);
        let compute = self.config.cost(loads.iter().map(|&(_, work, _)| work).sum(), copies);
        worker.findings = Some(Findings { is_whole: base.is_none(), began, ended, loads, copies });
        worker.matched = Some(LastMatch { round: plan.round, pairs });
        worker.compute = worker.compute.saturating_add(compute);
        ctx.work(MatchingTimer::Matched, compute);
    }

    pub(super) fn send_report(&mut self, ctx: &mut Ctx<Self>) {
        let Some((plan, findings)) = self.worker.plan.clone().zip(self.worker.findings.take())
        else {
            return;
        };
        ctx.observe(Worked { step: plan.step, compute: self.worker.compute });
        let report = Message::Report { round: plan.round, findings: Shared::new(findings) };
        self.send(ctx, plan.round.coordinator, report);
    }
}
