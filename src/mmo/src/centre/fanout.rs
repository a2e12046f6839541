//! Server mode's interest filtering: each update goes on to the players near enough to need it.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_protocols::interest::{Region, Role, SerialMatcher};
use sandtable_sim::actor::{Address, Instant, Turn};

use crate::message::{Message, Properties, Update};
use crate::objects::Allowances;
use crate::transport::Transport;
use crate::{EntityId, Motion, Settings};

const MATCH_INTERVAL: Duration = Duration::from_millis(500);
/// As between peers: those within this many views, and so many of the nearest.
const WITHIN: f32 = 1.2;
const MOST_WATCHED: usize = 48;
const EXPIRY: Duration = Duration::from_secs(9);
const MOST_IN_PACKET: usize = 16;

struct Held {
    /// Its name in the matcher.
    slot: u64,
    update: Update,
    at: Instant,
    properties: Option<Properties>,
    watchers: Vec<Address>,
}

#[derive(Default)]
pub(super) struct Fanout {
    entities: BTreeMap<EntityId, Held>,
    slots_made: u64,
    /// The scene is the third dimension.
    matcher: SerialMatcher<3>,
    next_match: Instant,
    /// What each player has yet to be told, and whether with the properties.
    owed: BTreeMap<Address, BTreeMap<EntityId, bool>>,
    allowances: Allowances,
}

impl Held {
    fn motion(&self, now: Instant) -> Motion {
        self.update.motion.after(now - self.at)
    }
}

impl Fanout {
    /// Says whether it is a teleport.
    pub fn on_update(&mut self, now: Instant, update: Update, settings: &Settings) -> bool {
        let id = update.id;
        self.allowances.set(now, id.owner.address, update.allowance);
        let held = self.entities.entry(id).or_insert_with(|| {
            self.slots_made += 1;
            let (slot, update) = (self.slots_made, update.clone());
            Held { slot, update, at: now, properties: None, watchers: Vec::new() }
        });
        if held.update.stamp > update.stamp {
            return false;
        }
        for &watcher in &held.watchers {
            *self.owed.entry(watcher).or_default().entry(id).or_default() |=
                update.properties.is_some();
        }
        let moved = [held.update.motion.at, update.motion.at];
        let is_teleport = held.update.stamp.is_teleport(update.stamp, moved, settings);
        held.properties = update.properties.clone().or(held.properties.take());
        (held.update, held.at) = (update, now);
        is_teleport
    }

    /// Gives those who were watching.
    pub fn on_gone(&mut self, id: EntityId) -> Vec<Address> {
        let Some(held) = self.entities.remove(&id) else { return Vec::new() };
        Role::BOTH.into_iter().for_each(|role| _ = self.matcher.remove(role, held.slot));
        held.watchers
    }

    pub fn forget_those_of(&mut self, owner: Address) {
        self.forget(|held| held.update.id.owner.address == owner);
    }

    fn forget(&mut self, is_over: impl Fn(&Held) -> bool) {
        let over = self.entities.iter().filter(|(_, held)| is_over(held)).map(|(&id, _)| id);
        Vec::from_iter(over).into_iter().for_each(|id| _ = self.on_gone(id));
    }

    pub fn on_frame(&mut self, turn: &mut Turn, net: &mut Transport, settings: &Settings) {
        let now = turn.now();
        if now >= self.next_match {
            self.next_match = now + MATCH_INTERVAL;
            self.forget(|held| now - held.at > EXPIRY);
            self.rematch(now, WITHIN * settings.view);
        }
        self.owed.retain(|&watcher, owed| {
            while !owed.is_empty() && self.allowances.permit(turn, watcher) {
                let batch = std::iter::from_fn(|| owed.pop_first()).take(MOST_IN_PACKET);
                let updates = Vec::from_iter(batch.filter_map(|(id, with_properties)| {
                    let held = self.entities.get(&id)?;
                    let properties = held.properties.clone().filter(|_| with_properties);
                    let motion = held.motion(now);
                    Some(Update { motion, properties, allowance: None, ..held.update })
                }));
                let bytes = net.send(turn, watcher, Message::Updates(updates));
                self.allowances.charge(watcher, bytes);
            }
            !owed.is_empty()
        });
    }

    fn rematch(&mut self, now: Instant, within: f32) {
        for held in self.entities.values() {
            let (at, scene) = (held.motion(now).at, f64::from(held.update.scene.0));
            let aura = Region::around([at.x.into(), at.y.into(), 0.0], f64::from(within) / 2.0);
            for role in Role::BOTH {
                _ = self.matcher.set(role, held.slot, aura.with(2, scene..scene + 1.0));
            }
        }
        self.matcher.step();
        let places = self.entities.iter().map(|(&id, held)| (held.slot, (id, held.motion(now).at)));
        let places = rustc_hash::FxHashMap::from_iter(places);
        let mut watchers = BTreeMap::<EntityId, Vec<Address>>::new();
        // Auras are symmetrical, so either side of a pair can be taken as the watcher.
        for pairs in self.matcher.pairs().chunk_by(|one, other| one.update == other.update) {
            let (watcher, eye) = places[&pairs[0].update];
            let seen = pairs.iter().map(|pair| places[&pair.subscription]);
            let seen = seen.map(|(id, at)| (at.distance(eye), id));
            let mut seen = Vec::from_iter(
                seen.filter(|&(distance, id)| distance <= within && id.owner != watcher.owner),
            );
            seen.sort_by_key(|(distance, _)| distance.to_bits());
            for (_, id) in seen.into_iter().take(MOST_WATCHED) {
                watchers.entry(id).or_default().push(watcher.owner.address);
            }
        }
        for (&id, held) in &mut self.entities {
            let mut new = watchers.remove(&id).unwrap_or_default();
            new.sort_unstable();
            new.dedup();
            for &watcher in new.iter().filter(|it| held.watchers.binary_search(it).is_err()) {
                self.owed.entry(watcher).or_default().insert(id, true);
            }
            held.watchers = new;
        }
    }
}
