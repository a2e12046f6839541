//! An actix actor that no executor runs: its host polls it, and so decides when it acts.

use std::cell::Cell;
use std::marker::PhantomData;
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
pub(super) struct Offset<A> {
    bytes: Cell<Option<usize>>,
    /// Invariant, so that one type's offset can never serve for another's.
    actor: PhantomData<fn(A) -> A>,
}

impl<A> Default for Offset<A> {
    fn default() -> Self {
        Self { bytes: Cell::new(None), actor: PhantomData }
    }
}

pub(super) struct Polled<A: Actor<Context = Context<A>>> {
    future: Box<Running<A>>,
    address: Addr<A>,
    offset: Rc<Offset<A>>,
}

impl<A: Actor<Context = Context<A>>> Polled<A> {
    pub fn new(actor: A, offset: &Rc<Offset<A>>) -> Self {
        let mut future = Box::new(Context::new().into_future(actor));
        let (start, found) = (ptr::from_ref(&*future).addr(), Rc::clone(offset));
        future.ctx().wait(fut::ready(()).map(move |(), actor: &mut A, _| {
            let offset = ptr::from_mut(actor).addr().wrapping_sub(start);
            let is_inside = offset <= size_of::<Running<A>>() - size_of::<A>();
            assert!(is_inside, "this version of actix keeps an actor outside its future");
            found.bytes.set(Some(offset));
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
        let actor = ptr::from_ref(&*self.future).wrapping_byte_add(self.offset.bytes.get()?);
        // SAFETY: the offset is that of the field of `ContextFut` that holds the actor for as long
        // as the future lives, and the pointer comes from a borrow of the whole future.
        Some(unsafe { &*actor.cast() })
    }

    #[expect(unsafe_code, reason = "actix has no accessor")]
    pub fn actor_mut(&mut self) -> Option<&mut A> {
        let actor = ptr::from_mut(&mut *self.future).wrapping_byte_add(self.offset.bytes.get()?);
        // SAFETY: as in `actor`, and this borrow of the future is exclusive.
        Some(unsafe { &mut *actor.cast() })
    }
}

/// These fail if actix changes what the `unsafe` above relies on.
#[cfg(test)]
mod tests {
    use actix::{Handler, Message};

    use super::*;

    /// Notes where actix says that it lies, and when it is dropped.
    struct Probe<T> {
        seen_at: usize,
        is_dropped: Rc<Cell<bool>>,
        _layout: T,
    }

    impl<T: Unpin + 'static> Actor for Probe<T> {
        type Context = Context<Self>;
    }

    impl<T> Drop for Probe<T> {
        fn drop(&mut self) {
            self.is_dropped.set(true);
        }
    }

    struct Locate;

    impl Message for Locate {
        type Result = ();
    }

    impl<T: Unpin + 'static> Handler<Locate> for Probe<T> {
        type Result = ();

        fn handle(&mut self, _: Locate, _: &mut Context<Self>) {
            self.seen_at = ptr::from_mut(self).addr();
        }
    }

    fn stays_in_place<T: Unpin + Clone + 'static>(layout: T) {
        let offset = Rc::default();
        // The second is read through the offset that the first has found.
        for _ in 0..2 {
            let is_dropped = Rc::new(Cell::new(false));
            let probe =
                Probe { seen_at: 0, is_dropped: is_dropped.clone(), _layout: layout.clone() };
            let mut polled = Polled::new(probe, &offset);
            polled.address().do_send(Locate);
            assert!(polled.poll(Waker::noop()).is_pending());
            let actor = polled.actor().unwrap();
            assert_eq!(actor.seen_at, ptr::from_ref(actor).addr());

            polled.stop();
            assert!(polled.poll(Waker::noop()).is_ready());
            assert!(!is_dropped.get(), "actix drops an actor before its future");
            drop(polled);
            assert!(is_dropped.get());
        }
    }

    #[test]
    fn an_actor_of_any_layout_lies_at_one_offset_for_as_long_as_its_future_lives() {
        #[derive(Clone)]
        #[repr(align(128))]
        struct Aligned;

        stays_in_place(());
        stays_in_place(true);
        stays_in_place(Aligned);
        stays_in_place([7_u64; 500]);
        stays_in_place(Some(String::new()));
    }

    #[test]
    fn a_future_holds_its_actor_by_value() {
        let small = size_of::<Running<Probe<()>>>();
        assert_eq!(size_of::<Running<Probe<[u64; 500]>>>(), small + size_of::<[u64; 500]>());
    }
}
