//! Does what a fault says, and undoes it.

use super::lives::{Absence, Cause};
use super::{Event, Kernel, Mark};
use crate::actor::PeerId;
use crate::net::{Crossing, PeerSet, Spell, SpellEffect};
use crate::sim::fault::{Action, Aim};
use crate::sim::{Fault, Happening, Life};

impl Kernel {
    pub(super) fn strike(&mut self, index: usize, mut peers: Vec<PeerId>) {
        // Faults that fire together were all aimed before any had struck.
        self.budget.trim(&self.plan.faults[index].fault, &self.view(), &mut peers);
        let (now, planned) = (self.ledger.now, &mut self.plan.faults[index]);
        let (fault, firing) = (planned.fault.clone(), planned.firings);
        planned.firings += 1;
        planned.first_fired.get_or_insert(now);
        if let Action::Join { count } = fault.action {
            let first = self.ledger.population.total;
            peers = (first..first + count).map(PeerId).collect();
        }
        planned.aimed_at.extend(&peers);
        if peers.is_empty() {
            return;
        }
        self.note_fault(index, fault.action.verb(), &peers, fault.action.deceives());
        let hit = self.apply(&fault, index, firing, &mut peers);
        self.plan.faults[index].hit |= hit;
        if fault.action.undoing().is_some() {
            self.ledger.deceptions += u32::from(fault.action.deceives());
            self.plan.in_force.insert((index, firing), peers);
            self.reckon_slowness(&fault.action, (index, firing));
            if let Some(lasts) = fault.lasts {
                self.schedule(now + lasts, Event::FaultEnds { fault: index, firing });
            }
        }
    }

    fn note_fault(&mut self, index: usize, verb: &'static str, peers: &[PeerId], deceives: bool) {
        self.ledger.last_fault = Some(self.ledger.now);
        if deceives {
            self.ledger.last_deception = Some(self.ledger.now);
        }
        peers.iter().for_each(|&peer| self.ledger.record(Mark::Fault, peer, index as u64));
        self.tell_taps(|| Happening::Fault { index, verb, peers });
    }

    /// Says whether the fault has hit already. A spell or slowness hits later, if at all.
    fn apply(&mut self, fault: &Fault, index: usize, firing: u32, peers: &mut Vec<PeerId>) -> bool {
        let absence = Absence {
            cause: Cause::Fault { fault: index, firing },
            will_end: fault.lasts.is_some(),
        };
        let mut hit = false;
        match fault.action {
            Action::Crash { wipe } | Action::Leave { wipe } => {
                for &peer in &*peers {
                    hit |=
                        self.take_down(peer, absence, matches!(fault.action, Action::Leave { .. }));
                    if wipe {
                        self.wipe(peer);
                    }
                }
            }
            Action::Restart { wipe } => {
                for &peer in &*peers {
                    if wipe && !self.view().is_up(peer) {
                        self.wipe(peer);
                    }
                    hit |= self.excuse(peer, |_| true);
                }
            }
            Action::Join { count } => hit = !self.join(count).is_empty(),
            Action::Pause => {
                peers.retain(|&peer| self.view().is_up(peer));
                for &peer in &*peers {
                    if !self.peers[peer.index()].is_paused() {
                        self.announce(peer, Life::Paused);
                        hit = true;
                    }
                    self.pause(peer);
                }
            }
            Action::Resume => {
                hit = self.undo_early(peers, |action| matches!(action, Action::Pause))
            }
            Action::Mend(effect) => {
                hit = self.undo_early(peers, |action| *action == Action::Spell(effect));
            }
            Action::Clock { offset, drift } => {
                for &peer in &*peers {
                    self.peers[peer.index()].load().clock.adjust(self.ledger.now, offset, drift);
                    hit |= self.process_mut(peer).is_some_and(|process| process.has_own_clock());
                }
            }
            Action::Spell(effect) => {
                let (since, crossing) = (self.ledger.now, crossing(fault, peers));
                self.cast(Spell { fault: index, firing, since, crossing, effect });
            }
            Action::Slow { .. } => {}
            Action::Drop => hit = true,
        }
        hit
    }

