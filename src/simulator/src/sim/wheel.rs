//! A hierarchical timing wheel: exact to the nanosecond, and first in, first out within one.
//!
//! Time is cut into ticks. An event waits at the level of the highest digit in which its tick
//! differs from the cursor's, and moves down when the cursor reaches its slot. So an event always
//! reaches a slot before any later one for the same tick does, and no sequence number is needed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

const TICK_BITS: u32 = 20;
const NEAR_BITS: u32 = 10;
const FAR_BITS: u32 = 6;
const NEAR_SLOTS: usize = 1 << NEAR_BITS;
const FAR_LEVELS: usize = (64 - TICK_BITS - NEAR_BITS).div_ceil(FAR_BITS) as usize;
const SLOTS: usize = NEAR_SLOTS + (FAR_LEVELS << FAR_BITS);

/// Slots are lists of pooled chunks, so memory follows the events waiting, not each slot's peak.
const CHUNK: usize = 32;
const MOST_UNFILED: usize = 64;
type Chunk<E> = Vec<(u64, E)>;

struct Slot<E> {
    full: Vec<Chunk<E>>,
    open: Chunk<E>,
}

pub(super) struct Wheel<E> {
    cursor: u64,
    len: usize,
    slots: Vec<Slot<E>>,
    /// A bit per slot, nearest first.
    occupied: [u64; SLOTS / 64],
    pool: Vec<Chunk<E>>,
    /// Events of later ticks that have yet to be filed. Filing them together is faster, as no
    /// handler then waits for a slot's memory.
    unfiled: Chunk<E>,
    /// The events of the cursor's tick, in the order that they came.
    batch: Vec<Option<E>>,
    /// Time within the tick and index in `batch`, packed, latest first.
    order: Vec<u64>,
    /// Time and index in `batch` of events that came after the batch was sorted.
    late: BinaryHeap<Reverse<(u64, usize)>>,
}

const INDEX_BITS: u32 = 64 - TICK_BITS;

/// A tick seldom has many events. Ranking a few takes no branch, which a sort would mispredict.
#[inline]
fn sort_latest_first(order: &mut [u64]) {
    const FEW: usize = 16;
    if order.len() > FEW {
        return order.sort_unstable_by(|a, b| b.cmp(a));
    } else if order.len() < 2 {
        return;
    }
    let short = |key: u64| ((key >> INDEX_BITS) * FEW as u64 + key % FEW as u64) as i32;
    let keys: [u64; FEW] = std::array::from_fn(|place| order.get(place).copied().unwrap_or(0));
    let shorts: [i32; FEW] = std::array::from_fn(|place| short(keys[place]));
    for place in 0..order.len() {
        let later: i32 = shorts.iter().map(|&other| i32::from(other > shorts[place])).sum();
        order[later as usize] = keys[place];
    }
}

