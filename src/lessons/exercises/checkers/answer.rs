//! A student's actor, in a form that a checker can spawn and watch.

use sandtable::actor::Message;
use sandtable::{Actor, Address, Birth, Ctx, Roster, Sim};
use serde::Serialize;

type Briefing<B> = Box<dyn Fn(&Birth) -> B>;
type Spawn<B, M> = Box<dyn Fn(&mut Sim<M>, u32, Briefing<B>) -> Roster + Sync>;

/// An actor that is built from a brief `B` and speaks in messages `M`. Its own type is hidden, so
/// that the checkers are compiled once, and a change to an actor rebuilds little.
pub struct Answer<B, M: Message>(Spawn<B, M>);

impl<B: 'static, M: Message> Answer<B, M> {
    /// The actor that this function builds.
    pub fn new<A: Actor<Message = M>>(new: fn(B) -> A) -> Self {
        Self(Box::new(move |sim, count, brief| {
            sim.spawn_many(count, move |birth| Watched(new(brief(birth))))
        }))
    }

    pub(super) fn spawn(
        &self,
        sim: &mut Sim<M>,
        count: u32,
        brief: impl Fn(&Birth) -> B + 'static,
    ) -> Roster {
        self.0(sim, count, Box::new(brief))
    }
}

/// A message has reached a student's actor, which can neither hide this fact nor make it up.
#[derive(Debug, Serialize)]
pub(super) struct Got<M> {
    pub from: Address,
    pub message: M,
}

struct Watched<A>(A);

impl<A: Actor> Actor for Watched<A> {
    type Message = A::Message;
    type Timer = A::Timer;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.0.on_start(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: A::Message) {
        ctx.observe(Got { from, message: message.clone() });
        self.0.on_message(ctx, from, message);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: A::Timer) {
        self.0.on_timer(ctx, timer);
    }
}
