//! Tells a network that is too slow for its work from a protocol that is broken.

use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Monitor};

use crate::overlay::facts::Overloaded;

pub(super) const KEEP_UP: &str = "uplinks-keep-up";
const LONGEST_DOUBT: Duration = Duration::from_secs(120);

/// Ends a run as stalled, under `uplinks-keep-up`, once a peer's messages have waited a minute for its
/// uplink. Without it, other checkers would blame the protocol for what then comes late.
///
/// A wait that began during a fault may be the fault's doing, so that may last twice as long.
#[derive(Clone, Debug, Default)]
pub struct UplinksKeepUp {
    ignored: Vec<PeerId>,
    only_explains: bool,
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
}

impl Monitor for UplinksKeepUp {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(&Overloaded { waited, messages }) = fact.get() else { return };
        let is_in_doubt = waited < LONGEST_DOUBT
            && check.last_deception().is_some_and(|fault| fault + waited >= check.now());
        let is_limited = check.is_live() || check.bandwidth_of(peer).is_some();
        if is_limited && !is_in_doubt && !self.ignored.contains(&peer) {
            let message = format!(
                "{peer}'s uplink is full: {messages} messages wait for it, the oldest for {} s; \
                 give it more bandwidth or less work",
                waited.as_secs()
            );
            match self.only_explains {
                true => self.latest = Some((check.now(), message)),
                false => check.stalled(KEEP_UP, message),
            }
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        let recent = self.latest.take().filter(|&(at, _)| check.now() - at < LONGEST_DOUBT);
        if let Some((_, message)) = recent.filter(|_| check.has_failed()) {
            check.stalled(KEEP_UP, message);
        }
    }
}
