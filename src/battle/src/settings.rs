//! The keys of a scenario's `[battle]` table that concern the rules.

use serde::{Deserialize, Serialize};

/// The map, the armies and how soldiers behave. [`Battle::new`](super::Battle::new) checks them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Platoons to generate, for each army in turn. Default 16; from 1, with at most 5,000,000
    /// soldiers in all.
    pub platoons: u32,
    /// Soldiers in each platoon. Default 100; from 1, with at most 5,000,000 in all.
    pub soldiers: u32,
    /// Width and height in map units. Default 1,024 each; 1 to 100,000.
    pub map: [f64; 2],
    /// How far a soldier sees, in map units. Default 10; 0.1 to 100,000.
    pub perception: f64,
    /// The longest move, in map units a step. Default 2.5; 0.01 to 100,000.
    pub speed: f64,
    /// How many of the nearest standing soldiers in sight a soldier heeds. Default 7; 1 to 1,000.
    pub neighbours: u32,
    /// The distance that soldiers keep between them, in map units. Default 4; 0.01 to 100,000.
    pub spacing: f64,
    /// How near an enemy must be to strike, in map units. Default 3; 0 to `perception`.
    pub reach: f64,
    /// The probability that an enemy in reach hits, each step. Default 0.04; 0 to 1.
    pub hit_chance: f64,
    /// Health points lost to a hit. Default 50; 0 to 65,535.
    pub damage: u32,
    /// Health points at the start. Default 100; 1 to 65,535.
    pub health: u32,
    /// The share of its health below which a soldier flees and no longer pursues. Default 0.7;
    /// 0 to 1.
    pub flee_below: f64,
    /// How much each behaviour counts.
    pub weights: Weights,
    /// Platoons that replace the generated ones, so that `platoons` is not used. Default none;
    /// at least one if given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platoon: Option<Vec<PlatoonSettings>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            platoons: 16,
            soldiers: 100,
            map: [1024.0, 1024.0],
            perception: 10.0,
            speed: 2.5,
            neighbours: 7,
            spacing: 4.0,
            reach: 3.0,
            hit_chance: 0.04,
            damage: 50,
            health: 100,
            flee_below: 0.7,
            weights: Weights::default(),
            platoon: None,
        }
    }
}

/// The weights of the six behaviours. Each is a plain number from 0 (off) to 1,000.
///
/// ```
/// use sandtable::apps::battle::{Battle, Settings};
///
/// let mut settings = Settings::default();
/// settings.weights.fleeing = 0.0;
/// assert!(Battle::new(&settings, 1).is_ok());
/// settings.weights.pursuit = -1.0;
/// assert!(Battle::new(&settings, 1).is_err());
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Weights {
    /// Step away from neighbours nearer than `spacing`. Default 1.5.
    pub separation: f64,
    /// Match the velocity of friendly neighbours. Default 0.5.
    pub alignment: f64,
    /// Close on the middle of friendly neighbours. Default 0.5.
    pub cohesion: f64,
    /// Make for the next checkpoint. Default 1.
    pub seeking: f64,
    /// Head off the nearest enemy, while fit. Default 1.5.
    pub pursuit: f64,
    /// Run from the nearest enemy, once wounded. Default 0.8.
    pub fleeing: f64,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            separation: 1.5,
            alignment: 0.5,
            cohesion: 0.5,
            seeking: 1.0,
            pursuit: 1.5,
            fleeing: 0.8,
        }
    }
}

/// One platoon, placed and routed by the scenario.
///
/// ```
/// use sandtable::apps::battle::{Battle, PlatoonSettings, Settings, standing_per_army};
///
/// let mut scouts = PlatoonSettings::new(1, [50.0, 50.0], [[200.0, 50.0], [50.0, 50.0]]);
/// scouts.soldiers = Some(9);
/// let mut settings = Settings::default();
/// settings.platoon = Some(vec![scouts]);
/// assert_eq!(standing_per_army(&Battle::new(&settings, 1)?.muster()), [0, 9]);
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PlatoonSettings {
    /// Its army: 0 or 1.
    pub army: u8,
    /// Its soldiers, from 1. Default: [`Settings::soldiers`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub soldiers: Option<u32>,
    /// Its middle at step 0, in map units: a point on the map.
    pub start: [f64; 2],
    /// Its checkpoints in map units: 1 to 65,535 points on the map. The first follows the last.
    pub route: Vec<[f64; 2]>,
}

impl PlatoonSettings {
    /// A platoon of the battle's usual size.
    pub fn new(army: u8, start: [f64; 2], route: impl Into<Vec<[f64; 2]>>) -> Self {
        Self { army, soldiers: None, start, route: route.into() }
    }
}
