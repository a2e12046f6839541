//! The kind `chord`: the battle if the scenario has a `[battle]` table, and lookups otherwise.

use std::time::Duration;

use sandtable::actor::Message;
use sandtable::input::Span;
use sandtable::overlay::Frame;
use sandtable::scenario::{
    BattleKind, Keys, Kind, LookupKind, LookupWire, Play, ScenarioReport, Stage, Vocabulary,
};
use sandtable::{Chaos, InputError};
use serde::Deserialize;

use crate::router::{Body, ChordConfig, ChordConverges, Errand, Parcel, Table};

/// The `[chord]` table.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ChordKeys {
    period: Span,
}

impl Default for ChordKeys {
    fn default() -> Self {
        Self { period: Span(ChordConfig::default().period) }
    }
}

pub struct ChordKind {
    period: Duration,
    workload: Workload,
}

enum Workload {
    Battle(Box<BattleKind>),
    Lookups(LookupKind),
}

impl ChordKind {
    fn workload(&self) -> &dyn Kind {
        match &self.workload {
            Workload::Battle(battle) => &**battle,
            Workload::Lookups(lookups) => lookups,
        }
    }
}

impl Kind for ChordKind {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        let ChordKeys { period: Span(period) } = keys.table("chord")?;
        if period < Duration::from_millis(10) {
            return Err(InputError::at_key("chord.period", "must be 10ms or more"));
        }
        let workload = match (keys.has("battle"), keys.has("lookup")) {
            (true, true) => {
                return Err(InputError::at_key("lookup", "give it or `battle`, not both"));
            }
            (true, false) => Workload::Battle(Box::new(BattleKind::read(keys)?)),
            (false, _) => Workload::Lookups(LookupKind::read(keys)?),
        };
        Ok(Self { period, workload })
    }

    fn other_tables() -> &'static [&'static str] {
        &["battle", "lookup"]
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        if stage.is_settled() {
            return Err(InputError::at_key(
                "overlay.bootstrap",
                "a Chord is always built by joins",
            ));
        }
        let chord = ChordConfig {
            period: self.period,
            patience: stage.patience(),
            join_gap: stage.join_gap(),
            founders: Some(stage.founders().to_vec()),
        };
        match &self.workload {
            Workload::Battle(battle) => perform(battle.play(stage, chord)?, stage),
            Workload::Lookups(lookups) => perform(lookups.play(stage, chord, is_hop), stage),
        }
    }

    fn sizes(&self, peers: u32) -> Vec<(&'static str, u32)> {
        self.workload().sizes(peers)
    }

    fn chaos(&self, peers: u32) -> Chaos {
        self.workload().chaos(peers)
    }
}

fn is_hop(frame: &LookupWire<ChordConfig>) -> bool {
    let is_lookup =
        |body: &_| matches!(body, &Body::Routed(Parcel { body: Errand::Deliver { .. }, .. }));
    frame.bodies().iter().any(is_lookup)
}

/// Adds Chord's own checker, names and metric.
fn perform<M: Message>(mut play: Play<M>, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
    play.sim().monitor(ChordConverges::within(stage.repair_limit()));
    let messages =
        Vocabulary::default().message::<Frame<()>>().message::<Body<()>>().message::<Errand<()>>();
    stage.perform(play.vocabulary(messages).measure(|sim, report, metrics| {
        let fingers: usize = sim.view().actors::<Table>().map(Table::distinct_fingers).sum();
        let mean = fingers as f64 / f64::from(report.peers.live.max(1));
        metrics.insert("mean_fingers".to_owned(), mean.into());
    }))
}
