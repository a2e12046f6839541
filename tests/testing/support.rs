//! Small actors, and short ways to sweep them.

use std::fmt::Display;
use std::time::Duration;

use sandtable::actor::Message;
use sandtable::check::{Failure, Summary, Sweep};
use sandtable::{Actor, Address, Birth, Ctx, Roster, Sim};

#[track_caller]
pub fn failure<M: Message>(setup: impl Fn(&mut Sim<M>) + Sync) -> Failure {
    Sweep::new(0..200).run(setup).unwrap().failure.expect("some seed fails")
}

#[track_caller]
pub fn passing<M: Message>(setup: impl Fn(&mut Sim<M>) + Sync) -> Summary {
    let findings = Sweep::new(0..200).run(setup).unwrap();
    if let Some(failure) = findings.failure {
        panic!("{failure}");
    }
    findings.summary
}

#[track_caller]
pub fn assert_has(text: impl Display, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Runs a closure as it starts, and ignores messages.
pub struct OnStart<M>(pub fn(&mut sandtable::Context<M, ()>));

impl<M: Message> Actor for OnStart<M> {
    type Message = M;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        (self.0)(ctx);
    }

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: M) {}
}

/// Messages a random peer four times a second, so that faults have something to hit.
pub struct Chatter(Roster);

impl Chatter {
    pub fn new(birth: &Birth) -> Self {
        Self(birth.group())
    }
}

impl Actor for Chatter {
    type Message = ();
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.on_timer(ctx, ());
    }

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {}

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        let peer = self.0.pick(ctx.rng()).unwrap();
        ctx.send(peer, ());
        ctx.set_timer((), Duration::from_millis(250));
    }
}
