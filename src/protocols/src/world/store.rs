//! The states that one peer holds: as a master, as a replica, or as a neighbour.

use sandtable_sim::actor::Turn;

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
    pub copies: Vec<Copy<E>>,
    /// Ticks since a new state came.
    pub idle_ticks: u32,
    /// Who seemed closest to the region's key when the neighbours last changed.
    pub likely_master: Option<Node>,
}

pub(super) struct Copy<E> {
    pub state: State<E>,
    /// Whether `replicas` peers are known to have held it.
    pub replicated: bool,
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
    pub fn put(&mut self, turn: &mut Turn, state: State<E>, replicated: bool, depth: u32) -> bool {
        let (region, step) = (state.region, state.step);
        let newest = self.newest(region).map_or(step, |copy| copy.state.step.max(step));
        if step + depth <= newest {
            return false;
        }
        let empty =
            || RegionStates { copies: Vec::with_capacity(3), idle_ticks: 0, likely_master: None };
        let states = self.regions.get_or_insert_with(region, empty);
        let place = states.copies.binary_search_by_key(&step, |copy| copy.state.step);
        match place {
            Ok(place) => states.copies[place].replicated |= replicated,
            Err(place) => {
                states.copies.insert(place, Copy { state, replicated, sent_to: Vec::new() })
            }
        }
        if place.is_err() {
            states.idle_ticks = 0;
            let released = self.trim_and_save(turn, region, (newest + 1).saturating_sub(depth));
            // Only now is it so, should a crash cut the handler short.
            turn.observe(Held { region, step, durable: true });
            released.into_iter().for_each(|step| turn.observe(Released { region, step }));
        }
        true
    }

    /// Deletes a region's states before a step.
    pub fn keep_from(&mut self, turn: &mut Turn, region: Region, first: u32) {
        let released = self.trim_and_save(turn, region, first);
        released.into_iter().for_each(|step| turn.observe(Released { region, step }));
    }

    /// Puts a region's states from a step on on the disk, and gives the steps of the others.
    fn trim_and_save(&mut self, turn: &mut Turn, region: Region, first: u32) -> Vec<u32> {
        let Some(states) = self.regions.get_mut(region) else { return Vec::new() };
        let released = states.copies.extract_if(.., |copy| copy.state.step < first);
        let released = Vec::from_iter(released.map(|copy| copy.state.step));
        let name = format!("{DISK_PREFIX}{region:?}");
        if states.copies.is_empty() {
            self.regions.remove(region);
            turn.disk().remove(name);
        } else {
            turn.disk()
                .write(name, Vec::from_iter(states.copies.iter().map(|copy| copy.state.clone())));
        }
        turn.disk().sync();
        released
    }

    /// What an earlier life of this peer held.
    pub fn read_disk(turn: &mut Turn) -> Vec<State<E>> {
        let disk = turn.disk();
        let names = disk.keys().into_iter().filter(|name| name.starts_with(DISK_PREFIX));
        names.filter_map(|name| disk.read::<Vec<State<E>>>(&name)).flatten().collect()
    }
}

const DISK_PREFIX: &str = "world/states/";
