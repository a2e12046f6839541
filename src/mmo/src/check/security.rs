//! Who is let in, who is thrown out, and what those in between can read.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable_sim::actor::{Address, Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Convergence, Monitor, Status, View};

use super::{HARMLESS, is_centre_running};
use crate::facts::{Accused, Carried, Certified, Connected, Judged, Removed, Witnessed};
use crate::{Engine, Mode, Settings};

const HONEST_STAY: &str = "honest-peers-stay";
const STRANGERS: &str = "strangers-get-nothing";
const OPAQUE: &str = "tunnels-are-opaque";
const VALIDATED: &str = "actions-are-validated";

/// Checks `honest-peers-stay`, that only a cheat is ever accused by an honest peer or removed, and
/// `cheats-are-removed`, within a limit.
pub(crate) struct OnlyCheatsAreRemoved {
    cheats: Vec<PeerId>,
    at_large: BTreeSet<PeerId>,
    has_catchable: bool,
    view: f32,
    witnesses: usize,
    /// At how many checks each cheat has been in each honest player's view.
    exposure: BTreeMap<PeerId, BTreeMap<PeerId, u32>>,
    removal: Convergence,
}

const CHECKS_TO_WITNESS: u32 = 5;

impl OnlyCheatsAreRemoved {
    /// Any of `cheats` may be removed. Those of them that are `catchable` must be, once enough
    /// honest players have had them in view.
    pub fn within(
        limit: Duration,
        settings: &Settings,
        cheats: &[PeerId],
        catchable: &[PeerId],
    ) -> Self {
        Self {
            cheats: cheats.to_vec(),
            at_large: catchable.iter().copied().collect(),
            has_catchable: !catchable.is_empty(),
            view: settings.view,
            witnesses: settings.witnesses as usize,
            exposure: BTreeMap::new(),
            removal: Convergence::new("cheats-are-removed", limit),
        }
    }

    fn note_exposure(&mut self, view: View) {
        let place = |peer| {
            let engine =
                view.actor::<Engine>(peer).filter(|it| it.is_online() && view.is_running(peer))?;
            engine.entities().next()
        };
        for (cheat, its) in self.at_large.iter().filter_map(|&it| Some((it, place(it)?))) {
            let sees = |&peer: &PeerId| {
                place(peer).is_some_and(|eye| {
                    eye.scene == its.scene && eye.at.distance(its.at) <= self.view
                })
            };
            for peer in view.peers().filter(|peer| !self.cheats.contains(peer)).filter(sees) {
                *self.exposure.entry(cheat).or_default().entry(peer).or_default() += 1;
            }
        }
    }
}

impl Monitor for OnlyCheatsAreRemoved {
    fn invariants(&self) -> Vec<&str> {
        vec![HONEST_STAY, self.removal.invariant()]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Accused", "Removed"]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let (address, offence, verb) = if let Some(&Removed { address, offence }) = fact.get() {
            self.at_large.remove(&PeerId::at(address));
            (address, offence, "removed")
        } else if let Some(&Accused { suspect, offence }) = fact.get() {
            (suspect, offence, "accused")
        } else {
            return;
        };
        let suspect = PeerId::at(address);
        if !self.cheats.contains(&suspect) && !self.cheats.contains(&peer) {
            check.violation(HONEST_STAY, format!("{peer} {verb} {suspect} for {offence:?}"));
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        if !self.has_catchable || check.is_live() {
            return Status::Done;
        }
        if check.calm_since().is_some() {
            self.note_exposure(**check);
        }
        let witnesses = |cheat| {
            let checks = self.exposure.get(cheat).into_iter().flat_map(BTreeMap::values);
            checks.filter(|&&checks| checks >= CHECKS_TO_WITNESS).count()
        };
        self.removal.judge(check, |check| {
            let mut exposed =
                self.at_large.iter().filter(|cheat| witnesses(cheat) >= self.witnesses);
            let cheat = exposed.find(|&&cheat| check.is_running(cheat));
            cheat.filter(|_| is_centre_running(check)).map(|cheat| format!("{cheat} still plays"))
        })
    }

