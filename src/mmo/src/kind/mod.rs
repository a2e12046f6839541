//! The kind `mmo`: scripted players on the MMO engine. Peer 0 is the operator's server.

mod bot;
mod keys;
mod measure;
mod portable;
mod second_phase;
mod spawn;
mod vocabulary;
mod walk;

use std::time::Duration;

use keys::{MmoKind, SERVER};
pub use portable::portable;
use sandtable_kind::playtime::{EVENTS_A_SECOND, Playtime};
use sandtable_kind::registry::Registry;
use sandtable_kind::ring::{LONGEST_FAULT, overlay_observations, pastry_messages, scribe_messages};
use sandtable_kind::second_phase::SecondPhase;
use sandtable_kind::{Draws, Keys, Kind, Play, ScenarioReport, Stage};
use sandtable_protocols::overlay::lease;
use sandtable_sim::actor::{Ctx, Instant};
use sandtable_sim::check::Chaos;
use sandtable_sim::host::Errand;
use sandtable_sim::input::InputError;
use sandtable_sim::net::Nat;
use sandtable_sim::sim::Sim;
use serde::{Deserialize, Serialize};
use serde_json::json;
use vocabulary::vocabulary;

use crate::check::{Checks, DirectWherePossible, TunnelsAreOpaque};
use crate::panel::PlayersPanel;
use crate::{Centre, Cheat, Mode, Packet, Settings};

/// In a larger game, players need all the uplink that they are told they have.
const SMALL_GAME: u32 = 16;
/// A cheat with this many times its budget can flood.
const FLOOD: u64 = 12;

pub fn add_to(registry: Registry) -> Registry {
    registry
        .kind::<MmoKind>("mmo")
        .scenario("mmo", include_str!("scenarios/mmo.toml"))
        .scenario("tavern", include_str!("scenarios/tavern.toml"))
        .experiment("mmo", include_str!("experiments/mmo.toml"))
        .with_safeguards(crate::safeguards::ALL)
        .with_safeguards(lease::safeguards::ALL)
        .with_safeguards(sandtable_protocols::overlay::store::safeguards::ALL)
}

