//! The keys that every world's table has.

use sandtable_protocols::WorldSetup;
use sandtable_protocols::world::{Camera, World};
use sandtable_sim::actor::{PeerId, Rng};
use sandtable_sim::input::{InputError, Span};
use sandtable_sim::net::no_such_peer;
use serde::Deserialize;

use crate::Stage;
use crate::keys::check_range;

/// What is not given is as the world's own set-up has it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WorldKeys {
    pub regions: Option<[u16; 2]>,
    pub steps: Option<u32>,
    replicas: Option<u32>,
    pub balance: Option<bool>,
    cameras: u32,
    camera: Vec<CameraKeys>,
    pub players: Option<u32>,
    tick: Option<Span>,
    /// `Files` reads these two.
    #[serde(rename = "inputs")]
    _inputs: Option<String>,
    #[serde(rename = "inputs_text")]
    _inputs_text: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CameraKeys {
    peer: u32,
    size: Option<[f64; 2]>,
    route: Option<Vec<[f64; 2]>>,
    speed: Option<f64>,
}

impl WorldKeys {
    /// `peers` counts those that join.
    pub fn check(&self, peers: u32) -> Result<(), InputError> {
        check_range("cameras", self.cameras, 0, peers)?;
        for (index, &CameraKeys { peer, .. }) in self.camera.iter().enumerate() {
            let key = format!("camera[{index}].peer");
            if peer >= peers {
                return Err(InputError::at_key(key, no_such_peer(PeerId(peer), peers)));
            }
            if self.camera[..index].iter().any(|earlier| earlier.peer == peer) {
                return Err(InputError::at_key(key, format!("peer {peer} has a camera already")));
            }
        }
        Ok(())
    }

    pub fn apply<W: World>(
        &self,
        setup: WorldSetup<W>,
        stage: &Stage,
    ) -> Result<WorldSetup<W>, InputError> {
        let map = setup.outline().0.size();
        let setup = setup.peers(stage.peers()).repair_limit(stage.repair_limit());
        let setup = self.replicas.into_iter().fold(setup, WorldSetup::replicas);
        let setup = self.balance.into_iter().fold(setup, WorldSetup::balance);
        let setup = self.players.into_iter().fold(setup, WorldSetup::players);
        let mut setup = self.tick.into_iter().fold(setup, |setup, tick| setup.tick(tick.0));
        for peer in 0..self.cameras {
            let keys = CameraKeys { peer, size: None, route: None, speed: None };
            setup = setup.camera(peer, keys.build(map, stage.seed())?);
        }
        for (index, keys) in self.camera.iter().enumerate() {
            let camera = keys.build(map, stage.seed());
            setup = setup
                .camera(keys.peer, camera.map_err(|it| it.under(&format!("camera[{index}]")))?);
        }
        Ok(setup)
    }
}

impl CameraKeys {
    /// By default a camera sees a fifth of the map each way, and roams between random points.
    fn build(&self, map: [f64; 2], seed: u64) -> Result<Camera, InputError> {
        let mut rng = Rng::keyed(seed, "camera", [self.peer.into()]);
        let roam = || (0..4).map(|_| map.map(|length| length * rng.unit())).collect();
        let route = self.route.clone().unwrap_or_else(roam);
        if let Some(point) = route.iter().find(|point| point[0] > map[0] || point[1] > map[1]) {
            return Err(InputError::at_key("route", format!("the point {point:?} is off the map")));
        }
        let size = self.size.unwrap_or(map.map(|length| length / 5.0));
        Camera::new(size, route, self.speed.unwrap_or(map[0] / 100.0))
    }
}
