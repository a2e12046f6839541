//! The guide's later steps, with a bank that remembers.

use sandtable::Chaos;
use sandtable::actor::Safeguard;
use sandtable::check::Sweep;

use super::GUIDE;
use crate::testing::support::{assert_has, failure, passing};

include!("notes.rs");
include!("deposits.rs");

const SYNC: Safeguard = Safeguard::new("sync", "A credit is synced before its receipt is sent");

struct Bank;

impl Actor for Bank {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let Note::Deposit(number) = note else { return };
        let key = format!("{from:?}/{number}");
        if ctx.disk().read::<()>(&key).is_none() {
            ctx.disk().write(key, ());
            if ctx.keeps(SYNC) {
                ctx.disk().sync();
            }
            ctx.observe(Credited(from, number));
        }
        ctx.send(from, Note::Receipt(number));
    }
}

fn with_chaos(sim: &mut Sim<Note>) {
    setup(sim);
    sim.chaos(Chaos::until("10s"));
}

#[test]
fn without_a_sync_it_passes_until_chaos_is_added() {
    passing(|sim| setup(sim.disable(SYNC)));
    let failure = failure(|sim| with_chaos(sim.disable(SYNC))).to_string();
    assert_has(GUIDE, &[failure.split_once("\n\nThe story").unwrap().0]);
}

#[test]
fn with_a_sync_it_passes_as_the_guide_shows() {
    assert_has(GUIDE, &[&passing(with_chaos).to_string()]);
}

#[test]
fn a_sweep_by_time_sees_the_behaviours_that_the_guide_shows() {
    let summary = Sweep::new(0..7861).lasting("1h").run(with_chaos).unwrap().summary.to_string();
    let shown = ["runs:", "fingerprint", "behaviours"];
    let lines = summary.lines().filter(|line| shown.iter().any(|it| line.contains(it)));
    assert_has(GUIDE, &[&Vec::from_iter(lines).join("\n")]);
}