impl Kind for MmoKind {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        let mut kind: Self = keys.table("mmo")?;
        kind.fit_uplink(keys.common.network.bandwidth.map(|rate| rate.0));
        keys.allow_peers(keys::MOST_PEERS, "the MMO")?;
        kind.validate(keys.peers()).map(|()| kind)
    }

    fn chaos(&self, peers: u32) -> Chaos {
        let frames = (self.ends(peers).as_secs() * 10).min(100_000) as u32;
        let chaos = Chaos::during_work(self.ends(peers), LONGEST_FAULT).without_clock_jumps();
        chaos
            .restarting(SERVER)
            .aimed_at("Online", peers)
            .aimed_at("Mailed", 4 * peers)
            .aimed_at("LeaseActed", frames / 2)
    }

    fn draw(&self, draws: &mut Draws, peers: u32) {
        draws.network(if peers > SMALL_GAME { self.uplink() } else { 0 });
        // The operator's machine is on no player's line.
        let of_server = json!([{ "peers": [SERVER], "bandwidth": "1Gbit/s" }]);
        draws.along_with("network.bandwidth", "network.uplink", of_server);
        draws.overlay();
        let nats = [
            json!({ "full-cone": 0.2, "port-restricted": 0.5 }),
            json!({ "restricted": 0.2, "symmetric": 0.4, "firewall": 0.2 }),
        ];
        draws.pick("network.nat", &nats.map(|mix| json!({ "mix": mix })));
        draws.pick("mmo.mode", &["hybrid", "server"]);
        if draws.bandwidth() >= Settings::new(SERVER.address(), None).uplink {
            draws.pick("mmo.talk_every", &["1s", "3s"]);
        }
        draws.pick("mmo.slow", &[0.4]);
        if peers > self.operators + self.witnesses + 2 {
            let cheats =
                ["forge", "replay", "flood", "teleport", "slander", "impostor", "overreach"];
            draws.pick("mmo.cheats", &cheats.map(|cheat| [cheat]));
        }
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        stage.network_mut().keep_open(SERVER);
        if stage.network().nat_of(stage.seed(), SERVER) != Nat::Open {
            return Err(InputError::at_key(
                "network.nat",
                "peer 0 is the server, and must be open",
            ));
        }
        let (peers, ends) = (stage.peers(), self.ends(stage.peers()));
        let operators = (0..=self.operators).map(sandtable_sim::actor::PeerId);
        operators.clone().for_each(|peer| stage.spare_from_churn(peer));
        let (mut sim, settings) = self.spawn(stage);
        sim.budget().spare(operators).keep(self.operators + 2);
        for switch in self.switch.iter().copied() {
            sim.at(switch.at.0, move |sim| sim.errand(SERVER, SwitchTo(switch.mode)));
        }
        // Awareness and traffic are measured in whole seconds.
        let last_second = Duration::from_secs(ends.as_nanos().div_ceil(1_000_000_000) as u64);
        sim.monitor(Playtime::until(Instant::ZERO + last_second, "mmo-finishes"));
        sim.allow_events(
            (last_second + second_phase::LENGTH).as_secs()
                * u64::from(stage.peers())
                * EVENTS_A_SECOND,
        );
        self.add_checkers(&mut sim, stage, &settings);
        PlayersPanel::attach(&mut sim, &settings, self.mode);

        let steady = self.arrival(peers - 1).as_secs() as usize..ends.as_secs() as usize;
        if peers > 1 {
            sim.monitor(second_phase::AnyonePlays::default());
        }
        SecondPhase::plan(&mut sim, stage, second_phase::workload(steady.clone(), peers - 1));
        let play = Play::new(sim).vocabulary(pastry_messages()).vocabulary(scribe_messages());
        let play = play.vocabulary(overlay_observations()).vocabulary(vocabulary());
        let play = play.records(measure::record).portable(|| portable().errand::<SwitchTo>());
        let is_live = stage.is_live();
        stage.perform(play.measure(move |sim, _, metrics| {
            let measured = SecondPhase::first_metrics(sim)
                .or_else(|| measure::measure(sim, steady, peers - 1))
                .unwrap_or_default();
            // A live run has no view of the wire or of the players' minds.
            let hidden = |(name, value): (String, _)| {
                let is_known = !is_live || matches!(&*name, "delivered" | "controller_moves");
                (name, if is_known { value } else { serde_json::Value::Null })
            };
            metrics.extend(measured.into_iter().map(hidden));
        }))
    }
}

impl MmoKind {
    fn add_checkers(&self, sim: &mut Sim<Packet>, stage: &Stage, settings: &Settings) {
        let (limit, seed, network) = (stage.repair_limit(), stage.seed(), stage.network().clone());
        let cheats = Vec::from_iter(self.cheats(stage.peers()).map(|(peer, _)| peer));
        let is_served = self
            .switch
            .iter()
            .filter(|it| it.at.0 < self.ends(stage.peers()))
            .max_by_key(|it| it.at.0)
            .map_or(self.mode, |it| it.mode)
            != Mode::P2p;
        let catchable = self.cheats(stage.peers()).filter(|&(peer, cheat)| match cheat {
            // A flood is shared among its victims, and on a slower link none of them gets one.
            Cheat::Flood => {
                network.bandwidth_of(peer).is_none_or(|it| it >= FLOOD * settings.uplink)
            }
            Cheat::Slander | Cheat::Impostor => false,
            Cheat::Overreach => is_served,
            _ => true,
        });
        let catchable = Vec::from_iter(catchable.map(|(peer, _)| peer));

        Checks::new(settings).within(limit).cheats(&cheats).catchable(catchable).attach(sim);
        sim.monitor(TunnelsAreOpaque::to(bot::WATCHWORD));
        sim.monitor(DirectWherePossible::new(move |one, other| {
            network.share_a_lan(one, other)
                || network.nat_of(seed, one).can_meet(network.nat_of(seed, other))
        }));
    }
}

#[derive(Serialize, Deserialize)]
struct SwitchTo(Mode);

impl Errand for SwitchTo {
    type Actor = Centre;

    fn run(self, centre: &mut Centre, ctx: &mut Ctx<Centre>) {
        centre.switch_to(ctx, self.0);
    }
}
