//! An actix actor that no executor runs: its host polls it, and so decides when it acts.

use std::cell::Cell;
use std::pin::Pin;
use std::ptr;
use std::rc::Rc;
use std::task::{self, Poll, Waker};

use actix::dev::ContextFut;
use actix::{Actor, ActorContext, ActorFutureExt, Addr, AsyncContext, Context, fut};

type Running<A> = ContextFut<A, Context<A>>;

/// Where in its future an actor of one type lies, once one has been seen there.
///
/// actix shows an actor only to the futures that it polls. Checkers read it between polls, so one
/// such future notes its offset.
pub(super) type Offset = Rc<Cell<Option<usize>>>;

pub(super) struct Polled<A: Actor<Context = Context<A>>> {
    future: Box<Running<A>>,
    address: Addr<A>,
    offset: Offset,
}

impl<A: Actor<Context = Context<A>>> Polled<A> {
    /// `offset` must be shared with actors of this type alone.
    pub fn new(actor: A, offset: &Offset) -> Self {
        let mut future = Box::new(Context::new().into_future(actor));
        let (start, found) = (ptr::from_ref(&*future).addr(), Rc::clone(offset));
        future.ctx().wait(fut::ready(()).map(move |(), actor: &mut A, _| {
            let offset = ptr::from_mut(actor).addr().wrapping_sub(start);
            let is_inside = offset <= size_of::<Running<A>>() - size_of::<A>();
            assert!(is_inside, "this version of actix keeps an actor outside its future");
            found.set(Some(offset));
        }));
        Self { address: future.address(), future, offset: Rc::clone(offset) }
    }

    pub fn address(&self) -> &Addr<A> {
        &self.address
    }

    /// Lets the actor do all that it can. It is ready once it has stopped.
    pub fn poll(&mut self, waker: &Waker) -> Poll<()> {
        Pin::new(&mut *self.future).poll(&mut task::Context::from_waker(waker))
    }

    pub fn stop(&mut self) {
        self.future.ctx().stop();
    }

    /// `None` while every actor of this type is still in a `ctx.wait` that its `started` began.
    #[expect(unsafe_code, reason = "actix has no accessor")]
    pub fn actor(&self) -> Option<&A> {
        let actor = ptr::from_ref(&*self.future).wrapping_byte_add(self.offset.get()?);
        // SAFETY: the offset is that of the field of `ContextFut` that holds the actor for as long
        // as the future lives, and the pointer comes from a borrow of the whole future.
        Some(unsafe { &*actor.cast() })
    }

    #[expect(unsafe_code, reason = "actix has no accessor")]
    pub fn actor_mut(&mut self) -> Option<&mut A> {
        let actor = ptr::from_mut(&mut *self.future).wrapping_byte_add(self.offset.get()?);
        // SAFETY: as in `actor`, and this borrow of the future is exclusive.
        Some(unsafe { &mut *actor.cast() })
    }
}
