//! Peers that come and go, by a model or as measured.

use std::rc::Rc;
use std::time::Duration;

use super::session_law::Law;
use crate::actor::{Instant, PeerId, Rng, nanos};
use crate::input::{InputError, IntoDuration, Sessions};
use crate::net::{check_share, no_such_peer};

/// Sessions and downtimes for every peer, to give to [`Sim::churn`](crate::Sim::churn).
///
/// A model begins in its steady state, as if it had always been going on: some peers
/// [start down](Self::is_up_at_start), and the others are part of the way through a session.
///
/// ```
/// # use sandtable::Churn;
#[doc = crate::actor::countdown!()]
/// let laws = [
///     Churn::exponential("10m", "1m"),
///     Churn::weibull("10m", 0.5, "1m"),
///     Churn::pareto("10m", 2.0, "1m"),
/// ];
/// for law in laws {
///     let mut sim = Sim::new(1);
///     sim.spawn_many(20, Countdown::new);
///     sim.churn(law.graceful(0.25).wiping().sparing([0]).starting("1m").until("30m"));
///     let peers = sim.run().peers;
///     assert!(peers.departures > 20 && peers.live == 20);
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use = "churn does nothing until it is given to `Sim::churn`"]
pub struct Churn {
    source: Source,
    graceful: f64,
    wipe: bool,
    start: Instant,
    until: Instant,
    spared: Vec<PeerId>,
}

#[derive(Clone, Debug)]
enum Source {
    Model { law: Law, session: Duration, downtime: Duration },
    Trace { sessions: Rc<Sessions>, from: Duration, speed: f64 },
}

/// Where one peer is in its churn.
pub(in crate::sim) struct Schedule {
    peer: PeerId,
    up: bool,
    next_change: Option<Instant>,
    rng: Rng,
}

impl Schedule {
    pub fn is_up(&self) -> bool {
        self.up
    }

    pub fn next_change(&self) -> Option<Instant> {
        self.next_change
    }
}

impl Churn {
    fn new(source: Source) -> Self {
        let (start, until) = (Instant::ZERO, Instant::NEVER);
        Self { source, graceful: 0.0, wipe: false, start, until, spared: Vec::new() }
    }

    #[track_caller]
    fn model(law: Law, session: impl IntoDuration, downtime: impl IntoDuration) -> Self {
        let (session, downtime) = (session.into_duration(), downtime.into_duration());
        Self::new(Source::Model { law, session, downtime })
    }

    /// Exponential sessions with a mean length. In every model, downtimes are exponential.
    #[track_caller]
    pub fn exponential(session: impl IntoDuration, downtime: impl IntoDuration) -> Self {
        Self::model(Law::Weibull(1.0), session, downtime)
    }

    /// Weibull sessions with a mean length and a shape from 0.1 to 100. Below 1, most are short.
    #[track_caller]
    pub fn weibull(session: impl IntoDuration, shape: f64, downtime: impl IntoDuration) -> Self {
        Self::model(Law::Weibull(shape), session, downtime)
    }

    /// Pareto sessions with a mean length and a shape above 1, up to 100.
    #[track_caller]
    pub fn pareto(session: impl IntoDuration, shape: f64, downtime: impl IntoDuration) -> Self {
        Self::model(Law::Pareto(shape), session, downtime)
    }

    /// Peer p follows node p of a trace, from a point in it on, `speed` times faster. Nodes that
    /// are up when the trace ends stay up, and so do peers that join by a fault.
    ///
    /// ```
    /// # use sandtable::{Churn, input::Sessions};
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(2, Countdown::new);
    /// // Each line is a node, its number of sessions, and their starts and ends in seconds.
    /// let sessions = Sessions::parse("two.avt", "a 1 0 600\nb 2 0 100 200 600")?;
    /// let report = sim.churn(Churn::trace(sessions, "0s", 100.0)).run();
    /// assert_eq!((report.peers.departures, report.simulated.as_secs_f64()), (1, 2.0));
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    #[track_caller]
    pub fn trace(sessions: Sessions, from: impl IntoDuration, speed: f64) -> Self {
        Self::new(Source::Trace { sessions: Rc::new(sessions), from: from.into_duration(), speed })
    }

    /// The share of departures that are graceful leaves, not crashes; by default none.
    pub fn graceful(self, share: f64) -> Self {
        Self { graceful: share, ..self }
    }

    /// Peers come back with empty disks.
    pub fn wiping(self) -> Self {
        Self { wipe: true, ..self }
    }

    /// Nothing changes before this time: peers that start down stay down, and the others up.
    #[track_caller]
    pub fn starting(self, at: impl IntoDuration) -> Self {
        Self { start: Instant::ZERO + at.into_duration(), ..self }
    }

    /// Nobody leaves after this time. In a model, those who are down then still come back.
    #[track_caller]
    pub fn until(self, at: impl IntoDuration) -> Self {
        Self { until: Instant::ZERO + at.into_duration(), ..self }
    }

    /// These peers stay up, besides any that were spared before.
    pub fn sparing<P: Into<PeerId>>(mut self, peers: impl IntoIterator<Item = P>) -> Self {
        self.spared.extend(peers.into_iter().map(Into::into));
        self
    }

