//! The `[interest]` table.

use std::sync::Arc;
use std::time::Duration;

use sandtable_kind::keys::check_range;
use sandtable_protocols::interest::{
    Entry, MatchingConfig, Movement, Region, Script, Source, Units, Variant,
};
use sandtable_sim::input::{InputError, Share, Span};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::room;
use crate::{Keys, Stage};

/// Every peer writes to every other at each step.
const MOST_PEERS: u32 = 1024;

/// The kind `interest`.
pub(crate) struct InterestKind {
    pub(super) keys: InterestKeys,
    pub(super) script: Option<Arc<Script>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct InterestKeys {
    variant: Option<Variant>,
    pub regions: Option<u32>,
    steps: Option<u32>,
    /// These two are read with the scenario's other files.
    #[serde(rename = "file")]
    _file: Option<IgnoredAny>,
    #[serde(rename = "text")]
    _text: Option<IgnoredAny>,
    units: Option<[u32; 2]>,
    zones: Option<[u32; 2]>,
    interval: Option<Span>,
    cost: CostKeys,
    movement: Option<MovementName>,
    crowd: Option<Share>,
    hot_spots: Option<u32>,
    space: Option<[f64; 2]>,
    update_size: Option<f64>,
    subscription_size: Option<f64>,
    speed: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum MovementName {
    Uniform,
    Crowding,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CostKeys {
    work: Option<Span>,
    copy: Option<Span>,
}

/// The first steps of a file.
struct Opening(Arc<Script>, u32);

impl Source<2> for Opening {
    fn steps(&self) -> u32 {
        self.1
    }

    fn share(&self, step: u32, share: u32, shares: u32) -> Vec<Entry<2>> {
        self.0.share(step, share, shares)
    }
}

pub(super) fn read(keys: &Keys) -> Result<InterestKind, InputError> {
    keys.allow_peers(MOST_PEERS, "matching")?;
    let kind = InterestKind { keys: keys.table("interest")?, script: keys.files.regions.clone() };
    kind.validate().map_err(|error| error.under("interest"))?;
    Ok(kind)
}

impl InterestKind {
    fn validate(&self) -> Result<(), InputError> {
        let (keys, movement) = (&self.keys, self.movement(0));
        check_range("regions", movement.regions, 1, 2_000_000)?;
        check_range("steps", keys.steps.unwrap_or(1), 1, 1_000_000)?;
        check_range("hot_spots", movement.hot_spots, 1, 1_000_000)?;
        let ([width, height], [update, subscription]) = (movement.space, movement.sides);
        let lengths = [
            ("space", width, 1e-3),
            ("space", height, 1e-3),
            ("update_size", update, 1e-3),
            ("subscription_size", subscription, 1e-3),
            ("speed", movement.speed, 0.0),
        ];
        if let Some((key, value, least)) =
            lengths.iter().find(|(_, value, least)| !(*least..=1e9).contains(value))
        {
            return Err(InputError::at_key(
                *key,
                format!("must be from {least} to 1e9, not {value}"),
            ));
        }
        if keys.crowd.is_some() && keys.movement == Some(MovementName::Uniform) {
            return Err(InputError::at_key("crowd", "needs `movement = \"crowding\"`"));
        }
        let (pairs, most) = (movement.most_pairs(), Script::MOST_PAIRS);
        if self.script.is_none() && pairs > most as f64 {
            let cause = format!("a step could have {pairs:.0} pairs; the limit is {most}");
            return Err(InputError::at_key("regions", cause));
        }
        let units = self.grid("units", keys.units)?;
        if keys.variant != Some(Variant::Sim) {
            room::check(&units, self.script.as_deref(), &movement)?;
        }
        self.zones().map(drop)
    }

    pub(super) fn ignored_keys(&self) -> Vec<String> {
        let keys = &self.keys;
        let shapes =
            [keys.update_size, keys.subscription_size, keys.speed, keys.space.map(|it| it[0])];
        let is_shaped =
            shapes.iter().any(Option::is_some) || keys.crowd.is_some() || keys.hot_spots.is_some();
        let is_ignored = self.script.is_some()
            && (is_shaped || keys.movement.is_some() || keys.regions.is_some());
        let text =
            "interest: the file gives the regions, so the keys that generate them are ignored";
        Vec::from_iter(is_ignored.then(|| text.to_owned()))
    }

    pub(super) fn movement(&self, seed: u64) -> Movement {
        let keys = &self.keys;
        let mut it = Movement::uniform(seed, keys.regions.unwrap_or(2000), self.steps());
        it.space = keys.space.unwrap_or(it.space);
        it.sides[0] = keys.update_size.unwrap_or(it.sides[0]);
        it.sides[1] = keys.subscription_size.unwrap_or(it.sides[1]);
        it.speed = keys.speed.unwrap_or(it.speed);
        it.hot_spots = keys.hot_spots.unwrap_or(it.hot_spots);
        let usual = if keys.movement == Some(MovementName::Crowding) { 0.7 } else { 0.0 };
        it.crowd = keys.crowd.map_or(usual, |share| share.0);
        it
    }

    pub(super) fn steps(&self) -> u32 {
        match &self.script {
            Some(script) => script.steps().min(self.keys.steps.unwrap_or(u32::MAX)),
            None => self.keys.steps.unwrap_or(100),
        }
    }

    pub(super) fn interval(&self) -> Duration {
        self.keys.interval.map_or(Duration::from_millis(100), |span| span.0)
    }

    pub(super) fn zones(&self) -> Result<Units<2>, InputError> {
        self.grid("zones", self.keys.zones.or(self.keys.units))
    }

    fn grid(&self, key: &str, counts: Option<[u32; 2]>) -> Result<Units<2>, InputError> {
        let generated = || Region::new(self.movement(0).space.map(|length| 0.0..length));
        let space = self.script.as_ref().map_or_else(generated, |script| script.space());
        let cause = || format!("must make from 1 to {} in all", Units::<2>::MOST);
        Units::new(space, counts.unwrap_or([16, 16]))
            .ok_or_else(|| InputError::at_key(key, cause()))
    }

    pub(super) fn config(&self, stage: &Stage) -> Result<MatchingConfig<2>, InputError> {
        let source: Arc<dyn Source<2>> = match &self.script {
            Some(script) => Arc::new(Opening(Arc::clone(script), self.steps())),
            None => Arc::new(self.movement(stage.seed())),
        };
        let mut config = MatchingConfig::new(source, self.grid("units", self.keys.units)?);
        config.variant = self.keys.variant.unwrap_or(config.variant);
        config.founders = Some(stage.founders().iter().map(|peer| peer.address()).collect());
        config.interval = self.interval();
        config.patience = stage.patience();
        config.cost_of_work = self.keys.cost.work.map_or(config.cost_of_work, |span| span.0);
        config.cost_of_copy = self.keys.cost.copy.map_or(config.cost_of_copy, |span| span.0);
        Ok(config)
    }
}
