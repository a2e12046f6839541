//! The kind `battle`: two armies in the lockstep world.

mod keys;

use serde::Serialize;

use super::{Kind, LONGEST_FAULT, OPENING, portable_overlay};
use crate::actor::{Fact, PeerId};
use crate::apps::battle::{Battle, Settings, Soldier, standing_per_army};
use crate::check::Chaos;
use crate::host::Portable;
use crate::input::InputError;
use crate::overlay::check::ClosestOwns;
use crate::scenario::keys::{OVERLAY_FACTS, PASTRY_MESSAGES, Role, SCRIBE_MESSAGES, Vocabulary};
use crate::scenario::outputs::{Products, Records};
use crate::scenario::result::metrics;
use crate::scenario::stage::Stage;
use crate::scenario::{Metrics, WorldSetup, WorldWire};
use crate::sim::{Report, Sim};
use crate::world::Region;
use crate::world::check::{CamerasFollow, Census, LoanTally, OneMaster, Survival};
use crate::world::facts::Computed;
use keys::BattleKeys;
pub(super) use keys::read;

const MESSAGES: &[&str] = &[
    "State", "Copy", "Holding", "Ask", "Look", "Offer", "Want", "Loan", "Lend", "Refuse", "Repay",
];

const FACTS: &[(&str, &[&str])] = &[
    ("Mastery", &["region", "taken"]),
    ("Held", &["region", "step"]),
    ("Released", &["region", "step"]),
    ("Lent", &["region", "step"]),
    ("Borrowed", &["region", "step"]),
    ("Began", &["region", "step"]),
    ("Computed", &["region", "step"]),
    ("Published", &["region", "step"]),
];

impl Kind for BattleKeys {
    fn sizes(&self, _peers: u32) -> Vec<(&'static str, u32)> {
        let Settings { platoons, soldiers, .. } = self.rules;
        vec![
            ("battle.steps", self.world.steps),
            ("battle.soldiers", soldiers),
            ("battle.platoons", platoons),
        ]
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        let regions = u32::from(self.world.regions[0]) * u32::from(self.world.regions[1]);
        let states = regions.saturating_mul(self.world.steps);
        let chaos = Chaos::during_work(OPENING, LONGEST_FAULT).aimed_at("Mastery", 2 * regions);
        // Only a small share of steps is lent, and a cue that is never reached strikes nothing.
        let loans = ["Lent", "Borrowed"].into_iter().filter(|_| self.world.balance);
        let chaos = loans.fold(chaos, |chaos, cue| chaos.aimed_at(cue, states / 16));
        chaos.aimed_at("Computed", states).aimed_at("Published", states).aimed_at("Began", states)
    }

    fn run(&self, stage: &mut Stage) -> Result<(Report, Metrics), InputError> {
        let mut sim = self
            .setup(stage)
            .and_then(|setup| setup.build(stage.seed))
            .map_err(|error| error.under("battle"))?;
        let [columns, rows] = self.world.regions;
        let role = |role| {
            let (region, target) = match role {
                Role::Master(region) => (region, WorldSetup::<Battle>::master_of(region)),
                Role::Holders(region) => (region, WorldSetup::<Battle>::holders_of(region)),
                Role::Root(_) => return None,
            };
            let missing =
                || format!("there is no {region}: the grid is {columns} by {rows}, counted from 0");
            Some((region.x < columns && region.y < rows).then_some(target).ok_or_else(missing))
        };
        let messages = &[PASTRY_MESSAGES, SCRIBE_MESSAGES, MESSAGES];
        let vocabulary = Vocabulary { messages, facts: &[OVERLAY_FACTS, FACTS], role: &role };
        let units_of_work = u64::from(columns) * u64::from(rows) * u64::from(self.world.steps);
        let is_unit_of_work = |fact: &Fact| fact.get::<Computed<Soldier>>().is_some();
        let report = stage.perform(
            &mut sim,
            &vocabulary,
            Products { record, is_unit_of_work, units_of_work },
            portable,
        )?;
        let metrics = measure(&mut sim, &report).unwrap_or_default();
        Ok((report, metrics))
    }
}

fn portable() -> Portable<WorldWire<Battle>> {
    use crate::world::facts::*;
    let custody = portable_overlay().fact::<Mastery>().fact::<Held>().fact::<Released>();
    let steps = custody.fact::<Began>().fact::<Computed<Soldier>>().fact::<Published>();
    steps.fact::<Lent>().fact::<Borrowed>().fact::<Looking>().fact::<Saw<Soldier>>()
}

fn measure(sim: &mut Sim<WorldWire<Battle>>, report: &Report) -> Option<Metrics> {
    let census = sim.monitor_mut::<Census<Battle>>()?;
    let (tally, world_hash) = (census.tally(), census.world_hash());
    let standing = standing_per_army(census.entities());
    let shared_evenly = tally.compute / report.peers.most_live.max(1);
    Some(metrics! {
        steps: tally.steps,
        world_hash: world_hash,
        standing: standing,
        handovers: tally.handovers,
        master_changes: sim.monitor_mut::<OneMaster>()?.changes(),
        completion_s: tally.completion.as_secs_f64(),
        bound_s: shared_evenly.max(tally.longest_chain).as_secs_f64(),
        compute_s: tally.compute.as_secs_f64(),
        steps_lent: sim.monitor_mut::<LoanTally>().map_or(0, |loans| loans.taken),
        camera_states: sim.monitor_mut::<CamerasFollow<Battle>>()?.states_seen(),
        most_crashes_owed: sim.monitor_mut::<Survival>()?.most_owed(),
        wrong_suspicions: sim.monitor_mut::<ClosestOwns>()?.members().wrong_suspicions(),
    })
}

#[derive(Serialize)]
#[serde(tag = "record", rename = "step")]
struct StepRecord<'a> {
    peer: PeerId,
    region: Region,
    step: u32,
    entities: &'a [Soldier],
}

fn record(records: &mut Records, peer: PeerId, fact: &Fact) {
    if let Some(&Computed { region, step, ref entities, .. }) = fact.get() {
        records.write(StepRecord { peer, region, step, entities });
    }
}
