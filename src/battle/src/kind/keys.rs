//! The `[battle]` table.

use sandtable_kind::keys::check_range;
use sandtable_kind::schema::fields_of;
use sandtable_kind::{Keys, Stage};
use sandtable_protocols::WorldSetup;
use sandtable_protocols::world::Camera;
use sandtable_sim::actor::{PeerId, Rng};
use sandtable_sim::input::{InputError, Span};
use sandtable_sim::net::no_such_peer;
use serde::Deserialize;

use crate::{Battle, Settings};

/// The kind `battle`. A kind of your own can [play](Self::play) it on another DHT.
///
/// ```
/// # use sandtable::scenario::{Catalogue, Keys, Kind, BattleKind, ScenarioReport, Stage};
/// # use sandtable::InputError;
/// struct Mine(BattleKind);
///
/// impl Kind for Mine {
///     fn read(keys: &Keys) -> Result<Self, InputError> {
///         BattleKind::read(keys).map(Self)
///     }
///
///     fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
///         let dht = stage.pastry(); // or any other `Dht`
///         let play = self.0.play(stage, dht)?;
///         stage.perform(play)
///     }
/// }
///
/// let catalogue = Catalogue::default().kind::<Mine>("battle");
/// let scenario = catalogue.load("battle", &["peers=3", "battle={steps=2,platoons=2,soldiers=3,regions=[2,2]}"])?;
/// assert_eq!(scenario.run()?.metrics["steps"], 2);
/// # Ok::<(), sandtable::InputError>(())
/// ```
pub struct BattleKind {
    pub(super) world: WorldKeys,
    pub(super) rules: Settings,
}

/// The keys that concern the world rather than the battle's rules.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WorldKeys {
    pub regions: [u16; 2],
    pub steps: u32,
    replicas: Option<u32>,
    pub balance: bool,
    cameras: u32,
    camera: Vec<CameraKeys>,
    cost: CostKeys,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CameraKeys {
    peer: u32,
    size: Option<[f64; 2]>,
    route: Option<Vec<[f64; 2]>>,
    speed: Option<f64>,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CostKeys {
    soldier: Span,
    neighbour: Span,
}

impl Default for WorldKeys {
    fn default() -> Self {
        Self {
            regions: [8, 8],
            steps: 500,
            replicas: None,
            balance: false,
            cameras: 0,
            camera: Vec::new(),
            cost: CostKeys::default(),
        }
    }
}

impl Default for CostKeys {
    fn default() -> Self {
        Self {
            soldier: Span(Battle::COST_PER_SOLDIER),
            neighbour: Span(Battle::COST_PER_NEIGHBOUR),
        }
    }
}

pub(super) fn read(keys: &Keys) -> Result<BattleKind, InputError> {
    let world_keys = fields_of::<WorldKeys>();
    let world: WorldKeys = keys.part("battle", &[], |key| world_keys.contains(&key))?;
    let rules = keys.part("battle", world_keys, |key| !world_keys.contains(&key))?;
    let peers = keys.common.peers_with_joiners() as u32;
    check_range("battle.cameras", world.cameras, 0, peers)?;
    for (index, camera) in world.camera.iter().enumerate() {
        let key = format!("battle.camera[{index}].peer");
        if camera.peer >= peers {
            return Err(InputError::at_key(key, no_such_peer(PeerId(camera.peer), peers)));
        }
        if world.camera[..index].iter().any(|earlier| earlier.peer == camera.peer) {
            return Err(InputError::at_key(
                key,
                format!("peer {} has a camera already", camera.peer),
            ));
        }
    }
    Ok(BattleKind { world, rules })
}

impl BattleKind {
    pub(super) fn setup(&self, stage: &Stage) -> Result<WorldSetup<Battle>, InputError> {
        let WorldKeys { regions, steps, replicas, cameras, ref camera, ref cost, .. } = self.world;
        let battle =
            Battle::new(&self.rules, stage.seed())?.with_cost(cost.soldier.0, cost.neighbour.0);
        let soldiers = battle.muster();
        let setup =
            WorldSetup::new(battle, soldiers).peers(stage.peers()).regions(regions).steps(steps);
        let mut setup = replicas.into_iter().fold(setup, WorldSetup::replicas);
        for peer in 0..cameras {
            setup = setup.camera(
                peer,
                self.camera(
                    &CameraKeys { peer, size: None, route: None, speed: None },
                    stage.seed(),
                )?,
            );
        }
        for (index, keys) in camera.iter().enumerate() {
            let camera = self
                .camera(keys, stage.seed())
                .map_err(|error| error.under(&format!("camera[{index}]")))?;
            setup = setup.camera(keys.peer, camera);
        }
        Ok(setup.balance(self.world.balance).repair_limit(stage.repair_limit()))
    }

    /// By default a camera sees a fifth of the map each way, and roams between random points.
    fn camera(&self, keys: &CameraKeys, seed: u64) -> Result<Camera, InputError> {
        let (map, mut rng) = (self.rules.map, Rng::keyed(seed, "camera", [keys.peer.into()]));
        let roam = || (0..4).map(|_| map.map(|length| length * rng.unit())).collect();
        let route = keys.route.clone().unwrap_or_else(roam);
        if let Some(point) = route.iter().find(|point| point[0] > map[0] || point[1] > map[1]) {
            return Err(InputError::at_key("route", format!("the point {point:?} is off the map")));
        }
        Camera::new(
            keys.size.unwrap_or(map.map(|length| length / 5.0)),
            route,
            keys.speed.unwrap_or(map[0] / 100.0),
        )
    }
}
