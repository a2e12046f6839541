//! Each region ends up with one master, and keeps it while nothing fails.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Convergence, Life, Monitor, Status};

use super::name_peers;
use crate::overlay::Ownership;
use crate::overlay::check::Members;
use crate::world::facts::Mastery;
use crate::world::{Grid, Plan, Region};

/// Checks `one-master`: once faults stop, each region's only master is the closest peer to its
/// key. And `master-keeps-region`: masters change only within the repair limit of a disturbance.
pub struct OneMaster {
    grid: Grid,
    members: Members,
    masters: Vec<BTreeSet<PeerId>>,
    ever_mastered: Vec<bool>,
    changes: u64,
    limit: Duration,
    convergence: Convergence,
}

impl OneMaster {
    /// A checker for this world, with a limit such as
    /// [`REPAIR_LIMIT`](crate::overlay::check::REPAIR_LIMIT).
    pub fn new<W>(plan: &Plan<W>, limit: Duration) -> Self {
        Self {
            grid: plan.grid,
            members: Members::default(),
            masters: vec![BTreeSet::new(); plan.grid.count()],
            ever_mastered: vec![false; plan.grid.count()],
            changes: 0,
            limit,
            convergence: Convergence::new("one-master", limit),
        }
    }

    /// For a DHT with another rule than Pastry's.
    #[must_use]
    pub fn ruled_by(self, ownership: Ownership) -> Self {
        Self { members: Members::ruled_by(ownership), ..self }
    }

    /// How many times a peer has taken a region that had a master before.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    fn on_mastery(&mut self, check: &mut Check, peer: PeerId, region: Region, taken: bool) {
        let index = self.grid.index(region);
        let is_first = !std::mem::replace(&mut self.ever_mastered[index], true);
        self.changes += u64::from(taken && !is_first);
        _ = if taken {
            self.masters[index].insert(peer)
        } else {
            self.masters[index].remove(&peer)
        };
        let disturbed = self.members.last_disturbed(check);
        if !is_first && disturbed.is_none_or(|at| check.now() - at > self.limit) {
            let verb = if taken { "took over" } else { "gave up" };
            check.violation(
                "master-keeps-region",
                format!("{peer} {verb} {region}, though nothing had failed"),
            );
        }
    }
}

fn flaw(
    check: &Check,
    grid: Grid,
    masters: &[BTreeSet<PeerId>],
    members: &Members,
) -> Option<String> {
    grid.regions().zip(masters).find_map(|(region, masters)| {
        let closest = members.closest(check, region.key());
        let running = || masters.iter().copied().filter(|&peer| check.is_running(peer));
        (!running().eq(closest)).then(|| {
            running().chain(closest).take(1).for_each(|peer| _ = check.blame(peer));
            format!(
                "{region} is mastered by {}, but the closest is {}",
                name_peers(running()),
                name_peers(closest)
            )
        })
    })
}

impl Monitor for OneMaster {
    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        match fact.get() {
            Some(&Mastery { region, taken }) => self.on_mastery(check, peer, region, taken),
            None => self.members.on_fact(check, peer, fact),
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        self.members.on_life(peer, change);
        if change.is_departure() {
            self.masters.iter_mut().for_each(|masters| _ = masters.remove(&peer));
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.convergence.judge(check, |check| flaw(check, self.grid, &self.masters, &self.members))
    }
}
