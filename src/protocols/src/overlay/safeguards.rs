//! The overlay's safeguards. `docs/guarantees.md` says what breaks without each.
//!
//! ```
//! use sandtable::overlay::safeguards::{ALL, HEARTBEATS};
//!
//! assert_eq!(HEARTBEATS.name(), "heartbeats");
//! assert!(ALL.contains(&HEARTBEATS));
//! sandtable::Sim::<()>::new(1).disable(HEARTBEATS);
//! ```

use sandtable_sim::safeguards;

safeguards! {
    ACKNOWLEDGE_HOPS = "acknowledge-hops",
        "each hop of a route is repeated until it is acknowledged";
    DROP_REPEATS = "drop-repeats", "a message that arrives twice is delivered once";
    GREET_BEFORE_SERVING = "greet-before-serving",
        "a joiner owns no key until its leaf set has answered";
    CONFIRM_DEATHS = "confirm-deaths",
        "a silent peer is probed many times before it counts as dead";
    HEARTBEATS = "heartbeats", "each peer checks on its neighbour and compares leaf sets";
    MERGE_RINGS = "merge-rings", "peers look for other rings and for those they took for dead";
    REPAIR_TREES = "repair-trees", "a child whose parent has failed finds another";
    MOVE_ROOTS = "move-roots", "a root that loses its key grafts itself under the new owner";
    EXPIRE_COPIES = "expire-copies", "a gossiped copy that has used up its TTL goes no further";
    REMEMBER_RUMOURS = "remember-rumours", "a gossiped message that is in the cache is dropped";
    SKIP_CREATOR = "skip-creator", "no gossiped copy is relayed to its creator";
    NUMBER_LIVES = "number-lives", "a peer that restarts gives its gossip ids that are new";
}
