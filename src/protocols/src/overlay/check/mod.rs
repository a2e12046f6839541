//! The overlay's checkers. All but [`RingConverges`] and [`CopiesConverge`] read only
//! [observations](super::facts).
//!
//! Give them to [`Sim::monitor`](sandtable_sim::Sim::monitor). What cannot hold during a fault
//! must hold again within a limit of the last one, which `within` sets. A peer is *misled* when a
//! fault has made it take a live one for dead, or be taken for dead; some checkers excuse that.
//! `docs/guarantees.md` has the terms.
//!
//! # The ring and its trees
//!
//! ```
//! use std::time::Duration;
//!
//! use sandtable::overlay::check::{ClosestOwns, RingConverges, TreesConverge};
//! use sandtable::overlay::check::{MulticastDelivery, MulticastTally};
//! use sandtable::overlay::{OnRing, OnScribe, Ownership, Pastry};
//! use sandtable::{Fault, PeerId, Sim};
//! # use sandtable::overlay::{GroupEvent, Groups, Key, ScribeApp};
//! # struct SaysHelloOnce;
//! # impl ScribeApp for SaysHelloOnce {
//! #     type Payload = u32;
//! #     type Timer = ();
//! #     fn on_start(&mut self, groups: &mut Groups<u32, ()>) {
//! #         groups.subscribe(Key(7));
//! #         groups.set_timer((), Duration::from_secs(5));
//! #     }
//! #     fn on_timer(&mut self, groups: &mut Groups<u32, ()>, _: ()) { groups.publish(Key(7), 1) }
//! #     fn on_group_event(&mut self, _: &mut Groups<u32, ()>, _: GroupEvent<u32>) {}
//! # }
//!
//! let (mut sim, limit) = (Sim::new(1), Duration::from_secs(60));
//! sim.spawn_many(4, |birth| OnRing::new(Pastry::new(birth), OnScribe::new(SaysHelloOnce)));
//! sim.monitor(ClosestOwns::within(limit).ruled_by(Ownership::CLOSEST));
//! sim.monitor(RingConverges::within(limit).without(&[PeerId(3)]));
//! sim.monitor(TreesConverge::within(limit)).monitor(MulticastDelivery::within(limit));
//! sim.fault(Fault::leave(2).at("10s"));
//! sim.run().assert_pass();
//!
//! assert_eq!(RingConverges::flaw(&sim.view()), None);
//! let tally: MulticastTally = sim.monitor_mut::<MulticastDelivery>().unwrap().tally();
//! assert_eq!((tally.expected, tally.delivered), (16, 16));
//! ```
//!
//! # The store
//!
//! ```
//! use sandtable::overlay::check::{CopiesConverge, WritesLast};
//! # use sandtable::Sim;
//! # use sandtable::overlay::{Key, OnRing, Pastry, Ring, RingApp, RingEvent};
//! # use sandtable::overlay::{Store, StoreEvent, StoreMessage, StoreTimer};
//! # type Ctx<'a> = Ring<'a, StoreMessage<u32>, StoreTimer>;
//! # struct Keeper(Store<u32>);
//! # impl RingApp for Keeper {
//! #     type Payload = StoreMessage<u32>;
//! #     type Timer = StoreTimer;
//! #     fn on_event(&mut self, ring: &mut Ctx, event: RingEvent<Self::Payload>) {
//! #         self.0.on_event(ring, event);
//! #     }
//! #     fn on_timer(&mut self, ring: &mut Ctx, timer: StoreTimer) {
//! #         self.0.on_timer(ring, timer);
//! #     }
//! #     fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn std::any::Any)) { show(&self.0) }
//! # }
//! # let mut sim = Sim::new(1);
//! # sim.spawn_many(4, |birth| OnRing::new(Pastry::new(birth), Keeper(Store::default())));
//! # fn request<R>(sim: &mut Sim<Wire>, ask: fn(&mut Store<u32>, &mut Ctx) -> R) {
//! #     sim.run_for("5s");
//! #     sim.call(0, |it: &mut OnRing<Keeper>, ctx| it.with_app(ctx, |it, on| ask(&mut it.0, on)));
//! #     sim.run_for("1s");
//! # }
//! # type Wire = sandtable::overlay::pastry::PastryMessage<StoreMessage<u32>>;
//!
//! sim.monitor(WritesLast::default()).monitor(CopiesConverge::<u32>::default());
//! request(&mut sim, |store, ring| store.put(ring, Key(7), 1, 10, None));
//! request(&mut sim, |store, ring| store.get(ring, Key(7)));
//! sim.run().assert_pass();
//! assert_eq!(sim.monitor_mut::<WritesLast>().unwrap().reads_judged(), 1);
//! ```
//!
//! # Leases
//!
//! ```
//! use sandtable::overlay::check::{LeaseIsHeld, LeaseResumes, OneLeaseHolder};
//! # use sandtable::overlay::{Endpoint, Lease, LeaseMessage, LeaseTimer};
//! # use sandtable::{Actor, Address, Ctx, Fault, Sim};
//! # struct Voter(Lease<u32>);
//! # impl Actor for Voter {
//! #     type Message = LeaseMessage<u32>;
//! #     type Timer = LeaseTimer;
//! #     fn on_start(&mut self, ctx: &mut Ctx<Self>) { self.0.on_start(ctx) }
//! #     fn on_timer(&mut self, ctx: &mut Ctx<Self>, it: LeaseTimer) { self.0.on_timer(ctx, it) }
//! #     fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Self::Message) {
//! #         self.0.on_message(ctx, from, message);
//! #     }
//! # }
//! # let mut sim = Sim::new(1);
//! # sim.spawn_many(3, |it| Voter(Lease::new(0, Endpoint::of(it), it.group().iter().collect())));
//!
//! sim.monitor(OneLeaseHolder::default()).monitor(LeaseResumes::default());
//! sim.monitor(LeaseIsHeld::default());
//! // Each of three voters is down in turn, so the lease must change hands.
//! for (voter, at) in [(0, "5s"), (1, "20s"), (2, "35s")] {
//!     sim.fault(Fault::crash(voter).at(at).lasting("10s"));
//! }
//! sim.run().assert_pass();
//! assert!(sim.monitor_mut::<OneLeaseHolder>().unwrap().handovers() > 0);
//! assert_eq!(sim.monitor_mut::<LeaseResumes>().unwrap().excused(), 0);
//! ```

mod copies;
mod delivery;
mod flood;
mod forest;
mod gossip;
mod leases;
mod members;
mod misled;
mod ownership;
mod peer_set;
mod ring;
mod spread;
mod tally;
mod trees;
mod uplinks;
mod writes;

use std::time::Duration;

pub use copies::CopiesConverge;
pub use delivery::{Delivery, MulticastDelivery, MulticastTally};
pub use gossip::GossipDelivery;
pub use leases::{LeaseIsHeld, LeaseResumes, OneLeaseHolder};
pub use members::Members;
pub(crate) use misled::Misled;
pub use ownership::ClosestOwns;
pub use ring::RingConverges;
pub use tally::GossipTally;
pub use trees::TreesConverge;
pub use uplinks::UplinksKeepUp;
pub use writes::WritesLast;

/// How long after the last fault the ring, the trees and the masters must be right, with the
/// default heartbeat and patience and round trips of up to a few seconds.
pub const REPAIR_LIMIT: Duration = Duration::from_secs(180);
