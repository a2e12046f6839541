//! The kind `interest`: matching of moving regions, spread over peers.

mod keys;
mod panel;
mod room;

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use keys::InterestKind;
use panel::UnitsPanel;
use sandtable_kind::registry::Registry;
use sandtable_kind::result::ratio;
use sandtable_kind::ring::{BACKLOG, LONGEST_FAULT};
use sandtable_kind::{Draws, Keys, Kind, metrics};
use sandtable_protocols::interest::check::{MatchesExact, Tally, Totals};
use sandtable_protocols::interest::facts::{Leading, Matched, Moved, Planned, Surveyed, Worked};
use sandtable_protocols::interest::{MatchingBody, MatchingMessage, MatchingPeer, Script};
use sandtable_protocols::overlay::check::UplinksKeepUp;
use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::Chaos;
use sandtable_sim::host::Portable;
use sandtable_sim::input::InputError;
use sandtable_sim::sim::Sim;
use serde::Serialize;

use crate::{Metrics, Play, Records, ScenarioReport, Stage, Vocabulary};

/// What a region costs at each step: it is sent to its units, and its matches come back.
const BITS_PER_REGION: f64 = 2000.0;

pub(super) fn add_to(registry: Registry) -> Registry {
    registry
        .kind::<InterestKind>("interest")
        .scenario("interest", include_str!("scenarios/interest.toml"))
        .experiment("interest", include_str!("experiments/interest.toml"))
        .with_safeguards(sandtable_protocols::interest::safeguards::ALL)
}

impl Kind for InterestKind {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        keys::read(keys)
    }

    fn warnings(&self) -> Vec<String> {
        self.ignored_keys()
    }

    fn sizes(&self, _peers: u32) -> Vec<(&'static str, u32)> {
        let regions = self.script.is_none().then(|| ("interest.regions", self.movement(0).regions));
        [("interest.steps", self.steps())].into_iter().chain(regions).collect()
    }

    fn chaos(&self, peers: u32) -> Chaos {
        let steps = self.steps();
        let window = self.interval().saturating_mul(steps).max(Duration::from_secs(1));
        let chaos = Chaos::during_work(window, LONGEST_FAULT).aimed_at("Moved", steps / 4);
        let chaos = chaos.aimed_at("Planned", steps).aimed_at("Matched", steps);
        chaos.aimed_at("Worked", steps.saturating_mul(peers)).aimed_at("Leading", 3)
    }

    fn draw(&self, draws: &mut Draws, peers: u32) {
        let share = (4.0 / f64::from(peers)).min(1.0);
        draws.network(
            (f64::from(self.movement(0).regions) * share * BITS_PER_REGION / BACKLOG) as u64,
        );
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let config = Arc::new(self.config(stage)?);
        let (source, units) = (Arc::clone(&config.source), config.units_in_use());
        let (steps, peers) = (source.steps(), stage.peers());
        let first_step = self.script.as_ref().map_or(0, |script| script.first_step());
        let mut sim = Sim::new(stage.seed());
        sim.spawn_many(peers, move |birth| MatchingPeer::new(birth, &config));
        sim.monitor(MatchesExact::new(Arc::clone(&source)).live(stage.is_live()));
        sim.monitor(Tally::new(source, self.zones()?));
        sim.monitor(UplinksKeepUp::only_explaining());
        let play = Play::new(sim).vocabulary(vocabulary()).portable(Portable::new);
        let play = play.panel(move || UnitsPanel::new(units.counts(), first_step, peers));
        let play = play.progress(steps.into(), |fact| fact.get::<Matched>().is_some());
        stage.perform(play.records(recorder(self.script.clone())).measure(
            move |sim, _, metrics| {
                let totals = sim.monitor_mut::<Tally<2>>().map(|tally| tally.totals().clone());
                metrics.extend(measure(&totals.unwrap_or_default(), peers));
            },
        ))
    }
}

fn vocabulary() -> Vocabulary {
    Vocabulary::default()
        .message::<MatchingMessage<2>>()
        .message::<MatchingBody<2>>()
        .observation::<Leading>()
        .observation::<Planned>()
        .observation::<Worked>()
        .observation::<Moved>()
        .observation::<Surveyed>()
        .observation::<Matched>()
}

#[derive(Serialize)]
#[serde(tag = "record", rename = "matches")]
struct MatchesRecord<'a> {
    step: u64,
    pairs: Vec<[Id<'a>; 2]>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Id<'a> {
    Number(u64),
    Name(&'a str),
}

/// Writes each step's first report. A coordinator that takes over may report a step again.
fn recorder(script: Option<Arc<Script>>) -> impl Fn(&mut Records, PeerId, &Fact) {
    let first_step = script.as_ref().map_or(0, |script| script.first_step());
    let written = Cell::new(0);
    move |records, _, fact| {
        if let Some(Matched { step, pairs, .. }) =
            fact.get().filter(|it: &&Matched| it.step >= written.get())
        {
            written.set(step + 1);
            let id =
                |id| script.as_ref().and_then(|it| it.name(id)).map_or(Id::Number(id), Id::Name);
            let pairs = pairs.iter().map(|pair| [pair.update, pair.subscription].map(id)).collect();
            records.write(MatchesRecord { step: first_step + u64::from(*step), pairs });
        }
    }
}

fn measure(totals: &Totals, peers: u32) -> Metrics {
    let per_step = |total: f64| ratio(total, totals.steps.into());
    let rows = totals
        .compute
        .iter()
        .map(|(peer, it)| metrics! { peer: peer, compute_s: it.as_secs_f64() });
    metrics! {
        steps: totals.steps,
        matches_hash: format!("{:016x}", totals.hash),
        mean_pairs: per_step(totals.pairs as f64),
        began: totals.began,
        ended: totals.ended,
        step_ms: per_step(totals.matching.as_secs_f64() * 1e3),
        matching_s: totals.matching.as_secs_f64(),
        completion_s: totals.completion.as_secs_f64(),
        compute_s: totals.compute.values().fold(0.0, |sum, it| sum + it.as_secs_f64()),
        imbalance: totals.imbalance(peers),
        unit_moves: totals.moves,
        isolated_units: totals.last_isolated,
        mean_isolated_units: per_step(totals.isolated as f64),
        copies_per_step: per_step(totals.copies as f64),
        coordinator_changes: totals.coordinators.saturating_sub(1),
        repeated_steps: totals.repeated_steps,
        seamed_needless: totals.seamed.needless(),
        seamed_missed: totals.seamed.missed(),
        seamless_needless: totals.seamless.needless(),
        seamless_missed: totals.seamless.missed(),
        per_peer: Vec::from_iter(rows),
    }
}
