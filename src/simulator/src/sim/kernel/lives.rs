//! Starts and stops peers.

use std::rc::Rc;

use super::peer::{Peer, Waiting};
use super::{Clocks, Event, Kernel, Mark, News};
use crate::actor::{Birth, Harm, PeerId, Rng, Roster, Turn, ambient};
use crate::net::{DropCause, Wire};
use crate::sim::process::{Factory, Input, Outbox, Process};
use crate::sim::{Access, Detached, Happening, Life};

/// A reason for a peer to be down. It is up when it has none, so overlapping faults add up.
#[derive(Clone, Copy)]
pub(super) struct Absence {
    pub cause: Cause,
    pub will_end: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Churn,
    Unplanned,
    Fault { fault: usize, firing: u32 },
}

impl Kernel {
    pub fn add_group(&mut self, count: u32, factory: Factory) -> Roster {
        let roster = Roster { first: self.totals.population.total, len: count };
        self.groups.push((roster, factory));
        self.add_peers(count);
        roster
    }

    fn add_peers(&mut self, count: u32) {
        self.peers.extend((0..count).map(|_| Peer::unborn()));
        self.totals.population.total += count;
    }

    /// Adds peers to the last group and starts them.
    pub(super) fn join(&mut self, count: u32) -> Vec<PeerId> {
        let Some((roster, _)) = self.groups.last_mut() else { return Vec::new() };
        roster.len += count;
        let first = self.totals.population.total;
        self.add_peers(count);
        while self.has_peers_to_start() {
            self.start_next_peer();
        }
        (first..first + count).map(PeerId).collect()
    }

    pub fn has_peers_to_start(&self) -> bool {
        self.launched < self.totals.population.total
    }

    pub fn start_next_peer(&mut self) {
        let peer = PeerId(self.launched);
        self.launched += 1;
        if self.enrol_in_churn(peer) {
            self.bring_up(peer);
        }
    }

    /// Call once the founding peers have started.
    pub fn start(&mut self) {
        let population = &mut self.totals.population;
        if !std::mem::replace(&mut self.started, true) && population.departures == 0 {
            population.fewest_live = population.live;
        }
    }

    /// What a life of a peer is told, and who builds it. A peer that is yet to join is counted in.
    fn birth(&self, peer: PeerId, life: u32, founding: bool) -> Option<(Birth, Factory)> {
        let group = self.groups.partition_point(|(roster, _)| roster.first <= peer.0);
        let (Roster { first, len }, factory) = self.groups.get(group.checked_sub(1)?)?;
        let birth = Birth {
            peer,
            incarnation: life,
            founding,
            seed: self.seed,
            group: Roster { first: *first, len: (peer.0 - first + 1).max(*len) },
            everyone: Roster { first: 0, len: self.totals.population.total.max(peer.0 + 1) },
            is_alone: false,
        };
        Some((birth, Rc::clone(self.versions.get(&peer).unwrap_or(factory))))
    }

    pub fn detach(&self, peer: PeerId, life: u32) -> Option<Detached> {
        let founding = life == 0
            && peer.0 < self.totals.population.total
            && self.churn.model.as_ref().is_none_or(|churn| churn.is_up_at_start(peer));
        let (birth, factory) = self.birth(peer, life, founding)?;
        let rng = Rng::keyed(self.seed, "actor", [peer.0.into(), life.into()]);
        let mut turn = Turn::new(peer.address(), rng);
        turn.disabled.clone_from(&self.turn.disabled);
        turn.is_live = true;
        let outbox = Outbox::new(self.outbox.messages.empty());
        let mut wire = Wire::new(self.seed);
        wire.settings.clone_from(&self.wire.settings);
        Some(Detached { birth, factory, turn, outbox, wire })
    }

    pub fn process_mut(&mut self, peer: PeerId) -> Option<&mut dyn Process> {
        self.peers.get_mut(peer.index())?.process.as_deref_mut()
    }

    fn bring_up(&mut self, id: PeerId) {
        let starts = self.peers[id.index()].starts;
        let Some((birth, factory)) = self.birth(id, starts, !self.started) else { return };
        let life = [id.0.into(), starts.into()];
        if self.turn.has_side_doors {
            let now = self.totals.now;
            let entropy = Rng::keyed(self.seed, "entropy", life).next_u64();
            let rate = self.peers[id.index()].load.as_ref().map_or(1.0, |load| load.clock.rate());
            ambient::enter_peer(Clocks { peers: &self.peers, now }.read(id, now), rate, entropy);
        }
        let (peer, population) = (&mut self.peers[id.index()], &mut self.totals.population);
        peer.stream = Rng::keyed(self.seed, "actor", life).stream;
        peer.fate = Rng::keyed(self.seed, "fate", life).next_u64();
        peer.starts += 1;
        self.cut_off.remove(&id);
        self.running = Some(id);
        peer.process = Some(self.turn.lend_disk(id.address(), || match &self.hosting {
            Some(host) => host(&birth, &factory),
            None => factory(&birth),
        }));
        population.live += 1;
        population.most_live = population.most_live.max(population.live);
        if self.started {
            population.arrivals += 1;
            self.totals.last_life_change = Some(self.totals.now);
        }
        self.announce(id, Life::Up);
        self.take_turn(id, || Input::Start);
    }

    pub(super) fn announce(&mut self, peer: PeerId, change: Life) {
        self.totals.record(Mark::Life, peer, change as u64);
        self.tell_taps(|| Happening::Life { peer, change });
        self.news.push(News::Life(peer, change));
    }

