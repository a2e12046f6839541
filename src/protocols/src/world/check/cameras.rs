//! Cameras show what they look at, and nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;
use std::time::Duration;

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Convergence, Life, Monitor, Status};

use crate::world::facts::{Looking, Saw};
use crate::world::{Grid, Plan, Region, World};

const THEIR_VIEW: &str = "cameras-see-their-view";

/// Checks `cameras-see-their-view`: a camera shows only regions that its view overlaps. And
/// `cameras-catch-up`: once the world has finished, each camera comes to show its last step.
pub struct CamerasFollow<W> {
    cameras: Cameras,
    world: PhantomData<W>,
}

/// The part that does not depend on the world's type, and so is compiled once.
struct Cameras {
    grid: Grid,
    last_step: u32,
    /// For each camera, the regions in view, each with the step shown.
    pictures: BTreeMap<PeerId, BTreeMap<Region, Option<u32>>>,
    caught_up: BTreeSet<PeerId>,
    states_seen: u64,
    convergence: Convergence,
}

impl<W: World> CamerasFollow<W> {
    /// A checker for this world, with a limit such as
    /// [`REPAIR_LIMIT`](crate::overlay::check::REPAIR_LIMIT).
    pub fn new(plan: &Plan<W>, limit: Duration) -> Self {
        let cameras = Cameras {
            grid: plan.grid,
            last_step: plan.steps,
            pictures: BTreeMap::new(),
            caught_up: BTreeSet::new(),
            states_seen: 0,
            convergence: Convergence::new("cameras-catch-up", limit),
        };
        Self { cameras, world: PhantomData }
    }

    /// How many states all cameras have shown.
    pub fn states_seen(&self) -> u64 {
        self.cameras.states_seen
    }
}

impl<W: World> Monitor for CamerasFollow<W> {
    fn invariants(&self) -> Vec<&str> {
        vec![THEIR_VIEW, self.cameras.convergence.invariant()]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Looking", "Saw"]
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(self.needs_facts())
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Looking { view }) = fact.get() {
            self.cameras.on_looking(peer, view);
        } else if let Some(Saw::<W::Entity> { state }) = fact.get() {
            self.cameras.on_saw(check, peer, state.region, state.step);
        }
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        // A live peer's last words may be heard after its death.
        let is_over = if check.is_live() { change == Life::Up } else { change.is_departure() };
        if is_over {
            self.cameras.pictures.remove(&peer);
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.cameras.judge(check)
    }

    fn on_end(&mut self, check: &mut Check) {
        if self.cameras.pictures.is_empty() {
            self.invariants().into_iter().for_each(|name| check.skip(name, "no peer has a camera"));
        }
    }
}

impl Cameras {
    fn on_looking(&mut self, peer: PeerId, view: [[f64; 2]; 2]) {
        let old = self.pictures.remove(&peer).unwrap_or_default();
        let regions = self.grid.overlapping(view);
        let picture = regions.map(|region| (region, old.get(&region).copied().flatten()));
        self.pictures.insert(peer, picture.collect());
    }

    fn on_saw(&mut self, check: &mut Check, peer: PeerId, region: Region, step: u32) {
        self.states_seen += 1;
        check.judged(THEIR_VIEW, 1);
        let Some(shown) = self.pictures.entry(peer).or_default().get_mut(&region) else {
            let message = format!("{peer}'s camera shows {region}, which is not in its view");
            return check.violation(THEIR_VIEW, message);
        };
        *shown = Some(step);
        // A fast camera never has its whole view at once, so it need only keep up in part.
        if step == self.last_step {
            self.caught_up.insert(peer);
        }
    }

    fn judge(&mut self, check: &mut Check) -> Status {
        if check.work_ended().is_none() || self.pictures.is_empty() {
            return Status::Watching;
        }
        self.convergence.judge(check, |check| {
            let mut running = self.pictures.iter().filter(|&(&peer, _)| check.is_running(peer));
            running.find_map(|(peer, picture)| {
                let is_behind = |shown: &Option<u32>| match shown {
                    Some(step) => *step < self.last_step,
                    None => !self.caught_up.contains(peer),
                };
                let (region, _) = picture.iter().find(|(_, shown)| is_behind(shown))?;
                check.blame(*peer);
                Some(format!("{peer}'s camera does not show the last step of {region}"))
            })
        })
    }
}
