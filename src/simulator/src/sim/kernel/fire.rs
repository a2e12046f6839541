//! Does what a fault says, and undoes it.

use std::time::Duration;

use super::lives::{Absence, Cause};
use super::{Event, Kernel, Mark, tell};
use crate::actor::{Instant, PeerId, nanos};
use crate::input::SpanRange;
use crate::net::{LinkEffect, LinkFault, Links, PeerSet};
use crate::sim::fault::Aim;
use crate::sim::upgrade::UPGRADE;
use crate::sim::{Direction, Fault, FaultKind, Happening, Life, Strike};

impl Kernel {
    pub(super) fn fire(&mut self, index: usize, mut peers: Vec<PeerId>) {
        let (now, planned) = (self.totals.now, &mut self.plan.faults[index]);
        let (fault, firing) = (planned.fault.clone(), planned.firings);
        let Strike { kind, lasting, .. } = fault.strike;
        planned.firings += 1;
        planned.first_fired.get_or_insert(now);
        if kind == FaultKind::Join {
            let first = self.totals.population.total;
            peers = (first..first + fault.strike.count()).map(PeerId).collect();
        }
        planned.aimed_at.extend(&peers);
        if peers.is_empty() {
            return;
        }
        let is_upgrade = kind == FaultKind::Leave && self.switch_versions(&peers);
        self.note_fault(index, if is_upgrade { UPGRADE } else { kind.verb() }, &peers);
        let hit = self.apply(&fault, index, firing, &mut peers);
        self.plan.faults[index].hit |= hit;
        if kind.misleads() {
            self.begin_spell((index, firing), &peers, hit);
        }
        if kind == FaultKind::Drop {
            self.end_spell((index, firing));
        }
        if kind.undoing().is_some() && (lasting.is_some() || !kind.is_on_one_message()) {
            self.plan.in_force.insert((index, firing), peers);
            if kind == FaultKind::Slow {
                self.plan.in_force[&(index, firing)]
                    .clone()
                    .into_iter()
                    .for_each(|it| self.set_speed(it));
            }
            if let Some(lasts) = lasting {
                self.schedule(now + lasts.0, Event::FaultEnds { fault: index, firing });
            }
        }
    }

    /// It takes a leave, so that a case without that leave has no upgrade either.
    fn switch_versions(&mut self, peers: &[PeerId]) -> bool {
        let before = self.upgrades.len();
        for &peer in peers {
            self.versions
                .extend(self.upgrades.remove(&(peer, self.totals.now)).map(|it| (peer, it)));
        }
        self.upgrades.len() < before
    }

    fn note_fault(&mut self, index: usize, verb: &'static str, peers: &[PeerId]) {
        peers.iter().for_each(|&peer| self.totals.record(Mark::Fault, peer, index as u64));
        let strike = self.plan.strike(index);
        tell(&mut self.taps, self.totals.now, &Happening::Fault { index, verb, peers, strike });
    }

    /// Says whether this firing has hit already. A link fault or slowness hits later, if at all.
    fn apply(&mut self, fault: &Fault, index: usize, firing: u32, peers: &mut Vec<PeerId>) -> bool {
        let absence = Absence {
            cause: Cause::Fault { fault: index, firing },
            will_end: fault.strike.lasting.is_some(),
        };
        let (strike, mut hit) = (&fault.strike, false);
        match strike.kind {
            FaultKind::Crash | FaultKind::Leave => {
                for &peer in &*peers {
                    // Noted first, since the peer's last code may fail the run.
                    self.plan.faults[index].hit |= self.peers[peer.index()].process.is_some();
                    hit |= self.take_down(peer, absence, strike.kind == FaultKind::Leave);
                    if strike.wipe {
                        self.wipe(peer);
                    }
                }
            }
            FaultKind::Restart => {
                for &peer in &*peers {
                    if strike.wipe && !self.view().is_up(peer) {
                        self.wipe(peer);
                    }
                    hit |= self.end_absences(peer, |_| true);
                }
            }
            FaultKind::Join => {
                self.plan.faults[index].hit |= !self.groups.is_empty();
                hit = !self.join(strike.count()).is_empty();
            }
            FaultKind::Pause => {
                peers.retain(|&peer| self.view().is_up(peer));
                for &peer in &*peers {
                    if !self.peers[peer.index()].is_paused() {
                        self.announce(peer, Life::Paused);
                        hit = true;
                    }
                    self.pause(peer);
                }
            }
            FaultKind::Resume => hit = self.undo_early(peers, FaultKind::Pause),
            FaultKind::Repair => hit = self.undo_early(peers, FaultKind::Partition),
            FaultKind::Release => hit = self.undo_early(peers, FaultKind::Hold),
            FaultKind::Clock => {
                let (offset, drift) = strike.skew();
                for &peer in &*peers {
                    self.skew_clock(peer, offset, drift);
                    hit |= self.view().is_up(peer);
                }
            }
            FaultKind::Partition | FaultKind::Hold | FaultKind::Loss | FaultKind::Delay => {
                let effect = effect_on_links(strike);
                let (since, links) = (self.totals.now, links(fault, peers));
                self.apply_link_fault(LinkFault { firing: (index, firing), since, links, effect });
            }
            FaultKind::Slow => {}
            FaultKind::Drop => hit = true,
            FaultKind::Defer | FaultKind::Repeat => hit = self.plan.faults[index].hit,
        }
        hit
    }

