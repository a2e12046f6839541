//! The verbs of faults.

use crate::net::SpellEffect;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::sim) enum Action {
    Crash {
        wipe: bool,
    },
    Leave {
        wipe: bool,
    },
    Restart {
        wipe: bool,
    },
    Join {
        count: u32,
    },
    Pause,
    Resume,
    /// `lag` is in nanoseconds.
    Slow {
        factor: f64,
        lag: u64,
    },
    /// `offset` is in nanoseconds.
    Clock {
        offset: i64,
        drift: f64,
    },
    Spell(SpellEffect),
    /// Ends cuts or holds.
    Mend(SpellEffect),
    Drop,
}

impl Action {
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Crash { .. } => "crash",
            Self::Leave { .. } => "leave",
            Self::Restart { .. } => "restart",
            Self::Join { .. } => "join",
            Self::Pause => "pause",
            Self::Resume => "resume",
            Self::Slow { .. } => "slow",
            Self::Clock { .. } => "clock",
            Self::Spell(SpellEffect::Cut) => "partition",
            Self::Spell(SpellEffect::Hold) => "hold",
            Self::Spell(SpellEffect::Loss(_)) => "loss",
            Self::Spell(SpellEffect::Delay { .. }) => "delay",
            Self::Mend(SpellEffect::Hold) => "release",
            Self::Mend(_) => "repair",
            Self::Drop => "drop",
        }
    }

    /// The verb for its end, if it lasts.
    pub fn undoing(&self) -> Option<&'static str> {
        match self {
            Self::Crash { .. } | Self::Leave { .. } => Some("restart"),
            Self::Pause => Some("resume"),
            Self::Spell(SpellEffect::Cut) => Some("repair"),
            Self::Spell(SpellEffect::Hold) => Some("release"),
            Self::Spell(_) | Self::Slow { .. } | Self::Clock { .. } => Some("restore"),
            _ => None,
        }
    }

    pub fn is_on_network(&self) -> bool {
        matches!(self, Self::Spell(_))
    }

    /// Whether it can make a live peer look dead.
    pub fn deceives(&self) -> bool {
        use Action::{Clock, Drop, Pause, Slow, Spell};
        matches!(self, Spell(_) | Pause | Slow { .. } | Clock { .. } | Drop)
    }

    pub fn why_it_can_miss(&self) -> &'static str {
        match self {
            Self::Restart { .. } => "its peers were up already",
            Self::Resume => "its peers were not paused",
            Self::Pause => "its peers were down or paused already",
            Self::Slow { .. } => "its peers charged no compute meanwhile",
            Self::Clock { .. } => "its peers were down, or have no clocks of their own",
            Self::Spell(_) => "it touched no message",
            Self::Mend(_) => "there was nothing to undo",
            _ => "its peers were down already",
        }
    }
}
