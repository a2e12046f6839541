use std::time::Duration;

use sandtable::{Actor, Address, Chaos, Ctx, Sim};
use serde::Serialize;

use crate::first_failure;
use sandtable_hosted::wal::{Flaw, Log};

#[derive(Debug, Serialize)]
enum Note {
    Appended(usize),
    Recovered(Vec<String>),
}

fn record(number: usize) -> String {
    format!("record {number}")
}

/// Appends twenty records, ten a second.
struct Writer {
    log: Log,
    records: Vec<Vec<u8>>,
}

impl Actor for Writer {
    type Message = ();
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        let text = |record: &Vec<u8>| record.escape_ascii().to_string();
        ctx.observe(Note::Recovered(self.records.iter().map(text).collect()));
        ctx.set_timer((), Duration::from_millis(100));
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        let number = self.records.len();
        if number < 20 {
            self.records.push(record(number).into());
            self.log.append(&self.records[number]).unwrap();
            ctx.observe(Note::Appended(number));
            ctx.set_timer((), Duration::from_millis(100));
        }
    }

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {}
}

fn setup(sim: &mut Sim<()>, flaw: Option<Flaw>) {
    sim.spawn(move |birth| {
        let (log, records) = Log::open(&birth.files(), flaw).unwrap();
        Writer { log, records }
    });
    sim.chaos(Chaos::until("3s"));

    let mut appended = 0;
    sim.invariant("keeps every record", move |_, note: &Note| match note {
        Note::Appended(number) => {
            appended = number + 1;
            Ok(())
        }
        Note::Recovered(all) if all.len() < appended => {
            Err(format!("{} of {appended} are left", all.len()))
        }
        Note::Recovered(_) => Ok(()),
    });
    sim.invariant("invents no record", |_, note: &Note| {
        let Note::Recovered(all) = note else { return Ok(()) };
        let wrong = all.iter().enumerate().find(|&(number, it)| *it != record(number));
        wrong.map_or(Ok(()), |(number, it)| Err(format!("record {number} is \"{it}\"")))
    });
}

#[test]
fn a_log_with_syncs_and_checksums_survives_any_crash() {
    sandtable::check(5000, |sim| setup(sim, None));
}

#[test]
fn each_flaw_is_caught_within_200_seeds_with_one_crash() {
    for (flaw, invariant, words) in [
        (Flaw::NoSync, "keeps every record", "writes `log` with no sync"),
        (Flaw::NoDirectorySync, "keeps every record", "its directory was not synced"),
        (Flaw::NoChecksum, "invents no record", "write of `log` is torn"),
    ] {
        let failure = first_failure(200, |sim| setup(sim, Some(flaw)));
        assert_eq!((failure.invariant(), failure.case.strikes().len()), (invariant, 1));
        assert!(failure.story().contains(words), "{flaw:?}");
    }
}
