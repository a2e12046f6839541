//! Measures traffic on the wire, and holds players to their uplinks and to each other's capacities.

use std::cell::{Ref, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use sandtable_sim::actor::{Instant, Message, PeerId};
use sandtable_sim::sim::{Check, Envelope, Happening, Monitor, Sim, Status, Tap};

use super::HARMLESS;
use crate::{Engine, Packet, Settings};

const UPLINK: &str = "uplink-within-budget";
const CAPACITY: &str = "updates-within-capacity";
const WINDOW: Duration = Duration::from_secs(5);
const CAPACITY_WINDOW: Duration = Duration::from_secs(20);

/// What a [`Meter`] has seen, in bytes with their headers. Cheats are left out of the players.
#[derive(Clone, Debug, Default)]
pub(crate) struct Readings {
    /// What the server sent and received in each second.
    pub server: Vec<u64>,
    /// What all players sent in each second.
    pub players: Vec<u64>,
    /// What the server sent and received, by the type of message.
    pub server_by_type: BTreeMap<&'static str, u64>,
    /// What players sent, likewise.
    pub players_by_type: BTreeMap<&'static str, u64>,
    /// The most that a player sent in any 5 s.
    pub busiest: u64,
    /// The most that a player wanted to send in 5 s, as sampled at each check.
    pub most_offered: u64,
}

/// A count of bytes at a time.
#[derive(Clone, Copy)]
struct Sample {
    at: Instant,
    bytes: u64,
}

#[derive(Default)]
struct Uplink {
    sent: VecDeque<Sample>,
    in_window: u64,
    last_broadcast: Option<Instant>,
    /// The updates and gossip that others have sent to it.
    updates_in: u64,
}

/// Finds the engine's packet in a message of the simulation.
pub(super) type Unwrap = for<'a> fn(Envelope<'a>) -> Option<&'a Packet>;

struct Counters {
    unwrap: Unwrap,
    centre: PeerId,
    cheats: Vec<PeerId>,
    budget: u64,
    uplinks: Vec<Uplink>,
    readings: Readings,
    /// Since the last check: how many sends there were, and each player's first over its budget.
    sends: u64,
    breaches: BTreeMap<PeerId, Sample>,
}

/// Checks `uplink-within-budget` and `updates-within-capacity`, and takes [`Readings`].
pub(crate) struct Meter {
    counters: Rc<RefCell<Counters>>,
    /// Each player's total of offered bytes at recent checks.
    offered: BTreeMap<PeerId, VecDeque<Sample>>,
    /// For each player of limited capacity, when its window began and its updates by then.
    received: BTreeMap<PeerId, Sample>,
}

impl Meter {
    /// Adds a meter to a simulation, as a monitor and a tap.
    pub(super) fn attach<M: Message>(
        sim: &mut Sim<M>,
        settings: &Settings,
        cheats: &[PeerId],
        unwrap: Unwrap,
    ) {
        let counters = Rc::new(RefCell::new(Counters {
            unwrap,
            centre: PeerId::at(settings.centre),
            cheats: cheats.to_vec(),
            budget: settings.uplink / 8 * WINDOW.as_secs(),
            uplinks: Vec::new(),
            readings: Readings::default(),
            sends: 0,
            breaches: BTreeMap::new(),
        }));
        sim.tap(CountingTap(Rc::clone(&counters)));
        sim.monitor(Self { counters, offered: BTreeMap::new(), received: BTreeMap::new() });
    }

    /// What it has seen so far.
    pub fn readings(&self) -> Ref<'_, Readings> {
        Ref::map(self.counters.borrow(), |counters| &counters.readings)
    }
}

struct CountingTap(Rc<RefCell<Counters>>);

impl Tap for CountingTap {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        let counters = &mut *self.0.borrow_mut();
        match *happening {
            Happening::Send { envelope, ready, .. } => counters.on_send(at, ready, envelope),
            Happening::Deliver { envelope, .. } if envelope.to == counters.centre => {
                if let Some(packet) = (counters.unwrap)(envelope) {
                    counters.readings.count(at, packet, envelope.bytes(), true);
                }
            }
            // A restart is another program, with a budget of its own.
            Happening::Life { peer, change, .. } if change.is_departure() => {
                let uplink = counters.uplink(peer);
                uplink.sent.clear();
                uplink.in_window = 0;
            }
            _ => {}
        }
    }
}

fn type_of(packet: &Packet) -> &'static str {
    packet.label().and_then(|label| label.first()).unwrap_or("Handshake")
}

