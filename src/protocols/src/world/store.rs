//! The states that one peer holds: as a master, as a replica, or as a neighbour.

use sandtable_sim::actor::Turn;

use super::facts::{Held, Released};
use super::region_map::RegionMap;
use super::{Entity, Region, State, WorldMessage};
use crate::overlay::{Endpoint, Node};

/// One store serves all three roles, so a state received as a neighbour is a spare copy too.
pub(super) struct Store<E> {
    pub shelves: RegionMap<Shelf<E>>,
}

/// The last states of one region.
pub(super) struct Shelf<E> {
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
    /// The peers to which this one has sent it, and whether each has confirmed.
    pub sent_to: Vec<(Endpoint, bool)>,
}

impl<E: Entity> Copy<E> {
    pub fn to_message(&self) -> WorldMessage<E> {
        WorldMessage::Copy { state: self.state.clone(), replicated: self.replicated }
    }
}

impl<E: Entity> Store<E> {
    pub fn new() -> Self {
        Self { shelves: RegionMap::new() }
    }

    pub fn copies(&self, region: Region) -> &[Copy<E>] {
        self.shelves.get(region).map_or(&[], |shelf| &shelf.copies)
    }

    pub fn copies_mut(&mut self, region: Region) -> &mut [Copy<E>] {
        self.shelves.get_mut(region).map_or(&mut [], |shelf| &mut shelf.copies)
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
        let empty = || Shelf { copies: Vec::with_capacity(3), idle_ticks: 0, likely_master: None };
        let shelf = self.shelves.get_or_insert_with(region, empty);
        let place = shelf.copies.binary_search_by_key(&step, |copy| copy.state.step);
        match place {
            Ok(place) => shelf.copies[place].replicated |= replicated,
            Err(place) => {
                shelf.copies.insert(place, Copy { state, replicated, sent_to: Vec::new() })
            }
        }
        if place.is_err() {
            shelf.idle_ticks = 0;
            turn.observe(Held { region, step, durable: true });
            self.keep_from(turn, region, (newest + 1).saturating_sub(depth));
        }
        true
    }

    /// Deletes a region's states before a step.
    pub fn keep_from(&mut self, turn: &mut Turn, region: Region, first: u32) {
        let Some(shelf) = self.shelves.get_mut(region) else { return };
        for copy in shelf.copies.extract_if(.., |copy| copy.state.step < first) {
            turn.observe(Released { region, step: copy.state.step });
        }
        let name = format!("{DISK_PREFIX}{region:?}");
        if shelf.copies.is_empty() {
            self.shelves.remove(region);
            turn.disk().remove(name);
        } else {
            turn.disk()
                .write(name, Vec::from_iter(shelf.copies.iter().map(|copy| copy.state.clone())));
        }
        turn.disk().sync();
    }

    /// What an earlier life of this peer held.
    pub fn read_disk(turn: &mut Turn) -> Vec<State<E>> {
        let disk = turn.disk();
        let names = disk.keys().into_iter().filter(|name| name.starts_with(DISK_PREFIX));
        names.filter_map(|name| disk.read::<Vec<State<E>>>(&name)).flatten().collect()
    }
}

const DISK_PREFIX: &str = "world/states/";
