//! A step: envelopes are renewed, regions enter units, and units match.

use fearless_simd::{Level, dispatch};

use super::ThreadedMatcher;
use super::envelope::Envelope;
use super::layout::Layout;
use super::slot::{Crossing, Slot};
use super::unit::{Scratch, Unit};
use crate::interest::{Changes, Pair, Region, RegionError, Role};

const SLOTS_PER_JOB: usize = if cfg!(test) { 16 } else { 2048 };
const UNITS_PER_JOB: usize = 8;
/// With fewer regions than this for each, waking a thread costs more than it saves.
const LEAST_PER_THREAD: usize = if cfg!(test) { 1 } else { 4096 };

/// The work units, and how well they suited the regions when they were laid out.
pub(super) struct Grid<const D: usize> {
    layout: Layout<D>,
    units: Vec<Unit<D>>,
    regions: usize,
    crowding: Option<Crowding>,
}

/// What grows when regions outgrow their units, or gather in a few.
#[derive(Clone, Copy)]
struct Crowding {
    members: usize,
    squares: u64,
}

/// Aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Worker<const D: usize> {
    escaped: Vec<u32>,
    crossings: Vec<Crossing<D>>,
    error: Option<RegionError>,
    scratch: Scratch<D>,
}

impl<const D: usize> ThreadedMatcher<D> {
    pub(super) fn advance(
        &mut self,
        place: impl Fn(Role, u64, &Region<D>) -> Region<D> + Sync,
    ) -> Option<RegionError> {
        let regions = self.slot_of.len();
        let threads = (regions / LEAST_PER_THREAD).clamp(1, self.workers.len());
        let (workers, layout) = (&mut self.workers[..threads], self.grid.layout);
        let jobs = self.slots.chunks_mut(SLOTS_PER_JOB).zip((0..).step_by(SLOTS_PER_JOB));
        let inspect =
            |it: &mut Worker<D>, (slots, first)| it.inspect(slots, first, &layout, &place);
        self.pool
            .share(workers, jobs, inspect, |it| it.crossings.sort_unstable_by_key(|it| it.slot));
        self.removed.iter().for_each(|&slot| self.slots[slot as usize].vacate());

        let mut crossings = Vec::new();
        workers.iter_mut().for_each(|worker| crossings.append(&mut worker.crossings));
        crossings.sort_by_key(|crossing| crossing.slot);
        let (mut gained, mut lost) = (Vec::new(), Vec::new());
        if !self.grid.admit(&crossings, regions) {
            lost.extend(self.grid.pairs());
            self.grid = Grid::suiting(&self.slots, regions);
            self.grid.fill(&mut self.slots);
        }

        let slots = &self.slots[..];
        let units = self.grid.layout.units;
        let level = Level::new();
        let step = |worker: &mut Worker<D>, some: &mut [Unit<D>]| {
            let mut rest = some;
            while let [unit, later @ ..] = rest {
                let (next, scratch) = (later.first(), &mut worker.scratch);
                dispatch!(level, simd => unit.step(simd, slots, &units, next, scratch));
                rest = later;
            }
        };
        self.pool.share(workers, self.grid.units.chunks_mut(UNITS_PER_JOB), step, |worker| {
            worker.scratch.gained.sort_unstable();
            worker.scratch.lost.sort_unstable();
        });
        for worker in workers.iter_mut() {
            gained.append(&mut worker.scratch.gained);
            lost.append(&mut worker.scratch.lost);
        }
        gained.sort();
        lost.sort();
        // A pair that one unit lost and another gained has not changed.
        self.changes = Changes::between(&lost, &gained);
        self.free.append(&mut self.removed);
        workers.iter_mut().filter_map(|it| it.error.take()).min_by_key(|it| (it.role, it.id))
    }
}

impl<const D: usize> Worker<D> {
    fn inspect(
        &mut self,
        slots: &mut [Slot<D>],
        first: u32,
        layout: &Layout<D>,
        place: &impl Fn(Role, u64, &Region<D>) -> Region<D>,
    ) {
        self.escaped.resize(SLOTS_PER_JOB, 0);
        let (escaped, mut count) = (&mut self.escaped[..], 0);
        for (index, slot) in slots.iter_mut().enumerate().filter(|(_, it)| it.region.is_present()) {
            // Called directly, since a call through the reference is not always inlined.
            let region = (*place)(slot.role, slot.id, &slot.region);
            let has_escaped = if region.is_sound() {
                slot.move_to(region, layout)
            } else {
                let errors = [self.error.take(), region.check(slot.role, slot.id).err()];
                self.error = errors.into_iter().flatten().min_by_key(|it| (it.role, it.id));
                slot.move_to(slot.region, layout)
            };
            escaped[count] = index as u32;
            count += usize::from(has_escaped);
        }
        for &index in &escaped[..count] {
            self.crossings.extend(slots[index as usize].renew(first + index, layout));
        }
    }
}

impl<const D: usize> Grid<D> {
    pub fn suiting(slots: &[Slot<D>], regions: usize) -> Self {
        let layout = Layout::suiting(slots, regions);
        let units = (0..layout.units.count()).map(|unit| Unit::new(layout.units.cell(unit)));
        Self { layout, units: units.collect(), regions, crowding: None }
    }

    pub fn pairs(&self) -> impl Iterator<Item = Pair> {
        self.units.iter().flat_map(|unit| &unit.pairs).copied()
    }

    fn fill(&mut self, slots: &mut [Slot<D>]) {
        for (slot, number) in slots.iter_mut().zip(0..).filter(|(it, _)| it.region.is_present()) {
            slot.envelope = Envelope::NONE;
            slot.renew(number, &self.layout).into_iter().for_each(|it| self.enter(&it));
        }
        self.crowding = Some(self.crowding());
    }

    /// Puts regions into the units that they have entered, unless the units no longer suit them.
    fn admit(&mut self, crossings: &[Crossing<D>], regions: usize) -> bool {
        let Some(at_first) = self.crowding else { return false };
        let entering: usize = crossings.iter().map(|crossing| crossing.to.count()).sum();
        if regions > 2 * self.regions
            || 2 * regions < self.regions
            || entering > 4 * at_first.members
        {
            return false;
        }
        crossings.iter().for_each(|crossing| self.enter(crossing));
        // Regions that have jumped count in their old units too, until those have stepped.
        let now = self.crowding();
        now.members <= 4 * at_first.members && now.squares <= 6 * at_first.squares
    }

    fn enter(&mut self, crossing: &Crossing<D>) {
        for unit in self.layout.units.within(crossing.to) {
            let unit = &mut self.units[unit as usize];
            if !crossing.from.is_some_and(|from| from.contains(unit.cell())) {
                unit.admit(crossing.role, crossing.slot);
            }
        }
    }

    fn crowding(&self) -> Crowding {
        let populations = || self.units.iter().map(Unit::population);
        let squares = populations().map(|members| (members as u64).pow(2)).sum();
        Crowding { members: populations().sum(), squares }
    }
}
