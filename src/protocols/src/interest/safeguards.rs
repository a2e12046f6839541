//! The safeguards of distributed matching. `docs/guarantees.md` says what breaks without each.
//!
//! ```
#![doc = crate::interest::example::two_matchers!()]
//! use sandtable::interest::{check::MatchesExact, safeguards};
//!
//! sim.disable(safeguards::REPORT_IN_ONE_UNIT).monitor(MatchesExact::new(source));
//! assert!(sim.run().violation("pair-once").is_some());
//! ```

use sandtable_sim::safeguards;

safeguards! {
    REPORT_IN_ONE_UNIT = "report-in-one-unit",
        "a pair is reported only by the unit that holds the low corner of its overlap";
    WAIT_FOR_OWNERS = "wait-for-owners", "a peer matches once every owner's regions have come";
    DROP_MOVED_UNITS = "drop-moved-units", "a peer forgets a unit that has moved to another";
    REBUILD_UNITS = "rebuild-units", "the units of a failed peer are rebuilt on another";
}
