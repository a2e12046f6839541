//! Chord in Pastry's place, through the public API alone. `router/` is the DHT.
//!
//! ```sh
//! cargo run --release --example chord
//! ```

mod battle;
mod lookups;
mod router;
#[cfg(test)]
mod tests;

use std::time::Duration;

use sandtable::InputError;
use sandtable::overlay::PastryConfig;
use sandtable::overlay::check::REPAIR_LIMIT;

use router::{ChordConfig, ChordConverges};

fn main() -> Result<(), InputError> {
    let mut on_pastry = battle::setup(1)?.build(1)?;
    let mut on_chord = battle::setup(1)?.ring(ChordConfig::default()).build(1)?;
    on_chord.monitor(ChordConverges::within(REPAIR_LIMIT));
    println!("{} steps of the battle, with a crash and four joins", battle::STEPS);
    for (name, (report, hash)) in [
        ("Pastry", battle::fight::<PastryConfig>(&mut on_pastry, battle::crash_and_join())),
        ("Chord", battle::fight::<ChordConfig>(&mut on_chord, battle::crash_and_join())),
    ] {
        report.assert_pass();
        hash.into_iter().for_each(|hash| println!("  on {name:6}  world_hash {hash}"));
    }

    let (report, tally) = lookups::run(1, 256, Some(Duration::from_secs(600)));
    report.assert_pass();
    println!("Lookups on 256 Chord peers, of which {} went", report.peers.departures);
    println!(
        "  {} asked, {} found, {} wrong, {:.2} hops on average",
        tally.asked,
        tally.found,
        tally.wrong,
        f64::from(tally.hops) / f64::from(tally.found)
    );
    Ok(())
}
