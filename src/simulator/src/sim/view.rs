//! A read-only look at a whole run.

use std::any::{Any, TypeId, type_name};
use std::time::Duration;

use super::kernel::Kernel;
use super::{Looks, Population, Traffic};
use crate::actor::{Fact, Instant, PeerId};

/// What checkers and tests see: every peer's state, the true time, and the faults in force.
///
/// ```
/// # use sandtable::{Fault, PeerId};
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.network().latency("10ms");
/// sim.fault(Fault::crash(1).at("1s").lasting("1m")).fault(Fault::pause(2).at("2s"));
/// sim.inject(0, 2);
/// sim.run_for("5s");
///
/// let view = sim.view();
/// assert_eq!((view.now().as_secs_f64(), view.peers().len()), (5.0, 3));
/// assert_eq!(view.actor::<Countdown>(0).unwrap().heard, [2]);
/// assert_eq!(view.actors::<Countdown>().count(), 2);
/// assert!(view.actors_by_peer::<Countdown>().all(|(peer, _)| peer != PeerId(1)));
/// assert_eq!((view.population().live, view.traffic().delivered), (2, 3));
///
/// assert!(!view.is_up(PeerId(1)) && view.will_return(PeerId(1)) && view.has_faults_ahead());
/// assert!(view.is_up(PeerId(2)) && !view.is_running(PeerId(2)));
/// assert_eq!(view.calm_since(), view.last_fault());
/// assert_eq!((view.cut_since(PeerId(0), PeerId(2)), view.work_ended()), (None, None));
/// ```
#[derive(Clone, Copy)]
pub struct View<'a>(pub(super) &'a Kernel);

impl<'a> View<'a> {
    #[inline]
    pub(super) fn look(&self, at: Looks) {
        self.0.totals.looks.update(|looks| looks | at);
    }

    /// Runs a part of a check whose reading of the view cannot change a verdict.
    pub(crate) fn unnoticed<R>(&self, read: impl FnOnce() -> R) -> R {
        let (before, result) = (self.0.totals.looks.get(), read());
        self.0.totals.looks.set(before);
        result
    }

    /// The true time, for the words of a verdict and never for the verdict.
    pub(crate) fn timestamp(&self) -> Instant {
        self.0.totals.now
    }

    /// Whether a case is still choosing the order of events.
    pub(crate) fn is_steered(&self) -> bool {
        self.0.is_steered()
    }

    /// The true time, which no clock fault affects.
    pub fn now(&self) -> Instant {
        self.look(Looks::TIME);
        self.0.totals.now
    }

    /// Every peer added so far, up or down.
    pub fn peers(&self) -> impl ExactSizeIterator<Item = PeerId> + use<> {
        (0..self.0.totals.population.total).map(PeerId)
    }

    /// Whether the peer is up. A paused peer is.
    pub fn is_up(&self, peer: PeerId) -> bool {
        self.look(Looks::ACTORS);
        self.0.is_up(peer)
    }

    /// Whether the peer is up and not paused.
    pub fn is_running(&self, peer: PeerId) -> bool {
        self.look(Looks::ACTORS);
        self.0.is_up(peer) && !self.0.is_paused(peer)
    }

    /// Whether a peer that is down or paused is planned to run again, with its disk.
    pub fn will_return(&self, peer: PeerId) -> bool {
        self.look(Looks::LIVES);
        self.0.will_return(peer)
    }

