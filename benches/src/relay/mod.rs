//! Each peer starts four messages of 16 bytes, and a receiver passes each on to a random peer
//! after 10 to 100 ms. The unit is a delivery. Starting the peers is not timed.

#[cfg(feature = "relay")]
mod on_actix;
#[cfg(feature = "relay")]
mod on_madsim;
pub mod on_sandtable;
mod on_simcore;
#[cfg(feature = "relay")]
mod on_simulacra;
#[cfg(feature = "relay")]
mod on_turmoil;
mod on_wheel;

use std::time::Duration;

use serde::Serialize;

use crate::harness::Suite;

pub const SUITE: Suite = Suite {
    name: "relay",
    sizes: &[100, 10_000, 1_000_000],
    time_cap: Some(Duration::from_secs(20)),
    engines: &[
        ("sandtable", on_sandtable::set_up),
        ("sandtable-256-bytes", on_sandtable::set_up_heavy),
        ("sandtable-faulty", on_sandtable::set_up_faulty),
        #[cfg(feature = "relay")]
        ("sandtable-actix-host", on_sandtable::set_up_hosted),
        #[cfg(feature = "relay")]
        ("sandtable-actix", on_actix::set_up),
        #[cfg(feature = "relay")]
        ("madsim", on_madsim::set_up),
        #[cfg(feature = "relay")]
        ("turmoil", on_turmoil::set_up),
        #[cfg(feature = "relay")]
        ("simulacra", on_simulacra::set_up),
        ("simcore", on_simcore::set_up),
        ("timing-wheel", on_wheel::set_up),
    ],
};

const BATONS_PER_PEER: u64 = 4;
const LEAST_LATENCY: Duration = Duration::from_millis(10);
const MOST_LATENCY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, Serialize)]
struct Baton {
    id: u64,
    hops: u64,
}

impl Baton {
    fn passed_on(self) -> Self {
        Self { hops: self.hops + 1, ..self }
    }
}

/// The simulated time in which about 200,000 batons arrive.
fn slice_length(peers: u32) -> Duration {
    (LEAST_LATENCY + MOST_LATENCY) / 2 * 50_000 / peers
}