    /// Frees the named peers from a kind of fault. A spell that names any of them ends whole.
    fn undo_early(&mut self, freed: &[PeerId], kind: impl Fn(&Action) -> bool) -> bool {
        let mut hit = false;
        for (index, firing) in Vec::from_iter(self.plan.in_force.keys().copied()) {
            let action = &self.plan.faults[index].fault.action;
            let Some(peers) = self.plan.in_force.get_mut(&(index, firing)) else { continue };
            if !kind(action) || !peers.iter().any(|peer| freed.contains(peer)) {
                continue;
            }
            hit = true;
            if *action == Action::Pause && !peers.iter().all(|peer| freed.contains(peer)) {
                let thawed: Vec<_> = peers.extract_if(.., |peer| freed.contains(peer)).collect();
                thawed.into_iter().for_each(|peer| self.thaw(peer));
            } else {
                self.end_fault(index, firing);
            }
        }
        hit
    }

    pub(super) fn end_fault(&mut self, index: usize, firing: u32) {
        let action = self.plan.faults[index].fault.action.clone();
        let Some(peers) = self.plan.in_force.remove(&(index, firing)) else { return };
        self.ledger.deceptions -= u32::from(action.deceives());
        self.note_fault(index, action.undoing().unwrap_or_default(), &peers, action.deceives());
        if action.is_on_network() {
            self.wire.spells.retain(|spell| (spell.fault, spell.firing) != (index, firing));
            return self.sort_out_held();
        }
        for peer in peers {
            match action {
                Action::Pause => self.thaw(peer),
                Action::Slow { .. } => self.set_speed(peer),
                Action::Clock { offset, drift } => {
                    self.peers[peer.index()].load().clock.adjust(self.ledger.now, -offset, -drift);
                }
                _ => _ = self.excuse(peer, |cause| cause == Cause::Fault { fault: index, firing }),
            }
        }
    }

    fn thaw(&mut self, peer: PeerId) {
        let load = self.peers[peer.index()].load();
        let last = load.pauses == 1;
        load.pauses = load.pauses.saturating_sub(1);
        if last {
            self.announce(peer, Life::Resumed);
            self.schedule(self.ledger.now, Event::Wake(peer));
        }
    }

    fn reckon_slowness(&mut self, action: &Action, firing: (usize, u32)) {
        if let Action::Slow { .. } = action {
            self.plan.in_force[&firing].clone().into_iter().for_each(|peer| self.set_speed(peer));
        }
    }

    /// Works out a peer's speed from all the faults that slow it.
    fn set_speed(&mut self, peer: PeerId) {
        let load = self.peers[peer.index()].load();
        (load.slowdown, load.lag) = (1.0, 0);
        for (&(index, _), peers) in &self.plan.in_force {
            if let Action::Slow { factor, lag } = self.plan.faults[index].fault.action
                && peers.contains(&peer)
            {
                (load.slowdown, load.lag) = (load.slowdown * factor, load.lag.saturating_add(lag));
            }
        }
    }
}

fn crossing(fault: &Fault, peers: &[PeerId]) -> Crossing {
    let everyone = || PeerSet::all_but(Vec::new());
    let from = match fault.target.aim() {
        Aim::Everyone => everyone(),
        _ => PeerSet::of(peers.to_vec()),
    };
    // A cut parts its peers from the rest; loss and delay also strike among them.
    let parts = matches!(fault.action, Action::Spell(SpellEffect::Cut | SpellEffect::Hold));
    let to = match &fault.others {
        Some(others) => PeerSet::of(others.clone()),
        None if parts && !matches!(fault.target.aim(), Aim::Everyone) => {
            PeerSet::all_but(peers.to_vec())
        }
        None => everyone(),
    };
    let (from, to) = if fault.inbound { (to, from) } else { (from, to) };
    Crossing { from, to, one_way: fault.one_way }
}
