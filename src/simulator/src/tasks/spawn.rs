//! Adds async peers to a simulation.

use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::panic::resume_unwind;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tokio::time::{Sleep, sleep};

use super::Result;
use super::carrier::Variant;
use super::host::Host;
use super::peer::{Mailbox, Peer};
use super::process::{Program, TokioProcess};
use super::station::{self, Wait};
use crate::actor::ambient::Breach;
use crate::actor::{Address, Birth, Message, PeerId, Roster};
use crate::input::IntoDuration;
use crate::sim::messages::MessageRef;
use crate::sim::process::Factory;
use crate::sim::{Sim, View};
use crate::socket::Packet;

/// A part of each async peer whose function has returned.
struct Returned;

/// How long a peer that waits to be told to leave may then take over its shutdown.
const SHUTDOWN: Duration = Duration::from_secs(10);

struct Main<M> {
    /// It runs out when a shutdown has taken too long.
    shutdown: Option<Pin<Box<Sleep>>>,
    future: Option<Pin<Box<dyn Future<Output = Result>>>>,
    message: PhantomData<M>,
}

impl<M: Message> Program for Main<M> {
    fn start(&mut self) {}

    fn receive(&mut self, from: Address, message: MessageRef) {
        station::with(|station| {
            let message = station.outbox.messages.of_mut::<M>().receive(message);
            Mailbox::of(station).messages.push_back((from, message));
            station.wake(Wait::Message);
        });
    }

    fn leave(&mut self) {
        station::with(|station| {
            Mailbox::<M>::of(station).is_leaving = true;
            station.wake(Wait::Leave);
        });
        let has_handler = station::with(|station| station.was_ever_awaited(Wait::Leave));
        self.shutdown = has_handler.then(|| Box::pin(sleep(SHUTDOWN)));
    }

    fn is_shutting_down(&self) -> bool {
        self.shutdown.is_some()
    }

    fn poll(&mut self, waker: &Waker) {
        self.shutdown.take_if(|it| it.as_mut().poll(&mut Context::from_waker(waker)).is_ready());
        let Some(future) = &mut self.future else { return };
        let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(waker)) else {
            return;
        };
        (self.future, self.shutdown) = (None, None);
        if let Err(error) = result {
            resume_unwind(Box::new(Breach {
                invariant: "no-error",
                words: format!("returned an error: {error}"),
            }));
        }
    }

    fn name(&self) -> &'static str {
        "async"
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        if self.future.is_none() {
            show(&Returned);
        }
    }
}

impl<M: Message> Sim<M> {
    /// Adds a peer with a host name, which runs an async function at its start and at each restart.
    /// If that gives an error, `no-error` fails. If it gives `Ok`, the peer's other tasks go on.
    ///
    /// The [module](crate::tasks) has an example.
    ///
    /// # Panics
    /// If the name is taken. Also inside a tokio runtime, since each peer brings its own: use a
    /// plain `#[test]`.
    #[track_caller]
    pub fn spawn_async(
        &mut self,
        name: &str,
        main: impl AsyncFn(Peer<M>) -> Result + 'static,
    ) -> PeerId {
        let factory = self.async_factory(main);
        let peer = PeerId(self.engine.spawn_processes(1, TypeId::of::<Returned>(), factory).first);
        self.name(peer, name);
        peer
    }

    /// As [`spawn_async`](Sim::spawn_async), for a group. With the name `node`, its peers are
    /// `node-0`, `node-1` and so on, with those that join it later.
    #[track_caller]
    pub fn spawn_many_async(
        &mut self,
        name: &str,
        count: u32,
        main: impl AsyncFn(Peer<M>) -> Result + 'static,
    ) -> Roster {
        let (build, host) = (self.async_factory(main), Host::of(&mut self.engine));
        let prefix = name.to_owned();
        let factory = Rc::new(move |birth: &Birth| {
            if birth.rank() >= count && birth.incarnation() == 0 {
                host.names.borrow_mut().add(&format!("{prefix}-{}", birth.rank()), birth.peer());
            }
            build(birth)
        });
        let group = self.engine.spawn_processes(count, TypeId::of::<Returned>(), factory);
        for (rank, address) in group.iter().enumerate() {
            self.name(PeerId::at(address), &format!("{name}-{rank}"));
        }
        group
    }

