//! Refuses a fault that makes no sense.

use std::any::TypeId;

use super::{Action, Aim, Fault, Trigger};
use crate::input::InputError;
use crate::net::{SpellEffect, check_share, no_such_peer};

impl Fault {
    pub(in crate::sim) fn validate(
        &self,
        peers: u32,
        message_type: TypeId,
    ) -> Result<(), InputError> {
        if let Some((key, cause)) = self.flaw() {
            return Err(InputError::at_key(key, cause));
        }
        if let Some(key) = self.misfit() {
            return Err(InputError::at_key(
                key,
                format!("has no meaning for a {}", self.action.verb()),
            ));
        }
        if let Action::Spell(SpellEffect::Loss(probability)) = self.action {
            check_share("loss", probability)?;
        }
        for (key, named) in [("peers", self.target.named()), ("towards", self.others.as_deref())] {
            if named.is_some_and(<[_]>::is_empty) {
                return Err(InputError::at_key(key, "names no peer"));
            }
            if let Some(&peer) = named.into_iter().flatten().find(|peer| peer.0 >= peers) {
                return Err(InputError::at_key(key, no_such_peer(peer, peers)));
            }
        }
        let checked =
            self.trigger.iter().try_for_each(|trigger| trigger.validate(peers, message_type));
        checked.map_err(|error| error.under("on"))
    }

    fn misfit(&self) -> Option<&'static str> {
        let off_network = !self.action.is_on_network();
        self.misfit
            .or((self.lasts.is_some() && self.action.undoing().is_none()).then_some("for"))
            .or((self.others.is_some() && off_network).then_some("towards"))
            .or((self.one_way && off_network).then_some("direction"))
    }

    fn flaw(&self) -> Option<(&'static str, &'static str)> {
        let on_message = self.trigger.as_ref().is_some_and(Trigger::is_on_message);
        let delayed = self.trigger.as_ref().is_some_and(|trigger| !trigger.timing().1.is_zero());
        Some(match (&self.action, self.target.aim()) {
            (Action::Drop, _) if !on_message || delayed => {
                ("on", "a drop needs a message, and no delay")
            }
            (Action::Join { count: 0 }, _) => ("count", "must be at least 1"),
            (Action::Slow { factor, .. }, _) if !(1e-3..=1e6).contains(factor) => {
                ("factor", "must be from 0.001 to 1000000")
            }
            (Action::Clock { drift, .. }, _) if !(-0.9..=9.0).contains(drift) => {
                ("drift", "must be from -0.9 to 9")
            }
            (_, Aim::Random(0)) => ("random", "must be at least 1"),
            (_, Aim::Sender) if self.trigger.is_none() => ("role", "the sender needs a trigger"),
            (_, Aim::Receiver) if !on_message => {
                ("role", "the receiver needs a trigger on a message")
            }
            _ if self.until.is_some() && self.trigger.is_none() => ("until", "needs a trigger"),
            _ if self.times == 0 => ("times", "must be at least 1"),
            _ if self.every.is_some_and(|period| period.is_zero()) => {
                ("every", "must be above zero")
            }
            _ if self.every.is_some() && self.trigger.is_some() => {
                ("every", "a triggered fault repeats on further matches, not with a period")
            }
            _ if self.every.is_some() && self.times == 1 => ("every", "needs `times` of 2 or more"),
            _ if self.every.is_some() && self.times > 100_000 => {
                ("times", "a fault with a period fires at most 100000 times")
            }
            _ if self.times > 1 && self.every.is_none() && self.trigger.is_none() => {
                ("times", "needs a period in `every`, or a trigger")
            }
            _ => return None,
        })
    }
}
