//! The overlay's safeguards. `docs/guarantees.md` says what breaks without each.

use crate::actor::Safeguard;

/// Each hop of a route is acknowledged, and repeated or rerouted if it is not.
pub const ACKNOWLEDGE_HOPS: Safeguard =
    Safeguard::new("acknowledge-hops", "each hop of a route is repeated until it is acknowledged");

/// A message that arrives twice is delivered once.
pub const DROP_REPEATS: Safeguard =
    Safeguard::new("drop-repeats", "a message that arrives twice is delivered once");

/// A joiner owns no key until all of its leaf set has answered it.
pub const GREET_BEFORE_SERVING: Safeguard =
    Safeguard::new("greet-before-serving", "a joiner owns no key until its leaf set has answered");

/// A silent peer is probed many times, over several seconds, before it counts as dead.
pub const CONFIRM_DEATHS: Safeguard =
    Safeguard::new("confirm-deaths", "a silent peer is probed many times before it counts as dead");

/// Each peer checks on its clockwise neighbour, and compares leaf sets with it.
pub const HEARTBEATS: Safeguard =
    Safeguard::new("heartbeats", "each peer checks on its neighbour and compares leaf sets");

/// Peers keep looking for other rings, and for peers that they took for dead.
pub const MERGE_RINGS: Safeguard =
    Safeguard::new("merge-rings", "peers look for other rings and for those they took for dead");

/// A child whose parent has failed grafts itself on elsewhere.
pub const REPAIR_TREES: Safeguard =
    Safeguard::new("repair-trees", "a child whose parent has failed finds another");

/// A root that no longer owns its group's key grafts itself under the new owner.
pub const MOVE_ROOTS: Safeguard =
    Safeguard::new("move-roots", "a root that loses its key grafts itself under the new owner");

/// All of the above.
pub const ALL: &[Safeguard] = &[
    ACKNOWLEDGE_HOPS,
    DROP_REPEATS,
    GREET_BEFORE_SERVING,
    CONFIRM_DEATHS,
    HEARTBEATS,
    MERGE_RINGS,
    REPAIR_TREES,
    MOVE_ROOTS,
];
