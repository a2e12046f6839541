//! Serial matching by sorted end points: the SIM of Liu and Theodoropoulos.

mod ends;

use std::collections::BTreeMap;

use ends::Ends;

use super::join::{Item, join};
use super::{Changes, Pair, Region, RegionError, Role};

/// Matches regions in `D` dimensions on one thread. A new one allocates nothing.
///
/// A step costs time in proportion to the regions and to the end points that pass each other. When
/// too many do, it matches from scratch instead, so no step is quadratic unless its pairs are.
///
/// ```
/// use sandtable::interest::{Pair, Region, Role, SerialMatcher};
///
/// let mut matcher = SerialMatcher::new();
/// matcher.set(Role::Update, 7, Region::around([0.0, 0.0], 1.0))?;
/// matcher.set(Role::Subscription, 9, Region::around([5.0, 0.0], 10.0))?;
/// assert_eq!(matcher.step().began, [Pair { update: 7, subscription: 9 }]);
///
/// matcher.set(Role::Update, 7, Region::around([16.0, 0.0], 1.0))?;
/// assert_eq!(matcher.step().ended, [Pair { update: 7, subscription: 9 }]);
/// assert!(matcher.pairs().is_empty() && matcher.work() > 0);
///
/// matcher.retain(|role, _id| role == Role::Update);
/// assert_eq!((matcher.regions().count(), matcher.get(Role::Subscription, 9)), (1, None));
/// # Ok::<(), sandtable::interest::RegionError>(())
/// ```
#[derive(Clone, Debug)]
pub struct SerialMatcher<const D: usize> {
    slot_of: BTreeMap<(Role, u64), u32>,
    slots: Vec<Slot<D>>,
    free: Vec<u32>,
    axes: [Ends; D],
    pairs: Vec<Pair>,
    work: u64,
}

#[derive(Clone, Debug)]
struct Slot<const D: usize> {
    role: Role,
    id: u64,
    /// Where it was at the last step.
    before: Region<D>,
    now: Region<D>,
}

impl<const D: usize> Default for SerialMatcher<D> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const D: usize> SerialMatcher<D> {
    /// A matcher with no regions.
    pub fn new() -> Self {
        const { assert!(D > 0, "regions need a dimension") };
        let (slot_of, axes) = (BTreeMap::new(), std::array::from_fn(|_| Ends::default()));
        Self { slot_of, slots: Vec::new(), free: Vec::new(), axes, pairs: Vec::new(), work: 0 }
    }

    /// Adds, moves or resizes a region, from the next step on. An error changes nothing.
    pub fn set(&mut self, role: Role, id: u64, region: Region<D>) -> Result<(), RegionError> {
        region.check(role, id)?;
        let slot = *self.slot_of.entry((role, id)).or_insert_with(|| {
            let vacant = Slot { role, id, before: Region::NOWHERE, now: Region::NOWHERE };
            let slot = self.free.pop().unwrap_or(self.slots.len() as u32);
            match self.slots.get_mut(slot as usize) {
                Some(place) => *place = vacant,
                None => self.slots.push(vacant),
            }
            slot
        });
        self.slots[slot as usize].now = region;
        Ok(())
    }

    /// Removes a region from the next step on, and gives it if it was there.
    ///
    /// ```
    /// use sandtable::interest::{Region, Role, SerialMatcher};
    ///
    /// let (mut matcher, region) = (SerialMatcher::new(), Region::around([0.0, 0.0], 1.0));
    /// matcher.set(Role::Update, 7, region)?;
    /// assert_eq!(matcher.remove(Role::Update, 7), Some(region));
    /// assert_eq!(matcher.remove(Role::Update, 7), None);
    /// # Ok::<(), sandtable::interest::RegionError>(())
    /// ```
    pub fn remove(&mut self, role: Role, id: u64) -> Option<Region<D>> {
        let slot = &mut self.slots[*self.slot_of.get(&(role, id))? as usize];
        Some(std::mem::replace(&mut slot.now, Region::NOWHERE)).filter(Region::is_present)
    }

    /// Removes every region for which `keep` is false.
    pub fn retain(&mut self, mut keep: impl FnMut(Role, u64) -> bool) {
        let present = self.slots.iter_mut().filter(|slot| slot.now.is_present());
        present.filter(|slot| !keep(slot.role, slot.id)).for_each(|it| it.now = Region::NOWHERE);
    }

    /// A region, as it was last set.
    pub fn get(&self, role: Role, id: u64) -> Option<Region<D>> {
        Some(self.slots[*self.slot_of.get(&(role, id))? as usize].now).filter(Region::is_present)
    }

    /// Every region as it was last set, in order of role and id.
    pub fn regions(&self) -> impl Iterator<Item = (Role, u64, Region<D>)> {
        let slots = self.slot_of.values().map(|&slot| &self.slots[slot as usize]);
        slots.filter(|slot| slot.now.is_present()).map(|slot| (slot.role, slot.id, slot.now))
    }