    /// Whether a peer that is spawned before the run starts with it. In a model, the share that do
    /// is the share of time that a peer is up. They are the same for every seed, so that a protocol
    /// can be told its founders, and peer 0 is always one.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{Churn, PeerId};
    /// let churn = Churn::exponential("30m", "10m");
    /// let founders = (0..100).map(PeerId).filter(|&peer| churn.is_up_at_start(peer));
    /// assert_eq!(founders.count(), 76);
    /// ```
    pub fn is_up_at_start(&self, peer: PeerId) -> bool {
        let Source::Model { session, downtime, .. } = self.source else {
            return self.schedule(0, peer, Instant::ZERO, true).up;
        };
        // Multiples of the golden ratio spread evenly, and fall into step with no other pattern.
        let place = u128::from(peer.0.wrapping_mul(0x9e37_79b9));
        let (up, down) = (session.as_nanos(), downtime.as_nanos());
        place * (up + down) <= up << 32 || self.spared.contains(&peer)
    }

    pub(in crate::sim) fn wipes(&self) -> bool {
        self.wipe
    }

    pub(in crate::sim) fn schedule(
        &self,
        seed: u64,
        peer: PeerId,
        now: Instant,
        founding: bool,
    ) -> Schedule {
        let rng = Rng::keyed(seed, "churn", [peer.0.into()]);
        let mut schedule = Schedule { peer, up: true, next_change: None, rng };
        let now = now.max(self.start);
        match self.source {
            _ if self.spared.contains(&peer) => {}
            Source::Trace { .. } if !founding => {}
            // A downtime is exponential, so what is left of one is like a whole one.
            Source::Model { .. } if founding => {
                schedule.up = self.is_up_at_start(peer);
                self.plan_from(now, &mut schedule, Law::remainder);
            }
            _ => self.plan_from(now, &mut schedule, Law::whole),
        }
        schedule
    }

    /// Makes the schedule's next change, and says whether a departure is graceful.
    pub(in crate::sim) fn advance(&self, schedule: &mut Schedule) -> bool {
        schedule.up = !schedule.up;
        if let Some(now) = schedule.next_change {
            self.plan_from(now, schedule, Law::whole);
        }
        schedule.rng.chance(self.graceful)
    }

    fn plan_from(&self, now: Instant, schedule: &mut Schedule, draw: fn(Law, &mut Rng) -> f64) {
        let rng = &mut schedule.rng;
        let after = |mean, times: f64| {
            Instant(now.0.saturating_add((nanos(mean) as f64 * times) as u64).saturating_add(1))
        };
        schedule.next_change = match &self.source {
            Source::Model { downtime, .. } if !schedule.up => {
                Some(after(*downtime, rng.exponential()))
            }
            Source::Model { law, session, .. } => {
                Some(after(*session, draw(*law, rng))).filter(|&at| at < self.until)
            }
            Source::Trace { sessions, from, speed } => {
                let simulated = |time: Duration| {
                    let elapsed = (nanos(time.saturating_sub(*from)) as f64 / speed) as u64;
                    Instant(self.start.0.saturating_add(elapsed))
                };
                let all = sessions.of(schedule.peer.index());
                let over = |end: Duration| end < sessions.end() && simulated(end) <= now;
                let session = all.get(all.partition_point(|&(_, end)| over(end)));
                schedule.up = session.is_some_and(|&(start, _)| simulated(start) <= now);
                let change = session.map(|&(start, end)| if schedule.up { end } else { start });
                change
                    .filter(|&at| at < sessions.end())
                    .map(simulated)
                    .filter(|&at| at < self.until)
            }
        };
    }

    pub(in crate::sim) fn validate(&self, peers: u32) -> Result<(), InputError> {
        check_share("graceful", self.graceful)?;
        if let Some(&peer) = self.spared.iter().find(|peer| peer.0 >= peers) {
            return Err(InputError::at_key("spare", no_such_peer(peer, peers)));
        }
        let shortest = Duration::from_millis(1);
        let (key, cause): (_, String) = match &self.source {
            Source::Model { session, .. } if *session < shortest => {
                ("session", "must be 1ms or more".into())
            }
            Source::Model { law: Law::Weibull(shape), .. } if !(0.1..=100.0).contains(shape) => {
                ("shape", "a Weibull shape must be from 0.1 to 100".into())
            }
            Source::Model { law: Law::Pareto(shape), .. } if !(*shape > 1.0 && *shape <= 100.0) => {
                ("shape", "a Pareto shape must be above 1, to have a mean and a steady state, and at most 100".into())
            }
            Source::Trace { speed, .. } if !(1e-3..=1e6).contains(speed) => {
                ("speed", "must be from 0.001 to 1000000".into())
            }
            Source::Trace { sessions, from, .. } if *from >= sessions.end() => (
                "from",
                format!("the trace is over by then: it ends at {}", Instant::ZERO + sessions.end()),
            ),
            Source::Trace { sessions, .. } if sessions.nodes() < peers as usize => {
                ("trace", format!("it has {} nodes, too few for {peers} peers", sessions.nodes()))
            }
            _ => return Ok(()),
        };
        Err(InputError::at_key(key, cause))
    }
}
