//! Keeps a camera's picture up to date.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::Instant;

use super::{Ctx, Lockstep, is_due};
use crate::overlay::Node;
use crate::world::facts::{Looking, Saw};
use crate::world::{Camera, Region, State, World, WorldMessage, WorldTimer};

const PAN_INTERVAL: Duration = Duration::from_millis(250);
const TICKS_BEFORE_LOOKING: u32 = 4;

pub(super) struct Watch<E> {
    camera: Camera,
    tiles: BTreeMap<Region, Tile<E>>,
}

/// One region of the picture.
struct Tile<E> {
    shown: Option<State<E>>,
    idle_ticks: u32,
}

impl<E> Watch<E> {
    pub fn new(camera: Camera) -> Self {
        Self { camera, tiles: BTreeMap::new() }
    }

    pub fn centre(&self, now: Instant) -> [f64; 2] {
        let [low, high] = self.camera.view_after(now - Instant::ZERO);
        [0, 1].map(|axis| f64::midpoint(low[axis], high[axis]))
    }

    pub fn stay_at(&mut self, point: [f64; 2]) {
        self.camera.stay_at(point);
    }

    pub fn regions(&self) -> impl Iterator<Item = Region> {
        self.tiles.keys().copied()
    }

    pub fn shown(&self) -> impl Iterator<Item = &State<E>> {
        self.tiles.values().filter_map(|tile| tile.shown.as_ref())
    }
}

impl<W: World> Lockstep<W> {
    pub(super) fn pan(&mut self, ctx: &mut Ctx<W>) {
        let Some(watch) = &mut self.watch else { return };
        ctx.set_timer(WorldTimer::Pan, PAN_INTERVAL);
        let view = watch.camera.view_after(ctx.now() - Instant::ZERO);
        let mut regions = Vec::from_iter(self.plan.grid.overlapping(view));
        regions.sort_unstable();
        if watch.tiles.keys().eq(&regions) {
            return;
        }
        ctx.observe(Looking { view });
        watch.tiles.retain(|region, _| regions.contains(region));
        for &region in &regions {
            watch.tiles.entry(region).or_insert(Tile { shown: None, idle_ticks: 0 });
        }
        // A channel that is new is looked at when Scribe has attached this peer to it.
        let is_subscribed = |region: &Region| self.channels.contains_key(&self.plan.key(*region));
        let blank = |region: &Region| watch.tiles[region].shown.is_none();
        let unseen: Vec<_> = regions.into_iter().filter(is_subscribed).filter(blank).collect();
        unseen.into_iter().for_each(|region| self.look_at(ctx, region));
        self.update_subscriptions(ctx);
    }

    pub(super) fn show(&mut self, ctx: &mut Ctx<W>, state: &State<W::Entity>) {
        let tile = self.watch.as_mut().and_then(|watch| watch.tiles.get_mut(&state.region));
        if let Some(tile) =
            tile.filter(|tile| tile.shown.as_ref().is_none_or(|old| old.step < state.step))
        {
            *tile = Tile { shown: Some(state.clone()), idle_ticks: 0 };
            ctx.observe(Saw { state: state.clone() });
        }
    }

    /// Asks a region's master for anything newer than the camera shows.
    pub(super) fn look_at(&self, ctx: &mut Ctx<W>, region: Region) {
        let Some(tile) = self.watch.as_ref().and_then(|watch| watch.tiles.get(&region)) else {
            return;
        };
        let step = tile.shown.as_ref().map_or(0, |state| state.step + 1);
        if step <= self.plan.steps {
            ctx.route(self.plan.key(region), WorldMessage::Look { region, step });
        }
    }

    pub(super) fn look_again(&mut self, ctx: &mut Ctx<W>) {
        let tiles = self.watch.iter_mut().flat_map(|watch| &mut watch.tiles);
        let idle = tiles.filter_map(|(&region, tile)| {
            tile.idle_ticks += 1;
            is_due(tile.idle_ticks, TICKS_BEFORE_LOOKING).then_some(region)
        });
        Vec::from_iter(idle).into_iter().for_each(|region| self.look_at(ctx, region));
    }

    pub(super) fn on_look(&mut self, ctx: &mut Ctx<W>, viewer: Node, region: Region, step: u32) {
        let newest = self.store.copies(region).iter().rfind(|copy| copy.replicated);
        if let Some(copy) = newest.filter(|copy| copy.state.step >= step) {
            ctx.send(viewer, WorldMessage::State(copy.state.clone()));
        }
    }
}
