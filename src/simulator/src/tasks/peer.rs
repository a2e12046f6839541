//! What an async peer is handed.

use std::any::Any;
use std::collections::VecDeque;
use std::fmt::{self, Debug};
use std::future::poll_fn;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use serde::Serialize;

use super::station::{self, Owner, Station, Wait};
use crate::actor::{Address, Birth, Disk, Fact, Files, Instant, Message, Rng, Safeguard};
use crate::socket::Packet;

/// One life of an async peer, as its tasks see it. It derefs to the [`Birth`], and is `Copy`, so
/// any task can have one. `M` is the simulation's type of message.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use std::cell::Cell;
/// use sandtable::Sim;
///
/// let mut sim = Sim::<u32>::new(1);
/// let adder = sim.spawn_async("adder", async |peer| {
///     let sum = peer.share(Cell::new(0_u32));
///     loop {
///         let (_from, amount) = peer.recv().await;
///         sum.set(sum.get() + amount);
///         peer.observe(sum.get());
///     }
/// });
/// sim.spawn_async("client", async move |peer| {
///     (1..=3).for_each(|amount| peer.send(adder.address(), amount));
///     Ok(())
/// });
/// sim.run().assert_pass();
/// assert_eq!(sim.view().actor::<Cell<u32>>(adder).unwrap().get(), 6);
/// ```
pub struct Peer<M = Packet> {
    pub(super) birth: Birth,
    pub(super) message: PhantomData<fn(M) -> M>,
}

/// What an async peer keeps in its station.
pub(super) struct Mailbox<M> {
    pub messages: VecDeque<(Address, M)>,
    pub is_leaving: bool,
}

impl<M: Message> Mailbox<M> {
    pub fn of(station: &mut Station) -> &mut Self {
        station.program.downcast_mut().expect("an async peer's station has a mailbox")
    }
}

impl<M: Message> Peer<M> {
    #[track_caller]
    fn with<R>(self, act: impl FnOnce(&mut Station) -> R) -> R {
        Owner::of(&self.birth).with(act)
    }

    /// Tells the monitors a fact. Peers cannot hear it.
    pub fn observe<F: Any + Debug + Serialize>(self, fact: F) {
        let fact = Fact::new(fact);
        self.with(|station| station.turn.tell(fact));
    }

    /// Lets checks read a value for the rest of this life, as `view.actor::<T>(peer)`. Share it
    /// before the first `await`, so that they find it from the start.
    pub fn share<T: Any>(self, value: T) -> Arc<T> {
        let shared = Arc::new(value);
        self.with(|station| station.shared.push(shared.clone()));
        shared
    }

    /// Sends a message to an ordinary actor, or to another peer's [`recv`](Self::recv).
    pub fn send(self, to: Address, message: M) {
        self.with(|station| station.send(to, message));
    }

    /// The next message, with its sender.
    pub async fn recv(self) -> (Address, M) {
        poll_fn(|task| {
            self.with(|station| match Mailbox::<M>::of(station).messages.pop_front() {
                Some(message) => Poll::Ready(message),
                None => station.wait(task, Wait::Message),
            })
        })
        .await
    }

    /// Returns when the peer is told to leave. Having waited for this, it has 10 s to shut down,
    /// and ends once its function returns.
    pub async fn leaving(self) {
        poll_fn(|task| {
            self.with(|station| match Mailbox::<M>::of(station).is_leaving {
                true => Poll::Ready(()),
                false => station.wait(task, Wait::Leave),
            })
        })
        .await;
    }

    /// The peer's own clock, which counts from the start of the run.
    pub fn now(self) -> Instant {
        self.with(|station| station.turn.now())
    }

    /// A fresh random stream from the run's seed, with `rand`'s traits.
    pub fn rng(self) -> Rng {
        self.with(|station| Rng::from_key(station.turn.rng().next_u64()))
    }

    /// A handle on the peer's files, whose calls block. [`fs`](super::fs) has those that do not.
    pub fn files(self) -> Files {
        self.with(|station| station.turn.files())
    }

    /// Acts on the peer's store of typed values.
    pub fn disk<R>(self, act: impl FnOnce(&mut Disk) -> R) -> R {
        self.with(|station| act(station.turn.disk()))
    }

    /// Charges compute, which holds up all of the peer's tasks.
    pub fn spend(self, compute: Duration) {
        self.with(|station| station.turn.spend(compute));
        station::follow_clock();
    }

    /// As [`Turn::reach`](crate::actor::Turn::reach).
    pub fn reach(self, mark: &'static str) {
        self.with(|station| station.turn.reach(mark));
    }

    /// As [`Turn::rarely`](crate::actor::Turn::rarely).
    pub fn rarely(self, name: &'static str) -> bool {
        self.with(|station| station.turn.rarely(name))
    }

    /// As [`Turn::keeps`](crate::actor::Turn::keeps).
    pub fn keeps(self, safeguard: Safeguard) -> bool {
        self.with(|station| station.turn.keeps(safeguard))
    }
}

impl<M> Clone for Peer<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Peer<M> {}

impl<M> Deref for Peer<M> {
    type Target = Birth;

    fn deref(&self) -> &Birth {
        &self.birth
    }
}

impl<M> Debug for Peer<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.birth.peer())
    }
}
