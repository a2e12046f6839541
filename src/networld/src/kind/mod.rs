//! The kind `networld`: bots, and perhaps a person, roam a maze of peers.

pub mod console;
mod inputs;
mod keys;
mod measure;
mod vocabulary;
mod watch;
pub mod web;

pub use inputs::Action;
use inputs::Source;
use keys::NetWorldKeys;
use measure::{Meter, measure, record};
use sandtable_kind::playtime::{EVENTS_A_SECOND, Playtime};
use sandtable_kind::registry::Registry;
use sandtable_kind::ring::{gossip_types, overlay_observations, pastry_messages};
use sandtable_kind::{Draws, Keys, Kind, Play, ScenarioReport, Stage};
use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::check::Chaos;
use sandtable_sim::input::InputError;
use sandtable_sim::net::Latency;
use vocabulary::vocabulary;
use watch::Watch;

use crate::check::{Crossings, IndexMatchesGraph, Places, Puzzles, Scores, TransfersIntact};
use crate::facts::Entered;
use crate::panel::MazePanel;
use crate::{Framework, Game, Talk, Wire};

type Sim = sandtable_sim::sim::Sim<Wire<Talk>>;
type Peer = Framework<Game>;

/// About how long a bot takes over a room and a corridor.
const SECONDS_PER_ROOM: u64 = 15;

pub(crate) struct NetWorldKind {
    keys: NetWorldKeys,
    /// With those that join later.
    peers: u32,
}

impl NetWorldKind {
    fn visits(&self, peers: u32) -> u64 {
        u64::from(peers) * self.keys.duration.0.as_secs() / SECONDS_PER_ROOM
    }

    /// A person's actions come from `source`, or else from the scenario.
    fn run_with(
        &self,
        stage: &mut Stage,
        source: Option<Source>,
    ) -> Result<ScenarioReport, InputError> {
        let keys = &self.keys;
        if !stage.network_keys().has_latency() {
            stage.network_mut().latency(Latency::by_distance("5ms", "120ms", &[]));
        }
        let substrate = keys.substrate(stage)?;
        let (framework, game) = (keys.framework(stage, substrate.clone()), keys.game(stage));
        let devices = Vec::from_iter((0..self.peers).map(|peer| framework.device(peer)));
        for (peer, device) in (0..).map(PeerId).zip(&devices) {
            let uplink = stage.network().uplink_of(peer).unwrap_or(device.uplink());
            stage.network_mut().uplink(peer, uplink);
        }
        let (mut sim, role) = (Sim::new(stage.seed()), keys.roles());
        sim.spawn_many(stage.peers(), move |birth| {
            Framework::new(birth, &framework, Game::new(birth, &game, role(birth.peer().0)))
        });
        let servers = keys.servers(stage.peers());
        let may_fail = (servers > 1).then(|| (stage.seed() % u64::from(servers)) as u32);
        sim.budget().spare((0..servers).filter(|&server| Some(server) != may_fail));

        let mut playtime = Playtime::open_ended("networld-finishes");
        if let Some(person) = keys.person {
            let recorded = || inputs::recorded(&keys.inputs, keys.duration.0);
            inputs::follow(&mut sim, PeerId(person), source.unwrap_or_else(recorded));
        } else {
            playtime.end_at(Instant::ZERO + keys.duration.0);
        }
        sim.allow_events(keys.duration.0.as_secs() * u64::from(stage.peers()) * EVENTS_A_SECOND);
        let limit = stage.repair_limit().saturating_add(keys.reporting_time());
        sim.monitor(playtime).monitor(Watch::default());
        sim.monitor(Places::new(limit)).monitor(Crossings::default());
        sim.monitor(Scores::new(servers, limit)).monitor(Puzzles::default());
        sim.monitor(IndexMatchesGraph::new(&substrate, stage.seed(), limit));
        sim.monitor(TransfersIntact::default()).tap(Meter::new(servers));
        sim.panel(move || MazePanel::new(&devices, servers));

        let network = stage.network().clone();
        let play = Play::new(sim).vocabulary(vocabulary()).vocabulary(gossip_types());
        let play = play.vocabulary(pastry_messages()).vocabulary(overlay_observations());
        let play = play.records(record);
        let play =
            play.progress(self.visits(stage.peers()), |fact| fact.get::<Entered>().is_some());
        stage.perform(play.measure(move |sim, report, metrics| {
            metrics.extend(measure(sim, report, &network).unwrap_or_default());
        }))
    }
}

pub fn add_to(registry: Registry) -> Registry {
    registry
        .kind::<NetWorldKind>("networld")
        .scenario("networld", include_str!("scenarios/networld.toml"))
        .experiment("networld", include_str!("experiments/networld.toml"))
        .with_safeguards(crate::safeguards::ALL)
}

impl Kind for NetWorldKind {
    fn read(all: &Keys) -> Result<Self, InputError> {
        let keys: NetWorldKeys = all.table("networld")?;
        let peers = all.common.peers_with_joiners() as u32;
        keys.validate(peers).map_err(|error| error.under("networld"))?;
        Ok(Self { keys, peers })
    }

    fn chaos(&self, peers: u32) -> Chaos {
        let visits = u32::try_from(self.visits(peers)).unwrap_or(u32::MAX);
        let length = self.keys.duration.0;
        let chaos = Chaos::during_work(length, length / 2).without_clock_jumps();
        let triggers = ["Departed", "Passed", "Entered", "Awarded", "Tallied", "Acknowledged"];
        triggers.into_iter().fold(chaos, |chaos, trigger| chaos.aimed_at(trigger, visits / 2))
    }

    fn draw(&self, draws: &mut Draws, _peers: u32) {
        draws.network(0);
        draws.overlay();
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        self.run_with(stage, None)
    }
}
