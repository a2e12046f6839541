//! The ids that a peer has seen most recently.
//!
//! Among many peers, a copy costs mostly the wait for memory. So this is one flat table in which a
//! lookup and its refresh touch one slot, and the order of use is worked out only to evict.

use sandtable_sim::actor::{Address, prefetch, scramble};

use super::RumourId;

/// An exact least-recently-used set. It grows as it fills.
pub(super) struct Cache {
    /// Probed linearly, and at most two thirds full.
    slots: Box<[Slot]>,
    len: u32,
    capacity: u32,
    /// Always odd, so that no stamp is 0.
    clock: u32,
    /// Copies of the oldest slots, the oldest last. One that has been used since is passed over.
    victims: Vec<Slot>,
}

#[derive(Clone, Copy)]
struct Slot {
    id: RumourId,
    /// When it was last used; 0 if the slot is free.
    stamp: u32,
}

const FREE: Slot = Slot { id: RumourId { origin: Address::OUTSIDE, life: 0, serial: 0 }, stamp: 0 };

impl Cache {
    pub fn new(capacity: u32) -> Self {
        Self { slots: Box::default(), len: 0, capacity, clock: 1, victims: Vec::new() }
    }

    /// Makes an id the most recently used, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, id: RumourId) -> bool {
        self.clock = self.clock.wrapping_add(2);
        if self.len > 0
            && let slot = &mut self.slots[self.place(id)]
            && slot.stamp != 0
        {
            slot.stamp = self.clock;
            return false;
        }
        if self.capacity > 0 {
            self.make_room();
            self.put(Slot { id, stamp: self.clock });
            self.len += 1;
        }
        true
    }

    #[inline]
    pub fn prefetch(&self, id: RumourId) {
        let home = self.home(id);
        prefetch(&self.slots[home..self.slots.len().min(home + 4)]);
        self.victims.last().into_iter().for_each(prefetch);
    }

    #[inline]
    fn home(&self, id: RumourId) -> usize {
        let number = id.serial ^ id.life.rotate_left(20);
        let hash = scramble(u64::from(id.origin.to_bits()) << 32 | u64::from(number));
        (((hash >> 32) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline]
    fn after(&self, place: usize) -> usize {
        if place + 1 == self.slots.len() { 0 } else { place + 1 }
    }

    /// Where the id is, or else the free slot where it belongs.
    #[inline]
    fn place(&self, id: RumourId) -> usize {
        let mut place = self.home(id);
        while self.slots[place].stamp != 0 && self.slots[place].id != id {
            place = self.after(place);
        }
        place
    }

    fn put(&mut self, slot: Slot) {
        self.slots[self.place(slot.id)] = slot;
    }

    fn make_room(&mut self) {
        let slots_for = |ids: u32| ids as usize * 3 / 2 + 1;
        if self.len == self.capacity {
            self.evict();
        } else if self.slots.len() < slots_for(self.len + 1) {
            let ids = self.len.saturating_mul(2).max(8).min(self.capacity);
            let old = std::mem::replace(&mut self.slots, vec![FREE; slots_for(ids)].into());
            old.iter().filter(|slot| slot.stamp != 0).for_each(|&slot| self.put(slot));
        }
    }

    fn evict(&mut self) {
        loop {
            let Some(victim) = self.victims.pop() else {
                self.choose_victims();
                continue;
            };
            let place = self.place(victim.id);
            if self.slots[place].stamp == victim.stamp {
                return self.remove(place);
            }
        }
    }

    fn choose_victims(&mut self) {
        let mut used = Vec::from_iter(self.slots.iter().copied().filter(|slot| slot.stamp != 0));
        let age = |slot: &Slot| self.clock.wrapping_sub(slot.stamp);
        let spared = used.len() * 3 / 4;
        used.select_nth_unstable_by_key(spared, age);
        used[spared..].sort_unstable_by_key(age);
        self.victims.extend(&used[spared..]);
    }

    /// Frees a slot, and moves back those that had been pushed past it.
    fn remove(&mut self, mut gap: usize) {
        let mut next = self.after(gap);
        while self.slots[next].stamp != 0 {
            let behind = |place: usize| next.wrapping_sub(place);
            if behind(self.home(self.slots[next].id)) >= behind(gap) {
                self.slots[gap] = self.slots[next];
                gap = next;
            }
            next = self.after(next);
        }
        self.slots[gap] = FREE;
        self.len -= 1;
    }
}

#[cfg(test)]
mod tests {
    use sandtable_sim::actor::{PeerId, Rng};

    use super::*;

    #[test]
    fn it_agrees_with_a_list_in_order_of_use() {
        for capacity in [0, 1, 2, 3, 8, 9, 50] {
            let (mut cache, mut list) = (Cache::new(capacity), Vec::new());
            // The clock wraps on the way.
            cache.clock = u32::MAX - 2000;
            let rng = &mut Rng::keyed(1, "ids", [capacity.into()]);
            for _ in 0..5000 {
                let mut draw = |bound: u32| rng.below(bound.into()) as u32;
                let origin = PeerId(draw(2)).address();
                let id = RumourId { origin, life: draw(2), serial: draw(capacity / 2 + 1) };
                assert_eq!(cache.insert(id), !list.contains(&id), "with {capacity} ids");
                list.retain(|&known| known != id);
                list.insert(0, id);
                list.truncate(capacity as usize);
            }
            assert!(cache.slots.len() <= capacity as usize * 3 / 2 + 1);
        }
    }
}
