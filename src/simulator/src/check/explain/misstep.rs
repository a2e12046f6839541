//! Finds where a planted bug first shows, by running the case with every safeguard on.
//!
//! A real bug has no such switch, so the story never asks. This is what the story is measured by.

use super::Experiments;
use crate::actor::{Instant, PeerId};
use crate::check::event_log::EventLog;

/// The first handler that did otherwise than it would with every safeguard on: in what it sent,
/// observed or stored, in its timers, or in the state that is [inspected](crate::Sim::inspect).
/// [`Failure::misstep`](super::super::Failure::misstep) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Misstep {
    /// When it ran.
    pub at: Instant,
    /// Whose it was.
    pub peer: PeerId,
}

pub(super) fn find(experiments: &Experiments) -> Option<Misstep> {
    let log = |is_sound| {
        let case = experiments.case(|case| {
            case.probe.is_sound = is_sound;
            case.probe.most_events = Some(experiments.trial.report.events + 1);
        })?;
        Some(experiments.subject.run_tapped(&case, EventLog::default()).ok()?.1)
    };
    let planted = log(false)?;
    let (at, peer) = planted.first_other_handler(&log(true)?)?;
    Some(Misstep { at, peer })
}
