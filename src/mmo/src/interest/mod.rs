//! Interest management: how an entity finds those near it, by cells, bounded regions or gossip.

mod bounded;
mod cells;
mod gossip;
mod referral;
mod tiering;

use std::collections::BTreeMap;
use std::time::Duration;

use bounded::Role;
pub(super) use cells::answer;
pub(super) use referral::Greeters;
use sandtable_sim::actor::{Address, Instant, Turn};
use tiering::Tiering;

use super::message::{Cell, Listing, Matches, Message, Registration};
use super::objects::{Allowances, Entity, Near, Replicas};
use super::safeguards::REGISTER_AGAIN;
use super::transport::Transport;
use super::{Mode, Settings, Tier};

/// A cell server that has not answered by then is looked up again.
const ANSWER_WITHIN: Duration = Duration::from_secs(1);
/// Gossiping entities slow down until a cell hears from about so many of them in a round.
const GOSSIPERS_PER_ROUND: f32 = 24.0;
const MOST_KNOWN_SERVERS: usize = 64;

/// What an entity's finder works with.
pub(super) struct FinderCtx<'a> {
    pub turn: &'a mut Turn,
    pub net: &'a mut Transport,
    pub settings: &'a Settings,
    pub replicas: &'a mut Replicas,
    pub allowances: &'a mut Allowances,
    pub cells: &'a mut CellServers,
    pub mode: Mode,
    /// The bytes a second that this peer can take, if that is limited.
    pub capacity: Option<u32>,
}

#[derive(Default)]
pub(super) struct CellServers {
    /// Who last answered for each cell, and so can be asked without a lookup.
    known: BTreeMap<Cell, Address>,
    /// For the ring to route.
    pub lookups: Vec<Registration>,
    pub greeters: Greeters,
}

/// One entity's search for others.
pub(super) struct Finder {
    pub has_been_answered: bool,
    tiering: Tiering,
    next_round: Instant,
    /// Sent straight to their cells' servers, and not answered yet.
    unanswered: Vec<Registration>,
    asked: Instant,
    /// The most entities that a cell has found near this one in the last round.
    crowd: u32,
    role: Role,
    next_gossip: Instant,
    next_call: Instant,
}

impl Settings {
    /// In this time, two entities cannot get from out of reach into each other's view.
    fn round(&self) -> Duration {
        let seconds = (self.reach() - self.view) / (2.0 * self.top_speed);
        Duration::from_secs_f32(seconds.min(10.0))
    }
}

impl Finder {
    pub fn new(now: Instant, settings: &Settings) -> Self {
        Self {
            has_been_answered: false,
            tiering: Tiering::new(settings),
            next_round: now,
            unanswered: Vec::new(),
            asked: now,
            crowd: 0,
            role: Role::Alone,
            next_gossip: now,
            next_call: now,
        }
    }

    pub fn tier(&self) -> Tier {
        self.tiering.tier()
    }

    pub fn on_frame(&mut self, ctx: &mut FinderCtx, entity: &Entity, near: &[Near]) {
        let (now, settings) = (ctx.turn.now(), ctx.settings);
        if ctx.mode == Mode::Server {
            self.next_round = now;
            return;
        }
        let known = near.partition_point(|other| other.distance <= settings.reach()) as u32;
        let is_count_fresh = now - self.asked <= settings.round() * 2;
        let crowd = known.max(if is_count_fresh { self.crowd } else { 0 });
        if self.tiering.follow(ctx.turn, settings, entity.id, crowd) {
            self.next_round = self.next_round.min(now + settings.round());
        }
        if now - self.asked >= ANSWER_WITHIN {
            for registration in self.unanswered.drain(..) {
                ctx.cells.known.remove(&registration.cell);
                // In a crowd the server is more likely busy than gone, and gossip goes on without it.
                if crowd < settings.gossip_from || self.tiering.tier() != Tier::Gossip {
                    ctx.cells.lookups.push(registration);
                }
            }
        }
        if now >= self.next_round {
            self.begin_round(ctx, entity, near, known);
        }
        self.share_finds(ctx, entity);
        self.gossip(ctx, entity, near);
    }

    fn begin_round(&mut self, ctx: &mut FinderCtx, entity: &Entity, near: &[Near], known: u32) {
        let (now, settings) = (ctx.turn.now(), ctx.settings);
        // Knowing nobody in a supposed crowd means that gossip has nothing to go on.
        let crowd = self.crowd.max(known).min(8 * known) as f32;
        let rounds = if self.tier() == Tier::Gossip { crowd / GOSSIPERS_PER_ROUND } else { 1.0 };
        let interval = settings.round().mul_f32(rounds.max(1.0));
        let least = if rounds > 1.0 { interval / 2 } else { interval * 9 / 10 };
        let wait = ctx.turn.rng().duration(least..interval);
        self.next_round = if ctx.turn.keeps(REGISTER_AGAIN) { now + wait } else { Instant::NEVER };
        let members = self.maintain_region(ctx, entity, near);
        if members.is_empty() {
            return;
        }
        (self.asked, self.crowd) = (now, 0);
        let lifetime = interval + settings.round() * 3 / 2;
        let is_deep_in_crowd = rounds >= 2.0;
        let registrations = Registration::for_cells(entity, &members, lifetime, settings);
        for registration in registrations.filter(|it| !is_deep_in_crowd || it.is_for_home(settings))
        {
            match ctx.cells.known.get(&registration.cell) {
                Some(&server) => {
                    ctx.net.send(ctx.turn, server, Message::Register(registration.clone()));
                    self.unanswered.push(registration);
                }
                None => ctx.cells.lookups.push(registration),
            }
        }
    }

    /// A cell's server, the host of this entity's region or a greeter has answered.
    pub fn on_matches(
        &mut self,
        ctx: &mut FinderCtx,
        entity: &Entity,
        from: Address,
        matches: Matches,
    ) {
        let now = ctx.turn.now();
        self.has_been_answered = true;
        match matches.cell {
            Some(cell) => {
                if ctx.cells.known.len() >= MOST_KNOWN_SERVERS {
                    ctx.cells.known.clear();
                }
                ctx.cells.known.insert(cell, from);
                self.unanswered.retain(|registration| registration.cell != cell);
                self.crowd = self.crowd.max(matches.crowd);
                self.role.note_finds(&matches.listings);
            }
            None => {
                self.role.note_service(now, from);
                self.unanswered.clear();
                self.crowd = if self.role.is_served() {
                    matches.crowd
                } else {
                    self.crowd.max(matches.crowd)
                };
                self.asked = now;
            }
        }
        for Listing { id, at } in matches.listings {
            let owner = id.owner.address;
            if owner != ctx.turn.me() && !ctx.net.has_banned(owner) && at.is_sound() {
                ctx.replicas.on_lead(now, id, entity.scene, at);
            }
        }
    }
}
