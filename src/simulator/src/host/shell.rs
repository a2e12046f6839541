//! Puts each of Sandtable's own peers inside an actix actor, on the simulated clock.
//!
//! The kernel still keeps the timers and the network, so the run does not change.

use std::any::Any;
use std::cell::RefCell;
use std::fmt::Debug;
use std::mem::swap;
use std::rc::Rc;
use std::task::Waker;

use super::polled::{Offset, Polled};
use crate::actor::{Address, Rng, Turn};
use crate::sim::messages::Slab;
use crate::sim::process::{Hosting, Input, Outbox, Process, Token};

pub(super) fn hosting() -> Hosting {
    let turn = Turn::new(Address::OUTSIDE, Rng::from_key(0));
    let exchange =
        Rc::new(RefCell::new(Exchange { turn, outbox: Outbox::new(Slab::<()>::boxed()) }));
    let offset = Rc::<Offset<Shell>>::default();
    Box::new(move |birth, factory| {
        let shell = Shell { peer: factory(birth), exchange: Rc::clone(&exchange) };
        Box::new(Shelled { actor: Polled::new(shell, &offset), exchange: Rc::clone(&exchange) })
    })
}

/// Where the kernel's turn and outbox lie while an actor, which cannot borrow them, runs.
struct Exchange {
    turn: Turn,
    outbox: Outbox,
}

struct Shell {
    peer: Box<dyn Process>,
    exchange: Rc<RefCell<Exchange>>,
}

impl actix::Actor for Shell {
    type Context = actix::Context<Self>;
}

struct Event(Input);

impl actix::Message for Event {
    type Result = ();
}

impl actix::Handler<Event> for Shell {
    type Result = ();

    fn handle(&mut self, Event(input): Event, _: &mut Self::Context) {
        let Exchange { turn, outbox } = &mut *self.exchange.borrow_mut();
        self.peer.handle(input, turn, outbox);
    }
}

struct Shelled {
    actor: Polled<Shell>,
    exchange: Rc<RefCell<Exchange>>,
}

impl Shelled {
    fn peer(&self) -> Option<&dyn Process> {
        Some(&*self.actor.actor()?.peer)
    }
}

/// Gives the kernel its turn back, after a panic too.
struct Loan<'a> {
    exchange: &'a RefCell<Exchange>,
    turn: &'a mut Turn,
    outbox: &'a mut Outbox,
}

impl Loan<'_> {
    fn exchange(&mut self) {
        let exchange = &mut *self.exchange.borrow_mut();
        swap(&mut exchange.turn, self.turn);
        swap(&mut exchange.outbox, self.outbox);
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.exchange();
    }
}

impl Process for Shelled {
    fn handle(&mut self, input: Input, turn: &mut Turn, outbox: &mut Outbox) {
        let mut loan = Loan { exchange: &self.exchange, turn, outbox };
        loan.exchange();
        self.actor.address().do_send(Event(input));
        let _never_stops = self.actor.poll(Waker::noop());
    }

    fn timer(&self, token: Token) -> Option<&dyn Debug> {
        self.peer()?.timer(token)
    }

    fn name(&self) -> &'static str {
        self.peer().map_or("starting", Process::name)
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(self.actor.address());
        self.peer().into_iter().for_each(|peer| peer.parts(show));
    }

    fn native(&mut self) -> Option<&mut dyn Any> {
        self.actor.actor_mut()?.peer.native()
    }

    fn is_hidden(&self) -> bool {
        self.peer().is_some_and(Process::is_hidden)
    }
}

#[cfg(test)]
mod tests {
    use actix::Addr;

    use super::Shell;
    use crate::host::Host;
    use crate::{Actor, Address, Ctx, Sim};

    struct Idle;

    impl Actor for Idle {
        type Message = ();
        type Timer = ();

        fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {}
    }

    #[test]
    fn only_under_the_actix_host_has_a_peer_a_mailbox() {
        for (host, has_mailbox) in [(Host::Sim, false), (Host::Actix, true)] {
            let mut sim = Sim::new(1);
            let peer = sim.host(host).spawn(|_| Idle);
            sim.run().assert_pass();
            let mailbox = sim.view().actor::<Addr<Shell>>(peer);
            assert_eq!(mailbox.is_some_and(Addr::connected), has_mailbox);
            assert!(sim.view().actor::<Idle>(peer).is_some());
        }
    }
}
