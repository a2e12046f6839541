mod framework;
mod game;

use sandtable_protocols::overlay::Graph;
use sandtable_sim::actor::Message;
use sandtable_sim::sim::Sim;

use super::{Framework, FrameworkConfig, Game, GameConfig, Role, Substrate, Talk, Wire};

fn pair_config() -> FrameworkConfig {
    FrameworkConfig::new(Substrate::graph(Graph::from_edges(2, [(0, 1)]), 1))
}

/// Two rooms and no player, for a second.
pub fn passive_peers() -> Sim<Wire<Talk>> {
    let (mut sim, config) = (Sim::new(1), pair_config());
    sim.spawn_many(2, move |birth| {
        Framework::new(birth, &config, Game::new(birth, &GameConfig::default(), Role::Passive))
    });
    sim.stop_at("1s");
    sim
}

pub fn observe(sim: &mut Sim<Wire<Talk>>, peer: u32, fact: impl Message) {
    sim.call(peer, |_: &mut Framework<Game>, ctx| ctx.observe(fact));
}
