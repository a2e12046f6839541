//! Exercise 13: a store loses no update to a worker whose lease has run out.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable::actor::Fact;
use sandtable::check::Failure;
use sandtable::{Actor, Address, Ctx, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// The store is told nothing at its start. Its counter begins at 0.
pub struct Brief {}

/// The messages. Answer each request at once, to the worker that sent it.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// From a worker.
    Read {
        /// From 1 up.
        token: u32,
    },
    /// The counter, in answer to `Read`.
    Value(u32),
    /// From a worker.
    Write {
        /// As in its `Read`.
        token: u32,
        /// One more than it read.
        value: u32,
    },
    /// The write is done.
    Written,
    /// The read or the write is not done, as the lock has passed on.
    Refused,
}

const STORE: PeerId = PeerId(0);
const LEASE: Duration = Duration::from_millis(100);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let workers = sim.size("workers", 1..=6);
    answer.spawn(sim, 1, |_| Brief {});
    sim.spawn_many(workers, |birth| Worker { token: birth.peer().0, value: None });
    sim.network().latency("1ms..60ms");
    let busy = (1..=workers).map(PeerId).collect();
    Audit { busy, newest: 0, overtaken: BTreeSet::new(), written: BTreeSet::new() }
        .preside(sim, Duration::from_secs(2));
}

/// Its token is its peer's number.
struct Worker {
    token: u32,
    value: Option<u32>,
}

/// A worker has written this value, or has been refused.
#[derive(Debug, Serialize)]
struct Ended(Option<u32>);

impl Actor for Worker {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.set_timer((), LEASE * self.token);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        let token = self.token;
        let request = self.value.map_or(Note::Read { token }, |value| Note::Write { token, value });
        ctx.send(STORE.address(), request);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            Note::Value(read) => {
                self.value = Some(read.saturating_add(1));
                ctx.set_timer_between((), Duration::ZERO..2 * LEASE);
            }
            Note::Written => ctx.observe(Ended(self.value.or(Some(0)))),
            _ => ctx.observe(Ended(None)),
        }
    }
}

struct Audit {
    busy: BTreeSet<PeerId>,
    newest: u32,
    /// The tokens that reached the store after a higher one.
    overtaken: BTreeSet<u32>,
    written: BTreeSet<u32>,
}

impl Judge for Audit {
    fn on_fact(&mut self, _now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        if let Some(&Got { message: Note::Read { token } | Note::Write { token, .. }, .. }) =
            fact.get()
        {
            self.overtaken.extend((token < self.newest).then_some(token));
            self.newest = self.newest.max(token);
        }
        let Some(&Ended(value)) = fact.get() else { return Ok(()) };
        require!(
            self.busy.remove(&peer),
            "answered-once",
            "{peer} got two answers to one request."
        );
        if let Some(value) = value {
            require!(
                self.written.insert(value),
                "no-update-is-lost",
                "{peer} has written {value}, and so has another worker. Refuse a token that is \
                 lower than any you have seen. A read must raise the fence as well as a write."
            );
        } else {
            require!(
                self.overtaken.contains(&peer.0),
                "the-holder-is-served",
                "{peer} was refused, though no higher token had reached the store."
            );
        }
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        require!(
            self.busy.is_empty(),
            "all-are-answered",
            "Peers {:?} still wait for an answer.",
            Vec::from_iter(self.busy.iter().map(|it| it.0))
        );
        require!(
            self.written.iter().copied().eq(1..=self.written.len() as u32),
            "the-counter-counts",
            "The values written are {:?}. A read must give the last value that was written.",
            self.written
        );
        Ok(())
    }
}
