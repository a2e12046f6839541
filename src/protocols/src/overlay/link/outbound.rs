//! The messages for one peer that it has yet to acknowledge, and how they are packed.

use std::collections::VecDeque;
use std::time::Duration;

use sandtable_sim::actor::Instant;

use super::MOST_BUNDLED;
use super::window::Load;
use crate::overlay::Endpoint;

/// Messages up to this size take turns with larger ones, and so need not wait for them all.
const SMALL: u64 = 300;
/// About what a packet weighs with nothing in it.
const HEADER: u64 = 40;
const MOST_PACKETS: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lane {
    Urgent,
    Small,
    Bulk,
}

impl Lane {
    pub fn for_size(bytes: u64) -> Self {
        if bytes <= SMALL { Self::Small } else { Self::Bulk }
    }
}

pub(super) struct Queued<B> {
    pub body: B,
    /// What is left of its size, and what has gone ahead in pieces.
    pub bytes: u64,
    pub paid: u64,
    /// For how long the link had been congested in all when it was queued.
    pub since: Duration,
}

pub(super) struct Packet<B> {
    pub number: u64,
    /// None if it is a piece.
    pub bodies: Vec<B>,
    /// What it weighs beyond its bodies: less than nothing, if they went ahead in pieces.
    pub weight: i64,
    pub bytes: u64,
    pub state: State,
    pub sent: Instant,
    pub load: Load,
    pub sends: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    /// It is to be sent, perhaps again.
    Due,
    /// It takes room in the window, until its receipt comes or this time.
    UnderWay(Instant),
    /// It may be lost, or only slow. An answer to something later will tell.
    Overdue,
}

pub(super) struct Outbound<B> {
    pub to: Endpoint,
    lanes: [VecDeque<Queued<B>>; 3],
    /// Messages whose pieces have all been sent, each with the number of its last.
    cut: Vec<(u64, Queued<B>)>,
    /// In the order of their numbers.
    pub packets: VecDeque<Packet<B>>,
    is_bulk_next: bool,
    /// Whether it is waiting its turn for the window.
    pub is_listed: bool,
    /// When its timer runs out.
    pub alarm: Instant,
}

impl<B> Outbound<B> {
    pub fn new(to: Endpoint) -> Self {
        Self {
            to,
            lanes: Default::default(),
            cut: Vec::new(),
            packets: VecDeque::new(),
            is_bulk_next: false,
            is_listed: false,
            alarm: Instant::NEVER,
        }
    }

    pub fn push(&mut self, lane: Lane, message: Queued<B>) {
        self.lanes[lane as usize].push_back(message);
    }

    pub fn queued(&self) -> usize {
        self.lanes.iter().map(VecDeque::len).sum::<usize>() + self.cut.len()
    }

    pub fn urgent(&self) -> impl Iterator<Item = &B> {
        self.lanes[Lane::Urgent as usize].iter().map(|queued| &queued.body)
    }

    pub fn is_empty(&self) -> bool {
        self.packets.is_empty() && self.queued() == 0
    }

    pub fn first_due(&self) -> Option<usize> {
        self.packets.iter().position(|packet| packet.state == State::Due)
    }

    /// Whether anything could be sent, if the window had room.
    pub fn is_ready(&self) -> bool {
        self.can_pack() || self.first_due().is_some()
    }

    pub fn can_pack(&self) -> bool {
        self.packets.len() < MOST_PACKETS && self.lanes.iter().any(|lane| !lane.is_empty())
    }

    pub fn oldest_queued(&self) -> Option<Duration> {
        self.lanes.iter().filter_map(|lane| Some(lane.front()?.since)).min()
    }

    pub fn first_timeout(&self) -> Instant {
        let timeouts = self.packets.iter().filter_map(|packet| match packet.state {
            State::UnderWay(until) => Some(until),
            _ => None,
        });
        timeouts.min().unwrap_or(Instant::NEVER)
    }

