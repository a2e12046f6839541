//! The world's checkers. They read only [observations](super::facts), never a peer.
//!
//! [`WorldSetup`](crate::WorldSetup) adds them all. A world that is put together by hand,
//! or a protocol of your own, adds those that it wants.
//!
//! ```
//! use sandtable::overlay::check::REPAIR_LIMIT;
//! use sandtable::world::World;
//! use sandtable::world::check::{CamerasFollow, Census, Custody, LoanTally, MatchesReference};
//! use sandtable::world::check::{OneMaster, StepBarrier, Survival, WorldTally, world_hash};
//! # use std::rc::Rc;
//! # use std::time::Duration;
//! # use sandtable::overlay::{Key, OnRing, OnScribe, Ownership, Pastry};
//! # use sandtable::world::{Handout, Lockstep, Plan, Share};
//! # use sandtable::{PeerId, Sim};
//! # use sandtable::apps::battle::{Battle, Settings};
//! # let mut settings = Settings::default();
//! # (settings.platoons, settings.soldiers, settings.map) = (2, 4, [60.0, 40.0]);
//! # let battle = Battle::new(&settings, 1)?;
//! # let soldiers = battle.muster();
//! # let plan = Rc::new(Plan::new(battle, [1, 1], 3, 2)?);
//! # let founders = [0, 1].map(|peer| (PeerId(peer), Key::of_peer(1, PeerId(peer))));
//! # let opening = Duration::from_secs(5);
//! # let handout = Handout::new(&plan, &soldiers, &founders, Ownership::CLOSEST, opening)?;
//! # let in_one_process = (1..=3).fold(soldiers.clone(), |all, step| {
//! #     plan.rules().step(step, &all, &[]).entities
//! # });
//!
//! let mut sim = Sim::new(1);
//! sim.monitor(MatchesReference::new(Rc::clone(&plan), soldiers.clone()).on_second_thread(false));
//! sim.monitor(Census::new(Rc::clone(&plan), &soldiers)).monitor(LoanTally::default());
//! sim.monitor(StepBarrier::new(&plan)).monitor(Custody::new(&plan));
//! sim.monitor(OneMaster::new(&plan, REPAIR_LIMIT).ruled_by(Ownership::CLOSEST));
//! sim.monitor(CamerasFollow::new(&plan, REPAIR_LIMIT));
//! let survival = Survival::new(&plan, REPAIR_LIMIT);
//! survival.limit(sim.budget());
//! sim.monitor(survival);
//! # sim.spawn_many(2, move |birth| {
//! #     let share: Share<_> = handout.take(birth);
//! #     OnRing::new(Pastry::new(birth), OnScribe::new(Lockstep::new(Rc::clone(&plan), share)))
//! # });
//! sim.run().assert_pass();
//!
//! assert_eq!(sim.monitor_mut::<OneMaster>().unwrap().changes(), 0);
//! let census = sim.monitor_mut::<Census<Battle>>().unwrap();
//! let WorldTally { steps, .. } = census.tally();
//! assert_eq!((steps, census.entities().count()), (3, soldiers.len()));
//! assert_eq!(census.world_hash(), Some(world_hash(&in_one_process)));
//! # Ok::<(), sandtable::InputError>(())
//! ```

mod cameras;
mod census;
mod contract;
mod custody;
mod derivable;
mod frames;
mod holdings;
mod inputs;
mod ledger;
mod loans;
mod masters;
mod mastership;
mod matches_reference;
mod pace;
mod quorums;
mod reference;
mod survival;
mod utilisation;

pub use cameras::CamerasFollow;
pub(crate) use census::Invariant;
pub use census::{Census, WorldTally};
pub use custody::{Custody, StepBarrier};
pub use inputs::InputsAgree;
pub use loans::LoanTally;
pub use masters::OneMaster;
pub use matches_reference::MatchesReference;
pub use pace::KeepsPace;
pub use reference::world_hash;
use sandtable_sim::actor::PeerId;
pub use survival::Survival;
pub(crate) use survival::{Noted, Waits};
#[doc(hidden)]
pub use utilisation::{PeerTime, Utilisation};

/// Names some peers in a message.
fn name_peers(peers: impl IntoIterator<Item = PeerId>) -> String {
    match Vec::from_iter(peers).as_slice() {
        [] => "nobody".to_owned(),
        [peer] => peer.to_string(),
        several => format!("peers {:?}", Vec::from_iter(several.iter().map(|peer| peer.0))),
    }
}
