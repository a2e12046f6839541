//! Chaos seeds a second of each of the zoo's sound protocols, on one thread. The unit is a seed.

use std::time::Instant;

use sandtable::check::Case;
use sandtable::zoo::PROTOCOLS;
use serde_json::json;

pub const SEEDS: u32 = 500;

pub fn measure(seeds: u32) {
    for protocol in PROTOCOLS {
        let (began, mut events) = (Instant::now(), 0);
        for seed in 0..seeds {
            let report = protocol.run(Case::of_seed(seed.into()), None);
            report.assert_pass();
            events += report.events;
        }
        let per_second = (f64::from(seeds) / began.elapsed().as_secs_f64()).round();
        let events = events / u64::from(seeds.max(1));
        let engine = protocol.name;
        println!(
            "{}",
            json!({"engine": engine, "size": seeds, "per_second": per_second, "events": events})
        );
    }
}
