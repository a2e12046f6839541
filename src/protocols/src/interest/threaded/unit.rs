//! The second phase of a step: each work unit matches the regions that lie in it.
//!
//! A unit's candidates are exactly the pairs whose envelopes meet with their low corner inside it,
//! so no other unit has them. Most of a step is testing those again.

use std::array::from_fn;

use fearless_simd::Simd;
use sandtable_sim::actor::prefetch;

use super::envelope::{Envelope, LANES, Packed};
use super::slot::Slot;
use crate::interest::join::{Item, join};
use crate::interest::{Pair, Region, Role, Units};

/// With more renewed envelopes than this in a unit, a tree is faster than a scan for each.
const MOST_SCANS: usize = if cfg!(test) { 24 } else { 4096 };
const VACANT: u32 = u32::MAX;

/// The places of an update and a subscription among a unit's members.
type Candidate = [u32; 2];

#[derive(Clone)]
pub(super) struct Unit<const D: usize> {
    cell: [u32; D],
    /// Its low corner, in units.
    floor: [f32; D],
    members: [Members<D>; 2],
    apart: Vec<Candidate>,
    /// The candidates that overlap, in step with `pairs`.
    together: Vec<Candidate>,
    pub pairs: Vec<Pair>,
}

/// The regions of one role. Each keeps its place for as long as it stays.
#[derive(Clone, Default)]
struct Members<const D: usize> {
    slots: Vec<u32>,
    envelopes: Vec<Packed<D>>,
    vacant: Vec<u32>,
}

/// One thread's room to work in, and what it has found.
#[derive(Default)]
pub(super) struct Scratch<const D: usize> {
    sides: [Side<D>; 2],
    doubtful: Vec<u32>,
    pub gained: Vec<Pair>,
    pub lost: Vec<Pair>,
}

/// What this step knows about the members of one role.
#[derive(Default)]
struct Side<const D: usize> {
    regions: Vec<Region<D>>,
    is_renewed: Vec<bool>,
    renewed: Vec<u32>,
    before: Vec<Packed<D>>,
}

impl<const D: usize> Unit<D> {
    pub fn new(cell: [u32; D]) -> Self {
        let floor = cell.map(|place| if place == 0 { f32::NEG_INFINITY } else { place as f32 });
        Self {
            cell,
            floor,
            members: Default::default(),
            apart: Vec::new(),
            together: Vec::new(),
            pairs: Vec::new(),
        }
    }

    pub fn cell(&self) -> [u32; D] {
        self.cell
    }

    pub fn population(&self) -> usize {
        self.members.iter().map(|members| members.slots.len() - members.vacant.len()).sum()
    }

    /// Takes in a region whose envelope has just come to lie here.
    pub fn admit(&mut self, role: Role, slot: u32) {
        let members = &mut self.members[role as usize];
        match members.vacant.pop() {
            Some(place) => members.slots[place as usize] = slot,
            None => members.slots.push(slot),
        }
        members.envelopes.resize(members.slots.len().div_ceil(LANES), Packed::NONE);
    }

    #[inline(always)]
    pub fn step<S: Simd>(
        &mut self,
        simd: S,
        slots: &[Slot<D>],
        units: &Units<D>,
        next: Option<&Self>,
        scratch: &mut Scratch<D>,
    ) {
        for (members, side) in self.members.iter().zip(&mut scratch.sides) {
            side.read(members, slots);
        }
        self.find_candidates(simd, slots, units, &scratch.sides);
        self.test_candidates(slots, next, scratch);
        for (members, side) in self.members.iter_mut().zip(&scratch.sides) {
            for &place in &side.renewed {
                if Packed::get(&members.envelopes, place).is_none() {
                    members.slots[place as usize] = VACANT;
                    members.vacant.push(place);
                }
            }
        }
    }

    /// Takes on the renewed envelopes, and adds the pairs that meet now and did not before.
    #[inline(always)]
    fn find_candidates<S: Simd>(
        &mut self,
        simd: S,
        slots: &[Slot<D>],
        units: &Units<D>,
        sides: &[Side<D>; 2],
    ) {
        let is_mass_renewal = sides.iter().any(|side| side.renewed.len() > MOST_SCANS);
        // Subscriptions go first, and must not see the updates that will find them afterwards.
        for &place in &sides[0].renewed {
            Packed::set(&mut self.members[0].envelopes, place, &Envelope::NONE);
        }
        for (own, other) in [(1, 0), (0, 1)] {
            for &place in &sides[own].renewed {
                let now = &slots[self.members[own].slots[place as usize] as usize].envelope;
                if !now.block(units).is_some_and(|block| block.contains(self.cell)) {
                    Packed::set(&mut self.members[own].envelopes, place, &Envelope::NONE);
                    continue;
                }
                Packed::set(&mut self.members[own].envelopes, place, now);
                if is_mass_renewal {
                    continue;
                }
                let before = Packed::get(&sides[own].before, place);
                let chunks = self.members[other].envelopes.chunks(64 / LANES);
                for (chunk, (others, were)) in
                    chunks.zip(sides[other].before.chunks(64 / LANES)).enumerate()
                {
                    let mut met = Packed::meeting(simd, others, now, &self.floor)
                        & !Packed::meeting(simd, were, &before, &self.floor);
                    while met != 0 {
                        let found = 64 * chunk as u32 + met.trailing_zeros();
                        self.apart.push(if own == 0 { [place, found] } else { [found, place] });
                        met &= met - 1;
                    }
                }
            }
        }
        if is_mass_renewal {
            self.find_all_candidates(sides);
        }
    }

