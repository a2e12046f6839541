//! A borrower's side of a loan: take a step if there is nothing else to do, or refuse at once.

use super::Lender;
use crate::world::facts::Borrowed;
use crate::world::lockstep::{Ctx, Lockstep};
use crate::world::safeguards::REFUSE_STALE_LOANS;
use crate::world::store::Terms;
use crate::world::{LoanMessage, Pace, Region, State, World};

impl<W: World> Lockstep<W> {
    pub(super) fn on_lend(
        &mut self,
        ctx: &mut Ctx<W>,
        lender: Lender,
        region: Region,
        step: u32,
        (inputs, given): (Vec<State<W::Entity>>, Vec<W::Entity>),
        expected: Pace,
    ) {
        let Some(balancer) = &self.balancer else { return };
        // A master that counted on a faster peer should choose again.
        let is_too_slow = balancer.pace(ctx.now()).is_well_behind(expected);
        let accepted =
            !is_too_slow && self.computing.is_none() && self.take_inputs(ctx, region, step, inputs);
        self.act_as_balancer(|peer, balancer| {
            if accepted {
                ctx.reach("balance: a step is borrowed");
                ctx.observe(Borrowed { region, step });
                let cost = peer.compute(ctx, region, step, given);
                balancer.note_start(cost, Some(lender), ctx.now());
            } else {
                ctx.reach("balance: a loan is refused");
                let load = balancer.load(ctx.now());
                ctx.send(lender.master, LoanMessage::Refuse { stamp: lender.stamp, load }.into());
            }
        });
    }

    /// Stores a step's inputs as it would a neighbour's states, and says whether to go ahead.
    fn take_inputs(
        &mut self,
        ctx: &mut Ctx<W>,
        region: Region,
        step: u32,
        inputs: Vec<State<W::Entity>>,
    ) -> bool {
        inputs.into_iter().for_each(|state| _ = self.receive(ctx, state, Terms::INPUT));
        // The store turns away a state that is two steps behind what it holds.
        let is_stale =
            self.plan.grid.around(region).any(|input| self.store.get(input, step - 1).is_none());
        if is_stale {
            ctx.reach("balance: a loan arrives stale");
        }
        // The inputs may also have been what one of this peer's own regions waited for.
        self.computing.is_none() && !(is_stale && ctx.keeps(REFUSE_STALE_LOANS))
    }
}
