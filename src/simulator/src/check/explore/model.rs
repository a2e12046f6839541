//! A run's state as a few hashes, and steps as changes to them.
//!
//! A peer learns only from its inputs. So what one handler did, it does whenever that peer is in
//! that state and gets that input, whatever the others are doing.

use crate::actor::{hash_of, mix};
use crate::sim::Snapshot;
use crate::sim::agenda::{self, Agenda, Item, Move};
use crate::sim::order::{Choice, Departure, Kind, Licence, Troubles};

/// What is the same in every state of a search.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub licence: Licence,
    pub steps: u32,
    pub timeouts: Option<u32>,
    pub is_fifo: bool,
    pub stop: u64,
}

#[derive(Default)]
pub(super) struct State {
    /// The number of the next step.
    pub step: u32,
    pub now: u64,
    /// Each peer's own state: its hash, or else that of all its inputs.
    pub locals: Vec<u64>,
    pub items: Vec<Item>,
    /// A hash of all that the monitors may remember.
    pub memory: u64,
    pub absent: u64,
    pub used: Troubles,
    /// Counted only if they are bounded.
    pub timeouts: u32,
}

/// What a step does, with one fall of its dice.
#[derive(Default)]
pub(super) struct Effect {
    pub id: u64,
    /// The dice that differ from normal, and a hash of those; 0 if there are none.
    pub rolls: Vec<(u32, u32)>,
    pub fall: u32,
    /// If so, nothing else is known of it.
    pub fails: bool,
    /// Whether it leaves all as it was.
    pub is_void: bool,
    pub locals: Vec<(u32, u64)>,
    /// The timers that it ends, and those of its peers' that are then blocked.
    pub removed: Vec<u64>,
    pub blocked: Vec<u64>,
    /// Each is due so long after the step.
    pub added: Vec<Item>,
    pub news: u64,
    pub remembered: u64,
    pub absent: Option<u64>,
    pub crashes: u8,
    pub rare_branches: u8,
}

