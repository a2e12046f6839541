//! What a player does on the ring: it keeps part of the store, serves cells, and forwards chat.

use std::any::Any;
use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_protocols::overlay::scribe::{ScribeMessage, ScribeTimer};
use sandtable_protocols::overlay::store::StoreTimer;
use sandtable_protocols::overlay::{GroupEvent, Key, Ring, RingApp, RingEvent, Scribe, Store};
use sandtable_sim::actor::Instant;

use super::interest;
use super::message::{Cell, Listing, Matches, Payload, Registration, SealedLines};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ServiceTimer {
    Store(StoreTimer),
    Scribe(ScribeTimer),
}

type Ctx<'a> = Ring<'a, Payload, ServiceTimer>;

#[derive(Default)]
pub(crate) struct Services {
    store: Store<Vec<Listing>>,
    scribe: Scribe<SealedLines>,
    /// The registrations that will be answered at the next frame.
    asking: BTreeMap<Cell, Vec<Registration>>,
    pub has_joined: bool,
    pub lines: Vec<(Key, SealedLines)>,
}

impl Services {
    /// Serves a registration if its cell is this peer's, and else routes it.
    pub fn register(&mut self, ring: &mut Ctx, registration: Registration) {
        let key = registration.cell.key();
        if ring.owns(key) {
            self.serve(ring, key, registration);
        } else {
            ring.route(key, Payload::Register(registration));
        }
    }

    fn serve(&mut self, ring: &mut Ctx, key: Key, registration: Registration) {
        if !registration.is_sound() {
            return;
        }
        let by = registration.by;
        let name = u64::from(by.number) << 24 | u64::from(by.owner.address.to_bits());
        let lifetime = Duration::from_secs(registration.seconds.into());
        ring.scope(Payload::Store, ServiceTimer::Store, |ring| {
            self.store.hold(ring, key, name, registration.listings.clone(), lifetime);
        });
        self.asking.entry(registration.cell).or_default().push(registration);
    }

    pub fn answers(&mut self, now: Instant, reach: f32) -> Vec<(Registration, Matches)> {
        let mut answers = Vec::new();
        for (cell, asking) in std::mem::take(&mut self.asking) {
            let listed = self.store.entries(cell.key(), now).flat_map(|(_, listings)| listings);
            let matches = interest::answer(listed.copied(), &asking, reach);
            answers.extend(asking.into_iter().zip(matches));
        }
        answers
    }

    pub fn with_scribe(
        &mut self,
        ring: &mut Ctx,
        act: impl FnOnce(&mut Scribe<SealedLines>, &mut Ring<ScribeMessage<SealedLines>, ScribeTimer>),
    ) {
        ring.scope(Payload::Scribe, ServiceTimer::Scribe, |ring| act(&mut self.scribe, ring));
        while let Some(event) = self.scribe.poll_event() {
            if let GroupEvent::Message { group, payload, .. } = event {
                self.lines.push((group, payload));
            }
        }
    }
}

impl RingApp for Services {
    type Payload = Payload;
    type Timer = ServiceTimer;

    fn on_event(&mut self, ring: &mut Ctx, event: RingEvent<Payload>) {
        let for_store = event.pick(|payload| match payload {
            Payload::Store(message) => Some(message.clone()),
            _ => None,
        });
        if let Some(event) = for_store {
            ring.scope(Payload::Store, ServiceTimer::Store, |ring| {
                self.store.on_event(ring, event)
            });
        }
        let for_scribe = event.pick(|payload| match payload {
            Payload::Scribe(message) => Some(message.clone()),
            _ => None,
        });
        if let Some(event) = for_scribe {
            self.with_scribe(ring, |scribe, ring| scribe.on_event(ring, event));
        }
        match event {
            RingEvent::Joined => self.has_joined = true,
            RingEvent::Routed { key, payload: Payload::Register(registration), .. } => {
                self.serve(ring, key, registration);
            }
            _ => {}
        }
    }

    fn on_timer(&mut self, ring: &mut Ctx, timer: ServiceTimer) {
        match timer {
            ServiceTimer::Store(timer) => {
                ring.scope(Payload::Store, ServiceTimer::Store, |ring| {
                    self.store.on_timer(ring, timer)
                });
            }
            ServiceTimer::Scribe(timer) => {
                self.with_scribe(ring, |it, ring| it.on_timer(ring, timer))
            }
        }
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.store);
    }
}