    fn find_all_candidates(&mut self, sides: &[Side<D>; 2]) {
        let [mut updates, mut subscriptions] = self.members.each_ref().map(|members| {
            let places = 0..members.slots.len() as u32;
            let all = places.map(|place| (Packed::get(&members.envelopes, place), place));
            let present = all.filter(|(envelope, _)| !envelope.is_none());
            present.map(|(envelope, place)| (envelope.as_region(), place)).collect::<Vec<Item<D>>>()
        });
        let mut found = Vec::new();
        join(&mut updates, &mut subscriptions, |update, subscription| {
            let before = Packed::get(&sides[0].before, update);
            if self.is_candidate([update, subscription])
                && !before.meets(&Packed::get(&sides[1].before, subscription), &self.floor)
            {
                found.push([update, subscription]);
            }
        });
        found.sort_unstable();
        self.apart.extend(found);
    }

    #[inline(always)]
    fn is_candidate(&self, [update, subscription]: Candidate) -> bool {
        let other = Packed::get(&self.members[1].envelopes, subscription);
        Packed::get(&self.members[0].envelopes, update).meets(&other, &self.floor)
    }

    /// Moves candidates between the two lists, and drops those whose envelopes have parted.
    #[inline(always)]
    fn test_candidates(
        &mut self,
        slots: &[Slot<D>],
        next: Option<&Self>,
        scratch: &mut Scratch<D>,
    ) {
        let Scratch { sides, doubtful, gained, lost } = scratch;
        let overlaps = |[update, subscription]: Candidate| {
            sides[0].regions[update as usize].overlaps(&sides[1].regions[subscription as usize])
        };
        // Reading the next unit's regions would otherwise be mostly a wait for memory.
        let fetch = |side: usize| {
            let upcoming = next.map_or(&[][..], |next| &next.members[side].slots);
            move |index: usize| {
                if let Some(slot) = upcoming.get(index).and_then(|&it| slots.get(it as usize)) {
                    prefetch(slot);
                }
            }
        };
        let were_apart = self.apart.len();
        for &index in sift(&self.together, true, sides, doubtful, fetch(0)).iter().rev() {
            let candidate = self.together[index as usize];
            let is_candidate = self.is_candidate(candidate);
            if !(is_candidate & overlaps(candidate)) {
                self.together.swap_remove(index as usize);
                lost.push(self.pairs.swap_remove(index as usize));
                self.apart.extend(is_candidate.then_some(candidate));
            }
        }
        for &index in sift(&self.apart[..were_apart], false, sides, doubtful, fetch(1)).iter().rev()
        {
            let candidate = self.apart[index as usize];
            if !self.is_candidate(candidate) {
                self.apart.swap_remove(index as usize);
            } else if overlaps(candidate) {
                let [update, subscription] = from_fn(|side| {
                    slots[self.members[side].slots[candidate[side] as usize] as usize].id
                });
                self.together.push(self.apart.swap_remove(index as usize));
                self.pairs.push(Pair { update, subscription });
                gained.push(Pair { update, subscription });
            }
        }
    }
}

/// The indices of the candidates that have changed or have a renewed member. Few do, and a branch
/// on each would often be mispredicted.
#[inline(always)]
fn sift<'a, const D: usize>(
    candidates: &[Candidate],
    overlapped: bool,
    [updates, subscriptions]: &[Side<D>; 2],
    doubtful: &'a mut Vec<u32>,
    meanwhile: impl Fn(usize),
) -> &'a [u32] {
    doubtful.resize(doubtful.len().max(candidates.len()), 0);
    let (doubtful, mut count) = (&mut doubtful[..], 0);
    let (first, second) = (&updates.regions[..], &subscriptions.regions[..]);
    let renewed = (&updates.is_renewed[..first.len()], &subscriptions.is_renewed[..second.len()]);
    for (index, &[update, subscription]) in candidates.iter().enumerate() {
        let (update, subscription) = (update as usize, subscription as usize);
        let has_changed = first[update].overlaps(&second[subscription]) != overlapped;
        meanwhile(index);
        doubtful[count] = index as u32;
        count += usize::from(has_changed | renewed.0[update] | renewed.1[subscription]);
    }
    &doubtful[..count]
}

impl<const D: usize> Side<D> {
    #[inline(always)]
    fn read(&mut self, members: &Members<D>, slots: &[Slot<D>]) {
        let (count, vacant) = (members.slots.len(), Slot::new(Role::Update, 0));
        self.regions.resize(count, Region::NOWHERE);
        self.is_renewed.resize(count, false);
        self.renewed.resize(count, 0);
        let copies = self.regions.iter_mut().zip(&mut self.is_renewed);
        for (&slot, (region, is_renewed)) in members.slots.iter().zip(copies) {
            let slot = slots.get(slot as usize).unwrap_or(&vacant);
            (*region, *is_renewed) = (slot.region, slot.is_renewed);
        }
        let (places, mut renewed) = (&mut self.renewed[..], 0);
        for (place, &is_renewed) in self.is_renewed.iter().enumerate() {
            places[renewed] = place as u32;
            renewed += usize::from(is_renewed);
        }
        self.renewed.truncate(renewed);
        self.before.clone_from(&members.envelopes);
    }
}