impl State {
    pub fn agenda(&self, rules: &Rules) -> Agenda<'_> {
        let may_time_out = rules.timeouts.is_none_or(|most| self.timeouts < most);
        let Rules { is_fifo, stop, .. } = *rules;
        Agenda { items: &self.items, is_fifo, may_time_out, skips_idle: false, stop }
    }

    /// The agenda without its [idle](super::idle) messages.
    pub fn business(&self, rules: &Rules) -> Agenda<'_> {
        Agenda { skips_idle: true, ..self.agenda(rules) }
    }

    /// A hash of the peers' states together.
    pub fn peers(&self) -> u64 {
        self.locals.iter().fold(0, |sum, &local| sum.wrapping_add(local))
    }

    /// A hash of all that a move's effect depends on. `None` is the peers' first start.
    pub fn cause(&self, step: Option<Move>) -> u64 {
        let local = |peer: u32| self.locals.get(peer as usize).copied().unwrap_or(0);
        let (what, state) = match step {
            None => (0, 0),
            Some(Move::Crash(peer, then)) => (1 + then as u64, local(peer.into())),
            Some(Move::Take(place) | Move::Repeat(place) | Move::Lose(place)) => {
                match self.items[usize::from(place)] {
                    Item { kind: Kind::Planned, id, .. } => (id, mix(self.peers(), self.memory)),
                    Item { id, to, .. } => (id, local(to)),
                }
            }
        };
        let used = u64::from(self.used.crashes) << 8 | u64::from(self.used.rare_branches);
        hash_of([what, state, self.absent ^ used])
    }

    /// The path gains a move, if that is a departure. Says whether it is the normal one.
    pub fn note_move(&self, rules: &Rules, step: Option<Move>, path: &mut Vec<Departure>) -> bool {
        let agenda = self.agenda(rules);
        let choice = step.filter(|_| step != agenda.normal()).map(|step| agenda.choice_of(step));
        path.extend(choice.map(|choice| Departure { step: self.step, choice }));
        choice.is_none()
    }

    pub fn note_rolls(&self, rolls: &[(u32, u32)], path: &mut Vec<Departure>) {
        let choices = rolls.iter().map(|&(die, value)| Choice::Roll { die, value });
        path.extend(choices.map(|choice| Departure { step: self.step, choice }));
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.locals.clone_from(&other.locals);
        self.items.clone_from(&other.items);
        (self.step, self.now, self.memory) = (other.step, other.now, other.memory);
        (self.absent, self.used, self.timeouts) = (other.absent, other.used, other.timeouts);
    }

    pub fn apply(&mut self, rules: &Rules, step: Option<Move>, is_normal: bool, effect: &Effect) {
        match step {
            Some(Move::Lose(_)) => self.used.losses += 1,
            Some(Move::Repeat(_)) => self.used.duplicates += 1,
            Some(Move::Take(place)) if rules.timeouts.is_some() => {
                self.timeouts += u32::from(self.items[usize::from(place)].kind == Kind::Timer);
            }
            _ => {}
        }
        if let Some(step) = step {
            self.now = agenda::advance(&mut self.items, self.now, step, is_normal);
        }
        if !effect.removed.is_empty() {
            self.items.retain(|it| it.kind != Kind::Timer || !effect.removed.contains(&it.id));
        }
        for added in &effect.added {
            let item = Item { due: self.now.saturating_add(added.due), ..*added };
            let place = self.items.iter().rposition(|it| it.rank() <= item.rank());
            self.items.insert(place.map_or(0, |place| place + 1), item);
        }
        for &(peer, local) in &effect.locals {
            self.locals.resize(self.locals.len().max(peer as usize + 1), 0);
            self.locals[peer as usize] = local;
            for timer in self.items.iter_mut().filter(|it| (it.kind, it.to) == (Kind::Timer, peer))
            {
                timer.is_blocked = effect.blocked.contains(&timer.id);
            }
        }
        if effect.remembered != 0 {
            self.memory = hash_of([self.memory, effect.remembered]);
        }
        self.absent = effect.absent.unwrap_or(self.absent);
        self.used.crashes += effect.crashes;
        self.used.rare_branches += effect.rare_branches;
        self.step += 1;
    }

    /// States with one key have the same futures. If it is `timed`, each future is also as many
    /// departures away.
    pub fn key(&self, rules: &Rules, is_timed: bool) -> u64 {
        let mut agenda = if is_timed && rules.stop != u64::MAX { self.now } else { 0 };
        for (place, item) in self.items.iter().enumerate() {
            agenda = if is_timed {
                let wait = item.due.saturating_add(1).saturating_sub(self.now);
                hash_of([agenda, item.id, wait << 1 | u64::from(item.is_behind)])
            } else if item.keeps_lane(rules.is_fifo) {
                let ahead = self.items[..place].iter().filter(|it| it.lane() == item.lane());
                agenda.wrapping_add(hash_of([item.id, ahead.count() as u64]))
            } else {
                agenda.wrapping_add(item.id)
            };
        }
        let Troubles { losses, duplicates, crashes, rare_branches } = self.used;
        let used = u32::from_le_bytes([losses, duplicates, crashes, rare_branches]);
        let counts = u64::from(used) << 32 | u64::from(self.timeouts);
        hash_of([self.peers(), agenda, self.memory, counts])
    }

    /// Whether a real run is in this state.
    pub fn fits(&self, real: &Snapshot) -> bool {
        let peers = real.peers.iter().zip(&self.locals);
        real.items.iter().copied().eq(self.items.iter().map(|it| Item { is_idle: false, ..*it }))
            && peers.into_iter().all(|(it, &own)| it.hash.is_none_or(|it| it == own))
    }
}

impl Effect {
    /// Fills in the difference between two snapshots of a real run, the second of them at `now`.
    pub fn between(mut self, state: &State, before: &Snapshot, after: &Snapshot, now: u64) -> Self {
        let missing_from = |one: &Snapshot, other: &Snapshot| {
            let is_in_other = |item: &Item, age| {
                other
                    .items
                    .iter()
                    .zip(&other.ages)
                    .any(|it| (it.0.lane(), it.1) == (item.lane(), age))
            };
            let items = one.items.iter().zip(&one.ages).filter(|&(it, age)| !is_in_other(it, age));
            Vec::from_iter(items.map(|(item, _)| *item))
        };
        let ended = missing_from(before, after).into_iter().filter(|it| it.kind == Kind::Timer);
        self.removed = ended.map(|item| item.id).collect();
        self.added = missing_from(after, before);
        self.added.iter_mut().for_each(|item| item.due = item.due.saturating_sub(now));
        for (peer, real) in (0_u32..).zip(&after.peers) {
            if before.peers.get(peer as usize).is_none_or(|old| old.version != real.version) {
                let old = state.locals.get(peer as usize).copied().unwrap_or(peer.into());
                self.locals.push((peer, real.hash.unwrap_or_else(|| hash_of([old, self.id]))));
                let blocked = after.items.iter().filter(|it| it.is_blocked && it.to == peer);
                self.blocked.extend(blocked.map(|item| item.id));
            }
        }
        self.absent = Some(after.absent);
        let is_kept = |&(peer, local): &(u32, u64)| state.locals.get(peer as usize) == Some(&local);
        self.is_void = self.news == 0
            && self.added.is_empty()
            && self.removed.is_empty()
            && self.locals.iter().all(is_kept);
        self
    }
}
