//! An MMO's entities as they walk, with their tiers and the tunnels between their peers.

mod counts;

use std::collections::BTreeMap;

use counts::{Counter, Counts};
use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::check::Feed;
use sandtable_sim::sim::{Happening, Sim, Tap};
use sandtable_sim::trace::{Figure, Panel};
use serde::Serialize;
use serde_json::json;

use crate::facts::{Removed, Steered, Switched, Tiered, Withdrawn};
use crate::{EntityId, Mode, Packet, Scene, Settings, Tier};

const MOST_NOTES: usize = 100_000;

/// The page's view of an MMO. The kind `mmo` adds it; a game of your own calls
/// [`attach`](Self::attach).
///
/// ```
/// use sandtable::apps::mmo::{Mode, Packet, Settings};
/// use sandtable::scenario::PlayersPanel;
/// use sandtable::trace::Page;
/// use sandtable::{PeerId, Sim};
///
/// let (mut sim, settings) = (Sim::<Packet>::new(1), Settings::new(PeerId(0).address(), None));
/// sim.tap(Page::new("my game"));
/// PlayersPanel::attach(&mut sim, &settings, Mode::Hybrid);
/// let (report, mut html) = (sim.run(), Vec::new());
/// sim.tap_mut::<Page>().unwrap().write(&mut html, &report).unwrap();
/// assert!(String::from_utf8_lossy(&html).contains("hybrid"));
/// ```
pub struct PlayersPanel {
    view: f32,
    first_tier: Tier,
    modes: Vec<(Instant, Mode)>,
    tracks: BTreeMap<EntityId, Track>,
    counts: Feed<Counts>,
    removed: Vec<(Instant, PeerId)>,
    notes: usize,
    full_at: Option<Instant>,
}

#[derive(Serialize)]
struct Track {
    peer: PeerId,
    scene: Scene,
    /// From each time on: x, y and the velocity.
    legs: Vec<(Instant, [f64; 4])>,
    tiers: Vec<(Instant, Tier)>,
    ends: Option<Instant>,
}

impl PlayersPanel {
    /// Adds it to the page, if any, of a game with these settings, which begins in this mode.
    pub fn attach(sim: &mut Sim<Packet>, settings: &Settings, mode: Mode) {
        let (view, first_tier, counts) =
            (settings.view, Tier::first(settings.interest), Feed::default());
        sim.monitor(Counter(counts.clone())).panel(move || Self {
            view,
            first_tier,
            modes: vec![(Instant::ZERO, mode)],
            tracks: BTreeMap::new(),
            counts: counts.open(Counts::default()),
            removed: Vec::new(),
            notes: 0,
            full_at: None,
        });
    }

    fn on_steered(
        &mut self,
        at: Instant,
        peer: PeerId,
        &Steered { entity, scene, motion }: &Steered,
    ) {
        let tiers = vec![(at, self.first_tier)];
        let new = Track { peer, scene, legs: Vec::new(), tiers, ends: None };
        let numbers = [motion.at.x, motion.at.y, motion.velocity.x, motion.velocity.y];
        // In thousandths of a view, which is finer than any screen.
        let numbers = numbers.map(|it| (f64::from(it / self.view) * 1000.0).round());
        self.tracks.entry(entity).or_insert(new).legs.push((at, numbers));
        self.notes += 1;
    }
}

impl Tap for PlayersPanel {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        if self.notes >= MOST_NOTES {
            self.full_at.get_or_insert(at);
            return;
        }
        if let &Happening::Life { peer, change, .. } = happening
            && change.is_departure()
        {
            let owned = self.tracks.values_mut().filter(|track| track.peer == peer);
            owned.for_each(|track| _ = track.ends.get_or_insert(at));
        }
        let &Happening::Observe { peer, fact, .. } = happening else { return };
        if let Some(steered) = fact.get() {
            self.on_steered(at, peer, steered);
        } else if let Some(&Tiered { entity, tier }) = fact.get() {
            self.tracks.entry(entity).and_modify(|track| track.tiers.push((at, tier)));
        } else if let Some(&Withdrawn { entity }) = fact.get() {
            self.tracks.entry(entity).and_modify(|track| track.ends = Some(at));
        } else if let Some(&Removed { address, .. }) = fact.get() {
            self.removed.push((at, PeerId::at(address)));
        } else if let Some(&Switched { mode }) = fact.get() {
            self.modes.push((at, mode));
        }
    }
}

impl Panel for PlayersPanel {
    fn figure(&self) -> Figure {
        let counts = self.counts.get();
        let uncounted = counts.as_ref().and_then(|counts| counts.full_at);
        let data = json!({
            "tracks": Vec::from_iter(self.tracks.values()),
            "counts": counts.as_deref(),
            "modes": self.modes,
            "removed": self.removed,
            "ends": self.full_at,
        });
        Figure::new("players", include_str!("panel.js"), data)
            .left_out(self.full_at.map(|at| format!("The players are followed until {at}.")))
            .left_out(
                uncounted
                    .map(|at| format!("Users and tunnels are counted until {at}, and at the end.")),
            )
    }
}
