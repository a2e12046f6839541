//! Matching in work units, on real threads.

mod envelope;
mod layout;
mod pool;
mod slot;
mod step;
mod unit;

use pool::Pool;
use rustc_hash::FxHashMap;
use slot::Slot;
use step::{Grid, Worker};

use super::{Changes, Pair, Region, RegionError, Role};

/// Matches many regions in `D` dimensions fast, on one thread or several.
///
/// It hashes regions into work units of its own choosing. A unit keeps the pairs that are close,
/// and tests only those at each step. Results, and their order, are the same on any number of
/// threads. For a few hundred regions, a [`SerialMatcher`](super::SerialMatcher) is lighter.
///
/// ```
/// use sandtable::interest::{Region, Role, ThreadedMatcher};
///
/// let mut matcher = ThreadedMatcher::new(2);
/// let place = |id: u64, time: f64| Region::around([id as f64 * time, 0.0], 1.0);
/// matcher.set(Role::Subscription, 0, place(0, 0.0))?;
/// for id in 1..=100 {
///     matcher.set(Role::Update, id, place(id, 0.0))?;
/// }
/// assert_eq!(matcher.step().began.len(), 100);
/// assert_eq!(matcher.step_with(|_role, id| place(id, 0.5))?.ended.len(), 97);
/// assert_eq!(matcher.pairs().count(), 3);
///
/// assert_eq!(matcher.get(Role::Subscription, 0), matcher.remove(Role::Subscription, 0));
/// matcher.step();
/// assert_eq!(matcher.changes().ended.len(), 3);
/// # Ok::<(), sandtable::interest::RegionError>(())
/// ```
pub struct ThreadedMatcher<const D: usize> {
    slot_of: FxHashMap<(Role, u64), u32>,
    slots: Vec<Slot<D>>,
    free: Vec<u32>,
    /// Units still name these slots, so they are free only after the next step.
    removed: Vec<u32>,
    grid: Grid<D>,
    workers: Vec<Worker<D>>,
    pool: Pool,
    changes: Changes,
}

impl<const D: usize> ThreadedMatcher<D> {
    /// A matcher with no regions, which uses up to so many threads, the caller's among them.
    pub fn new(threads: usize) -> Self {
        const { assert!(D > 0, "regions need a dimension") };
        let threads = threads.clamp(1, 1024);
        Self {
            slot_of: FxHashMap::default(),
            slots: Vec::new(),
            free: Vec::new(),
            removed: Vec::new(),
            grid: Grid::suiting(&[], 0),
            workers: (0..threads).map(|_| Worker::default()).collect(),
            pool: Pool::new(threads - 1),
            changes: Changes::default(),
        }
    }

    /// Adds, moves or resizes a region, from the next step on. An error changes nothing.
    pub fn set(&mut self, role: Role, id: u64, region: Region<D>) -> Result<(), RegionError> {
        region.check(role, id)?;
        let slot = *self.slot_of.entry((role, id)).or_insert_with(|| {
            let slot = self.free.pop().unwrap_or(self.slots.len() as u32);
            match self.slots.get_mut(slot as usize) {
                Some(place) => *place = Slot::new(role, id),
                None => self.slots.push(Slot::new(role, id)),
            }
            slot
        });
        self.slots[slot as usize].region = region;
        Ok(())
    }

    /// Removes a region from the next step on, and gives it if it was there.
    pub fn remove(&mut self, role: Role, id: u64) -> Option<Region<D>> {
        let slot = self.slot_of.remove(&(role, id))?;
        self.removed.push(slot);
        Some(std::mem::replace(&mut self.slots[slot as usize].region, Region::NOWHERE))
    }

    /// A region, as it was last set.
    pub fn get(&self, role: Role, id: u64) -> Option<Region<D>> {
        Some(self.slots[*self.slot_of.get(&(role, id))? as usize].region)
    }

    /// Matches the regions as they now are, and says what changed since the last step.
    pub fn step(&mut self) -> &Changes {
        self.advance(|_, _, region| *region);
        &self.changes
    }

    /// Asks where every region is now, on all threads, and then steps. When most regions move,
    /// this is much faster than [`set`](Self::set) for each.
    ///
    /// A bad region stays where it was. The step is taken all the same, and its result is in
    /// [`changes`](Self::changes); the error is that of the bad region with the least role and id.
    pub fn step_with(
        &mut self,
        place: impl Fn(Role, u64) -> Region<D> + Sync,
    ) -> Result<&Changes, RegionError> {
        let error = self.advance(
            #[inline(always)]
            |role, id, _| place(role, id),
        );
        error.map_or(Ok(&self.changes), Err)
    }

    /// What the last step changed.
    pub fn changes(&self) -> &Changes {
        &self.changes
    }

    /// The pairs that overlapped at the last step, unit by unit. They are stored, not searched for.
    pub fn pairs(&self) -> impl Iterator<Item = Pair> {
        self.grid.pairs()
    }
}
