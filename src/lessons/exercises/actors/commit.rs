//! Exercise 16. You write a participant in one transaction. Answer `Prepare` with your vote, and
//! observe `Decided` when you know the outcome. All must decide alike, and one that has voted yes
//! must learn the outcome within 5 s. The coordinator says each thing once, and that may be lost,
//! but it answers `Ask` once it has decided. A participant may crash and restart with nothing but
//! its disk. It may then observe the same outcome again.
//!
//! Check it with `cargo run --bin commit`.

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

    fn on_start(&mut self, _ctx: &mut Ctx<Self>) {
        // TODO: this runs after each restart too. What must a participant remember?
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            Note::Prepare => {
                ctx.send(self.coordinator, Note::Vote(self.can_commit));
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
        // TODO: may a participant give up?
        ctx.observe(Decided(false));
    }
}
