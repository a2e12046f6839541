//! Runs actors that were written for actix alone, as peers of a simulation.
//!
//! Each is the program of a peer on [tokio](crate::tasks). One peer runs at a time, and
//! whatever is sent to a [`Recipient`](actix::Recipient) meanwhile is that peer's.

mod intercept;
mod mail;
mod process;
mod requests;
mod site;

use std::any::TypeId;
use std::rc::Rc;

use actix::{Actor, Context};
pub use mail::{Mail, Remote};
use process::ActixProgram;
use requests::Requests;
pub use site::Site;

use crate::actor::{PeerId, Roster};
use crate::input::IntoDuration;
use crate::sim::Sim;
use crate::sim::process::Factory;
use crate::tasks::{Host, TokioProcess};

impl Sim<Mail> {
    /// Adds a peer that runs an ordinary actix actor. `build` makes it at the start, and again at
    /// each restart.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// use actix::prelude::*;
    /// use sandtable::{Sim, host::Mail};
    ///
    /// #[derive(Clone, Debug, Message)]
    /// #[rtype(result = "()")]
    /// struct Add(u32);
    ///
    /// struct Total(u32);
    ///
    /// impl Actor for Total {
    ///     type Context = Context<Self>;
    /// }
    ///
    /// impl Handler<Add> for Total {
    ///     type Result = ();
    ///
    ///     fn handle(&mut self, Add(amount): Add, _: &mut Context<Self>) {
    ///         self.0 += amount;
    ///     }
    /// }
    ///
    /// let mut sim = Sim::new(1);
    /// let peer = sim.spawn_actix(|_site| Total(0));
    /// sim.inject(peer, Mail::to::<Total, _>(Add(5)));
    /// sim.run().assert_pass();
    /// assert_eq!(sim.view().actor::<Total>(peer).unwrap().0, 5);
    /// ```
    pub fn spawn_actix<A: Actor<Context = Context<A>>>(
        &mut self,
        build: impl Fn(&mut Site) -> A + 'static,
    ) -> PeerId {
        PeerId(self.spawn_many_actix(1, build).first)
    }

    /// As [`spawn_many`](Sim::spawn_many), for ordinary actix actors.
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
    /// sim.spawn_many_actix(3, |site| Total(site.peer().0));
    /// sim.run().assert_pass();
    /// assert!(sim.view().actors::<Total>().map(|total| total.0).eq([0, 1, 2]));
    /// ```
    ///
    /// # Panics
    /// Also inside a tokio runtime, since the simulation brings its own: use a plain `#[test]`.
    #[track_caller]
    pub fn spawn_many_actix<A: Actor<Context = Context<A>>>(
        &mut self,
        count: u32,
        build: impl Fn(&mut Site) -> A + 'static,
    ) -> Roster {
        let factory = self.actix_factory(build);
        self.engine.spawn_processes(count, TypeId::of::<A>(), factory)
    }

    /// As [`upgrade`](Sim::upgrade), for an ordinary actix actor.
    #[track_caller]
    pub fn upgrade_actix<A: Actor<Context = Context<A>>>(
        &mut self,
        peer: impl Into<PeerId>,
        at: impl IntoDuration,
        build: impl Fn(&mut Site) -> A + 'static,
    ) -> &mut Self {
        let factory = self.actix_factory(build);
        self.engine.upgrade(peer.into(), at.into_duration(), TypeId::of::<A>(), factory);
        self
    }

    #[track_caller]
    fn actix_factory<A: Actor<Context = Context<A>>>(
        &mut self,
        build: impl Fn(&mut Site) -> A + 'static,
    ) -> Factory {
        self.carry_packets(Mail::of_packet, Mail::into_packet);
        let host = Host::of(&mut self.engine);
        let (build, origin) = (Rc::new(build), host.common_origin());
        let (routes, offset) = (host.one_of(), host.one_of());
        Rc::new(move |birth| {
            let (routes, offset, build) = (Rc::clone(&routes), Rc::clone(&offset), build.clone());
            let program = ActixProgram {
                kept: Vec::new(),
                actor: None,
                birth: *birth,
                routes,
                build,
                offset,
            };
            let requests = Box::new(Requests::new(birth.incarnation()));
            Box::new(TokioProcess::new(&host, birth, origin, Box::new(program), requests))
        })
    }
}
