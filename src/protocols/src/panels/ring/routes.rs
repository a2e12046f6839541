//! Follows lookups from cause to effect, so that it need not understand any DHT's messages.

use std::collections::VecDeque;
use std::rc::Rc;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::sim::{Happening, Life};
use sandtable_sim::trace::{Flights, Recent, grouped};
use serde_json::{Value, json};

use super::place;
use crate::overlay::Key;
use crate::overlay::facts::Arrived;

const MOST_SAMPLED: usize = 3000;
const LAST_KEPT: usize = 200;
const MOST_FOLLOWED: usize = 50_000;
/// A timer that sets itself again would carry a trail for ever.
const MOST_HANDLERS: u32 = 200;

/// A handler that follows from the beginning of a lookup.
struct Trail {
    key: Key,
    peer: PeerId,
    at: Instant,
    cause: Option<Rc<Trail>>,
    depth: u32,
}

#[derive(Clone)]
struct Route {
    number: u64,
    key: Key,
    stops: Vec<(PeerId, u64)>,
}

pub(super) struct Routes {
    key_sought: fn(&Fact) -> Option<Key>,
    trail: Option<Rc<Trail>>,
    flights: Flights<Rc<Trail>>,
    timers: Recent<(PeerId, u32), Rc<Trail>>,
    begun: u64,
    ended: u64,
    stride: u64,
    sampled: Vec<Route>,
    last: VecDeque<Route>,
    /// When the route began that the last happening ended.
    pub just_ended: Option<Instant>,
}

impl Routes {
    pub fn new(key_sought: fn(&Fact) -> Option<Key>) -> Self {
        Self {
            key_sought,
            trail: None,
            flights: Flights::new(MOST_FOLLOWED),
            timers: Recent::new(MOST_FOLLOWED),
            begun: 0,
            ended: 0,
            stride: 1,
            sampled: Vec::new(),
            last: VecDeque::new(),
            just_ended: None,
        }
    }

    pub fn hear(&mut self, at: Instant, happening: &Happening) {
        self.just_ended = None;
        match *happening {
            Happening::Send { envelope, .. } => {
                if let Some(trail) = self.trail.clone().filter(|it| it.peer == envelope.from) {
                    self.flights.depart(envelope.id, trail);
                }
            }
            Happening::Arm { peer, serial, .. } => {
                self.trail.iter().for_each(|it| self.timers.insert((peer, serial), Rc::clone(it)));
            }
            Happening::Deliver { envelope, .. } => {
                let cause = self.flights.land(envelope.id).map(|(trail, _)| trail);
                self.follow(cause, envelope.to, at);
            }
            Happening::Timer { peer, serial, .. } => {
                let cause = self.timers.take(&(peer, serial));
                self.follow(cause, peer, at);
            }
            Happening::Life { change: Life::Up, .. } | Happening::Call { .. } => self.trail = None,
            Happening::Observe { peer, fact, .. } => {
                if let Some(key) = (self.key_sought)(fact) {
                    self.begun += 1;
                    self.trail = Some(Rc::new(Trail { key, peer, at, cause: None, depth: 0 }));
                } else if let Some(Arrived { key }) = fact.get()
                    && let Some(trail) = self.trail.take_if(|trail| trail.key == *key)
                {
                    self.end(&trail);
                }
            }
            _ => {}
        }
    }

    fn follow(&mut self, cause: Option<Rc<Trail>>, peer: PeerId, at: Instant) {
        self.trail = cause.filter(|cause| cause.depth < MOST_HANDLERS).map(|cause| {
            Rc::new(Trail { key: cause.key, peer, at, depth: cause.depth + 1, cause: Some(cause) })
        });
    }

    fn end(&mut self, trail: &Trail) {
        let handlers = std::iter::successors(Some(trail), |trail| trail.cause.as_deref());
        self.just_ended = handlers.clone().last().map(|first| first.at);
        let mut stops = Vec::from_iter(handlers.map(|trail| (trail.peer, trail.at.as_nanos())));
        stops.reverse();
        stops.dedup_by_key(|&mut (peer, _)| peer);
        self.last.push_back(Route { number: self.ended, key: trail.key, stops });
        self.ended += 1;
        if self.last.len() > LAST_KEPT {
            self.sampled.extend(self.last.pop_front().filter(|it| it.number % self.stride == 0));
        }
        if self.sampled.len() > MOST_SAMPLED {
            self.stride *= 2;
            self.sampled.retain(|route| route.number % self.stride == 0);
        }
    }

    /// Each route's key, and the peers that it reached, with the times.
    pub fn data(&self) -> Vec<Value> {
        self.sampled.iter().chain(&self.last).map(|it| json!([place(it.key), it.stops])).collect()
    }

    pub fn left_out(&self) -> Option<String> {
        let (kept, begun) = ((self.sampled.len() + self.last.len()) as u64, self.begun);
        (kept < begun).then(|| {
            format!(
                "The ring has the routes of {} of the {} lookups.",
                grouped(kept),
                grouped(begun)
            )
        })
    }
}
