//! Exercise 15: banks take a snapshot of their money while it moves.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Address, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What a bank is told at its start.
pub struct Brief {
    /// Every other bank.
    pub others: Vec<Address>,
    /// More than it will be asked to pay.
    pub balance: u32,
}

/// The messages.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// From a customer: send this money at once.
    Pay {
        /// Another bank.
        to: Address,
        /// How much.
        amount: u32,
    },
    /// From another bank.
    Money(u32),
    /// From the auditor. It may come when the snapshot is under way, or over.
    Begin,
    /// From another bank, which has just recorded its balance.
    Marker,
}

/// Observe this once, with the bank's part of the snapshot.
#[derive(Debug, Serialize)]
pub struct Part(pub u32);

const CAPITAL: u32 = 1000;

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let (banks, payments) = (sim.size("banks", 2..=4), sim.size("payments", 0..=30));
    answer.spawn(sim, banks, |birth| Brief {
        others: birth.group().iter().filter(|&bank| bank != birth.address()).collect(),
        balance: CAPITAL,
    });
    let mut rng = Rng::keyed(sim.seed(), "payments", []);
    let begins = sim.size("begins", 1..=2);
    let mut paid = 0;
    for order in 0..begins + payments {
        let (bank, at) = (
            rng.below(banks.into()) as u32,
            rng.duration(Duration::from_millis(1)..Duration::from_millis(300)),
        );
        let to = PeerId((bank + 1 + rng.below((banks - 1).into()) as u32) % banks).address();
        let amount = 1 + rng.below(20) as u32;
        paid += if order < begins { 0 } else { amount };
        let note = if order < begins { Note::Begin } else { Note::Pay { to, amount } };
        sim.at(at, move |sim| sim.inject(bank, note));
    }
    sim.network().latency("5ms..100ms").fifo(true);
    let books = (0..banks).map(|bank| (PeerId(bank), Books::default())).collect();
    Auditor { books, unreceived: paid.into() }.preside(sim, Duration::from_secs(2));
}

struct Auditor {
    books: BTreeMap<PeerId, Books>,
    unreceived: i64,
}

/// What a bank has gained: until it learnt of the snapshot, and since then from before the cut.
#[derive(Default)]
struct Books {
    before: i64,
    in_flight: i64,
    has_recorded: bool,
    marked: BTreeSet<Address>,
    part: Option<u32>,
}

impl Judge for Auditor {
    fn on_fact(&mut self, _now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        let books = self.books.entry(peer).or_default();
        if let Some(&Got { from, message }) = fact.get() {
            match message {
                Note::Pay { amount, .. } if !books.has_recorded => {
                    books.before -= i64::from(amount)
                }
                Note::Pay { .. } => {}
                Note::Money(amount) => {
                    self.unreceived -= i64::from(amount);
                    if !books.has_recorded {
                        books.before += i64::from(amount);
                    } else if !books.marked.contains(&from) {
                        books.in_flight += i64::from(amount);
                    }
                }
                Note::Begin => books.has_recorded = true,
                Note::Marker => (books.has_recorded, _) = (true, books.marked.insert(from)),
            }
        }
        let Some(&Part(part)) = fact.get() else { return Ok(()) };
        require!(
            books.part.replace(part).is_none(),
            "one-part-each",
            "{peer} observed a part twice."
        );
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        require!(self.unreceived == 0, "payments-go-on", "Not every payment arrived just once.");
        for (peer, &Books { before, in_flight, part, .. }) in &self.books {
            let balance = i64::from(CAPITAL) + before;
            require!(
                part.is_some(),
                "all-record",
                "{peer} observed no part. Every bank sends a marker to every other."
            );
            require!(
                part.map(i64::from) == Some(balance + in_flight),
                "parts-are-right",
                "{peer} observed {}, but it had {balance}, and {in_flight} was on its way. After \
                 recording, count the money from each bank, but only until its marker comes.",
                part.unwrap_or_default()
            );
        }
        let total = self.books.values().filter_map(|it| it.part).sum::<u32>();
        require!(
            total == CAPITAL * self.books.len() as u32,
            "the-parts-add-up",
            "The parts add up to {total}. Send the markers as you record, before any more money."
        );
        Ok(())
    }
}
