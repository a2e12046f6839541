//! Answers checkers' questions about the run.

use std::any::{Any, TypeId};

use super::{Kernel, Ledger};
use crate::actor::{Instant, Message, PeerId};
use crate::net::SpellEffect;
use crate::sim::View;
use crate::sim::view::Inspect;

impl<M: Message> Kernel<M> {
    pub fn view(&self) -> View<'_> {
        View(self)
    }

    /// The peer that has had the most events, and a clause that says so.
    pub fn busiest(&self) -> Option<(PeerId, String)> {
        let peers = (0..self.ledger.population.total).map(PeerId).zip(&self.peers);
        let (id, peer) = peers.rev().max_by_key(|(_, peer)| peer.turns)?;
        let name = peer.process.as_ref().map_or("down", |process| process.name());
        Some((id, format!("; the busiest actor is {id} ({name}), with {} events", peer.turns)))
    }
}

impl<M: Message> Inspect for Kernel<M> {
    fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    fn part(&self, peer: PeerId, wanted: TypeId) -> Option<&dyn Any> {
        let mut found = None;
        self.peers.get(peer.index())?.process.as_ref()?.parts(&mut |part| {
            found = found.or((part.type_id() == wanted).then_some(part));
        });
        found
    }

    fn is_up(&self, peer: PeerId) -> bool {
        self.peers.get(peer.index()).is_some_and(|peer| peer.process.is_some())
    }

    fn is_hidden(&self, peer: PeerId) -> bool {
        self.peers[peer.index()].process.as_ref().is_some_and(|process| process.is_hidden())
    }

    fn is_paused(&self, peer: PeerId) -> bool {
        self.peers.get(peer.index()).is_some_and(|peer| peer.is_paused())
    }

    fn will_return(&self, peer: PeerId) -> bool {
        match self.absences.get(&peer) {
            Some(absences) => {
                absences.iter().all(|absence| absence.will_end) || self.plan.may_restart(peer)
            }
            None => self.plan.may_resume(peer),
        }
    }

    fn has_faults_ahead(&self) -> bool {
        let more_to_come = self.plan.beginnings_ahead > 0
            || self.plan.is_waiting_at(self.ledger.now)
            || !self.churn.schedules.is_empty();
        self.plan.has_endings_ahead() || more_to_come && self.ledger.work_ended.is_none()
    }

    fn has_spells(&self) -> bool {
        !self.wire.spells.is_empty()
    }

    fn cut_since(&self, from: PeerId, to: PeerId) -> Option<Instant> {
        let cuts = self.wire.spells.iter().filter(|spell| spell.effect == SpellEffect::Cut);
        cuts.filter(|cut| cut.crossing.covers(from, to)).map(|cut| cut.since).min()
    }

    fn oldest_in_flight(&self) -> Option<u64> {
        self.ids_in_flight().min()
    }
}
