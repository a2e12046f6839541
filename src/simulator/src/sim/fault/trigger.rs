//! What sets off a fault that is not simply timed.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use crate::actor::{Fact, PeerId};
use crate::input::{InputError, IntoDuration};
use crate::net::no_such_peer;
use crate::sim::Envelope;

/// Fires a fault as a certain message is sent, or a certain fact is observed.
///
/// A crash of the peer in question cuts its handler short: what it sends afterwards never leaves.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use sandtable::{Fault, Trigger};
#[doc = crate::actor::countdown!()]
/// let fired = |trigger: Trigger| {
///     let mut sim = Sim::new(1);
///     sim.spawn_many(3, Countdown::new);
///     sim.network().latency("1s");
///     sim.fault(Fault::crash(0).on(trigger)).inject(0, 9);
///     sim.run().faults[0].at.map(|at| at.as_secs_f64())
/// };
/// assert_eq!(fired(Trigger::message(|&number: &u32| number == 5)), Some(3.0));
/// assert_eq!(fired(Trigger::any_message().from(1).to(2).nth(2)), Some(4.0));
/// assert_eq!(fired(Trigger::observation(|&number: &u32| number == 5).after("1m")), Some(64.0));
/// assert_eq!(fired(Trigger::any_observation(|fact| fact.name() == "Elected")), None);
///
/// // An enum goes by its variants, and any other message by its type.
/// assert_eq!(fired(Trigger::message_named("u32")), Some(0.0));
/// ```
#[derive(Clone)]
pub struct Trigger {
    test: Test,
    from: Option<PeerId>,
    to: Option<PeerId>,
    nth: u32,
    delay: Duration,
}

type MessageTest = Rc<dyn Fn(&Envelope) -> bool>;

#[derive(Clone)]
enum Test {
    Message { test: MessageTest, of_type: Option<(TypeId, &'static str)> },
    Fact(Rc<dyn Fn(&Fact) -> bool>),
}

impl Trigger {
    fn new(test: Test) -> Self {
        Self { test, from: None, to: None, nth: 1, delay: Duration::ZERO }
    }

    /// A message that passes a test. `M` must be the simulation's message type.
    pub fn message<M: Any>(test: impl Fn(&M) -> bool + 'static) -> Self {
        let test = Rc::new(move |envelope: &Envelope| envelope.get().is_some_and(&test));
        Self::new(Test::Message { test, of_type: Some((TypeId::of::<M>(), type_name::<M>())) })
    }

    /// Any message at all.
    pub fn any_message() -> Self {
        Self::new(Test::Message { test: Rc::new(|_| true), of_type: None })
    }

    /// A message whose [type path](Envelope::type_path) has these variants in a row, such as
    /// `Welcome` or `Routed::Publish`.
    pub fn message_named(variants: &str) -> Self {
        let wanted = format!("::{variants}::");
        let test =
            move |envelope: &Envelope| format!("::{}::", envelope.type_path()).contains(&wanted);
        Self::new(Test::Message { test: Rc::new(test), of_type: None })
    }

    /// An observation of type `F` that passes a test.
    pub fn observation<F: Any>(test: impl Fn(&F) -> bool + 'static) -> Self {
        Self::any_observation(move |fact| fact.get().is_some_and(&test))
    }

    /// An observation of any type that passes a test.
    pub fn any_observation(test: impl Fn(&Fact) -> bool + 'static) -> Self {
        Self::new(Test::Fact(Rc::new(test)))
    }

    /// Counts only what this peer sends or observes.
    #[must_use]
    pub fn from(self, peer: impl Into<PeerId>) -> Self {
        Self { from: Some(peer.into()), ..self }
    }

    /// Counts only messages to this peer.
    #[must_use]
    pub fn to(self, peer: impl Into<PeerId>) -> Self {
        Self { to: Some(peer.into()), ..self }
    }

    /// Fires on the nth match, counted from 1, in place of the first.
    #[must_use]
    pub fn nth(self, nth: u32) -> Self {
        Self { nth, ..self }
    }

    /// Fires this long after the match.
    #[must_use]
    #[track_caller]
    pub fn after(self, delay: impl IntoDuration) -> Self {
        Self { delay: delay.into_duration(), ..self }
    }

    pub(in crate::sim) fn timing(&self) -> (u32, Duration) {
        (self.nth, self.delay)
    }

    pub(in crate::sim) fn is_on_message(&self) -> bool {
        matches!(self.test, Test::Message { .. })
    }

    pub(in crate::sim) fn matches_message(&self, envelope: &Envelope) -> bool {
        self.from.is_none_or(|from| from == envelope.from)
            && self.to.is_none_or(|to| to == envelope.to)
            && matches!(&self.test, Test::Message { test, .. } if test(envelope))
    }

    pub(in crate::sim) fn matches_fact(&self, peer: PeerId, fact: &Fact) -> bool {
        self.from.is_none_or(|from| from == peer)
            && matches!(&self.test, Test::Fact(test) if test(fact))
    }

    pub(super) fn validate(&self, peers: u32, message_type: TypeId) -> Result<(), InputError> {
        if let Test::Message { of_type: Some((id, name)), .. } = self.test
            && id != message_type
        {
            return Err(InputError::new(format!(
                "this simulation's messages are not of type {name}"
            )));
        }
        if self.nth == 0 {
            return Err(InputError::at_key("nth", "matches are counted from 1"));
        }
        if self.to.is_some() && !self.is_on_message() {
            return Err(InputError::at_key("to", "an observation has no receiver"));
        }
        for (key, peer) in [("from", self.from), ("to", self.to)] {
            if let Some(peer) = peer.filter(|peer| peer.0 >= peers) {
                return Err(InputError::at_key(key, no_such_peer(peer, peers)));
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = if self.is_on_message() { "message" } else { "observation" };
        write!(f, "matching {what} number {}", self.nth)
    }
}
