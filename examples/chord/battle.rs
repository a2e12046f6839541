//! The battle, on any DHT.

use sandtable::apps::battle::{Battle, Settings};
use sandtable::overlay::Dht;
use sandtable::scenario::{WorldSetup, WorldWire};
use sandtable::sim::Fingerprint;
use sandtable::world::check::Census;
use sandtable::{Fault, InputError, Report, Sim};

pub const STEPS: u32 = 60;

/// The built-in battle's 1,600 soldiers and 64 regions, on 16 peers.
pub fn setup(seed: u64) -> Result<WorldSetup<Battle>, InputError> {
    let rules = Battle::new(&Settings::default(), seed)?;
    let soldiers = rules.muster();
    Ok(WorldSetup::new(rules, soldiers).peers(16).regions([8, 8]).steps(STEPS))
}

pub fn crash_and_join() -> Vec<Fault> {
    let master = WorldSetup::<Battle>::master_of([3, 4]);
    vec![Fault::crash(master).at("10s"), Fault::join(4).at("40s")]
}

/// Runs it on a lossy network, and gives the hash of its last step.
pub fn fight<D: Dht>(
    sim: &mut Sim<WorldWire<Battle, D>>,
    faults: Vec<Fault>,
) -> (Report, Option<Fingerprint>) {
    sim.network().latency("5ms..40ms").loss(0.02);
    faults.into_iter().for_each(|fault| _ = sim.fault(fault));
    let report = sim.run();
    (report, sim.monitor_mut::<Census<Battle>>().and_then(|census| census.world_hash()))
}
