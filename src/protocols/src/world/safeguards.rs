//! The world's safeguards. `docs/guarantees.md` says what breaks without each.
//!
//! ```
//! use sandtable::world::safeguards::{ALL, KEEP_OFFERING};
//!
//! assert_eq!(KEEP_OFFERING.name(), "keep-offering");
//! assert!(ALL.contains(&KEEP_OFFERING));
//! sandtable::Sim::<()>::new(1).disable(KEEP_OFFERING);
//! ```

use sandtable_sim::safeguards;

safeguards! {
    WAIT_FOR_NEIGHBOURS = "wait-for-neighbours", "step i waits for the neighbours' step i-1";
    ADOPT_ARRIVALS = "adopt-arrivals", "a region takes over the entities that walked into it";
    RELEASE_DEPARTURES = "release-departures", "a region gives up the entities that walked out";
    KEEP_TWO_STATES = "keep-two-states", "a master keeps its region's last two states";
    REPLICAS_KEEP_BOTH = "replicas-keep-both", "other holders keep the last two states too";
    KEEP_AFTER_RESIGNING = "keep-after-resigning", "a master that loses its key keeps its states";
    KEEP_OFFERING = "keep-offering", "every holder keeps offering its states to the master";
    JUMP_TO_NEWER = "jump-to-newer", "a master jumps to any newer state of its region";
    REPLICATE_BEFORE_PUBLISHING = "replicate-before-publishing",
        "a state is published only once `replicas` peers hold it";
    SHARE_ONLY_REPLICATED = "share-only-replicated",
        "no neighbour gets an unreplicated state, by asking or on the same peer";
    STEP_ONLY_FROM_REPLICATED = "step-only-from-replicated",
        "a region computes step i+1 only once its own step i is replicated";
    ASK_FOR_MISSING = "ask-for-missing", "a state that Scribe did not bring is asked for until it comes";
    RECALL_LOANS = "recall-loans", "a master computes a lent step itself once it is overdue";
    REFUSE_STALE_LOANS = "refuse-stale-loans",
        "a borrower refuses a step whose inputs are too old for it to hold";
}
