//! Sends an actix actor's mail, and pairs its requests with their replies.

use std::any::Any;

use actix::dev::OneshotSender;
use rustc_hash::FxHashMap;

use super::mail::Mail;
use crate::actor::Address;
use crate::sim::process::Effect;
use crate::tasks::station::{self, Station};

pub(super) trait Waiting: Any + Send {
    fn has_given_up(&self) -> bool;
}

impl<R: Send + 'static> Waiting for OneshotSender<R> {
    fn has_given_up(&self) -> bool {
        self.is_closed()
    }
}

/// One life's requests that have had no reply. Dropping a caller would tell it at once that the
/// mailbox had closed, which no network does, so it is kept until it gives up by itself.
pub(super) struct Requests {
    waiting: FxHashMap<u64, Box<dyn Waiting>>,
    /// Those of this turn, each with its place among the turn's effects and among its sends.
    fresh: Vec<(u64, usize, u32)>,
    next_ticket: u64,
    sweep_at_len: usize,
}

/// The station of the running peer, for a recipient that any code may hold.
pub(super) fn as_peer(act: impl FnOnce(&mut Station)) {
    station::try_with(act)
        .expect("a peer's `Recipient` was used by no peer; a test sends with `sim.inject`");
}

impl Requests {
    /// Each life has its own tickets, so that a reply to an earlier one finds no caller.
    pub fn new(life: u32) -> Self {
        let next_ticket = u64::from(life) << 40;
        Self { waiting: FxHashMap::default(), fresh: Vec::new(), next_ticket, sweep_at_len: 16 }
    }

    fn of(station: &mut Station) -> &mut Self {
        station.program.downcast_mut().expect("only an actix actor can wait for a reply")
    }

    pub fn send(to: Address, mut mail: Mail, caller: Option<Box<dyn Waiting>>) {
        as_peer(|station| {
            let (effect, send) = (station.outbox.effects.len(), station.turn.sends);
            if let Some(caller) = caller {
                let requests = Self::of(station);
                requests.next_ticket += 1;
                requests.waiting.insert(requests.next_ticket, caller);
                requests.fresh.push((requests.next_ticket, effect, send));
                mail.ticket = Some(requests.next_ticket);
            }
            station.send(to, mail);
        });
    }

    pub fn caller_of(ticket: u64) -> Option<Box<dyn Waiting>> {
        station::with(|station| Self::of(station).waiting.remove(&ticket))
    }

    /// Takes back this turn's requests whose callers have gone, since actix skips those.
    pub fn end_turn() {
        station::with(|station| {
            while let Some((ticket, effect, send)) = Self::of(station).fresh.pop() {
                if Self::of(station).waiting[&ticket].has_given_up()
                    && let Effect::Send { message, .. } = station.outbox.effects.remove(effect)
                {
                    station.outbox.messages.discard(message);
                    station.turn.forget_send(send);
                }
            }
            let requests = Self::of(station);
            if requests.waiting.len() >= requests.sweep_at_len {
                requests.waiting.retain(|_, caller| !caller.has_given_up());
                requests.sweep_at_len = 2 * requests.waiting.len().max(8);
            }
        });
    }
}
