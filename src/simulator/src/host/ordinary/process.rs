//! One life of an ordinary actix actor, as a process of the kernel.

use std::any::Any;
use std::fmt::{self, Debug};
use std::panic::resume_unwind;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{self, Waker};

use actix::{Actor, Context};
use tokio::task::LocalSet;

use super::mail::{Callers, Mail, Opening, Outgoing};
use super::runtime::SharedRuntime;
use super::site::Site;
use super::wakers::{PeerWaker, lock};
use crate::actor::{Birth, Turn, short_type_name};
use crate::host::polled::{Offset, Polled};
use crate::sim::panics;
use crate::sim::process::{Effect, Input, Outbox, Process, Token};

/// A peer that keeps waking itself goes back to the kernel, whose budget of events ends a livelock.
const MOST_ROUNDS_PER_TURN: u32 = 16;

pub(super) struct ActixProcess<A: Actor<Context = Context<A>>> {
    /// `None` before the start, and once the actor has stopped.
    actor: Option<Polled<A>>,
    /// The actor's children and the futures that it spawned. `None` only while being dropped.
    tasks: Option<LocalSet>,
    peer_waker: Arc<PeerWaker>,
    waker: Waker,
    callers: Callers,
    shared: Rc<SharedRuntime>,
    birth: Birth,
    build: Rc<dyn Fn(&mut Site) -> A>,
    offset: Rc<Offset<A>>,
    kept: Vec<Box<dyn Any>>,
}

impl<A: Actor<Context = Context<A>>> ActixProcess<A> {
    pub fn new(
        shared: &Rc<SharedRuntime>,
        birth: &Birth,
        build: Rc<dyn Fn(&mut Site) -> A>,
        offset: &Rc<Offset<A>>,
    ) -> Self {
        let peer_waker = PeerWaker::new(birth.peer(), &shared.wakeups);
        Self {
            actor: None,
            tasks: Some(LocalSet::new()),
            waker: Waker::from(Arc::clone(&peer_waker)),
            peer_waker,
            callers: Callers::new(birth.incarnation()),
            shared: Rc::clone(shared),
            birth: *birth,
            build,
            offset: Rc::clone(offset),
            kept: Vec::new(),
        }
    }

    fn take(&mut self, input: Input, turn: &mut Turn, outbox: &mut Outbox) {
        match input {
            Input::Start => {
                let (birth, shared, kept) = (self.birth, &*self.shared, &mut self.kept);
                let actor = (self.build)(&mut Site { birth, turn, shared, kept });
                self.actor = Some(Polled::new(actor, &self.offset));
            }
            Input::Message(from, mail) => {
                outbox.messages.of_mut::<Mail>().receive(mail).open(&mut Opening {
                    from,
                    address: self.actor.as_ref().map(|actor| actor.address() as _),
                    actor: std::any::type_name::<A>(),
                    callers: &mut self.callers,
                    wakeups: &self.shared.wakeups,
                })
            }
            Input::Leave => self.actor.iter_mut().for_each(Polled::stop),
            Input::Timer(_) => {}
        }
    }

    /// Polls the actor and its tasks until none has anything to do, and says whether that came.
    fn settle(&mut self) -> bool {
        (0..MOST_ROUNDS_PER_TURN).any(|_| {
            self.peer_waker.reset();
            self.actor.take_if(|actor| actor.poll(&self.waker).is_ready());
            if let Some(tasks) = &mut self.tasks {
                let _ = Pin::new(tasks).poll(&mut task::Context::from_waker(&self.waker));
            }
            !self.peer_waker.is_woken()
        })
    }

    fn collect(&mut self, turn: &mut Turn, outbox: &mut Outbox) {
        for outgoing in lock(&self.shared.wakeups.outbox).drain(..) {
            match outgoing {
                // actix skips a request whose caller has gone.
                Outgoing::Send { caller: Some(caller), .. } if caller.has_given_up() => {}
                Outgoing::Send { to, mut mail, caller } => {
                    caller.into_iter().for_each(|caller| self.callers.enrol(&mut mail, caller));
                    turn.sends += 1;
                    outbox.effects.push(Effect::send(
                        outbox.messages.of_mut(),
                        turn.spent,
                        to,
                        mail,
                    ));
                }
                Outgoing::Observe(fact) => turn.facts.push((turn.sends, fact())),
            }
        }
    }

    /// Fails the run for what would otherwise go unnoticed.
    fn check_conduct(&self) {
        // tokio catches a task's panic, and tells only whoever awaits that task.
        if let Some(message) = panics::take_latest() {
            resume_unwind(Box::new(message));
        }
        if let Some(other) = self.shared.wakeups.intruded_on() {
            panic!(
                "it reached {other} without the network, through an `Addr`, a channel or a \
                 registry that they share; give it a `Recipient` from `Site::recipient`"
            );
        }
        assert!(
            self.shared.runtime.metrics().num_alive_tasks() == 0,
            "it called `tokio::spawn`, whose task would outlive a crash; use `actix::spawn`"
        );
    }
}

impl<A: Actor<Context = Context<A>>> Process for ActixProcess<A> {
    fn handle(&mut self, input: Input, turn: &mut Turn, outbox: &mut Outbox) {
        let shared = Rc::clone(&self.shared);
        let _runtime = shared.runtime.enter();
        let _tasks = self.tasks.as_ref().map(LocalSet::enter);
        let _admission = shared.wakeups.admit(self.birth.peer());
        panics::take_latest();
        self.take(input, turn, outbox);
        if !self.settle() {
            shared.wakeups.note_woken(self.birth.peer());
        }
        self.collect(turn, outbox);
        self.check_conduct();
    }

    fn timer(&self, token: Token) -> Option<&dyn Debug> {
        (token == Token::OUTSIDE && self.peer_waker.is_woken()).then_some(&ActixTimer)
    }

    fn name(&self) -> &'static str {
        short_type_name::<A>()
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        self.actor.as_ref().and_then(Polled::actor).into_iter().for_each(|actor| show(actor));
    }

    fn is_hidden(&self) -> bool {
        self.actor.as_ref().is_some_and(|actor| actor.actor().is_none())
    }

    fn has_own_clock(&self) -> bool {
        false
    }
}

impl<A: Actor<Context = Context<A>>> Drop for ActixProcess<A> {
    /// actix runs `stopping` and `stopped` even now, so they are first cut off from the disk and
    /// the monitors, and what they send is thrown away.
    fn drop(&mut self) {
        let _runtime = self.shared.runtime.enter();
        let _tasks = self.tasks.as_ref().map(LocalSet::enter);
        let _admission = self.shared.wakeups.admit(self.birth.peer());
        panics::take_latest();
        // Locals are dropped in reverse, and also if one of the others panics.
        let _silenced = Silenced(&self.shared);
        let _callers = std::mem::replace(&mut self.callers, Callers::new(0));
        self.kept.clear();
        drop((self.actor.take(), self.tasks.take()));
        if let Some(message) = panics::take_latest().filter(|_| !std::thread::panicking()) {
            resume_unwind(Box::new(message));
        }
    }
}

struct Silenced<'a>(&'a SharedRuntime);

impl Drop for Silenced<'_> {
    fn drop(&mut self) {
        let unsent = std::mem::take(&mut *lock(&self.0.wakeups.outbox));
        drop(unsent);
    }
}

struct ActixTimer;

impl Debug for ActixTimer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("in actix")
    }
}
