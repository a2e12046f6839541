//! Distributed controllers: code that runs on one peer at a time, under a lease.

use sandtable_protocols::overlay::Lease;
use sandtable_protocols::overlay::lease::{LeaseEvent, LeaseMessage, LeaseTimer};
use sandtable_sim::actor::{Address, Context};
use serde_bytes::ByteBuf;

use super::{Ctx, Engine, Timer, TimerKind};
use crate::message::Message;
use crate::{Event, Refusal};

pub(super) struct Controller {
    lease: Lease<ByteBuf>,
    /// While this peer holds the lease, the state so far, if there is any yet.
    state: Option<ByteBuf>,
}

impl Engine {
    pub(crate) fn stand_for(&mut self, ctx: &mut Ctx, name: u32, voters: &[Address]) {
        if voters.contains(&ctx.me()) && !self.controllers.contains_key(&name) {
            let lease = Lease::new(name, self.me(), voters.to_vec());
            self.controllers.insert(name, Controller { lease, state: None });
            self.with_lease(ctx, name, Lease::on_start);
        }
    }

    /// Runs a step on a controller's state and saves the result, if this peer holds its lease.
    pub(crate) fn run_controller(
        &mut self,
        ctx: &mut Ctx,
        name: u32,
        step: &mut dyn FnMut(Option<&[u8]>) -> ByteBuf,
    ) -> Result<(), Refusal> {
        let Some(Controller { lease, state }) = self.controllers.get_mut(&name) else {
            return Ok(());
        };
        if lease.act(ctx) {
            let next = step(state.as_ref().map(|bytes| &bytes[..]));
            Refusal::unless_small(&next)?;
            lease.save(next.clone());
            *state = Some(next);
        }
        Ok(())
    }

    pub(super) fn with_lease(
        &mut self,
        ctx: &mut Ctx,
        name: u32,
        act: impl FnOnce(&mut Lease<ByteBuf>, &mut Context<LeaseMessage<ByteBuf>, LeaseTimer>),
    ) {
        let Some(Controller { lease, state }) = self.controllers.get_mut(&name) else { return };
        let mut sent = Vec::new();
        let keep = |to, body| sent.push((to, Message::Lease { name, body }));
        ctx.divert(keep, |timer| Timer(TimerKind::Lease(name, timer)), |ctx| act(lease, ctx));
        sent.into_iter().for_each(|(to, message)| _ = self.net.send(ctx, to, message));
        while let Some(event) = lease.poll_event() {
            self.events.push_back(match event {
                LeaseEvent::Acquired(saved) => {
                    *state = saved;
                    Event::Controlling(name)
                }
                LeaseEvent::Lost => Event::Relieved(name),
                _ => continue,
            });
        }
    }
}
