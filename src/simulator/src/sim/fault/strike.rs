//! A fault as plain data, which can be drawn, shrunk and saved.

use std::fmt;
use std::ops::Not;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Fault, Target, Trigger};
use crate::actor::PeerId;
use crate::input::{SignedSpan, Span, SpanRange};

/// The kinds of fault that chaos can draw.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use sandtable::{Chaos, check::FaultKind};
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// let kinds = FaultKind::ALL.iter().copied().filter(|&kind| kind != FaultKind::Pause);
/// let report = sim.chaos(Chaos::until("10s").kinds(kinds)).run();
/// assert!(report.faults.iter().all(|fault| fault.verb != "pause"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "each is the `Fault` of that name")]
#[non_exhaustive]
pub enum FaultKind {
    Crash,
    Leave,
    Join,
    Pause,
    Slow,
    Clock,
    Partition,
    Hold,
    Loss,
    Delay,
}

impl FaultKind {
    /// Every kind.
    pub const ALL: &[Self] = {
        use FaultKind::*;
        &[Crash, Leave, Join, Pause, Slow, Clock, Partition, Hold, Loss, Delay]
    };
}

/// One drawn fault. As JSON it is also a scenario's `[[fault]]` table.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::check::{FaultKind, Strike};
///
/// let strike: Strike = toml::from_str("do = 'pause'\nat = '2s'\nfor = '5s'\npeers = [1, 4]")?;
/// assert_eq!((strike.kind(), strike.peers().len()), (FaultKind::Pause, 2));
/// assert_eq!((strike.at().as_secs(), strike.lasting().unwrap().as_secs()), (2, 5));
/// # Ok::<(), toml::de::Error>(())
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Strike {
    #[serde(rename = "do")]
    pub(crate) kind: FaultKind,
    pub(crate) at: Span,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) on: Option<Cue>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) until: Option<Span>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) peers: Vec<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) role: Option<Party>,
    #[serde(default, skip_serializing_if = "Option::is_none", rename = "for")]
    pub(crate) lasting: Option<Span>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) every: Option<Span>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) times: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) direction: Option<Direction>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) count: Option<u32>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) wipe: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) factor: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) lag: Option<Span>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) offset: Option<SignedSpan>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) drift: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) loss: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) delay: Option<SpanRange>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) within_budget: bool,
}

/// The nth observation of a name; with no name, the nth message.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[doc(hidden)]
pub struct Cue {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observation: Option<String>,
    pub nth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[doc(hidden)]
pub enum Party {
    Everyone,
    Sender,
    Receiver,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[doc(hidden)]
pub enum Direction {
    Both,
    Out,
    In,
}

impl From<Party> for Target {
    fn from(party: Party) -> Self {
        match party {
            Party::Everyone => Self::everyone(),
            Party::Sender => Self::sender(),
            Party::Receiver => Self::receiver(),
        }
    }
}

impl Direction {
    pub fn apply(self, fault: Fault) -> Fault {
        match self {
            Self::Both => fault,
            Self::Out => fault.outbound(),
            Self::In => fault.inbound(),
        }
    }
}

impl Strike {
    pub(crate) fn new(kind: FaultKind, at: Duration) -> Self {
        let (on, until, peers, role, lasting, every, times, direction) = Default::default();
        let (count, wipe, factor, lag, offset, drift, loss, delay, within_budget) =
            Default::default();
        let at = Span(at);
        #[rustfmt::skip]
        let strike = Self {
            kind, at, on, until, peers, role, lasting, every, times, direction,
            count, wipe, factor, lag, offset, drift, loss, delay, within_budget,
        };
        strike
    }

    /// Its kind.
    pub fn kind(&self) -> FaultKind {
        self.kind
    }

    /// When it fires or, if it waits for a message or an observation, when those start to count.
    pub fn at(&self) -> Duration {
        self.at.0
    }

    /// How long it lasts; `None` if it is never undone.
    pub fn lasting(&self) -> Option<Duration> {
        self.lasting.map(|time| time.0)
    }

    /// The peers that it names: none if it is aimed at everyone, a sender or a receiver.
    pub fn peers(&self) -> impl ExactSizeIterator<Item = PeerId> {
        self.peers.iter().copied().map(PeerId)
    }

    /// Folds its peers into a run that has fewer.
    #[doc(hidden)]
    pub fn fit(&mut self, peers: u32) {
        self.peers.iter_mut().for_each(|peer| *peer %= peers.max(1));
        self.peers.sort_unstable();
        self.peers.dedup();
    }
}

impl From<&Strike> for Fault {
    fn from(strike: &Strike) -> Self {
        let target = match strike.role {
            Some(party) => party.into(),
            None => Target::from_iter(strike.peers.iter().copied().map(PeerId)),
        };
        let fault = match strike.kind {
            FaultKind::Crash => Self::crash(target),
            FaultKind::Leave => Self::leave(target),
            FaultKind::Join => Self::join(strike.count.unwrap_or(1)),
            FaultKind::Pause => Self::pause(target),
            FaultKind::Slow => Self::slow(target, strike.factor.unwrap_or(1.0)),
            FaultKind::Clock => Self::clock(
                target,
                strike.offset.map_or(0, |span| span.0),
                strike.drift.unwrap_or(0.0),
            ),
            FaultKind::Partition => Self::partition(target),
            FaultKind::Hold => Self::hold(target),
            FaultKind::Loss => Self::loss(target, strike.loss.unwrap_or(0.0)),
            FaultKind::Delay => {
                let (least, most) =
                    strike.delay.map(|range| (range.0, range.1)).unwrap_or_default();
                Self::delay(target, least, most)
            }
        };
        let trigger = strike.on.clone().map(|Cue { observation, nth }| match observation {
            Some(name) => Trigger::any_observation(move |fact| fact.name() == name).nth(nth),
            None => Trigger::any_message().nth(nth),
        });
        let mut fault = trigger
            .into_iter()
            .fold(fault, Self::on)
            .at(strike.at.0)
            .times(strike.times.unwrap_or(1));
        fault = strike.until.into_iter().fold(fault, |fault, until| fault.until(until.0));
        fault = strike.lasting.into_iter().fold(fault, |fault, time| fault.lasting(time.0));
        fault = strike.every.into_iter().fold(fault, |fault, period| fault.every(period.0));
        fault = strike.lag.into_iter().fold(fault, |fault, lag| fault.lagging(lag.0));
        fault = strike.direction.unwrap_or(Direction::Both).apply(fault);
        fault = if strike.wipe { fault.wiping() } else { fault };
        if strike.within_budget { fault.within_budget() } else { fault }
    }
}

impl fmt::Debug for Strike {
    /// Its keys and values, as a scenario would give them.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = Self { within_budget: false, ..self.clone() };
        write!(f, "{}", toml::Value::try_from(shown).map_err(|_| fmt::Error)?)
    }
}
