//! Sends its vote first, and stores it afterwards.

use std::time::Duration;

use exercises::commit::{Brief, Decided, Note};
use sandtable::{Actor, Address, Ctx};

const PATIENCE: Duration = Duration::from_millis(300);

pub struct Participant {
    coordinator: Address,
    can_commit: bool,
}

pub fn new(brief: Brief) -> Participant {
    Participant { coordinator: brief.coordinator, can_commit: brief.can_commit }
}

impl Actor for Participant {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.disk().read("has voted") == Some(true) {
            self.on_timer(ctx, ());
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            Note::Prepare => {
                ctx.send(self.coordinator, Note::Vote(self.can_commit));
                ctx.disk().write("has voted", true);
                ctx.disk().sync();
                ctx.set_timer((), PATIENCE);
            }
            Note::Outcome(commits) => {
                ctx.cancel_timer(());
                ctx.observe(Decided(commits));
            }
            Note::Vote(_) | Note::Ask => {}
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        ctx.send(self.coordinator, Note::Ask);
        ctx.set_timer((), PATIENCE);
    }
}
