//! Exercise 12. A client learns the time from a server, whose clock differs from its own but runs
//! at the same rate. Whenever the user asks, observe an interval that is sure to hold the server's
//! time at that moment. It must be no wider than the shortest round trip so far. The two ways may
//! take very different times, and messages may be lost or repeated. At least one answer has come
//! before the user asks.
//!
//! Check it with `cargo run --bin clocks`.

use std::time::Duration;

use exercises::clocks::{Between, Brief, Note};
use sandtable::{Actor, Address, Ctx, Instant};

pub struct Client {
    server: Address,
    sample: Option<Sample>,
}

/// One exchange. `asked` and `answered` are by the client's clock, and `time` is by the server's.
#[derive(Clone, Copy)]
struct Sample {
    asked: Instant,
    time: Instant,
    answered: Instant,
}

pub fn new(brief: Brief) -> Client {
    Client { server: brief.server, sample: None }
}

impl Actor for Client {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.on_timer(ctx, ());
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        let now = ctx.now();
        ctx.send(self.server, Note::Ask(now));
        ctx.set_timer((), Duration::from_millis(200));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        let now = ctx.now();
        match (note, self.sample) {
            (Note::Tell { asked, time }, _) => {
                // TODO: is the latest exchange the one to keep?
                self.sample = Some(Sample { asked, time, answered: now });
            }
            (Note::WhatTime, Some(Sample { asked: _asked, time, answered })) => {
                // TODO: the answer took a while to come. How long at the least, and at the most?
                let guess = time + (now - answered);
                ctx.observe(Between(guess, guess));
            }
            _ => {}
        }
    }
}
