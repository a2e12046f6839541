//! The set-up that the documentation's examples share.

/// Hidden lines that make `source` and `sim`.
macro_rules! two_matchers {
    () => {
        "# use std::sync::Arc;
# use sandtable::{Sim, interest::*};
# let source = Arc::new(Movement::uniform(1, 40, 3));
# let units = Units::new(Region::new(source.space.map(|side| 0.0..side)), [4, 4]).unwrap();
# let (mut sim, config) = (Sim::new(1), Arc::new(MatchingConfig::new(source.clone(), units)));
# sim.spawn_many(2, move |birth| MatchingPeer::new(birth, &config));
// `sim` has two peers that match the 40 regions of `source` for three steps."
    };
}
pub(crate) use two_matchers;
