//! The simulator as a library: actors, the network, faults and checks.

mod by_hand;
mod churn;
mod clocks;
mod compute;
mod cost;
mod crash_points;
mod cuts;
mod determinism;
mod disk;
mod explore;
mod exports;
mod failures;
mod files;
mod goals;
mod hits;
mod interference;
mod latency;
mod link_faults;
mod lives;
mod logging;
mod loss;
mod nats;
mod pauses;
mod probe;
mod properties;
mod shared_memory;
mod single_messages;
#[cfg(feature = "tokio")]
mod tasks;
mod timers;
mod triggers;
mod upgrades;
mod uplink;