    /// The pairs that overlapped at the last step, in order of update and then subscription.
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    /// The end points visited and swapped, and the comparisons made, in the last step. It is the
    /// same on every machine, so it can be charged as simulated time.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// Matches the regions as they now are, and says what changed since the last step.
    pub fn step(&mut self) -> Changes {
        let ends = 2 * (D * self.slot_of.len()) as u64;
        self.work = ends;
        for (axis, ends) in self.axes.iter_mut().enumerate() {
            ends.refresh(axis, |slot| &self.slots[slot as usize].now);
        }
        let followed = self.follow_ends(2 * ends * u64::from((ends + 2).ilog2()) + 1);
        self.sort_in_newcomers(followed.is_none());
        let changes = match followed {
            Some(changes) => self.add_comings_and_goings(changes),
            None => {
                let mut now = self.match_afresh(|_| true, |_| true);
                now.sort_unstable();
                Changes::between(&self.pairs, &now)
            }
        };
        changes.apply_to(&mut self.pairs);
        self.slot_of.retain(|_, &mut number| {
            let slot = &mut self.slots[number as usize];
            slot.before = slot.now;
            self.free.extend((!slot.now.is_present()).then_some(number));
            slot.now.is_present()
        });
        changes
    }

    /// The changes among regions that stayed, unless that takes more than `budget` swaps.
    fn follow_ends(&mut self, budget: u64) -> Option<Changes> {
        let (mut changes, mut left) = (Changes::default(), budget);
        let mut crossed = |first: u32, second: u32| {
            let (a, b) = (&self.slots[first as usize], &self.slots[second as usize]);
            let overlaps = a.now.overlaps(&b.now);
            if (a.role != b.role) & (overlaps != a.before.overlaps(&b.before)) {
                let (update, subscription) =
                    if a.role == Role::Update { (a.id, b.id) } else { (b.id, a.id) };
                let list = if overlaps { &mut changes.began } else { &mut changes.ended };
                list.push(Pair { update, subscription });
            }
        };
        let is_sorted = self.axes.iter_mut().all(|it| it.insertion_sort(&mut left, &mut crossed));
        self.work += budget - left;
        is_sorted.then_some(changes)
    }

    fn sort_in_newcomers(&mut self, is_unsorted: bool) {
        let mut unsorted = if is_unsorted { self.slot_of.len() as u64 } else { 0 };
        for (number, slot) in self.slots.iter().enumerate().filter(|(_, slot)| slot.is_new()) {
            for (axis, ends) in self.axes.iter_mut().enumerate() {
                ends.push(number as u32, slot.now.lo[axis], slot.now.hi[axis]);
            }
            unsorted += 1;
        }
        if unsorted > 0 {
            self.axes.iter_mut().for_each(Ends::sort);
            self.work += 2 * D as u64 * unsorted * u64::from((2 * unsorted).ilog2());
        }
    }

    fn add_comings_and_goings(&mut self, mut changes: Changes) -> Changes {
        if self.slots.iter().any(Slot::is_new) {
            changes.began.extend(self.match_afresh(Slot::is_new, |_| true));
            changes.began.extend(self.match_afresh(|slot| !slot.is_new(), Slot::is_new));
        }
        let mut gone = [Vec::new(), Vec::new()];
        for slot in self.slots.iter().filter(|it| it.before.is_present() && !it.now.is_present()) {
            gone[slot.role as usize].push(slot.id);
        }
        if gone.iter().any(|ids| !ids.is_empty()) {
            gone.iter_mut().for_each(|ids| ids.sort_unstable());
            changes.ended.extend(self.pairs.iter().filter(|pair| {
                gone[0].binary_search(&pair.update).is_ok()
                    || gone[1].binary_search(&pair.subscription).is_ok()
            }));
        }
        // A pair whose ends crossed in several dimensions was noted in each.
        for pairs in [&mut changes.began, &mut changes.ended] {
            pairs.sort_unstable();
            pairs.dedup();
        }
        changes
    }

    /// The pairs among some of the updates and some of the subscriptions, in no order.
    fn match_afresh(
        &mut self,
        updates: fn(&Slot<D>) -> bool,
        subscriptions: fn(&Slot<D>) -> bool,
    ) -> Vec<Pair> {
        let items = |role, is_wanted: fn(&Slot<D>) -> bool| -> Vec<Item<D>> {
            let of_role = self.slots.iter().zip(0..).filter(|(slot, _)| slot.role == role);
            let wanted = of_role.filter(|(slot, _)| slot.now.is_present() && is_wanted(slot));
            wanted.map(|(slot, number)| (slot.now, number)).collect()
        };
        let mut left = items(Role::Update, updates);
        let mut right = items(Role::Subscription, subscriptions);
        let (mut pairs, id) = (Vec::new(), |slot: u32| self.slots[slot as usize].id);
        self.work += join(&mut left, &mut right, |update, subscription| {
            pairs.push(Pair { update: id(update), subscription: id(subscription) });
        });
        pairs
    }
}

impl<const D: usize> Slot<D> {
    fn is_new(&self) -> bool {
        self.now.is_present() && !self.before.is_present()
    }
}
