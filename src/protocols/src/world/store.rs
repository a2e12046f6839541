//! The states that one peer holds: as a master, as a replica, or as a neighbour.

use std::fmt::Write;

use sandtable_sim::actor::Turn;
use smallvec::SmallVec;

use super::facts::{Held, Released};
use super::region_map::RegionMap;
use super::{Entity, Region, State, WorldMessage};
use crate::overlay::{Endpoint, Node};

/// One store serves all three roles, so a state received as a neighbour is a spare copy too.
pub(super) struct Store<E> {
    pub regions: RegionMap<RegionStates<E>>,
}

/// The last states of one region.
pub(super) struct RegionStates<E> {
    /// Oldest first, and never empty.
    pub copies: Copies<E>,
    /// Ticks since a new state came.
    pub idle_ticks: u32,
    /// Who seemed closest to the region's key when the neighbours last changed.
    pub likely_master: Option<Node>,
}

/// Inline, since in a large world each pointer that is followed misses the cache.
type Copies<E> = SmallVec<[Copy<E>; 2]>;

/// How a state comes.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub replicated: bool,
    pub durable: bool,
}

impl Terms {
    pub const UNREPLICATED: Self = Self { replicated: false, durable: true };
    /// A neighbour's state can be asked for again, so it is not worth a write.
    pub const INPUT: Self = Self { replicated: true, durable: false };
}

pub(super) struct Copy<E> {
    pub state: State<E>,
    /// Whether `replicas` peers are known to have held it.
    pub replicated: bool,
    /// Whether it is on the disk.
    durable: bool,
    pub sent_to: Vec<Recipient>,
}

/// A replica to which this peer has sent a state.
pub(super) struct Recipient {
    pub peer: Endpoint,
    pub confirmed: bool,
}

impl<E: Entity> Copy<E> {
    pub fn to_message(&self) -> WorldMessage<E> {
        WorldMessage::Copy { state: self.state.clone(), replicated: self.replicated }
    }
}

impl<E: Entity> RegionStates<E> {
    fn remove_before(&mut self, first: u32) -> Copies<E> {
        let count = self.copies.partition_point(|copy| copy.state.step < first);
        self.copies.drain(..count).collect()
    }

    fn save(&self, turn: &mut Turn, region: Region) {
        let durable = self.copies.iter().filter(|copy| copy.durable);
        let states = Vec::from_iter(durable.map(|copy| copy.state.clone()));
        let (disk, mut name) = (turn.disk(), String::with_capacity(DISK_PREFIX.len() + 7));
        _ = write!(name, "{DISK_PREFIX}{region:?}");
        if states.is_empty() {
            disk.remove(name)
        } else {
            disk.write(name, states)
        }
        disk.sync();
    }
}

impl<E: Entity> Store<E> {
    pub fn new() -> Self {
        Self { regions: RegionMap::new() }
    }

    pub fn copies(&self, region: Region) -> &[Copy<E>] {
        self.regions.get(region).map_or(&[], |states| &states.copies)
    }

    pub fn copies_mut(&mut self, region: Region) -> &mut [Copy<E>] {
        self.regions.get_mut(region).map_or(&mut [], |states| &mut states.copies)
    }

    pub fn get(&self, region: Region, step: u32) -> Option<&Copy<E>> {
        self.copies(region).iter().find(|copy| copy.state.step == step)
    }

    pub fn get_mut(&mut self, region: Region, step: u32) -> Option<&mut Copy<E>> {
        self.copies_mut(region).iter_mut().find(|copy| copy.state.step == step)
    }

    pub fn newest(&self, region: Region) -> Option<&Copy<E>> {
        self.copies(region).last()
    }

    /// Keeps a state if it is among its region's last `depth` steps, and says whether it is.
    pub fn put(&mut self, turn: &mut Turn, state: State<E>, terms: Terms, depth: u32) -> bool {
        let (region, step, Terms { replicated, durable }) = (state.region, state.step, terms);
        let empty = || RegionStates { copies: SmallVec::new(), idle_ticks: 0, likely_master: None };
        let states = self.regions.get_or_insert_with(region, empty);
        let newest = states.copies.last().map_or(step, |copy| copy.state.step.max(step));
        if step + depth <= newest {
            return false;
        }
        if let Some(copy) = states.copies.iter_mut().find(|copy| copy.state.step == step) {
            copy.replicated |= replicated;
            if durable {
                self.make_durable(turn, region);
            }
            return true;
        }
        let released = states.remove_before((newest + 1).saturating_sub(depth));
        let place = states.copies.partition_point(|copy| copy.state.step < step);
        states.copies.insert(place, Copy { state, replicated, durable, sent_to: Vec::new() });
        states.idle_ticks = 0;
        if durable || released.iter().any(|copy| copy.durable) {
            states.save(turn, region);
        }
        // Only now is it so, should a crash cut the handler short.
        turn.observe(Held { region, step, durable });
        released.iter().for_each(|it| turn.observe(Released { region, step: it.state.step }));
        true
    }

    /// Puts on the disk what came as a neighbour's state, for this peer now answers for it.
    pub fn make_durable(&mut self, turn: &mut Turn, region: Region) {
        let states = self.regions.get_mut(region);
        let Some(states) = states.filter(|it| it.copies.iter().any(|it| !it.durable)) else {
            return;
        };
        let fleeting = states.copies.iter_mut().filter_map(|copy| {
            (!std::mem::replace(&mut copy.durable, true)).then_some(copy.state.step)
        });
        let steps = Vec::from_iter(fleeting);
        states.save(turn, region);
        steps.into_iter().for_each(|step| turn.observe(Held { region, step, durable: true }));
    }

    /// Deletes a region's states before a step.
    pub fn keep_from(&mut self, turn: &mut Turn, region: Region, first: u32) {
        let Some(states) = self.regions.get_mut(region) else { return };
        let released = states.remove_before(first);
        if released.iter().any(|copy| copy.durable) {
            states.save(turn, region);
        }
        if states.copies.is_empty() {
            self.regions.remove(region);
        }
        released.iter().for_each(|it| turn.observe(Released { region, step: it.state.step }));
    }

    /// What an earlier life of this peer held.
    pub fn read_disk(turn: &mut Turn) -> Vec<State<E>> {
        let disk = turn.disk();
        let names = disk.keys().into_iter().filter(|name| name.starts_with(DISK_PREFIX));
        names.filter_map(|name| disk.read::<Vec<State<E>>>(&name)).flatten().collect()
    }
}

const DISK_PREFIX: &str = "world/states/";