impl Readings {
    fn count(&mut self, at: Instant, packet: &Packet, bytes: u64, is_server: bool) {
        let (seconds, types) = match is_server {
            true => (&mut self.server, &mut self.server_by_type),
            false => (&mut self.players, &mut self.players_by_type),
        };
        let second = at.as_secs_f64() as usize;
        seconds.resize(seconds.len().max(second + 1), 0);
        seconds[second] += bytes;
        *types.entry(type_of(packet)).or_default() += bytes;
    }
}

impl Counters {
    fn uplink(&mut self, peer: PeerId) -> &mut Uplink {
        self.uplinks.resize_with(self.uplinks.len().max(peer.index() + 1), Uplink::default);
        &mut self.uplinks[peer.index()]
    }

    fn on_send(&mut self, at: Instant, ready: Instant, envelope: Envelope) {
        let (from, Some(packet)) = (envelope.from, (self.unwrap)(envelope)) else { return };
        // The network makes a broadcast's copies, and the sender pays for one.
        if self.cheats.contains(&from)
            || packet.is_broadcast() && self.uplink(from).last_broadcast.replace(at) == Some(at)
        {
            return;
        }
        let bytes = envelope.bytes();
        self.readings.count(at, packet, bytes, from == self.centre);
        if matches!(type_of(packet), "Updates" | "Gossip") {
            self.uplink(envelope.to).updates_in += bytes;
        }
        if from == self.centre {
            return;
        }
        let uplink = self.uplink(from);
        // A slow peer reads its clock, and sends, well after its handler began.
        while let Some(&old) = uplink.sent.front().filter(|sent| ready - sent.at >= WINDOW) {
            uplink.sent.pop_front();
            uplink.in_window -= old.bytes;
        }
        uplink.sent.push_back(Sample { at: ready, bytes });
        uplink.in_window += bytes;
        let sent = uplink.in_window;
        self.sends += 1;
        self.readings.busiest = self.readings.busiest.max(sent);
        if sent > self.budget {
            self.breaches.entry(from).or_insert(Sample { at, bytes: sent });
        }
    }
}

impl Monitor for Meter {
    fn invariants(&self) -> Vec<&str> {
        vec![UPLINK, CAPACITY]
    }

    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let counters = &mut *self.counters.borrow_mut();
        let now = check.now();
        let view = **check;
        check.judged(UPLINK, std::mem::take(&mut counters.sends) - counters.breaches.len() as u64);
        for (peer, Sample { at, bytes }) in std::mem::take(&mut counters.breaches) {
            // A peer can only budget by its own clock.
            let window_began = Instant::ZERO + (at - Instant::ZERO).saturating_sub(WINDOW);
            let is_excused = !check.clock_error(peer, window_began).is_zero();
            if !check.unless_excused(UPLINK, is_excused) {
                continue;
            }
            let message =
                format!("{peer} sent {bytes} bytes in 5 s, and may send {}", counters.budget);
            check.blame(peer);
            check.violation(UPLINK, message);
        }
        for peer in view.peers() {
            let Some(engine) =
                view.actor::<Engine>(peer).filter(|_| !counters.cheats.contains(&peer))
            else {
                continue;
            };
            let (samples, offered) =
                (self.offered.entry(peer).or_default(), engine.offered_bytes());
            samples.retain(|sample| now - sample.at <= WINDOW);
            let lately =
                offered.saturating_sub(samples.front().map_or(offered, |first| first.bytes));
            counters.readings.most_offered = counters.readings.most_offered.max(lately);
            samples.push_back(Sample { at: now, bytes: offered });

            let Some(capacity) = engine.capacity else { continue };
            let total = counters.uplink(peer).updates_in;
            let latest = Sample { at: now, bytes: total };
            let Sample { at: began, bytes: before } = *self.received.entry(peer).or_insert(latest);
            if now - began >= CAPACITY_WINDOW {
                self.received.insert(peer, latest);
                let rate = (total - before) as f64 / (now - began).as_secs_f64();
                // Senders that cannot hear it cannot know what it allows.
                let is_excused =
                    check.calm_since_ignoring(HARMLESS).is_none_or(|calm| calm > began);
                if check.unless_excused(CAPACITY, is_excused) && rate > capacity.into() {
                    let message =
                        format!("{peer} was sent {rate:.0} bytes a second, and takes {capacity}");
                    check.blame(peer);
                    check.violation(CAPACITY, message);
                }
            }
        }
        Status::Watching
    }

    fn on_end(&mut self, check: &mut Check) {
        check.skip(CAPACITY, "no player had a limited capacity for 20 s");
    }
}
