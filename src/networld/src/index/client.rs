//! Sends a peer's reports and awards to every indexing server.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Instant};

use super::COPIES;
use crate::facts::{Acknowledged, Awarded};
use crate::outbox::Outbox;
use crate::safeguards::STORE_SCORES_TWICE;
use crate::wire::{CoreCtx, FrameworkTimer, Note, Report, Signal, Tally};
use crate::{FrameworkConfig, Monitoring, Notice};

/// Changes of links are gathered for this long before they are reported.
const BATCH_DELAY: Duration = Duration::from_secs(1);

pub(crate) struct Client {
    me: Endpoint,
    servers: Vec<Address>,
    period: Duration,
    next_report: Instant,
    reports: u32,
    /// One for each player to whom this life has given points.
    accounts: BTreeMap<Address, Account>,
    /// The place of the server to consult next.
    next_server: usize,
}

struct Account {
    total: u32,
    acknowledged: u32,
    /// The highest total that each server has said it holds.
    stored: Vec<u32>,
}

impl Client {
    pub fn new(me: Endpoint, servers: Vec<Address>, config: &FrameworkConfig) -> Self {
        Self {
            me,
            servers,
            period: config.report,
            next_report: Instant::NEVER,
            reports: 0,
            accounts: BTreeMap::new(),
            next_server: 0,
        }
    }

    pub fn on_start(&mut self, ctx: &mut CoreCtx) {
        self.next_server = ctx.rng().below(self.servers.len() as u64) as usize;
        self.report_soon(ctx);
    }

    pub fn report_soon(&mut self, ctx: &mut CoreCtx) {
        if self.next_report > ctx.now() + BATCH_DELAY {
            self.report_after(ctx, BATCH_DELAY);
        }
    }

    fn report_after(&mut self, ctx: &mut CoreCtx, most: Duration) {
        let wait = ctx.rng().duration(most * 3 / 4..most);
        self.next_report = ctx.now() + wait;
        ctx.set_timer(FrameworkTimer::Report, wait);
    }

    /// Also repeats the awards that are not yet safe, since the link gives up on a dead server.
    pub fn report(&mut self, ctx: &mut CoreCtx, outbox: &mut Outbox, monitoring: &Monitoring) {
        self.reports += 1;
        let (status, links) = (monitoring.status(), monitoring.links().collect());
        let report = Report { peer: self.me, serial: self.reports, status, links };
        self.servers.iter().for_each(|&server| outbox.send(server, Note::Report(report.clone())));
        let unsafe_yet = self.accounts.iter().filter(|(_, it)| it.acknowledged < it.total);
        unsafe_yet.for_each(|(&player, _)| self.submit(outbox, player));
        self.report_after(ctx, self.period);
    }

    pub fn award(&mut self, ctx: &mut CoreCtx, outbox: &mut Outbox, player: Address, points: u32) {
        let fresh = || Account { total: 0, acknowledged: 0, stored: vec![0; self.servers.len()] };
        let account = self.accounts.entry(player).or_insert_with(fresh);
        account.total = account.total.saturating_add(points);
        ctx.observe(Awarded { issuer: self.me, player, points });
        self.submit(outbox, player);
    }

    fn submit(&self, outbox: &mut Outbox, player: Address) {
        let Account { total, ref stored, .. } = self.accounts[&player];
        for (&server, _) in self.servers.iter().zip(stored).filter(|&(_, &held)| held < total) {
            outbox.send(server, Note::Tally(Tally { issuer: self.me, player, total }));
        }
    }

    pub fn on_stored(
        &mut self,
        ctx: &mut CoreCtx,
        outbox: &mut Outbox,
        from: Address,
        tally: Tally,
    ) {
        let Tally { issuer, player, total } = tally;
        let account = self.accounts.get_mut(&player).filter(|_| issuer == self.me);
        let place = self.servers.iter().position(|&server| server == from);
        let Some((account, place)) = account.zip(place) else { return };
        account.stored[place] = account.stored[place].max(total);
        let mut held = account.stored.clone();
        held.sort_unstable();
        let copies = if ctx.keeps(STORE_SCORES_TWICE) { COPIES } else { 1 };
        let safe = held[held.len().saturating_sub(copies)];
        if safe > account.acknowledged {
            ctx.observe(Acknowledged { issuer, player, total: safe });
            outbox.tell(Notice::Acknowledged(player, safe - account.acknowledged));
            account.acknowledged = safe;
        }
    }

    pub fn consult(&mut self, ctx: &mut CoreCtx, around: Address, rooms: u32) {
        ctx.send(self.servers[self.next_server], Signal::Consult { around, rooms });
        self.next_server = (self.next_server + 1) % self.servers.len();
    }

    pub fn on_answer(&mut self, from: Address) {
        self.next_server =
            self.servers.iter().position(|&it| it == from).unwrap_or(self.next_server);
    }
}
