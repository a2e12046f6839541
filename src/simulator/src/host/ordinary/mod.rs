//! Runs actors that were written for actix alone, as peers of a simulation.
//!
//! All share one tokio runtime whose clock is paused, and which the kernel moves on. Each has a
//! `LocalSet` for what it spawns. Only the kernel polls them, so one peer runs at a time, and
//! whatever is sent to a [`Recipient`](actix::Recipient) meanwhile is that peer's.

mod intercept;
mod mail;
mod process;
mod runtime;
mod site;
mod wakers;

use std::any::TypeId;
use std::rc::Rc;

use actix::{Actor, Context};
pub use mail::{Mail, Remote};
use process::ActixProcess;
use runtime::{SharedRuntime, TokioClock};
pub use site::Site;

use crate::actor::{PeerId, Roster};
use crate::sim::Sim;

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
        let clock = self.engine.outside_clock(|| TokioClock(Rc::new(SharedRuntime::new())));
        let shared = Rc::clone(&clock.expect("a live run takes no actix actors").0);
        let (build, offset) = (Rc::new(build), shared.offset_of::<A>());
        self.engine.spawn_processes(
            count,
            TypeId::of::<A>(),
            Rc::new(move |birth| {
                Box::new(ActixProcess::new(&shared, birth, build.clone(), &offset))
            }),
        )
    }
}
