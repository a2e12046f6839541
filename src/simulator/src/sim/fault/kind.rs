//! The verbs of faults.

use serde::{Deserialize, Serialize};

/// What a fault does. Chaos draws from those in [`ALL`](Self::ALL).
///
/// ```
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
    Restart,
    Join,
    Pause,
    Resume,
    Slow,
    Clock,
    Partition,
    Repair,
    Hold,
    Release,
    Loss,
    Delay,
    Drop,
    Defer,
    Repeat,
}

impl FaultKind {
    /// Every kind that chaos can draw. The others undo a fault, or strike one chosen message.
    pub const ALL: &[Self] = {
        use FaultKind::*;
        &[Crash, Leave, Join, Pause, Slow, Clock, Partition, Hold, Loss, Delay]
    };

    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Leave => "leave",
            Self::Restart => "restart",
            Self::Join => "join",
            Self::Pause => "pause",
            Self::Resume => "resume",
            Self::Slow => "slow",
            Self::Clock => "clock",
            Self::Partition => "partition",
            Self::Repair => "repair",
            Self::Hold => "hold",
            Self::Release => "release",
            Self::Loss => "loss",
            Self::Delay => "delay",
            Self::Drop => "drop",
            Self::Defer => "defer",
            Self::Repeat => "repeat",
        }
    }

    /// The verb for its end, if it lasts.
    pub(in crate::sim) fn undoing(self) -> Option<&'static str> {
        match self {
            Self::Crash | Self::Leave => Some("restart"),
            Self::Pause => Some("resume"),
            Self::Partition => Some("repair"),
            Self::Hold | Self::Defer | Self::Repeat => Some("release"),
            Self::Loss | Self::Delay | Self::Slow | Self::Clock => Some("restore"),
            _ => None,
        }
    }

    pub(crate) fn is_on_network(self) -> bool {
        matches!(self, Self::Partition | Self::Hold | Self::Loss | Self::Delay)
    }

    pub(crate) fn is_on_one_message(self) -> bool {
        matches!(self, Self::Drop | Self::Defer | Self::Repeat)
    }

    pub(crate) fn is_departure(self) -> bool {
        matches!(self, Self::Crash | Self::Leave)
    }

    /// Whether it can make a live peer look dead.
    pub(in crate::sim) fn misleads(self) -> bool {
        self.is_on_network()
            || matches!(self, Self::Pause | Self::Slow | Self::Clock | Self::Drop | Self::Defer)
    }

    pub(in crate::sim) fn why_it_can_miss(self) -> &'static str {
        match self {
            Self::Restart => "its peers were up already",
            Self::Resume => "its peers were not paused",
            Self::Pause => "its peers were down or paused already",
            Self::Slow => "its peers charged no compute meanwhile",
            Self::Clock => "its peers were down",
            Self::Repair | Self::Release => "there was nothing to undo",
            Self::Defer | Self::Repeat => "its message was lost, or another such fault had it",
            _ if self.is_on_network() => "it touched no message",
            _ => "its peers were down already",
        }
    }
}