    /// Gives a peer a reason to be down, and says whether it was up.
    pub(super) fn take_down(&mut self, peer: PeerId, absence: Absence, graceful: bool) -> bool {
        self.absences.entry(peer).or_default().push(absence);
        if self.peers[peer.index()].process.is_none() {
            return false;
        }
        if graceful {
            self.tell_to_leave(peer);
        } else {
            self.stop(peer, false);
        }
        true
    }

    pub(super) fn stop(&mut self, peer: PeerId, graceful: bool) {
        if graceful {
            // What its destructors write is kept.
            self.drop_process(peer);
        }
        if self.peers[peer.index()].is_paused() {
            self.plan.forget_pauses_of(peer);
        }
        self.end_backlog(peer);
        self.clear_load(peer, graceful);
        let id = [peer.0.into(), self.peers[peer.index()].starts.into()];
        let mut luck = Rng { dice: self.turn.rng.dice.take(), ..Rng::keyed(self.seed, "disk", id) };
        luck.dice.iter_mut().for_each(|dice| dice.begin_turn(peer));
        let (mut lost, mut damage) = Default::default();
        match self.turn.disks.get_mut(&peer.address()) {
            Some(disk) if graceful => damage = disk.shut_down(),
            Some(disk) => (lost, damage) = disk.crash(&mut luck),
            None => {}
        }
        self.turn.rng.dice = luck.dice;
        self.count_departure();
        self.announce(peer, if graceful { Life::Left } else { Life::Crashed });
        lost.iter().for_each(|change| self.note_change(peer, Access::Loss(Harm::Lost), change));
        damage
            .iter()
            .for_each(|it| self.note_access(peer, Access::Loss(it.harm), &it.path, Some(it)));
        self.drop_process(peer);
        if self.leaving.remove(&peer).is_some_and(|leaving| leaving.will_be_wiped) {
            self.wipe(peer);
        }
    }

    fn drop_process(&mut self, peer: PeerId) {
        if let Some(process) = self.peers[peer.index()].process.take() {
            process.parts(&mut |part| _ = self.totals.types.insert(part.type_id()));
            self.running = Some(peer);
            drop(process);
            self.running = None;
        }
    }

    fn clear_load(&mut self, peer: PeerId, graceful: bool) {
        let now = self.totals.now;
        let Some(load) = &mut self.peers[peer.index()].load else { return };
        (load.busy_until, load.job_ends, load.pauses) = (now, None, 0);
        load.jobs.clear();
        let unsent = load.leaving.drain(..).filter(|&(leaves, _)| leaves > now && !graceful);
        self.unsent.extend(unsent.map(|(_, id)| id));
        for waiting in std::mem::take(&mut load.inbox) {
            if let Waiting::InFlight(in_flight) = waiting {
                self.discard(in_flight, DropCause::ReceiverDown);
            }
        }
        if !graceful {
            self.wire.clear_uplink(peer);
        }
        if self.unsent.len() > 4096 + self.peers.len() {
            self.forget_landed_unsent();
        }
    }

    fn forget_landed_unsent(&mut self) {
        let oldest = self.ids_in_flight().min().unwrap_or(u64::MAX);
        self.unsent.retain(|&id| id >= oldest);
    }

    pub(super) fn ids_in_flight(&self) -> impl Iterator<Item = u64> {
        let flying = self.wheel.iter().filter_map(|event| match event {
            Event::Deliver(in_flight) => Some(in_flight),
            _ => None,
        });
        let inboxes = self.peers.iter().filter_map(|peer| Some(&peer.load.as_ref()?.inbox));
        let queued = inboxes.flatten().filter_map(|waiting| match waiting {
            Waiting::InFlight(in_flight) => Some(in_flight),
            Waiting::Timer(_) => None,
        });
        let held = self.held.iter().map(|(_, in_flight)| in_flight);
        let deferred = self.deferred.values().map(|(_, in_flight)| in_flight);
        flying.chain(queued).chain(held).chain(deferred).map(|in_flight| in_flight.id)
    }

    fn count_departure(&mut self) {
        let totals = &mut self.totals;
        let (population, (at, together)) = (&mut totals.population, totals.departures_at);
        totals.departures_at = (totals.now, if at == totals.now { together + 1 } else { 1 });
        totals.last_life_change = Some(totals.now);
        population.live -= 1;
        population.departures += 1;
        population.largest_departure = population.largest_departure.max(totals.departures_at.1);
        population.fewest_live = population.fewest_live.min(population.live);
    }

    /// Removes some of a peer's reasons to be down, and restarts it if none is left.
    pub(super) fn end_absences(&mut self, peer: PeerId, over: impl Fn(Cause) -> bool) -> bool {
        let Some(absences) = self.absences.get_mut(&peer) else { return false };
        absences.retain(|absence| !over(absence.cause));
        let returns = absences.is_empty() && !self.leaving.contains_key(&peer);
        if returns {
            self.absences.remove(&peer);
            self.bring_up(peer);
        }
        returns
    }

    pub(super) fn wipe(&mut self, peer: PeerId) {
        if let Some(leaving) = self.leaving.get_mut(&peer) {
            leaving.will_be_wiped = true;
            return;
        }
        self.turn.disks.remove(&peer.address());
        self.clock.iter_mut().for_each(|clock| clock.wipe(peer));
        self.announce(peer, Life::Wiped);
    }
}