    /// Adds an async peer that plays the test's own part. Chaos strikes only its links, and it must
    /// return by a time.
    #[track_caller]
    pub fn spawn_client(
        &mut self,
        name: &str,
        by: impl IntoDuration,
        main: impl AsyncFn(Peer<M>) -> Result + 'static,
    ) -> PeerId {
        let peer = self.spawn_async(name, async move |peer| {
            assert!(
                peer.rank() == 0,
                "a peer joins the group that was added last, which is a client; add clients first"
            );
            main(peer).await
        });
        self.budget().spare([peer]);
        self.eventually(&format!("{name} returns"), by, move |view| {
            view.has_returned(view.blame(peer))
        });
        peer
    }

    /// As [`upgrade`](Sim::upgrade), for a version that is async.
    #[track_caller]
    pub fn upgrade_async(
        &mut self,
        peer: impl Into<PeerId>,
        at: impl IntoDuration,
        main: impl AsyncFn(Peer<M>) -> Result + 'static,
    ) -> &mut Self {
        let factory = self.async_factory(main);
        self.engine.upgrade(peer.into(), at.into_duration(), TypeId::of::<Returned>(), factory);
        self
    }

    /// Gives any peer a host name, beside the `peer-7` that each has.
    ///
    /// # Panics
    /// If the name is taken.
    #[track_caller]
    pub fn name(&mut self, peer: impl Into<PeerId>, name: &str) -> &mut Self {
        Host::of(&mut self.engine).names.borrow_mut().add(name, peer.into());
        self
    }

    /// Lets async peers use sockets in a simulation that has other messages too. `unwrap` gives
    /// those back, and they go to [`Peer::recv`].
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// use sandtable::{Sim, socket::Packet};
    ///
    /// #[derive(Clone, Debug, serde::Serialize)]
    /// enum Message { Packet(Packet), Vote(u32) }
    ///
    /// Sim::new(1).carry_packets(Message::Packet, |message| match message {
    ///     Message::Packet(packet) => Ok(packet),
    ///     other => Err(other),
    /// });
    /// ```
    #[track_caller]
    pub fn carry_packets(
        &mut self,
        wrap: fn(Packet) -> M,
        unwrap: fn(M) -> std::result::Result<Packet, M>,
    ) -> &mut Self {
        Host::of(&mut self.engine).carrier.get_or_init(|| Box::new(Variant { wrap, unwrap }));
        self
    }

    #[track_caller]
    fn async_factory(&mut self, main: impl AsyncFn(Peer<M>) -> Result + 'static) -> Factory {
        if let Some(sim) = (self as &mut dyn Any).downcast_mut::<Sim<Packet>>() {
            sim.carry_packets(|packet| packet, Ok);
        }
        let (host, main) = (Host::of(&mut self.engine), Rc::new(main));
        Rc::new(move |birth| {
            let (main, peer) = (Rc::clone(&main), Peer { birth: *birth, message: PhantomData });
            let future = Box::pin(async move { main(peer).await });
            let program =
                Box::new(Main::<M> { shutdown: None, future: Some(future), message: PhantomData });
            let mailbox = Box::new(Mailbox::<M> { messages: VecDeque::new(), is_leaving: false });
            Box::new(TokioProcess::new(&host, birth, None, program, mailbox))
        })
    }
}

impl View<'_> {
    /// Whether an async peer is up, and its function has returned in this life.
    pub fn has_returned(&self, peer: impl Into<PeerId>) -> bool {
        self.actor::<Returned>(peer).is_some()
    }
}
