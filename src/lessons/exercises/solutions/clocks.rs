//! A solution to exercise 12.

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
            (Note::Tell { asked, time }, best)
                if best.is_none_or(|it| now - asked < it.answered - it.asked) =>
            {
                self.sample = Some(Sample { asked, time, answered: now });
            }
            (Note::WhatTime, Some(Sample { asked, time, answered })) => {
                ctx.observe(Between(time + (now - answered), time + (now - asked)));
            }
            _ => {}
        }
    }
}
