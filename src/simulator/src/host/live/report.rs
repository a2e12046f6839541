//! What live runs and live peers come to.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use crate::actor::PeerId;
use crate::host::Refusal;
use crate::sim::{Report, Traffic};

/// The result of [`Live::run`](super::Live::run).
///
/// ```no_run
/// # use sandtable::host::{Live, Portable};
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// let live = Live::new().run(sim.stop_at("1s"), &Portable::new())?;
/// live.report.assert_pass();
/// assert_eq!(live.refused.total(), 0);
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub struct LiveReport {
    /// Its times are real ones, and its fingerprint differs from run to run.
    pub report: Report,
    /// What all peers dropped unread.
    pub refused: Refusals,
}

/// Counts of frames that were dropped, by cause.
///
/// ```
/// # use sandtable::host::{Live, Place, Portable};
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// let place = Place::default().lasting("1ms");
/// let figures = Live::new().run_peer(&sim, &Portable::new(), &place, |_, _, _| {})?;
/// assert_eq!(figures.refused.other_run, 0);
/// assert_eq!(figures.refused.total(), 0);
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusals {
    /// No frames at all, or cut short, or damaged.
    pub garbage: u64,
    /// In another version of the format.
    pub other_version: u64,
    /// Of a run with another seed or label.
    pub other_run: u64,
    /// Over [`MOST_FRAME_BYTES`](crate::host::MOST_FRAME_BYTES), coming in or going out.
    pub oversized: u64,
}

impl Refusals {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.garbage + self.other_version + self.other_run + self.oversized
    }

    pub(super) fn count(&mut self, refusal: Refusal) {
        *match refusal {
            Refusal::Garbage => &mut self.garbage,
            Refusal::OtherVersion => &mut self.other_version,
            Refusal::OtherRun => &mut self.other_run,
            Refusal::Oversized => &mut self.oversized,
        } += 1;
    }
}

/// One live peer's figures.
///
/// ```
/// # use sandtable::host::{Live, Place, Portable};
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// let place = Place::default().lasting("1ms");
/// let figures = Live::new().run_peer(&sim, &Portable::new(), &place, |_, _, _| {})?;
/// assert!(figures.address.ip().is_loopback());
/// assert_eq!((figures.process, figures.network.sent), (std::process::id(), 0));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PeerReport {
    format: u32,
    /// Its number.
    pub peer: PeerId,
    /// How many times that number has started before.
    pub incarnation: u32,
    /// Where it listens.
    pub address: SocketAddr,
    /// Its process id.
    pub process: u32,
    /// What its frames are marked with: a hash of the run's label and seed.
    pub run: u64,
    /// How many handlers ran.
    pub events: u64,
    /// Its messages. Only those that it could not send, or that the network's settings and faults
    /// lost, count as dropped.
    pub network: Traffic,
    /// What it dropped unread.
    pub refused: Refusals,
    /// How many observations of each type it made.
    pub observations: BTreeMap<String, u64>,
}

impl PeerReport {
    pub(super) fn new(peer: PeerId, incarnation: u32, address: SocketAddr, run: u64) -> Self {
        let (format, process) = (1, std::process::id());
        Self {
            format,
            peer,
            incarnation,
            address,
            process,
            run,
            events: 0,
            network: Traffic::default(),
            refused: Refusals::default(),
            observations: BTreeMap::new(),
        }
    }
}

impl LiveReport {
    /// Adds a process's figures to the totals.
    pub(super) fn add(&mut self, peer: &PeerReport) {
        let (network, refused) = (&mut self.report.network, &mut self.refused);
        self.report.events += peer.events;
        network.sent += peer.network.sent;
        network.delivered += peer.network.delivered;
        network.dropped += peer.network.dropped;
        network.duplicated += peer.network.duplicated;
        network.bytes += peer.network.bytes;
        refused.garbage += peer.refused.garbage;
        refused.other_version += peer.refused.other_version;
        refused.other_run += peer.refused.other_run;
        refused.oversized += peer.refused.oversized;
    }
}

impl fmt::Display for PeerReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Traffic { sent, delivered, dropped, bytes, .. } = self.network;
        let Refusals { garbage, other_version, other_run, oversized } = self.refused;
        writeln!(f, "{} at {}: {} events", self.peer, self.address, self.events)?;
        write!(f, "  messages  {sent} sent, {delivered} received, {dropped} not sent")?;
        writeln!(f, ", {:.2} MB", bytes as f64 / 1e6)?;
        write!(f, "  refused   {garbage} garbage, {oversized} oversized")?;
        write!(f, ", {other_version} of another version, {other_run} of another run")?;
        let mut observations = self.observations.iter();
        observations.try_for_each(|(name, count)| write!(f, "\n  observed  {name}: {count}"))
    }
}
