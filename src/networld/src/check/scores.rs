//! Follows every point from its award to the indexing servers.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Fact, Instant, PeerId};
use sandtable_sim::check::Convergence;
use sandtable_sim::sim::{Check, Life, Monitor, Status};

use crate::facts::{Acknowledged, Awarded, Tallied};
use crate::index::{COPIES, Server};
use crate::wire::Tally;

const ONCE: &str = "scores-count-once";
const SURVIVE: &str = "scores-survive";

/// `scores-count-once`: no server has more points than were awarded.
/// `scores-survive`: two servers have held what is acknowledged, and one still does. If faults
/// have wiped two servers' disks, the run is `lost` instead.
/// `scores-converge`: once faults stop, every server has all the acknowledged points that any
/// running one has.
pub struct Scores {
    servers: usize,
    accounts: BTreeMap<(Endpoint, Address), Account>,
    /// The acknowledged points that each server was to have after the disturbance at `due_since`.
    due: Vec<Tally>,
    due_since: Option<Instant>,
    convergence: Convergence,
}

#[derive(Default)]
struct Account {
    awarded: u32,
    acknowledged: u32,
    copies: BTreeMap<PeerId, Held>,
}

/// The most that a server has ever held, and what it holds now.
#[derive(Default)]
struct Held {
    ever: u32,
    now: u32,
}

impl Scores {
    /// For so many indexing servers. It demands agreement within `limit` of the last fault.
    pub fn new(servers: u32, limit: Duration) -> Self {
        Self {
            servers: servers as usize,
            accounts: BTreeMap::new(),
            due: Vec::new(),
            due_since: None,
            convergence: Convergence::new("scores-converge", limit),
        }
    }

    /// All points awarded, and how many of them are acknowledged.
    pub fn points(&self) -> (u64, u64) {
        let sum = |part: fn(&Account) -> u32| self.accounts.values().map(part).map(u64::from).sum();
        (sum(|account| account.awarded), sum(|account| account.acknowledged))
    }

    fn awarded_by_player(&self) -> BTreeMap<Address, u64> {
        let mut sums = BTreeMap::new();
        for (&(_, player), account) in &self.accounts {
            *sums.entry(player).or_default() += u64::from(account.awarded);
        }
        sums
    }
}

fn servers<'a>(check: &'a Check) -> impl Iterator<Item = (PeerId, &'a Server)> {
    let running = check.peers().filter(|&peer| check.is_running(peer));
    running.filter_map(|peer| Some((peer, check.actor(peer)?)))
}

impl Monitor for Scores {
    fn invariants(&self) -> Vec<&str> {
        vec![ONCE, SURVIVE, self.convergence.invariant()]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Awarded { issuer, player, points }) = fact.get() {
            let awarded = &mut self.accounts.entry((issuer, player)).or_default().awarded;
            *awarded = awarded.saturating_add(points);
        } else if let Some(&Tallied { issuer, player, total }) = fact.get() {
            let Account { awarded, copies, .. } =
                self.accounts.entry((issuer, player)).or_default();
            let held = copies.entry(peer).or_default();
            *held = Held { ever: total.max(held.ever), now: total };
            check.judged(ONCE, 1);
            if total > *awarded {
                let text =
                    format!("{peer} counts {total} of {issuer:?}'s {awarded} for {player:?}");
                check.violation(ONCE, text);
            }
        } else if let Some(&Acknowledged { issuer, player, total }) = fact.get() {
            let account = self.accounts.entry((issuer, player)).or_default();
            account.acknowledged = total;
            let held = account.copies.values().filter(|held| held.ever >= total).count();
            check.judged(SURVIVE, 1);
            if held < COPIES.min(self.servers) {
                let text = format!("{peer} took {total} for {player:?} as safe, on {held} server");
                check.violation(SURVIVE, text);
            }
        }
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        if change != Life::Wiped {
            return;
        }
        for ((issuer, player), account) in &mut self.accounts {
            account.copies.entry(peer).and_modify(|held| held.now = 0);
            let held = account.copies.values().map(|held| held.now).max().unwrap_or(0);
            if held < account.acknowledged {
                let text = format!("every disk with {issuer:?}'s points for {player:?} was wiped");
                return check.lost(SURVIVE, text);
            }
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let since = check.calm_since().map(|calm| calm.max(check.work_ended().unwrap_or(calm)));
        if since.is_some() && since != self.due_since {
            let within_reach = |account: &Account| {
                let running =
                    account.copies.iter().filter(|(server, _)| check.is_running(**server));
                running.map(|(_, held)| held.now).max().unwrap_or(0).min(account.acknowledged)
            };
            let due = self.accounts.iter().map(|(&(issuer, player), account)| Tally {
                issuer,
                player,
                total: within_reach(account),
            });
            self.due = due.collect();
            self.due_since = since;
        }
        self.convergence.judge(check, |check| {
            servers(check).find_map(|(peer, server)| {
                let due @ Tally { issuer, player, total } =
                    *self.due.iter().find(|&&due| server.total(due) < due.total)?;
                let held = server.total(due);
                check.blame(peer);
                Some(format!("{peer} has {held} of {issuer:?}'s {total} points for {player:?}"))
            })
        })
    }

    fn on_end(&mut self, check: &mut Check) {
        if self.accounts.is_empty() {
            [ONCE, SURVIVE].into_iter().for_each(|name| check.skip(name, "no points were awarded"));
        }
        let awarded = self.awarded_by_player();
        let flaw = servers(check).find_map(|(peer, server)| {
            let (player, most) = awarded.iter().find(|&(&it, &most)| server.score(it) > most)?;
            Some(format!("{peer} gives {player:?} {} points of {most}", server.score(*player)))
        });
        flaw.into_iter().for_each(|flaw| check.violation(ONCE, flaw));
    }
}
