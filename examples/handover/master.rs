//! The protocol. After each step a master publishes a transfer to every neighbour's group, and
//! repeats it until it is acknowledged. It takes the next step once it has all of theirs.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use sandtable::actor::Shared;
use sandtable::overlay::{GroupEvent, Groups, ScribeApp};
use sandtable::world::facts::{Began, Computed};
use sandtable::world::{Plan, Region, Stepped, World};
use serde::Serialize;

use crate::walkers::{Corridor, Walker};

const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    /// Adopts the walkers of every transfer that arrives.
    First,
    /// Only acknowledges a transfer that it has had before.
    Corrected,
}

#[derive(Clone, Debug, Serialize)]
pub enum Note {
    Transfer { from: Region, step: u32, walkers: Vec<Walker> },
    Ack { from: Region, step: u32 },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Timer {
    Computed,
    Repeat { to: Region, step: u32 },
}

pub struct Master {
    version: Version,
    plan: Rc<Plan<Corridor>>,
    region: Region,
    step: u32,
    computing: Option<Stepped<Walker>>,
    /// The walkers that are in this region after each step, until the next step takes them.
    residents: BTreeMap<u32, Vec<Walker>>,
    received: BTreeSet<(Region, u32)>,
    unacknowledged: BTreeMap<(Region, u32), Vec<Walker>>,
}

impl Master {
    pub fn new(version: Version, plan: Rc<Plan<Corridor>>, region: Region) -> Self {
        let mut walkers = plan.rules().walkers();
        walkers.retain(|walker| plan.grid().region_at(Corridor::position(walker)) == region);
        let residents = BTreeMap::from([(0, walkers)]);
        Self {
            version,
            plan,
            region,
            step: 0,
            computing: None,
            residents,
            received: BTreeSet::new(),
            unacknowledged: BTreeMap::new(),
        }
    }

    pub fn has_finished(&self) -> bool {
        self.step == self.plan.steps()
    }

    fn neighbours(&self) -> Vec<Region> {
        self.plan.grid().around(self.region).filter(|&other| other != self.region).collect()
    }

    fn begin_step_if_ready(&mut self, groups: &mut Groups<Note, Timer>) {
        let has_sent = |from| self.step == 0 || self.received.contains(&(from, self.step));
        let ready = self.neighbours().into_iter().all(has_sent);
        if !ready || self.computing.is_some() || self.has_finished() {
            return;
        }
        let later = self.residents.split_off(&(self.step + 1));
        let due = std::mem::replace(&mut self.residents, later);
        let mut own = Vec::from_iter(due.into_values().flatten());
        own.sort_by_key(Corridor::id);
        let stepped = self.plan.rules().step(self.step + 1, &own, &[]);
        groups.observe(Began { region: self.region, step: self.step + 1 });
        groups.work(Timer::Computed, stepped.cost);
        self.computing = Some(stepped);
    }

    fn finish_step(&mut self, groups: &mut Groups<Note, Timer>) {
        let Some(Stepped { entities, cost, .. }) = self.computing.take() else { return };
        self.step += 1;
        let (region, step, grid) = (self.region, self.step, self.plan.grid());
        let now_in = |region| {
            let inside = |walker: &&Walker| grid.region_at(Corridor::position(walker)) == region;
            Vec::from_iter(entities.iter().filter(inside).cloned())
        };
        self.residents.entry(step).or_default().extend(now_in(region));
        for to in self.neighbours() {
            self.unacknowledged.insert((to, step), now_in(to));
            self.transfer(groups, to, step);
        }
        groups.observe(Computed { region, step, cost, entities: Shared::new(entities) });
    }

    fn transfer(&self, groups: &mut Groups<Note, Timer>, to: Region, step: u32) {
        if let Some(walkers) = self.unacknowledged.get(&(to, step)).cloned() {
            groups.publish(to.key(), Note::Transfer { from: self.region, step, walkers });
            groups.set_timer(Timer::Repeat { to, step }, PATIENCE);
        }
    }

    fn on_note(&mut self, groups: &mut Groups<Note, Timer>, note: Note) {
        match note {
            Note::Transfer { from, step, walkers } => {
                let is_new = self.received.insert((from, step));
                if !is_new && !walkers.is_empty() {
                    groups.reach("a walker is transferred twice");
                }
                if is_new || self.version == Version::First {
                    self.residents.entry(step).or_default().extend(walkers);
                }
                groups.publish(from.key(), Note::Ack { from: self.region, step });
            }
            Note::Ack { from, step } => _ = self.unacknowledged.remove(&(from, step)),
        }
    }
}

impl ScribeApp for Master {
    type Payload = Note;
    type Timer = Timer;

    fn on_start(&mut self, groups: &mut Groups<Note, Timer>) {
        groups.subscribe(self.region.key());
    }

    fn on_group_event(&mut self, groups: &mut Groups<Note, Timer>, event: GroupEvent<Note>) {
        if let GroupEvent::Message { payload, .. } = event {
            self.on_note(groups, payload);
        }
        self.begin_step_if_ready(groups);
    }

    fn on_timer(&mut self, groups: &mut Groups<Note, Timer>, timer: Timer) {
        match timer {
            Timer::Computed => self.finish_step(groups),
            Timer::Repeat { to, step } => self.transfer(groups, to, step),
        }
        self.begin_step_if_ready(groups);
    }
}