impl<E> Wheel<E> {
    pub fn new() -> Self {
        Self {
            cursor: 0,
            len: 0,
            slots: (0..SLOTS).map(|_| Slot { full: Vec::new(), open: Vec::new() }).collect(),
            occupied: [0; SLOTS / 64],
            pool: Vec::new(),
            unfiled: Vec::new(),
            batch: Vec::new(),
            order: Vec::new(),
            late: BinaryHeap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn push(&mut self, at: u64, event: E) {
        self.len += 1;
        if at >> TICK_BITS <= self.cursor {
            self.late.push(Reverse((at, self.batch.len())));
            self.batch.push(Some(event));
        } else {
            if self.unfiled.len() == MOST_UNFILED {
                self.file_all();
            }
            self.unfiled.push((at, event));
        }
    }

    fn file_all(&mut self) {
        let mut unfiled = std::mem::take(&mut self.unfiled);
        for (at, event) in unfiled.drain(..) {
            self.file(at, event);
        }
        self.unfiled = unfiled;
    }

    #[inline(always)]
    fn file(&mut self, at: u64, event: E) {
        let tick = at >> TICK_BITS;
        let index = match (tick ^ self.cursor) >> NEAR_BITS {
            0 => tick as usize % NEAR_SLOTS,
            differing => {
                let level = differing.ilog2() / FAR_BITS;
                let digit = (tick >> (NEAR_BITS + level * FAR_BITS)) % (1 << FAR_BITS);
                NEAR_SLOTS + (level << FAR_BITS) as usize + digit as usize
            }
        };
        let slot = &mut self.slots[index];
        if slot.open.len() == slot.open.capacity() {
            let fresh = self.pool.pop().unwrap_or_else(|| Vec::with_capacity(CHUNK));
            let filled = std::mem::replace(&mut slot.open, fresh);
            if !filled.is_empty() {
                slot.full.push(filled);
            }
            self.occupied[index / 64] |= 1 << (index % 64);
        }
        slot.open.push((at, event));
    }

    /// Takes the earliest event, unless it is after `limit`.
    #[inline(always)]
    pub fn pop(&mut self, limit: u64) -> Option<(u64, E)> {
        loop {
            if self.order.is_empty() && self.late.is_empty() && !self.advance(limit) {
                return None;
            }
            let sorted = self.order.last().map(|&key| self.unpack(key));
            let late = self.late.peek().map(|late| late.0);
            let take_late = late.is_some() && (sorted.is_none() || late < sorted);
            let (at, index) = if take_late { late } else { sorted }?;
            if at > limit {
                return None;
            }
            if take_late {
                self.late.pop();
            } else {
                self.order.pop();
            }
            let event = self.batch[index].take();
            if self.order.is_empty() && self.late.is_empty() {
                self.batch.clear();
            }
            if let Some(event) = event {
                self.len -= 1;
                return Some((at, event));
            }
        }
    }

    /// A time that no waiting event is before. Once `pop` has refused that time, it is a later one.
    pub fn nothing_before(&mut self) -> u64 {
        let sorted = self.order.last().map(|&key| self.unpack(key).0);
        let late = self.late.peek().map(|late| late.0.0);
        sorted.into_iter().chain(late).min().unwrap_or_else(|| {
            self.file_all();
            self.first_occupied().map_or(u64::MAX, |index| self.first_tick_of(index) << TICK_BITS)
        })
    }

    /// The event that follows the next few, if it is in the same tick: a hint for prefetching.
    #[inline]
    pub fn upcoming(&self, ahead: usize) -> Option<&E> {
        let key = self.order.get(self.order.len().checked_sub(ahead)?)?;
        self.batch[self.unpack(*key).1].as_ref()
    }

    #[inline]
    fn unpack(&self, key: u64) -> (u64, usize) {
        (self.cursor << TICK_BITS | key >> INDEX_BITS, (key % (1 << INDEX_BITS)) as usize)
    }

    /// Moves the cursor to the next tick with events, unless it starts after `limit`.
    fn advance(&mut self, limit: u64) -> bool {
        self.file_all();
        while let Some(index) = self.first_occupied() {
            let tick = self.first_tick_of(index);
            if tick > limit >> TICK_BITS {
                break;
            }
            self.cursor = tick;
            if index >= NEAR_SLOTS {
                self.drain(index, Self::file);
                continue;
            }
            self.drain(index, |wheel, at, event| {
                wheel.order.push(at << INDEX_BITS | wheel.batch.len() as u64);
                wheel.batch.push(Some(event));
            });
            sort_latest_first(&mut self.order);
            return true;
        }
        false
    }

    #[inline]
    fn first_occupied(&self) -> Option<usize> {
        let start = self.cursor as usize % NEAR_SLOTS / 64;
        let word = start + self.occupied[start..].iter().position(|&word| word != 0)?;
        Some(word * 64 + self.occupied[word].trailing_zeros() as usize)
    }

    #[inline]
    fn first_tick_of(&self, index: usize) -> u64 {
        let Some(far) = index.checked_sub(NEAR_SLOTS) else {
            return self.cursor >> NEAR_BITS << NEAR_BITS | index as u64;
        };
        let shift = NEAR_BITS + (far >> FAR_BITS) as u32 * FAR_BITS;
        ((self.cursor >> shift >> FAR_BITS << FAR_BITS) | (far as u64 % (1 << FAR_BITS))) << shift
    }

    #[inline]
    fn drain(&mut self, index: usize, mut each: impl FnMut(&mut Self, u64, E)) {
        self.occupied[index / 64] &= !(1 << (index % 64));
        let slot = &mut self.slots[index];
        let (full, open) = (std::mem::take(&mut slot.full), std::mem::take(&mut slot.open));
        for chunk in full {
            self.empty(chunk, &mut each);
        }
        self.empty(open, &mut each);
    }

    #[inline(always)]
    fn empty(&mut self, mut chunk: Chunk<E>, each: &mut impl FnMut(&mut Self, u64, E)) {
        for (at, event) in chunk.drain(..) {
            each(self, at, event);
        }
        self.pool.push(chunk);
    }

    /// Every waiting event, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &E> {
        let chunks = self.slots.iter().flat_map(|slot| slot.full.iter().chain([&slot.open]));
        chunks
            .chain([&self.unfiled])
            .flatten()
            .map(|(_, event)| event)
            .chain(self.batch.iter().flatten())
    }

    /// Takes out the events that match, and leaves the others in their order.
    pub fn extract(&mut self, mut wanted: impl FnMut(&E) -> bool) -> Vec<(u64, E)> {
        self.file_all();
        let mut taken = Vec::new();
        let sorted = self.order.iter().map(|&key| self.unpack(key));
        let current: Vec<_> = sorted.chain(self.late.iter().map(|late| late.0)).collect();
        for (at, index) in current {
            taken.extend(self.batch[index].take_if(|event| wanted(event)).map(|event| (at, event)));
        }
        for (word, mut bits) in self.occupied.into_iter().enumerate() {
            while bits != 0 {
                self.drain(word * 64 + bits.trailing_zeros() as usize, |wheel, at, event| {
                    if wanted(&event) { taken.push((at, event)) } else { wheel.file(at, event) }
                });
                bits &= bits - 1;
            }
        }
        self.len -= taken.len();
        taken
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::actor::Rng;

    #[test]
    fn agrees_with_a_sorted_set() {
        for seed in 0..60 {
            let mut rng = Rng::keyed(seed, "wheel", []);
            let (mut wheel, mut model) = (Wheel::new(), BTreeSet::new());
            let mut now = 0_u64;
            let scale = 8 + seed;
            let delay = |rng: &mut Rng| {
                let bits = rng.below(scale).min(63);
                rng.below(1 << bits)
            };
            for serial in 0..5_000_u64 {
                let at = now.saturating_add(delay(&mut rng));
                match rng.below(200) {
                    0 => {
                        let taken = BTreeSet::from_iter(wheel.extract(|serial| serial % 3 == 0));
                        assert!(
                            taken.iter().eq(model.iter().filter(|(_, serial)| serial % 3 == 0))
                        );
                        model.retain(|event| !taken.contains(event));
                    }
                    1..100 => {
                        wheel.push(at, serial);
                        model.insert((at, serial));
                    }
                    _ => {
                        let due = model.first().copied().filter(|&(due, _)| due <= at);
                        assert_eq!(wheel.pop(at), due, "seed {seed}");
                        due.map(|due| model.remove(&due));
                        now = due.map_or(at, |(due, _)| due);
                    }
                }
            }
            assert_eq!(wheel.iter().count(), model.len());
            assert!(std::iter::from_fn(|| wheel.pop(u64::MAX)).eq(model), "seed {seed}");
            assert!(wheel.is_empty());
        }
    }

    #[test]
    fn events_of_one_instant_keep_their_order_through_every_level() {
        let (mut wheel, at) = (Wheel::new(), (1 << 60) - 1);
        for level in 0..60 {
            (0..50).for_each(|n| wheel.push(at, level * 50 + n));
            assert_eq!(wheel.pop(at - (1 << (59 - level))), None);
        }
        assert!(std::iter::from_fn(|| wheel.pop(at)).map(|(_, n)| n).eq(0..3000));
    }
}
