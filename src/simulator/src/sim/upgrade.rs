//! Restarts peers as another version of their code.

use std::any::TypeId;
use std::rc::Rc;
use std::time::Duration;

use super::native::Native;
use super::process::Factory;
use super::{Engine, Fault, Sim};
use crate::actor::{Actor, Birth, Instant, Message, PeerId};
use crate::input::IntoDuration;

/// The verb that taps hear for the leave of an upgrade.
pub(crate) const UPGRADE: &str = "upgrade";

/// How long a peer is down for an upgrade.
const RESTART: Duration = Duration::from_millis(100);

impl<M: Message> Sim<M> {
    /// Has a peer leave at a time, and come back 100 ms later on the same disk. From then on
    /// `build` makes its actor, which may be of another type. A later upgrade can take it back.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{Actor, Address, Ctx, Sim};
    /// struct Old;
    /// struct New(Option<u32>);
    ///
    /// impl Actor for Old {
    ///     type Message = u32;
    ///     type Timer = ();
    ///
    ///     fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, number: u32) {
    ///         ctx.disk().write("last", number);
    ///     }
    /// }
    /// # impl Actor for New {
    /// #     type Message = u32;
    /// #     type Timer = ();
    /// #     fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: u32) {}
    /// # }
    ///
    /// let mut sim = Sim::new(1);
    /// let peer = sim.spawn(|_| Old);
    /// sim.upgrade(peer, "5s", |birth| New(birth.read("last"))).inject(peer, 7);
    /// sim.run().assert_pass();
    /// assert_eq!(sim.view().actor::<New>(peer).unwrap().0, Some(7));
    /// ```
    #[track_caller]
    pub fn upgrade<A: Actor<Message = M>>(
        &mut self,
        peer: impl Into<PeerId>,
        at: impl IntoDuration,
        build: impl Fn(&Birth) -> A + 'static,
    ) -> &mut Self {
        let factory: Factory = Rc::new(move |birth| Box::new(Native::new(build(birth))));
        self.engine.upgrade(peer.into(), at.into_duration(), TypeId::of::<A>(), factory);
        self
    }
}

impl Engine {
    pub(crate) fn upgrade(&mut self, peer: PeerId, at: Duration, actor: TypeId, factory: Factory) {
        self.kernel.totals.types.insert(actor);
        self.kernel.upgrades.insert((peer, Instant::ZERO + at), factory);
        self.plan_fault(Fault::leave(peer).at(at).lasting(RESTART));
    }
}
