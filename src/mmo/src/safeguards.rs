//! The engine's safeguards. `docs/guarantees.md` says what breaks without each.
//!
//! ```
#![doc = example!(game)]
//! // `sim` has a centre and three players, of whom one crashes.
//! # let (mut sim, _) = game(|centre| centre);
//! sim.disable(safeguards::FORGET_SILENT_USERS).fault(sandtable::Fault::crash([3]).at("2s"));
//! sim.run_for("50s");
//! assert_eq!(sim.view().actor::<Centre>(0).unwrap().users(), 3);
//! ```

use sandtable_sim::safeguards;

safeguards! {
    REGISTER_AGAIN = "register-again", "an entity goes back to its cells as it moves";
    HOLD_TIER = "hold-tier", "an entity stays in a tier for a while before it turns back";
    PACE_UPLINK = "pace-uplink", "a player's packets wait for room in its uplink's budget";
    HEED_CAPACITY = "heed-capacity", "updates to a peer keep within the share that it allows";
    RESEND_MAIL = "resend-mail", "reliable updates and chat are repeated until acknowledged";
    SKIP_SEEN_MAIL = "skip-seen-mail", "a reliable update or line that comes again is skipped";
    FETCH_MISSED_LINES = "fetch-missed-lines",
        "a group's member asks the speaker for lines that the tree lost";
    CHECK_CERTIFICATES = "check-certificates",
        "a peer talks only to those that the operator has certified";
    ENCRYPT_TUNNELS = "encrypt-tunnels", "what a relay carries is encrypted, whatever its level";
    SPOT_FORGERIES = "spot-forgeries", "an update of another peer's entity is an offence";
    SPOT_REPLAYS = "spot-replays", "more repeats than a network makes are an offence";
    SPOT_FLOODS = "spot-floods", "more traffic than an uplink allows is an offence";
    SPOT_TELEPORTS = "spot-teleports", "moving faster than the top speed is an offence";
    NEED_WITNESSES = "need-witnesses", "one player's word does not remove another";
    VALIDATE_ACTIONS = "validate-actions", "the server passes on only legal actions";
    PUNCH_HOLES = "punch-holes", "two peers behind NATs send to each other at once";
    OPEN_TUNNELS = "open-tunnels", "peers that cannot meet talk through a third";
    FORGET_SILENT_USERS = "forget-silent-users",
        "the centre stops counting a user whose heartbeats have stopped";
}
