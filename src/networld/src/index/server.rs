//! An indexing server. It keeps reports in memory, and tallies on its disk too.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Instant};

use crate::FrameworkConfig;
use crate::facts::Tallied;
use crate::safeguards::{EXPIRE_REPORTS, MERGE_TALLIES, SHARE_TALLIES};
use crate::wire::{CoreCtx, Directory, FrameworkTimer, Report, Signal, Tally};

const PULL_PERIOD: Duration = Duration::from_secs(2);
const TALLIES_PER_PULL: usize = 64;
const HIGH_SCORES: usize = 8;
const MOST_PEERS_LISTED: usize = 64;
const ON_DISK: &str = "networld tally ";

pub(crate) struct Server {
    life: u32,
    report_life: Duration,
    reports: BTreeMap<Address, Received>,
    /// The place in `log` of each issuer's tally for each player.
    places: BTreeMap<(Endpoint, Address), u64>,
    /// Every tally, in the order of its last change, so that others can ask for what is new.
    log: BTreeMap<u64, Tally>,
    changes: u64,
    scores: BTreeMap<Address, u64>,
    /// How far each other server's log has been read.
    read: BTreeMap<Address, Cursor>,
}

struct Received {
    report: Report,
    at: Instant,
}

/// A place in the log of one life of a server.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    life: u32,
    after: u64,
}

impl Server {
    pub fn new(me: Endpoint, servers: &[Address], config: &FrameworkConfig) -> Self {
        let others = servers.iter().filter(|&&server| server != me.address);
        Self {
            life: me.life,
            report_life: config.report.saturating_mul(2).saturating_add(config.patience),
            reports: BTreeMap::new(),
            places: BTreeMap::new(),
            log: BTreeMap::new(),
            changes: 0,
            scores: BTreeMap::new(),
            read: others.map(|&server| (server, Cursor::default())).collect(),
        }
    }

    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        self.reports.values().map(|received| &received.report)
    }

    pub fn score(&self, player: Address) -> u64 {
        self.scores.get(&player).copied().unwrap_or(0)
    }

    pub fn on_start(&mut self, ctx: &mut CoreCtx) {
        for key in ctx.disk().keys().iter().filter(|key| key.starts_with(ON_DISK)) {
            let Some(tally @ Tally { issuer, player, total }) = ctx.disk().read(key) else {
                continue;
            };
            self.enter(tally);
            // A crash may have spared the write, and cut off the word of it.
            ctx.observe(Tallied { issuer, player, total });
        }
        ctx.set_timer(FrameworkTimer::Pull, PULL_PERIOD);
    }

    pub fn on_report(&mut self, now: Instant, report: Report) {
        let known = self.reports.get(&report.peer.address);
        if known.is_none_or(|Received { report: old, .. }| {
            (old.peer, old.serial) < (report.peer, report.serial)
        }) {
            self.reports.insert(report.peer.address, Received { report, at: now });
        }
    }

    /// What it holds of the same issuer's points for the same player.
    pub fn total(&self, Tally { issuer, player, .. }: Tally) -> u32 {
        self.places.get(&(issuer, player)).map_or(0, |place| self.log[place].total)
    }

    pub fn store(&mut self, ctx: &mut CoreCtx, tally: Tally) {
        let (Tally { issuer, player, total }, held) = (tally, self.total(tally));
        let total = if ctx.keeps(MERGE_TALLIES) { held.max(total) } else { held + total };
        if total > held {
            self.enter(Tally { total, ..tally });
            ctx.disk().write(format!("{ON_DISK}{issuer:?} {player:?}"), Tally { total, ..tally });
            ctx.disk().sync();
            ctx.observe(Tallied { issuer, player, total });
        }
    }

    fn enter(&mut self, tally: Tally) {
        *self.scores.entry(tally.player).or_default() += u64::from(tally.total - self.total(tally));
        self.changes += 1;
        if let Some(old) = self.places.insert((tally.issuer, tally.player), self.changes) {
            self.log.remove(&old);
        }
        self.log.insert(self.changes, tally);
    }

    /// Asks the other servers for what is new, and forgets peers that have fallen silent.
    pub fn pull(&mut self, ctx: &mut CoreCtx) {
        if ctx.keeps(EXPIRE_REPORTS) {
            self.reports.retain(|_, received| ctx.now() - received.at < self.report_life);
        }
        if ctx.keeps(SHARE_TALLIES) {
            for (&server, &Cursor { life, after }) in &self.read {
                ctx.send(server, Signal::Pull { life, after });
            }
        }
        ctx.set_timer(FrameworkTimer::Pull, PULL_PERIOD);
    }

    pub fn on_signal(&mut self, ctx: &mut CoreCtx, from: Address, signal: Signal) {
        match signal {
            Signal::Consult { around, rooms } => {
                ctx.send(from, Signal::Directory(Box::new(self.directory(from, around, rooms))));
            }
            Signal::Pull { life, after } => {
                let after = if life == self.life { after } else { 0 };
                let news = Vec::from_iter(self.log.range(after + 1..).take(TALLIES_PER_PULL));
                if let Some(&(&until, _)) = news.last() {
                    let tallies = news.into_iter().map(|(_, &tally)| tally).collect();
                    ctx.send(from, Signal::Tallies { life: self.life, after, until, tallies });
                }
            }
            Signal::Tallies { life, after, until, tallies } => {
                let is_full = tallies.len() == TALLIES_PER_PULL;
                tallies.into_iter().for_each(|tally| self.store(ctx, tally));
                let Some(read) = self.read.get_mut(&from) else { return };
                let end = Cursor { life, after: until };
                if end > *read && (after == 0 || Cursor { life, after } <= *read) {
                    *read = end;
                    if is_full {
                        ctx.send(from, Signal::Pull { life, after: until });
                    }
                }
            }
            _ => {}
        }
    }

    fn directory(&self, asker: Address, around: Address, rooms: u32) -> Directory {
        let mut high_scores = Vec::from_iter(self.scores.iter().map(|(&who, &score)| (who, score)));
        high_scores.sort_by_key(|&(_, score)| Reverse(score));
        high_scores.truncate(HIGH_SCORES);
        Directory { high_scores, score: self.score(asker), peers: self.near(around, rooms) }
    }

    /// Breadth first from one peer, and then any that it cannot reach.
    fn near(&self, around: Address, rooms: u32) -> Vec<Report> {
        let (mut found, mut expanded) = (Vec::<&Report>::new(), 0);
        let mut roots = [around].into_iter().chain(self.reports.keys().copied());
        let most = MOST_PEERS_LISTED.min(rooms as usize);
        while found.len() < most {
            let next = match found.get(expanded) {
                Some(report) => Vec::from_iter(report.links.iter().map(|link| link.to)),
                None => match roots.next() {
                    Some(root) => vec![root],
                    None => break,
                },
            };
            expanded = found.len().min(expanded + 1);
            for Received { report, .. } in next.iter().filter_map(|peer| self.reports.get(peer)) {
                if found.iter().all(|known| known.peer != report.peer) {
                    found.push(report);
                }
            }
        }
        found.into_iter().take(most).cloned().collect()
    }
}
