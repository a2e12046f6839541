//! Carries actix messages and their replies over the simulated network.

use std::any::{Any, type_name};
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use actix::dev::OneshotSender;
use actix::{Actor, Addr, Context, Handler, Message};
use serde::{Serialize, Serializer};

use super::requests::Requests;
use crate::actor::{Address, AsText, short_type_name};
use crate::socket::Packet;
use crate::tasks::lock;

/// An actix message that can cross the simulated network.
///
/// The network may repeat it, hence `Clone`. Its `Debug` text gives its size, its fingerprint and
/// its line in a trace, and so does its reply's.
///
/// ```
/// # use sandtable_sim as sandtable;
/// #[derive(Clone, Debug, actix::Message)]
/// #[rtype(result = "Option<u32>")]
/// struct Get(&'static str);
///
/// fn on_the_wire(message: impl sandtable::host::Remote) -> String {
///     format!("{message:?}")
/// }
/// assert_eq!(on_the_wire(Get("x")), r#"Get("x")"#);
/// ```
pub trait Remote: Message<Result: Debug + Send> + Clone + Debug + Send + 'static {}
impl<M: Message<Result: Debug + Send> + Clone + Debug + Send + 'static> Remote for M {}

/// The message type of a simulation of ordinary actix actors: any message, or a reply to one.
///
/// For [triggers](crate::Trigger::message_named) and traces, a message is named after its type,
/// and every reply is named `Reply`.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use actix::prelude::*;
/// # use sandtable::{Sim, host::Mail};
/// # #[derive(Clone, Debug, Message)]
/// # #[rtype(result = "()")]
/// # struct Add(u32);
/// # struct Total(u32);
/// # impl Actor for Total {
/// #     type Context = Context<Self>;
/// # }
/// # impl Handler<Add> for Total {
/// #     type Result = ();
/// #     fn handle(&mut self, Add(amount): Add, _: &mut Context<Self>) {
/// #         self.0 += amount;
/// #     }
/// # }
/// // `Total` is an actix actor that sums the `Add`s that it gets.
/// let mail = Mail::to::<Total, _>(Add(5));
/// assert_eq!(mail.get::<Add>().unwrap().0, 5);
/// ```
pub struct Mail {
    /// Pairs a request with its reply; `None` if nobody waits for one.
    pub(super) ticket: Option<u64>,
    payload: Box<dyn Payload>,
}

impl Mail {
    /// A message for an actor of type `A`, to give to [`Sim::inject`](crate::Sim::inject).
    pub fn to<A: Actor<Context = Context<A>> + Handler<M>, M: Remote>(message: M) -> Self {
        Self { ticket: None, payload: Box::new(Addressed::<A, M>(message, PhantomData)) }
    }

    /// The message, if it is an `M`.
    pub fn get<M: Any>(&self) -> Option<&M> {
        self.payload.value().downcast_ref()
    }

    pub(super) fn of_packet(packet: Packet) -> Self {
        Self { ticket: None, payload: Box::new(packet) }
    }

    pub(super) fn into_packet(self) -> Result<Packet, Self> {
        self.get().cloned().ok_or(self)
    }

    pub(super) fn open(self, opening: &Opening) {
        self.payload.open(self.ticket, opening);
    }
}

impl Clone for Mail {
    fn clone(&self) -> Self {
        Self { ticket: self.ticket, payload: self.payload.copy() }
    }
}

impl Debug for Mail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.payload.fmt(f)
    }
}

impl Serialize for Mail {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(packet) = self.get::<Packet>() {
            return packet.serialize(serializer);
        }
        let content = (self.ticket, AsText(&self.payload));
        serializer.serialize_newtype_variant("Mail", 0, self.payload.name(), &content)
    }
}

/// The peer at which mail is opened.
pub(super) struct Opening<'a> {
    pub from: Address,
    /// Its actor's `Addr`; `None` once that has stopped.
    pub address: Option<&'a dyn Any>,
    pub actor: &'static str,
}

trait Payload: Debug + Send {
    fn name(&self) -> &'static str;
    fn value(&self) -> &dyn Any;
    fn copy(&self) -> Box<dyn Payload>;
    fn open(self: Box<Self>, ticket: Option<u64>, opening: &Opening);
}

struct Addressed<A, M>(M, PhantomData<fn(A)>);

impl<A, M: Debug> Debug for Addressed<A, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<A: Actor<Context = Context<A>> + Handler<M>, M: Remote> Payload for Addressed<A, M> {
    fn name(&self) -> &'static str {
        // Finding the short name takes a search, which a message would pay for on every send.
        let name = type_name::<M>();
        match name.bytes().rposition(|byte| matches!(byte, b':' | b'>')) {
            Some(colon) if !name.ends_with('>') => &name[colon + 1..],
            _ => short_type_name::<M>(),
        }
    }

    fn value(&self) -> &dyn Any {
        &self.0
    }

    fn copy(&self) -> Box<dyn Payload> {
        Box::new(Self(self.0.clone(), PhantomData))
    }

    fn open(self: Box<Self>, ticket: Option<u64>, opening: &Opening) {
        let Some(address) = opening.address else { return };
        let Some(address) = address.downcast_ref::<Addr<A>>() else {
            let (meant, found) = (short_type_name::<A>(), opening.actor);
            panic!("{:?} was meant for a {meant}, but this peer runs a {found}", self.0);
        };
        if ticket.is_none() {
            return address.do_send(self.0);
        }
        // Only a sender that has sent before can be told that the mailbox is full.
        let request = address.clone().send(self.0);
        let to = opening.from;
        actix::spawn(async move {
            if let Ok(result) = request.await {
                let text = format!("Reply to {}: {result:?}", short_type_name::<M>());
                let payload = Box::new(Reply(Arc::new((text, Mutex::new(Some(result))))));
                Requests::send(to, Mail { ticket, payload }, None);
            }
        });
    }
}

impl Payload for Packet {
    fn name(&self) -> &'static str {
        "Packet"
    }

    fn value(&self) -> &dyn Any {
        self
    }

    fn copy(&self) -> Box<dyn Payload> {
        Box::new(self.clone())
    }

    fn open(self: Box<Self>, _: Option<u64>, _: &Opening) {
        unreachable!("a peer's sockets take every packet")
    }
}

/// A result with its text. Only the first copy to arrive is wanted, so it need not be `Clone`.
struct Reply<R>(Arc<(String, Mutex<Option<R>>)>);

impl<R> Debug for Reply<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.0)
    }
}

impl<R: Send + 'static> Payload for Reply<R> {
    fn name(&self) -> &'static str {
        "Reply"
    }

    fn value(&self) -> &dyn Any {
        self
    }

    fn copy(&self) -> Box<dyn Payload> {
        Box::new(Self(Arc::clone(&self.0)))
    }

    fn open(self: Box<Self>, ticket: Option<u64>, _: &Opening) {
        let caller = ticket.and_then(Requests::caller_of);
        let caller = caller.and_then(|caller| (caller as Box<dyn Any>).downcast().ok());
        if let Some((caller, result)) = caller.zip(lock(&self.0.1).take()) {
            let _gave_up = OneshotSender::<R>::send(*caller, result);
        }
    }
}