    /// Frees the named peers from a kind of fault. A link fault that names any of them ends whole.
    fn undo_early(&mut self, freed: &[PeerId], kind: FaultKind) -> bool {
        let mut hit = false;
        for (index, firing) in Vec::from_iter(self.plan.in_force.keys().copied()) {
            let is_of_kind = self.plan.strike(index).kind == kind;
            let Some(peers) = self.plan.in_force.get_mut(&(index, firing)) else { continue };
            if !is_of_kind || !peers.iter().any(|peer| freed.contains(peer)) {
                continue;
            }
            hit = true;
            if kind == FaultKind::Pause && !peers.iter().all(|peer| freed.contains(peer)) {
                let thawed: Vec<_> = peers.extract_if(.., |peer| freed.contains(peer)).collect();
                thawed.into_iter().for_each(|peer| self.thaw(peer));
            } else {
                self.end_fault(index, firing);
            }
        }
        hit
    }

    pub(super) fn end_fault(&mut self, index: usize, firing: u32) {
        let kind = self.plan.strike(index).kind;
        let Some(peers) = self.plan.in_force.remove(&(index, firing)) else { return };
        let lasted = self.end_spell((index, firing));
        self.note_fault(index, kind.undoing().unwrap_or_default(), &peers);
        if kind.is_on_network() {
            self.wire.link_faults.retain(|link_fault| link_fault.firing != (index, firing));
            self.share_link_faults();
            return self.review_held();
        }
        if kind.is_on_one_message() {
            return self.send_on((index, firing));
        }
        for peer in peers {
            match kind {
                FaultKind::Pause => self.thaw(peer),
                FaultKind::Slow => self.set_speed(peer),
                FaultKind::Clock => self.restore_clock(peer, index, lasted),
                _ => {
                    _ = self
                        .end_absences(peer, |cause| cause == Cause::Fault { fault: index, firing })
                }
            }
        }
    }

    fn thaw(&mut self, peer: PeerId) {
        let load = self.peers[peer.index()].load();
        let last = load.pauses == 1;
        load.pauses = load.pauses.saturating_sub(1);
        if last {
            self.totals.last_life_change = Some(self.totals.now);
            self.announce(peer, Life::Resumed);
            self.schedule(self.totals.now, Event::Wake(peer));
        }
    }

    fn restore_clock(&mut self, peer: PeerId, index: usize, lasted: Duration) {
        let strike = self.plan.strike(index);
        let (offset, drift) = strike.skew();
        let gained = if strike.reset { (nanos(lasted) as f64 * drift) as i64 } else { 0 };
        self.skew_clock(peer, offset.saturating_add(gained).saturating_neg(), -drift);
    }

    /// Makes a clock jump and changes its rate, which the timers that are set follow at once.
    fn skew_clock(&mut self, peer: PeerId, offset: i64, drift: f64) {
        let (now, clock) = (self.totals.now, &mut self.peers[peer.index()].load().clock);
        let before = clock.rate();
        clock.adjust(now, offset, drift);
        let stretch = before / clock.rate();
        self.clock.iter_mut().for_each(|outside| outside.on_skew(peer));
        if stretch == 1.0 {
            return;
        }
        let is_its_timer =
            |event: &Event| matches!(*event, Event::Timer { peer: of, .. } if of == peer);
        let mut timers = self.wheel.extract(is_its_timer);
        timers.sort_by_key(|&(at, _)| at);
        for (at, timer) in timers {
            let left = (at.saturating_sub(now.0) as f64 * stretch).ceil() as u64;
            self.schedule(Instant(now.0.saturating_add(left)), timer);
        }
    }

    /// Works out a peer's speed from all the faults that slow it.
    fn set_speed(&mut self, peer: PeerId) {
        let load = self.peers[peer.index()].load();
        let before = load.slowdown;
        (load.slowdown, load.lag) = (1.0, 0);
        for (&(index, _), peers) in &self.plan.in_force {
            let Strike { kind, factor, lag, .. } = *self.plan.strike(index);
            if kind == FaultKind::Slow && peers.contains(&peer) {
                load.slowdown *= factor.unwrap_or(1.0);
                load.lag = load.lag.saturating_add(nanos(lag.unwrap_or_default().0));
            }
        }
        // A job that began slowly must not carry the fault on after it has ended.
        let now = self.totals.now;
        if let Some(ends) = load.job_ends.as_mut().filter(|_| load.slowdown < before) {
            *ends = now + (*ends - now).mul_f64(load.slowdown / before);
            let ends = *ends;
            self.schedule(ends, Event::Wake(peer));
        }
    }
}

fn effect_on_links(strike: &Strike) -> LinkEffect {
    match (strike.loss, strike.delay) {
        (Some(loss), _) => LinkEffect::Loss(loss.0),
        (_, Some(SpanRange(least, most))) => {
            LinkEffect::Delay { least: nanos(least), width: nanos(most) - nanos(least) }
        }
        _ if strike.kind == FaultKind::Hold => LinkEffect::Hold,
        _ => LinkEffect::Cut,
    }
}

fn links(fault: &Fault, peers: &[PeerId]) -> Links {
    let (strike, is_on_everyone) = (&fault.strike, matches!(fault.aim(), Some(Aim::Everyone)));
    let everyone = || PeerSet::all_but(Vec::new());
    let from = if is_on_everyone { everyone() } else { PeerSet::of(peers.to_vec()) };
    // A cut parts its peers from the rest; loss and delay also strike among them.
    let parts = matches!(strike.kind, FaultKind::Partition | FaultKind::Hold);
    let to = match &strike.towards {
        Some(others) => PeerSet::of(others.iter().copied().map(PeerId).collect()),
        None if parts && !is_on_everyone => PeerSet::all_but(peers.to_vec()),
        None => everyone(),
    };
    let (from, to) = if strike.direction == Some(Direction::In) { (to, from) } else { (from, to) };
    Links { from, to, one_way: strike.is_one_way() }
}
