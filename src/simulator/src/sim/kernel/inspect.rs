//! Answers checkers' questions about the run.

use std::any::{Any, TypeId};

use super::{Kernel, tell};
use crate::actor::{Instant, PeerId};
use crate::net::LinkEffect;
use crate::sim::{Happening, View};

impl Kernel {
    pub fn view(&self) -> View<'_> {
        View(self)
    }

    /// The peer that has had the most events, and a clause that says so.
    pub fn busiest(&self) -> Option<(PeerId, String)> {
        let peers = (0..self.totals.population.total).map(PeerId).zip(&self.peers);
        let (id, peer) = peers.rev().max_by_key(|(_, peer)| peer.turns)?;
        let name = peer.process.as_ref().map_or("down", |process| process.name());
        Some((id, format!("; the busiest actor is {id} ({name}), with {} events", peer.turns)))
    }

    pub fn part(&self, peer: PeerId, wanted: TypeId) -> Option<&dyn Any> {
        let mut found = None;
        self.peers.get(peer.index())?.process.as_ref()?.parts(&mut |part| {
            found = found.or((part.type_id() == wanted).then_some(part));
        });
        found
    }

    #[cold]
    pub(super) fn show_state(&mut self, peer: PeerId) {
        let process = self.peers[peer.index()].process.as_ref();
        let Some(process) = process.filter(|_| !self.inspected.is_empty()) else { return };
        let mut parts = Vec::new();
        process.parts(&mut |part| {
            parts.extend(self.inspected.get(&part.type_id()).map(|debug| debug(part)));
        });
        if !parts.is_empty() {
            tell(&mut self.taps, self.totals.now, &Happening::State { peer, parts: &parts });
        }
    }

    pub fn is_steered(&self) -> bool {
        self.plan.is_steered
    }

    pub fn is_up(&self, peer: PeerId) -> bool {
        self.peers.get(peer.index()).is_some_and(|peer| peer.process.is_some())
    }

    pub fn is_hidden(&self, peer: PeerId) -> bool {
        self.peers[peer.index()].process.as_ref().is_some_and(|process| process.is_hidden())
    }

    pub fn is_paused(&self, peer: PeerId) -> bool {
        self.peers.get(peer.index()).is_some_and(|peer| peer.is_paused())
    }

    pub fn will_return(&self, peer: PeerId) -> bool {
        match self.absences.get(&peer) {
            Some(absences) => {
                absences.iter().all(|absence| absence.will_end) || self.plan.may_restart(peer)
            }
            None => self.plan.may_resume(peer),
        }
    }

    pub fn has_faults_ahead(&self) -> bool {
        let more_to_come = self.plan.beginnings_ahead > 0
            || self.plan.is_steered
            || self.plan.is_waiting_at(self.totals.now)
            || !self.churn.schedules.is_empty();
        let is_unfinished = self.plan.has_endings_ahead() || !self.leaving.is_empty();
        is_unfinished || more_to_come && self.totals.work_ended.is_none()
    }

    pub fn starts(&self, peer: PeerId) -> u32 {
        self.peers.get(peer.index()).map_or(0, |peer| peer.starts)
    }

    pub fn cut_since(&self, from: PeerId, to: PeerId) -> Option<Instant> {
        let cuts =
            self.wire.link_faults.iter().filter(|link_fault| link_fault.effect == LinkEffect::Cut);
        cuts.filter(|cut| cut.links.covers(from, to)).map(|cut| cut.since).min()
    }

    pub fn oldest_in_flight(&self) -> Option<u64> {
        self.ids_in_flight().min()
    }
}