    /// Makes the next packet: a piece of a message that is larger than `largest_whole`, or a message and
    /// as many others as fit with it.
    pub fn pack(&mut self, number: u64, largest_whole: u64, piece: u64) -> Option<usize> {
        let [urgent, small, bulk] = self.lanes.each_ref().map(|lane| !lane.is_empty());
        let lane = match (urgent, small && !(bulk && self.is_bulk_next)) {
            (true, _) => Lane::Urgent,
            (false, true) => Lane::Small,
            (false, false) => Lane::Bulk,
        };
        self.is_bulk_next = lane == Lane::Small;
        let head = self.lanes[lane as usize].front_mut()?;
        let (mut bodies, mut bytes, mut weight) = (Vec::new(), 0, 0);
        if head.bytes > largest_whole || head.bytes > 0 && head.paid > 0 {
            bytes = head.bytes.min(piece);
            (head.bytes, head.paid, weight) = (head.bytes - bytes, head.paid + bytes, bytes as i64);
            if head.bytes == 0 {
                self.cut.extend(self.lanes[lane as usize].pop_front().map(|head| (number, head)));
            }
        } else {
            // Most packets have one message, and may wait a second for their receipts.
            bodies.reserve_exact(self.queued().min(4));
            for lane in [lane, Lane::Urgent, Lane::Small, Lane::Bulk] {
                let lane = &mut self.lanes[lane as usize];
                while lane.front().is_some_and(|next| {
                    let is_whole = next.paid == 0 || next.bytes == 0;
                    bodies.is_empty() || is_whole && bytes + next.bytes + next.paid <= MOST_BUNDLED
                }) && let Some(next) = lane.pop_front()
                {
                    (bytes, weight) = (bytes + next.bytes + next.paid, weight - next.paid as i64);
                    bodies.push(next.body);
                }
            }
            bytes = bytes.saturating_add_signed(weight);
        }
        self.packets.push_back(Packet {
            number,
            bodies,
            weight,
            bytes: bytes + HEADER,
            state: State::Due,
            sent: Instant::ZERO,
            load: Load::default(),
            sends: 0,
        });
        Some(self.packets.len() - 1)
    }

    /// A message follows its pieces once they have all arrived, so its receiver need keep none.
    pub fn release_cut(&mut self) {
        let floor = self.packets.front().map_or(u64::MAX, |packet| packet.number);
        let whole = self.cut.extract_if(.., |&mut (last, _)| last < floor);
        self.lanes[Lane::Urgent as usize].extend(whole.map(|(_, message)| message));
    }

    /// Has every message go whole, since there is no time to wait for pieces.
    pub fn uncut(&mut self) {
        self.lanes[Lane::Bulk as usize].extend(self.cut.drain(..).map(|(_, message)| message));
        for message in self.lanes.iter_mut().flatten() {
            message.bytes += std::mem::take(&mut message.paid);
        }
    }

    /// Takes out the wanted messages. `forget` hears of each packet that is thereby left empty.
    pub fn recall(
        &mut self,
        wanted: &dyn Fn(&B) -> bool,
        mut forget: impl FnMut(&Packet<B>),
    ) -> Vec<B> {
        let mut bodies = Vec::new();
        self.packets.retain_mut(|packet| {
            let before = bodies.len();
            bodies.extend(packet.bodies.extract_if(.., |body| wanted(body)));
            let is_spent = packet.bodies.is_empty() && bodies.len() > before;
            is_spent.then(|| forget(packet)).is_none()
        });
        bodies.extend(self.cut.extract_if(.., |(_, it)| wanted(&it.body)).map(|(_, it)| it.body));
        for lane in &mut self.lanes {
            let (taken, kept): (VecDeque<_>, _) = lane.drain(..).partition(|it| wanted(&it.body));
            bodies.extend(taken.into_iter().map(|it| it.body));
            *lane = kept;
        }
        self.release_cut();
        bodies
    }
}
