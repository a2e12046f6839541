//! A protocol with a planted bug: clients repeat deposits, and the bank credits every copy.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable::{Actor, Address, Ctx, Sim};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub enum Note {
    Deposit(u32),
    Receipt(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Credited(Address, u32);

struct Bank {
    /// `None` in the bank with the bug.
    seen: Option<BTreeSet<Credited>>,
}

impl Actor for Bank {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let Note::Deposit(number) = note else { return };
        if self.seen.as_mut().is_none_or(|seen| seen.insert(Credited(from, number))) {
            ctx.observe(Credited(from, number));
        }
        ctx.send(from, Note::Receipt(number));
    }
}

struct Client {
    bank: Address,
    left: u32,
}

impl Actor for Client {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.on_timer(ctx, ());
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, note: Note) {
        if matches!(note, Note::Receipt(number) if number == self.left) {
            self.left -= 1;
            self.on_timer(ctx, ());
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        if self.left > 0 {
            ctx.send(self.bank, Note::Deposit(self.left));
            ctx.set_timer((), Duration::from_secs(1));
        }
    }
}

/// The bank is peer 0. The network loses nothing.
pub fn open(sim: &mut Sim<Note>, mended: bool) {
    let (clients, deposits) = (sim.size("clients", 1..=8), sim.size("deposits", 1..=10));
    let bank = sim.spawn(move |_| Bank { seen: mended.then(BTreeSet::new) }).address();
    sim.spawn_many(clients, move |_| Client { bank, left: deposits });
    sim.network().latency("10ms..50ms");
    let mut credited = BTreeSet::new();
    sim.invariant("credited-once", move |_, credit: &Credited| {
        if credited.insert(*credit) { Ok(()) } else { Err(format!("{credit:?} came twice")) }
    });
}

pub fn buggy(sim: &mut Sim<Note>) {
    open(sim, false);
    sim.network().loss(0.2);
}

pub fn mended(sim: &mut Sim<Note>) {
    open(sim, true);
    sim.network().loss(0.2);
}
