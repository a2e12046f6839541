//! A solution to exercise 8.

use std::time::Duration;

use exercises::failover::{Brief, Note, Resumed, State};
use sandtable::{Actor, Address, Ctx};

pub struct Heir {
    brief: Brief,
    answers: Vec<(Address, State)>,
}

pub fn new(brief: Brief) -> Heir {
    Heir { brief, answers: Vec::new() }
}

impl Heir {
    /// Those not heard from are too few to be all that hold the last state.
    fn is_sure(&self) -> bool {
        self.brief.holders.len() - self.answers.len() < self.brief.replicas
    }
}

impl Actor for Heir {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.on_timer(ctx, ());
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        if !self.is_sure() {
            self.brief.holders.iter().for_each(|&holder| ctx.send(holder, Note::Ask));
            ctx.set_timer((), Duration::from_millis(500));
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let Note::Newest(state) = note else { return };
        if self.is_sure() || self.answers.iter().any(|&(holder, _)| holder == from) {
            return;
        }
        self.answers.push((from, state));
        let newest = self.answers.iter().map(|&(_, state)| state).max_by_key(State::step);
        if let Some(newest) = newest.filter(|_| self.is_sure()) {
            ctx.observe(Resumed(newest));
        }
    }
}
