//! Gets an errand to its peer, whether that is simulated or live.

use super::Errand;
use crate::actor::{Actor, Message, PeerId};
use crate::sim::Sim;

impl<M: Message> Sim<M> {
    /// As [`call`](Sim::call), but it also reaches a peer of a live run, a moment later.
    ///
    /// ```
    /// # use sandtable::host::Errand;
    /// # #[derive(serde::Serialize, serde::Deserialize)]
    /// # struct Begin(u32);
    /// # impl Errand for Begin {
    /// #     type Actor = Countdown;
    /// #     fn run(self, peer: &mut Countdown, ctx: &mut Ctx<Countdown>) {
    /// #         ctx.send(peer.next, self.0);
    /// #     }
    /// # }
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// // `Begin` is the example of `Errand`.
    /// sim.at("1s", |sim| sim.errand(0, Begin(9)));
    /// assert_eq!(sim.run().network.delivered, 10);
    /// ```
    #[track_caller]
    pub fn errand<E: Errand<Actor: Actor<Message = M>>>(
        &mut self,
        peer: impl Into<PeerId>,
        errand: E,
    ) {
        let peer = peer.into();
        #[cfg(feature = "actix")]
        if let Some(stand_in) = super::live::StandIn::of(&mut self.engine, peer) {
            return stand_in.send_errand(&errand);
        }
        self.call(peer, |actor, ctx| errand.run(actor, ctx));
    }
}
