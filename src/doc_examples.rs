//! Runs the Rust blocks of the manual as doctests.

#[doc = include_str!("../docs/actors.md")]
struct Actors;

#[doc = include_str!("../docs/network.md")]
struct Network;

#[doc = include_str!("../docs/faults.md")]
struct Faults;

#[doc = include_str!("../docs/scenarios.md")]
struct Scenarios;

#[doc = include_str!("../docs/outputs.md")]
struct Outputs;

#[doc = include_str!("../docs/testing.md")]
struct Testing;

#[doc = include_str!("../docs/exploring.md")]
struct Exploring;

#[cfg(feature = "proptest")]
#[doc = include_str!("../docs/fuzzing.md")]
struct Fuzzing;

#[doc = include_str!("../docs/viewer.md")]
struct Viewer;

#[cfg(feature = "tokio")]
#[doc = include_str!("../docs/async.md")]
struct Async;

#[cfg(feature = "tokio")]
#[doc = include_str!("../docs/sockets.md")]
struct Sockets;

#[doc = include_str!("../docs/files.md")]
struct Files;

#[cfg(feature = "actix")]
#[doc = include_str!("../docs/actix.md")]
struct Actix;

#[cfg(feature = "actix")]
#[doc = include_str!("../docs/live.md")]
struct Live;

#[doc = include_str!("../docs/overlay.md")]
struct Overlay;

#[doc = include_str!("../docs/leases.md")]
struct Leases;

#[doc = include_str!("../docs/gossip.md")]
struct Gossip;

#[doc = include_str!("../docs/world.md")]
struct World;

#[doc = include_str!("../docs/writing-a-world.md")]
struct WritingAWorld;

#[doc = include_str!("../docs/interest.md")]
struct Interest;

#[cfg(feature = "mmo")]
#[doc = include_str!("../docs/mmo.md")]
struct Mmo;

#[doc = include_str!("../docs/networld.md")]
struct Networld;

#[cfg(feature = "cli")]
#[doc = include_str!("../docs/extending.md")]
struct Extending;

#[cfg(feature = "cli")]
#[doc = include_str!("../docs/experiments.md")]
struct Experiments;

#[cfg(feature = "lab")]
#[doc = include_str!("../docs/lab.md")]
struct Lab;

#[doc = include_str!("../docs/zoo.md")]
struct Zoo;