    fn on_end(&mut self, check: &mut Check) {
        // It forbids something outright, so the whole run is its one case.
        check.judged(HONEST_STAY, 1);
        let why = if check.is_live() {
            "a live run cannot see who has whom in view"
        } else {
            "no cheat can be caught"
        };
        check.skip(self.removal.invariant(), why);
    }
}

/// Checks `strangers-get-nothing`: no certified player has a session with a peer that was never
/// certified, or begins one with a peer of whose removal it has had a minute to hear.
pub(crate) struct StrangersGetNothing {
    certified: BTreeSet<Address>,
    centre: Address,
    removed: BTreeMap<Address, Instant>,
}

impl StrangersGetNothing {
    /// For a game with these settings.
    pub fn new(settings: &Settings) -> Self {
        let centre = settings.centre;
        Self { certified: BTreeSet::from([centre]), centre, removed: BTreeMap::new() }
    }
}

impl Monitor for StrangersGetNothing {
    fn invariants(&self) -> Vec<&str> {
        vec![STRANGERS]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Certified", "Removed", "Connected"]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Certified { address }) = fact.get() {
            self.certified.insert(address);
        } else if let Some(&Removed { address, .. }) = fact.get() {
            self.removed.insert(address, check.now());
        } else if let Some(&Connected { peer: other, .. }) = fact.get() {
            let me = peer.address();
            let is_member = self.certified.contains(&me) && !self.removed.contains_key(&me);
            check.judged(STRANGERS, 1);
            let calm = check
                .calm_since_ignoring(HARMLESS)
                .filter(|_| check.is_running(PeerId::at(self.centre)));
            let known_since = self.removed.get(&other).zip(calm).map(|(&at, calm)| at.max(calm));
            let is_outcast =
                known_since.is_some_and(|at| check.now() - at > Duration::from_secs(60));
            let is_stranger = !self.certified.contains(&other) && me != self.centre;
            if is_member && (is_stranger || is_outcast) {
                let message = format!("{peer} talks to {}, which has no right", PeerId::at(other));
                check.violation(STRANGERS, message);
            }
        }
    }
}

/// Checks `tunnels-are-opaque`: no relay ever carries a text that the game is known to send.
pub(crate) struct TunnelsAreOpaque {
    text: String,
    carried: u64,
}

impl TunnelsAreOpaque {
    /// Looks for this text, which should be too long to turn up by chance.
    pub fn to(text: &str) -> Self {
        Self { text: text.to_owned(), carried: 0 }
    }

    /// How many packets relays have carried.
    pub fn carried(&self) -> u64 {
        self.carried
    }
}

impl Monitor for TunnelsAreOpaque {
    fn invariants(&self) -> Vec<&str> {
        vec![OPAQUE]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Carried"]
    }

    fn on_fact(&mut self, check: &mut Check, relay: PeerId, fact: &Fact) {
        let Some(Carried { from, bytes, .. }) = fact.get() else { return };
        self.carried += 1;
        if String::from_utf8_lossy(bytes).contains(&self.text) {
            let message = format!("{relay} can read {:?} from {}", self.text, PeerId::at(*from));
            check.violation(OPAQUE, message);
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        check.judged(OPAQUE, self.carried);
        check.skip(OPAQUE, "nothing went through a relay");
    }
}

/// Checks `actions-are-validated`: unless the mode is p2p, a player is given only actions that the
/// server found legal.
#[derive(Default)]
pub(crate) struct ActionsAreValidated {
    legal: BTreeSet<u64>,
}

impl Monitor for ActionsAreValidated {
    fn invariants(&self) -> Vec<&str> {
        vec![VALIDATED]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Judged", "Witnessed"]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Judged { digest, legal: true }) = fact.get() {
            self.legal.insert(digest);
        } else if let Some(&Witnessed { digest, mode }) = fact.get()
            && mode != Mode::P2p
        {
            check.judged(VALIDATED, 1);
            if self.legal.contains(&digest) {
                return;
            }
            let message = format!("{peer} was given an action that the server did not allow");
            check.violation(VALIDATED, message);
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        check.skip(VALIDATED, "no action went by the server");
    }
}
