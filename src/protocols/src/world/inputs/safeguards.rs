//! The safeguards of players' inputs and of the pace. `docs/guarantees.md` says what breaks without
//! each.
//!
//! ```
//! use sandtable::world::inputs::safeguards::{ALL, CLOSE_BY_MAJORITY};
//!
//! assert!(ALL.contains(&CLOSE_BY_MAJORITY));
//! ```

use sandtable_sim::safeguards;

safeguards! {
    WAIT_FOR_INPUTS = "wait-for-inputs", "a step waits for its region's list of inputs";
    CLOSE_BY_MAJORITY = "close-by-majority", "a list is used only once most members have stored it";
    ADOPT_NEWEST_BOOK = "adopt-newest-book", "a new clerk goes on from the newest book of a majority";
    REFUSE_OLD_CLERKS = "refuse-old-clerks", "a member refuses a clerk that a later one has outbid";
    STORE_BOOKS = "store-books", "a member syncs a book before it says that it has it";
    RENEW_MEMBERS = "renew-members", "members that have gone are replaced";
    CHANGE_MEMBERS_JOINTLY = "change-members-jointly",
        "a change of members needs a majority of the old ones too";
    TAKE_INPUTS_ONCE = "take-inputs-once", "an input that comes twice is listed once";
    KEEP_INPUTS_IN_ORDER = "keep-inputs-in-order", "an input waits for the step after its player's last";
    NUMBER_INPUTS_BY_LIFE = "number-inputs-by-life",
        "a player that has lost its disk does not use its old numbers again";
    RESEND_INPUTS = "resend-inputs", "a player repeats an input until it is answered";
    KEEP_PACE = "keep-pace", "no step begins before its tick";
}
