//! What an ordinary actix actor is built from.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::Deref;
use std::rc::Rc;

use actix::{Actor, Context, Handler, Message, Recipient};
use serde::Serialize;

use super::intercept::Interceptor;
use super::mail::{Mail, Remote};
use super::requests::{Requests, as_peer};
use crate::actor::{Birth, Fact, Files, PeerId, Rng, Roster};
use crate::tasks::station;

/// Interceptors of messages to each peer, by the types of the actor and the message.
pub(super) type Routes = RefCell<BTreeMap<(TypeId, PeerId), Box<dyn Any>>>;

/// The peer on which an actix actor is being built. It derefs to that peer's [`Birth`].
///
/// All that it gives out is of actix's or std's types, or implements `rand`'s traits.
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
/// let mut sim = Sim::new(1);
/// let totals = sim.spawn_many_actix(2, |_| Total(0));
/// let client = sim.spawn_actix(move |site| {
///     // A real actor would keep these as its fields.
///     site.recipient::<Total, _>(0).do_send(Add(10));
///     site.recipients::<Total, _>(totals).iter().for_each(|total| total.do_send(Add(1)));
///     site.observer().do_send(Add(1));
///     site.observer_as(|Add(amount)| amount).do_send(Add(site.rng().below(6) as u32));
///
///     let starts = site.durable::<u32>();
///     *starts.borrow_mut() += 1;
///     Total(*starts.borrow())
/// });
/// sim.invariant("a die", |_, &it: &u32| if it < 6 { Ok(()) } else { Err(format!("{it}")) });
/// sim.fault(sandtable::Fault::crash(client).at("1s").lasting("1s")).run().assert_pass();
/// assert!(sim.view().actors::<Total>().map(|total| total.0).eq([22, 2, 2]));
/// ```
pub struct Site<'a> {
    pub(super) birth: Birth,
    pub(super) routes: &'a Routes,
    /// Dropped as this life ends, before the actor is.
    pub(super) kept: &'a mut Vec<Box<dyn Any>>,
}

impl Site<'_> {
    /// A recipient that reaches a peer's actor, which must be an `A`, across the network.
    ///
    /// It outlives that peer's restarts, and may itself be sent to other peers inside a message.
    pub fn recipient<A, M>(&self, peer: impl Into<PeerId>) -> Recipient<M>
    where
        A: Actor<Context = Context<A>> + Handler<M>,
        M: Remote,
    {
        let (peer, mut routes) = (peer.into(), self.routes.borrow_mut());
        let route = routes.entry((TypeId::of::<(A, M)>(), peer)).or_insert_with(|| {
            Box::new(Interceptor::<M>::new(move |message, caller| {
                let caller = caller.map(|caller| Box::new(caller) as _);
                Requests::send(peer.address(), Mail::to::<A, M>(message), caller);
            }))
        });
        let route = route.downcast_ref::<Interceptor<M>>().expect("a route is kept by its type");
        route.recipient.clone()
    }

    /// A [recipient](Self::recipient) for each of these peers, in order.
    pub fn recipients<A, M>(&self, peers: Roster) -> Vec<Recipient<M>>
    where
        A: Actor<Context = Context<A>> + Handler<M>,
        M: Remote,
    {
        peers.iter().map(|address| self.recipient::<A, M>(PeerId::at(address))).collect()
    }

    /// A recipient whose messages this peer [observes](crate::actor::Turn::observe), for monitors and triggers.
    pub fn observer<M: Message<Result = ()> + Debug + Send + 'static>(&mut self) -> Recipient<M> {
        self.observing(Fact::without_serde)
    }

    /// As [`observer`](Self::observer), but the peer observes what `fact` makes of each message,
    /// such as a [`Call`](crate::check::Call).
    pub fn observer_as<M, F>(&mut self, fact: fn(M) -> F) -> Recipient<M>
    where
        M: Message<Result = ()> + Send + 'static,
        F: Any + Debug + Serialize,
    {
        self.observing(move |message| Fact::new(fact(message)))
    }

    fn observing<M: Message<Result = ()> + Send + 'static>(
        &mut self,
        fact: impl Fn(M) -> Fact + Copy + Send + 'static,
    ) -> Recipient<M> {
        let interceptor = Interceptor::<M>::new(move |message, caller| {
            let fact = fact(message);
            as_peer(|station| station.turn.tell(fact));
            caller.into_iter().for_each(|caller| _ = caller.send(()));
        });
        let recipient = interceptor.recipient.clone();
        self.kept.push(Box::new(interceptor));
        recipient
    }

    /// A fresh random stream from the run's seed.
    pub fn rng(&mut self) -> Rng {
        station::with(|station| Rng::from_key(station.turn.rng().next_u64()))
    }

    /// A handle on this peer's files.
    pub fn files(&self) -> Files {
        station::with(|station| station.turn.files())
    }

    /// This peer's value of a type, which outlives its crashes until its disk is wiped.
    pub fn durable<T: Clone + Default + 'static>(&mut self) -> Rc<RefCell<T>> {
        let slot: Rc<Slot<T>> = station::with(|station| station.turn.disk().cell());
        let value = Rc::clone(&slot.borrow());
        self.kept.push(Box::new(Snapshot(slot)));
        value
    }
}

type Slot<T> = RefCell<Rc<RefCell<T>>>;

/// When dropped, leaves a copy on the disk, which the dying actor's `stopped` can no longer reach.
struct Snapshot<T: Clone>(Rc<Slot<T>>);

impl<T: Clone> Drop for Snapshot<T> {
    fn drop(&mut self) {
        let copy = self.0.borrow().try_borrow().map(|value| value.clone());
        copy.into_iter().for_each(|copy| *self.0.borrow_mut() = Rc::new(RefCell::new(copy)));
    }
}

impl Deref for Site<'_> {
    type Target = Birth;

    fn deref(&self) -> &Birth {
        &self.birth
    }
}
