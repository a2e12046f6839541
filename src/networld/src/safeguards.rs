//! NetWorld's safeguards. `docs/guarantees.md` says what breaks without each.
//!
//! ```
#![doc = crate::example::two_peers!()]
//! use sandtable::apps::networld::{check::Scores, safeguards};
//!
//! sim.disable(safeguards::STORE_SCORES_TWICE);
//! sim.monitor(Scores::new(2, std::time::Duration::from_secs(60)));
//! sim.network().link(0, 1).latency("1s");
//! at(&mut sim, 0, |services| services.award(PeerId(1).address(), 30));
//! sim.run_for("1s");
//! assert!(sim.run().violation("scores-survive").is_some());
//! ```

use sandtable_sim::safeguards;

safeguards! {
    CHECK_TRANSFERS = "check-transfers", "a fetched resource must have the hash that was listed";
    EXPIRE_REPORTS = "expire-reports", "the index forgets a peer that has stopped reporting";
    MERGE_TALLIES = "merge-tallies", "the index keeps a tally's highest total, and never adds two";
    STORE_SCORES_TWICE = "store-scores-twice",
        "a score is acknowledged only once two indexing servers hold it";
    SHARE_TALLIES = "share-tallies", "indexing servers fetch the scores that the others hold";
    WAIT_OUT_SEATS = "wait-out-seats",
        "a player leaves a silent room only once its seat there has surely lapsed";
    CROSS_BY_LINK = "cross-by-link", "a player's pass travels over the corridor's own link";
    DIVERT_PLAYERS = "divert-players",
        "the next closest peer takes a player whose destination does not answer";
    FREEZE_SHAPES = "freeze-shapes", "a room takes a new shape only while it is empty";
    REFUSE_UNSOLVABLE = "refuse-unsolvable", "a puzzle with no solution is refused";
    SKIP_STALE_SCENES = "skip-stale-scenes", "a player ignores a scene that a later one overtook";
}
