//! Tells a network that is too slow for its work from a protocol that is broken.

use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor};

use crate::overlay::facts::Overloaded;

pub(super) const KEEP_UP: &str = "uplinks-keep-up";
pub(super) const LEAST_BACKLOG: Duration = Duration::from_millis(10);
const LONGEST_DOUBT: Duration = Duration::from_secs(120);

/// Ends a run as stalled, under `uplinks-keep-up`, once a peer's messages have waited a minute for its
/// uplink. Without it, other checkers would blame the protocol for what then comes late.
///
/// A wait that began during a fault may be the fault's doing, so that may last twice as long.
#[derive(Clone, Debug, Default)]
pub struct UplinksKeepUp {
    ignored: Vec<PeerId>,
    only_explains: bool,
    is_paced: bool,
    /// The last overload, and when it was observed.
    latest: Option<(Instant, String)>,
}

impl UplinksKeepUp {
    /// For all but these peers, which may jam their uplinks on purpose.
    pub fn without(peers: &[PeerId]) -> Self {
        Self { ignored: peers.to_vec(), ..Self::default() }
    }

    /// For work that waits for its own messages, and so slows down by itself. It ends no run, but
    /// names the uplink if the run fails while that is full.
    pub fn only_explaining() -> Self {
        Self { only_explains: true, ..Self::default() }
    }

    /// For peers that pace what they send, whose messages wait before they reach the uplink.
    #[must_use]
    pub fn paced(self) -> Self {
        Self { is_paced: true, ..self }
    }

    fn complain(&mut self, check: &mut Check, message: String) {
        match self.only_explains {
            true => self.latest = Some((check.now(), message)),
            false => check.stalled(KEEP_UP, message),
        }
    }
}

impl Monitor for UplinksKeepUp {
    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(vec!["Overloaded"])
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(&Overloaded { waited, messages }) = fact.get() else { return };
        let is_in_doubt = waited < LONGEST_DOUBT
            && check.last_deception().is_some_and(|fault| fault + waited >= check.now());
        // A link can only guess why its messages wait. If its uplink is idle, others will judge that.
        let is_full = check.is_live()
            || check.uplink_backlog(peer) >= LEAST_BACKLOG
            || self.is_paced && check.bandwidth_of(peer).is_some();
        if is_full && !is_in_doubt && !self.ignored.contains(&peer) {
            let message = format!(
                "{peer}'s uplink is full: {messages} messages wait for it, the oldest for {} s; \
                 give it more bandwidth or less work",
                waited.as_secs()
            );
            self.complain(check, message);
        }
    }

    /// A peer that leaves hands its uplink all that it has, and so may come back to a full one.
    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        let backlog = check.uplink_backlog(peer);
        if change == Life::Up && backlog > LONGEST_DOUBT / 2 && !self.ignored.contains(&peer) {
            let message = format!(
                "{peer}'s uplink is full: what it sent as it left needs {} s more; \
                 give it more bandwidth or less work",
                backlog.as_secs()
            );
            self.complain(check, message);
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        let recent = self.latest.take().filter(|&(at, _)| check.now() - at < LONGEST_DOUBT);
        if let Some((_, message)) = recent.filter(|_| check.has_failed()) {
            check.stalled(KEEP_UP, message);
        }
    }
}
