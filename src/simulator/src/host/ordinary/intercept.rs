//! A real `Recipient` whose messages go to a closure, at the moment that they are sent.
//!
//! actix makes a `Recipient` only from an actor's mailbox. This mailbox's waker empties it at once,
//! so sends keep their order across recipients, and `try_send` never finds it full.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{self, Poll, Wake, Waker};

use actix::dev::channel::{AddressReceiver, channel};
use actix::dev::{Envelope, EnvelopeProxy, OneshotSender, Stream, ToEnvelope};
use actix::{Actor, ActorContext, ActorState, Addr, Handler, Message, MessageResult, Recipient};

use crate::tasks::lock;

/// The caller of `send`, who waits for a reply; `None` for `do_send` and `try_send`.
pub(super) type Caller<M> = Option<OneshotSender<<M as Message>::Result>>;

/// Keeps a recipient open until it is dropped.
pub(super) struct Interceptor<M: Message<Result: Send> + Send + 'static> {
    pub recipient: Recipient<M>,
    drain: Arc<Drain<M>>,
}

impl<M: Message<Result: Send> + Send + 'static> Interceptor<M> {
    pub fn new(take: impl Fn(M, Caller<M>) + Send + 'static) -> Self {
        let (sender, mailbox) = channel(0);
        let drain = Arc::new(Drain(Mutex::new(Some((Proxy(Box::new(take)), mailbox)))));
        drain.wake_by_ref();
        Self { recipient: Addr::<Proxy<M>>::new(sender).recipient(), drain }
    }
}

impl<M: Message<Result: Send> + Send + 'static> Drop for Interceptor<M> {
    /// The mailbox and its waker hold each other.
    fn drop(&mut self) {
        let open = lock(&self.drain.0).take();
        drop(open);
    }
}

type Open<M> = (Proxy<M>, AddressReceiver<Proxy<M>>);

struct Drain<M: Message + 'static>(Mutex<Option<Open<M>>>);

impl<M: Message + 'static> Wake for Drain<M> {
    fn wake(self: Arc<Self>) {
        let waker = Waker::from(Arc::clone(&self));
        let Some((proxy, mailbox)) = &mut *lock(&self.0) else { return };
        while let Poll::Ready(Some(mut envelope)) =
            Pin::new(&mut *mailbox).poll_next(&mut task::Context::from_waker(&waker))
        {
            envelope.handle(proxy, &mut NoContext);
        }
    }
}

struct Proxy<M: Message>(Box<dyn Fn(M, Caller<M>) + Send>);

impl<M: Message + 'static> Actor for Proxy<M> {
    type Context = NoContext;
}

impl<M: Message + 'static> Handler<M> for Proxy<M> {
    type Result = MessageResult<M>;

    fn handle(&mut self, _: M, _: &mut NoContext) -> Self::Result {
        unreachable!("a `Diverted` goes round the handler, which could not keep the caller waiting")
    }
}

struct NoContext;

impl ActorContext for NoContext {
    fn stop(&mut self) {}

    fn terminate(&mut self) {}

    fn state(&self) -> ActorState {
        ActorState::Running
    }
}

impl<M: Message<Result: Send> + Send + 'static> ToEnvelope<Proxy<M>, M> for NoContext {
    fn pack(message: M, caller: Caller<M>) -> Envelope<Proxy<M>> {
        Envelope::with_proxy(Box::new(Diverted(Some((message, caller)))))
    }
}

struct Diverted<M: Message>(Option<(M, Caller<M>)>);

impl<M: Message + 'static> EnvelopeProxy<Proxy<M>> for Diverted<M> {
    fn handle(&mut self, Proxy(take): &mut Proxy<M>, _: &mut NoContext) {
        self.0.take().into_iter().for_each(|(message, caller)| take(message, caller));
    }
}
