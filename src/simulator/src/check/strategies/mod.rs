//! [proptest] strategies for networks and faults. `docs/fuzzing.md` shows them in use.
//!
//! Values print as the keys of a scenario, and shrink towards a clean network and few, short faults.
//!
//! Start with [`peers_and_plans`] and [`networks`].
//!
//! ```
//! # use proptest::test_runner::{Config, TestRunner};
//! # use sandtable::{Chaos, check::strategies::{Conditions, networks, peers_and_plans}};
#![doc = crate::actor::countdown!()]
//! let setups = (peers_and_plans(&Chaos::until("10s"), 2..=5), networks(0.1));
//! # let config = Config { cases: 8, failure_persistence: None, ..Config::default() };
//! let result = TestRunner::new(config).run(&setups, |((peers, plan), network): (_, Conditions)| {
//!     let mut sim = Sim::new(1);
//!     sim.spawn_many(peers, Countdown::new);
//!     *sim.network() = network.into();
//!     sim.strikes(&plan).inject(0, 5);
//!     proptest::prop_assert_eq!(sim.run().peers.live, peers);
//!     Ok(())
//! });
//! result.unwrap();
//! ```

mod network;

use std::ops::RangeInclusive;

pub use network::{Conditions, networks};
use proptest::collection::vec;
use proptest::prelude::{Strategy, any};

use super::chaos::StrikeBytes;
use super::{Chaos, Strike};

/// One fault that `chaos` allows among so many peers. `Fault::from(&strike)` makes it a fault.
///
/// It shrinks towards the first kind that `chaos` names, early and short, on peer 0 alone.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use proptest::strategy::{Strategy, ValueTree};
/// # let runner = &mut proptest::test_runner::TestRunner::deterministic();
/// use sandtable::check::{Chaos, FaultKind, strategies::strikes};
///
/// let crashes = strikes(&Chaos::until("10s").kinds([FaultKind::Crash]), 5);
/// assert_eq!(crashes.new_tree(runner).unwrap().current().kind(), FaultKind::Crash);
/// ```
///
/// # Panics
/// If there are no peers, or `chaos` allows no kind of fault.
#[track_caller]
pub fn strikes(chaos: &Chaos, peers: u32) -> impl Strategy<Value = Strike> + Clone + use<> {
    let can_strike = chaos.decode_strike(StrikeBytes::default(), peers).is_some();
    assert!(can_strike, "a fault needs at least one peer and one kind of fault");
    let chaos = chaos.clone();
    any::<StrikeBytes>()
        .prop_map(move |bytes| chaos.decode_strike(bytes, peers).expect("it was checked above"))
}

/// From no faults up to the [most](Chaos::most_faults) that `chaos` allows, for
/// [`Sim::strikes`](crate::Sim::strikes). They keep within the simulation's budget, and heal in time.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use proptest::strategy::{Strategy, ValueTree};
/// # let runner = &mut proptest::test_runner::TestRunner::deterministic();
/// use sandtable::check::{Chaos, strategies::plans};
///
/// let short = plans(&Chaos::until("10s").most_faults(2), 5);
/// assert!(short.new_tree(runner).unwrap().current().len() <= 2);
/// ```
pub fn plans(chaos: &Chaos, peers: u32) -> impl Strategy<Value = Vec<Strike>> + Clone + use<> {
    peers_and_plans(chaos, peers..=peers).prop_map(|(_, plan)| plan)
}

/// A number of peers, and a plan for that many.
///
/// It shrinks better than `prop_flat_map` over [`plans`], which draws new faults for fewer peers.
///
/// # Panics
/// If the range is empty.
#[track_caller]
pub fn peers_and_plans(
    chaos: &Chaos,
    peers: RangeInclusive<u32>,
) -> impl Strategy<Value = (u32, Vec<Strike>)> + Clone + use<> {
    assert!(!peers.is_empty(), "the range of peers is empty");
    let (chaos, most_peers) = (chaos.clone(), *peers.end());
    (plan_bytes(chaos.fault_limit()), peers).prop_map(move |(plan, peers)| {
        // Read for the most peers and then folded, so that a fault on peer 1 stays there as peers go.
        let plan = plan.into_iter().filter_map(|bytes| chaos.decode_strike(bytes, most_peers));
        let mut plan = Vec::from_iter(plan.filter(|_| peers > 0));
        plan.iter_mut().for_each(|strike| strike.fit(peers));
        chaos.confine(&mut plan);
        (peers, plan)
    })
}

#[doc(hidden)]
pub fn plan_bytes(most_faults: usize) -> impl Strategy<Value = Vec<StrikeBytes>> + Clone {
    vec(any::<StrikeBytes>(), 0..=most_faults)
}
