//! How each peer spends its time.

use std::marker::PhantomData;
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor};

use crate::world::facts::{Began, Computed, Mastery};
use crate::world::{Grid, Plan, Region, World};

/// Splits each peer's time as the battle's paper does. It judges nothing.
///
/// A peer that is idle before a step *communicates* from when the last of that step's inputs was
/// computed, while those are replicated and delivered. Until then it *waits* for slower peers.
#[doc(hidden)]
pub struct Utilisation<W> {
    grid: Grid,
    /// For each region, its last even and odd steps.
    computed: Vec<[Completion; 2]>,
    peers: Vec<PeerTime>,
    world: PhantomData<W>,
}

/// When a step was first computed.
#[derive(Clone, Copy, Default)]
struct Completion {
    step: u32,
    at: Instant,
}

/// One peer's figures. The rest of the world's time, it waited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct PeerTime {
    /// How many regions it masters now.
    pub regions: u32,
    /// The time that it computed, in borrowed and unfinished steps too.
    pub compute: Duration,
    /// The time for which it was idle, though its next step's inputs had been computed.
    pub communication: Duration,
    /// When it last began or finished a step, or started.
    pub since: Instant,
    /// Whether it is amid a step.
    pub is_busy: bool,
    /// Whether it is paused.
    pub is_paused: bool,
}

impl PeerTime {
    /// Counts the part of a step that it has computed so far.
    fn settle(&mut self, now: Instant) {
        if self.is_busy {
            self.compute += now - std::mem::replace(&mut self.since, now);
        }
    }
}

impl<W: World> Utilisation<W> {
    /// A monitor for this world.
    pub fn new(plan: &Plan<W>) -> Self {
        let computed = vec![[Completion::default(); 2]; plan.grid.count()];
        Self { grid: plan.grid, computed, peers: Vec::new(), world: PhantomData }
    }

    /// The figures so far, by the peers' numbers.
    pub fn peers(&self) -> &[PeerTime] {
        &self.peers
    }

    fn peer(&mut self, peer: PeerId) -> &mut PeerTime {
        self.peers.resize(self.peers.len().max(peer.index() + 1), PeerTime::default());
        &mut self.peers[peer.index()]
    }

    fn completion(&mut self, region: Region, step: u32) -> &mut Completion {
        &mut self.computed[self.grid.index(region)][step as usize % 2]
    }
}

impl<W: World> Monitor for Utilisation<W> {
    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(vec!["Began", "Computed", "Mastery"])
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Began { region, step }) = fact.get() {
            let inputs = self.grid.around(region);
            let inputs_computed =
                inputs.map(|input| self.completion(input, step.saturating_sub(1)).at).max();
            let (now, time) = (check.now(), self.peer(peer));
            // Before the first step, the ring is forming.
            let ready = inputs_computed.filter(|_| step > 1).unwrap_or(now);
            time.communication += now - ready.max(time.since);
            (time.since, time.is_busy) = (now, true);
        } else if let Some(&Computed::<W::Entity> { region, step, .. }) = fact.get() {
            let now = check.now();
            let last = self.completion(region, step);
            if last.step < step {
                *last = Completion { step, at: now };
            }
            let time = self.peer(peer);
            time.compute += now - std::mem::replace(&mut time.since, now);
            time.is_busy = false;
        } else if let Some(&Mastery { taken, .. }) = fact.get() {
            let regions = &mut self.peer(peer).regions;
            *regions = regions.saturating_add_signed(if taken { 1 } else { -1 });
        }
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        let (now, time) = (check.now(), self.peer(peer));
        // A step stands still while its peer is paused.
        if time.is_paused && time.is_busy {
            time.since = now;
        }
        time.settle(now);
        time.is_paused = change == Life::Paused;
        if change == Life::Up || change.is_departure() {
            (time.regions, time.since, time.is_busy) = (0, now, false);
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        self.peers.iter_mut().filter(|it| !it.is_paused).for_each(|it| it.settle(check.now()));
    }
}