    /// One peer's actor, or a layer inside it; `None` if the peer is down or has none.
    pub fn actor<A: Any>(&self, peer: impl Into<PeerId>) -> Option<&'a A> {
        self.look(Looks::ACTORS);
        self.0.part(peer.into(), TypeId::of::<A>())?.downcast_ref()
    }

    /// The actors, or layers inside actors, of one type on all peers that are up.
    ///
    /// # Panics
    /// If no peer has ever had one, since a check on none of them would always pass.
    #[track_caller]
    pub fn actors<A: Any>(&self) -> impl Iterator<Item = &'a A> + use<'a, A> {
        self.actors_by_peer().map(|(_, actor)| actor)
    }

    /// As [`actors`](Self::actors), with each one's peer.
    #[track_caller]
    pub fn actors_by_peer<A: Any>(&self) -> impl Iterator<Item = (PeerId, &'a A)> + use<'a, A> {
        let (view, totals) = (*self, &self.0.totals);
        let found = self.peers().filter_map(move |peer| Some((peer, view.actor(peer)?)));
        let mut found = found.peekable();
        let known = totals.population.most_live == 0 || totals.types.contains(&TypeId::of::<A>());
        assert!(known || found.peek().is_some(), "no peer has ever run a {}", type_name::<A>());
        found
    }

    /// Names the peer to look at if the check that is running fails, and gives it back. The
    /// story then follows what led to that peer's last handler.
    ///
    /// A check of an observation blames its observer unless told otherwise.
    ///
    /// ```
    /// # use sandtable::PeerId;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.network().latency("10ms");
    /// sim.eventually("all have heard", "1s", |view| {
    ///     let mut peers = view.actors_by_peer::<Countdown>();
    ///     peers.find(|(_, it)| it.heard.is_empty()).map(|(peer, _)| view.blame(peer)).is_none()
    /// });
    /// sim.inject(0, 1);
    /// assert_eq!(sim.run().violations[0].peer, Some(PeerId(2)));
    /// ```
    pub fn blame(&self, peer: PeerId) -> PeerId {
        self.0.totals.blamed.set(Some(peer));
        peer
    }

    /// A peer that is up, but whose actor cannot be read yet.
    pub(crate) fn hidden_peer(&self) -> Option<PeerId> {
        self.peers().find(|&peer| self.0.is_hidden(peer))
    }

    /// The counts of peers so far.
    pub fn population(&self) -> Population {
        self.look(Looks::LIVES);
        self.0.totals.population
    }

    /// The counts of messages so far.
    pub fn traffic(&self) -> Traffic {
        self.look(Looks::TRAFFIC);
        self.0.totals.traffic
    }

    /// Whether any of the first `sent` messages may yet be delivered. It scans all that are.
    pub fn has_in_flight_among_first(&self, sent: u64) -> bool {
        self.look(Looks::TRAFFIC);
        self.0.oldest_in_flight().is_some_and(|id| id < sent)
    }

    /// When the oldest of the partitions that now cut a link began; `None` if none does.
    pub fn cut_since(&self, from: PeerId, to: PeerId) -> Option<Instant> {
        self.look(Looks::TIME);
        self.0.cut_since(from, to)
    }

    /// How many times the peer has started before its present or last life.
    pub fn incarnation(&self, peer: PeerId) -> u32 {
        self.look(Looks::LIVES);
        self.0.starts(peer).saturating_sub(1)
    }

    /// If a crash stopped the peer within a handler, what that handler had yet to observe. No
    /// monitor hears these, but they show what the peer was doing. Empty once it has restarted.
    pub fn cut_off(&self, peer: PeerId) -> &'a [Fact] {
        self.look(Looks::LIVES);
        self.0.cut_off.get(&peer).map_or(&[], Vec::as_slice)
    }

    /// A peer's uplink in bits per second, if the network limits it.
    pub fn bandwidth_of(&self, peer: PeerId) -> Option<u64> {
        self.0.wire.settings.bandwidth_of(peer)
    }

    /// How long a peer's uplink needs for the messages that it has been given.
    pub fn uplink_backlog(&self, peer: PeerId) -> Duration {
        self.look(Looks::TIME);
        self.0.wire.uplink_free_at(peer) - self.now()
    }

    /// Whether the peers are real processes, whose actors cannot be read.
    pub fn is_live(&self) -> bool {
        self.0.is_live
    }

    /// Whether chance has lost any message. In a live run it may always have.
    pub fn has_lost_messages(&self) -> bool {
        self.look(Looks::TRAFFIC);
        self.0.totals.lossy
    }

    /// Whether churn or a timed fault is still to begin or to end.
    pub fn has_faults_ahead(&self) -> bool {
        self.0.has_faults_ahead()
    }

    pub(crate) fn is_second_phase_ahead(&self) -> bool {
        self.0.totals.is_second_phase_ahead
    }

    /// When the run's workload finished; see [`Status`](super::Status).
    pub fn work_ended(&self) -> Option<Instant> {
        self.0.totals.work_ended
    }
}
