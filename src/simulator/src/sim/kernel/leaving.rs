//! Gives a peer that is told to leave the time to finish.

use std::time::Duration;

use super::{Event, Kernel};
use crate::actor::{Instant, PeerId};
use crate::sim::Happening;
use crate::sim::process::Input;

/// A peer that has not finished after so long is stopped.
const GRACE: Duration = Duration::from_secs(20);

/// A peer that has been told to leave, and is still up.
pub(super) struct Leaving {
    pub until: Instant,
    pub will_be_wiped: bool,
}

impl Kernel {
    pub(super) fn tell_to_leave(&mut self, peer: PeerId) {
        if self.leaving.contains_key(&peer) {
            return;
        }
        self.tell_taps(|| Happening::Call { peer, is_leaving: true });
        self.take_turn(peer, || Input::Leave);
        if self.peers[peer.index()].process.as_ref().is_some_and(|it| it.has_more_to_finish()) {
            let until = self.totals.now + GRACE;
            self.leaving.insert(peer, Leaving { until, will_be_wiped: false });
            self.schedule(until, Event::GraceEnds { peer, until });
        } else {
            self.stop(peer, true);
        }
    }

    /// A peer whose absence has ended meanwhile comes back at once.
    pub(super) fn finish_leaving(&mut self, peer: PeerId) {
        if self.leaving.contains_key(&peer) {
            self.stop(peer, true);
            self.end_absences(peer, |_| false);
        }
    }
}
