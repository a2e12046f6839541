//! Runs Pastry and the ring's services over the transport.

use std::time::Duration;

use sandtable_protocols::overlay::pastry::{Body, PastryMessage};
use sandtable_protocols::overlay::{Key, OnRing, Pastry, Ring};
use sandtable_sim::actor::{self, Actor, Address};

use super::{Ctx, Engine, Timer, TimerKind};
use crate::facts::Online;
use crate::message::{Message, Payload, Registration, SealedLines};
use crate::services::{ServiceTimer, Services};
use crate::transport::Lane;
use crate::{Event, Refusal};

pub(super) type RingActor = OnRing<Services>;
type RingFrame = PastryMessage<Payload>;

/// With this many handshakes under way, no more are begun merely to improve the ring's tables.
const MOST_CALLS: usize = 3;
const LONGEST_SEARCH: Duration = Duration::from_secs(10);

impl Engine {
    pub(super) fn join_ring(&mut self, ctx: &mut Ctx, recent: &[Address], is_first: bool) {
        let operators = self.settings.operators_to_ask();
        let is_first = match operators.first() {
            Some(&first) => first == ctx.me() && self.birth.incarnation() == 0,
            None => is_first,
        };
        let mut pastry = Pastry::among_strangers(&self.birth, &self.settings.ring, is_first);
        operators.iter().chain(recent).for_each(|&peer| pastry.introduce(peer));
        self.ring = Some(OnRing::new(pastry, Services::default()));
        self.with_ring(ctx, |ring, ctx| ring.on_start(ctx));
    }

    pub(super) fn introduce_to_ring(&mut self, peer: Address) {
        if let Some(ring) = self.ring.as_mut().filter(|_| peer != self.settings.centre) {
            let (pastry, _) = ring.layers_mut();
            pastry.introduce(peer);
        }
    }

    pub(super) fn with_ring(
        &mut self,
        ctx: &mut Ctx,
        act: impl FnOnce(&mut RingActor, &mut actor::Ctx<RingActor>),
    ) {
        let (Some(ring), mut sent) = (&mut self.ring, Vec::new()) else { return };
        let keep = |to, frame| sent.push((to, frame));
        ctx.divert(keep, |timer| Timer(TimerKind::Ring(timer)), |ctx| act(ring, ctx));
        self.follow_ring(ctx, sent);
    }

    fn follow_ring(&mut self, ctx: &mut Ctx, sent: Vec<(Address, RingFrame)>) {
        for (to, frame) in sent {
            if !self.would_congest(ctx, to, &frame) {
                self.net.send(ctx, to, Message::Ring(frame));
            }
        }
        let Some((_, services)) = self.ring.as_mut().map(OnRing::layers_mut) else { return };
        let lines = std::mem::take(&mut services.lines);
        lines.into_iter().for_each(|(group, lines)| self.on_lines(ctx, group, &lines));
    }

    /// Pastry expects a roomy uplink. On a full one, its repeats and surveys would feed the jam.
    fn would_congest(&self, ctx: &Ctx, to: Address, frame: &RingFrame) -> bool {
        let is_stranger = !self.net.is_ready(ctx, to) && !self.net.is_calling(to);
        match (frame.number(), frame.body()) {
            (Some(number), _) => self.net.is_still_waiting(to, number),
            (_, Some(Body::Seek | Body::Here { .. } | Body::Goodbye)) => false,
            _ => {
                is_stranger && (self.net.calls() >= MOST_CALLS || !self.net.has_room(Lane::Upkeep))
            }
        }
    }

    /// Joining fills the uplink for a few seconds, so the search for others begins only after that.
    /// The player is online once its entities have had their first answers.
    pub(super) fn go_online_if_ready(&mut self, ctx: &mut Ctx) {
        if self.is_online() {
            return;
        }
        let layers = self.ring.as_mut().map(OnRing::layers_mut);
        let has_joined = layers.is_some_and(|(_, services)| services.has_joined);
        if has_joined && self.net.has_room(Lane::Upkeep) && self.net.has_room(Lane::Urgent) {
            self.searching_since.get_or_insert(ctx.now());
        }
        let Some(since) = self.searching_since else { return };
        if self.have_all_been_answered() || ctx.now() - since >= LONGEST_SEARCH {
            (self.login.is_online, self.login.next_heartbeat) = (true, ctx.now());
            ctx.observe(Online { me: self.me() });
            self.events.push_back(Event::Online);
        }
    }

    fn with_services(
        &mut self,
        ctx: &mut Ctx,
        act: impl FnOnce(&mut Services, &mut Ring<Payload, ServiceTimer>),
    ) {
        self.with_ring(ctx, |ring, ctx| ring.with_app(ctx, act));
    }

    pub(super) fn register(&mut self, ctx: &mut Ctx, registration: Registration) {
        self.with_services(ctx, |services, ring| services.register(ring, registration));
    }

    /// Routes this peer's registrations, answers for its cells, and reminds its groups.
    pub(super) fn serve_ring(&mut self, ctx: &mut Ctx) {
        for registration in std::mem::take(&mut self.cells.lookups) {
            self.register(ctx, registration);
        }
        let Some((_, services)) = self.ring.as_mut().map(OnRing::layers_mut) else { return };
        let answers = services.answers(ctx.now(), self.settings.reach());
        self.cells.greeters.deliver(ctx, &mut self.net, &self.settings, answers);
        for (speaker, request) in self.groups.due_requests(ctx.now()) {
            self.net.send(ctx, speaker.address, request);
        }
        for (group, lines) in self.groups.due(ctx) {
            self.publish_lines(ctx, group, lines);
        }
    }

    fn publish_lines(&mut self, ctx: &mut Ctx, group: Key, lines: SealedLines) {
        self.with_services(ctx, |services, ring| {
            services.with_scribe(ring, |scribe, ring| scribe.publish(ring, group, lines));
        });
    }

    pub(super) fn on_lines(&mut self, ctx: &mut Ctx, group: Key, lines: &SealedLines) {
        if let Some((speaker, ask)) = self.groups.on_lines(ctx, group, lines, &mut self.events) {
            self.net.send(ctx, speaker.address, ask);
        }
    }

    pub(crate) fn set_membership(
        &mut self,
        ctx: &mut Ctx,
        name: &str,
        on: bool,
    ) -> Result<(), Refusal> {
        self.check_online()?;
        let group = self.groups.set_membership(ctx, name, on)?;
        self.with_services(ctx, |services, ring| {
            services.with_scribe(ring, |scribe, ring| {
                if on { scribe.subscribe(ring, group) } else { scribe.unsubscribe(ring, group) }
            });
        });
        Ok(())
    }

    pub(crate) fn tell_group(
        &mut self,
        ctx: &mut Ctx,
        name: &str,
        text: &str,
    ) -> Result<(), Refusal> {
        Refusal::unless_small(text.as_bytes())?;
        let (group, lines) = self.groups.say(ctx, name, text)?;
        self.publish_lines(ctx, group, lines);
        Ok(())
    }

    pub(super) fn check_online(&self) -> Result<(), Refusal> {
        if self.is_online() { Ok(()) } else { Err(Refusal::Offline) }
    }
}
