//! Puts each state on `replicas` peers before anyone uses it.

use super::{Ctx, Lockstep};
use crate::overlay::{Endpoint, Node};
use crate::world::safeguards::REPLICATE_BEFORE_PUBLISHING;
use crate::world::store::{Recipient, Terms};
use crate::world::{Region, State, World, WorldMessage};

impl<W: World> Lockstep<W> {
    /// Sends a mastered region's states to those of its replica set that have not had them. With
    /// too few peers in view, as on the small side of a partition, the region waits.
    pub(super) fn replicate(&mut self, ctx: &mut Ctx<W>, region: Region) {
        self.store.make_durable(ctx, region);
        let others = self.plan.replicas as usize - 1;
        let mut replicas = ctx.replica_set(self.plan.key(region), others + 1);
        replicas.retain(|&node| node != ctx.node());
        replicas.truncate(others);
        for copy in self.store.copies_mut(region) {
            let confirmed = copy.sent_to.iter().filter(|sent| sent.confirmed).count();
            copy.replicated |= confirmed >= others || !ctx.keeps(REPLICATE_BEFORE_PUBLISHING);
            for &replica in &replicas {
                if copy.sent_to.iter().all(|sent| sent.peer != replica.endpoint) {
                    // One peer is one copy, however many lives it has had.
                    copy.sent_to.retain(|earlier| earlier.peer.address != replica.endpoint.address);
                    copy.sent_to.push(Recipient { peer: replica.endpoint, confirmed: false });
                    ctx.send(replica, copy.to_message());
                }
            }
        }
    }

    pub(super) fn on_copy(
        &mut self,
        ctx: &mut Ctx<W>,
        from: Node,
        state: State<W::Entity>,
        replicated: bool,
    ) {
        let (region, step) = (state.region, state.step);
        if self.receive(ctx, state, Terms { replicated, durable: true }) {
            ctx.send(from, WorldMessage::Holding { region, step });
            self.hurry(ctx, from, step);
        } else if let Some(newest) =
            self.store.newest(region).filter(|newest| newest.state.step > step)
        {
            // The sender is behind, and will jump to this.
            ctx.send(from, newest.to_message());
        }
    }

    pub(super) fn on_holding(&mut self, ctx: &mut Ctx<W>, from: Node, region: Region, step: u32) {
        let Some(copy) = self.store.get_mut(region, step) else { return };
        if let Some(sent) = copy.sent_to.iter_mut().find(|sent| sent.peer == from.endpoint) {
            sent.confirmed = true;
            self.advance(ctx, region);
        }
    }

    pub(super) fn forget_replica(&mut self, failed: Endpoint) {
        let copies = self.store.regions.values_mut().flat_map(|states| &mut states.copies);
        copies.for_each(|copy| copy.sent_to.retain(|sent| sent.peer != failed));
    }

    /// A replica may have given up on its answer, having wrongly taken this peer for dead.
    pub(super) fn replicate_again(&mut self, ctx: &mut Ctx<W>, region: Region) {
        for copy in self.store.copies_mut(region) {
            copy.sent_to.retain(|sent| sent.confirmed);
        }
        self.advance(ctx, region);
    }

    /// On leaving, gives each mastered region's states to the peer that is next in line for it.
    pub(super) fn hand_over(&mut self, ctx: &mut Ctx<W>) {
        for &region in self.mastered.keys() {
            let line = ctx.replica_set(self.plan.key(region), 2);
            let Some(&successor) = line.iter().find(|&&node| node != ctx.node()) else { return };
            for copy in self.store.copies(region) {
                ctx.send(successor, copy.to_message());
            }
        }
    }
}
