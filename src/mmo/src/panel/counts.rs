//! The figures that the report has, read from the same places whenever the checkers look.

use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::check::{Check, Feed, Monitor, Status};
use serde::Serialize;

use crate::Centre;
use crate::check::tunnels;

/// Of counts and their tunnels, together.
const MOST_NOTES: usize = 100_000;

#[derive(Default, Serialize)]
pub(super) struct Counts {
    changes: Vec<(Instant, Count)>,
    #[serde(skip)]
    notes: usize,
    /// From then on, only the latest count is kept.
    pub full_at: Option<Instant>,
}

#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Count {
    /// The centre's users, and those that it has removed. Nothing while it is down.
    centre: Option<[usize; 2]>,
    tunnels: Vec<[PeerId; 3]>,
    most_tunnels: usize,
}

pub(super) struct Counter(pub Feed<Counts>);

impl Counter {
    fn count(&self, check: &Check, reads_tunnels: bool) {
        // A live run has no view into its peers.
        let Some(mut counts) = self.0.get().filter(|_| !check.is_live()) else { return };
        let last = counts.changes.last().map(|(_, count)| count);
        let mut count = last.cloned().unwrap_or_default();
        count.centre = check.actors::<Centre>().next().map(|it| [it.users(), it.removed().len()]);
        if reads_tunnels {
            count.tunnels = tunnels(**check).collect();
            count.most_tunnels = count.most_tunnels.max(count.tunnels.len());
        }
        if last == Some(&count) {
            return;
        }
        if counts.full_at.is_some() {
            counts.changes.pop();
        } else if counts.notes >= MOST_NOTES {
            counts.full_at = Some(check.now());
        }
        counts.notes += 1 + count.tunnels.len();
        counts.changes.push((check.now(), count));
    }
}

impl Monitor for Counter {
    fn on_check(&mut self, check: &mut Check) -> Status {
        self.count(check, true);
        Status::Watching
    }

    /// The report reads the centre once more at the end, and the tunnels only at checks.
    fn on_end(&mut self, check: &mut Check) {
        self.count(check, false);
    }
}
