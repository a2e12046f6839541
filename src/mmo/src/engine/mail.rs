//! What must arrive once and in order: reliable updates, actions, and private and proximity chat.

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::Digest;
use serde_bytes::ByteBuf;

use super::{Ctx, Engine};
use crate::facts::{Mailed, Opened, Witnessed};
use crate::message::{Item, Mail, Message, Properties};
use crate::{Channel, EntityId, Event, Mode, Refusal};

/// So many peers' mail goes to the server in one packet, if it fits.
const MOST_POSTED: usize = 12;
const PACKET_BYTES: u64 = 1200;

impl Engine {
    /// Sends to all of the peers, or to none.
    fn mail(&mut self, ctx: &mut Ctx, peers: &[Endpoint], item: &Item) -> Result<(), Refusal> {
        self.check_online()?;
        if let Some(&full) = peers.iter().find(|&&peer| !self.streams.has_room(peer)) {
            return Err(Refusal::Backlog(full));
        }
        for &to in peers {
            if !matches!(item, Item::Action { .. } | Item::Proposal { .. }) {
                ctx.observe(Mailed { from: self.me(), to, digest: Digest::of(item).hash() });
            }
            self.streams.send(ctx.now(), to, item.clone());
        }
        Ok(())
    }

    pub(crate) fn set_properties(
        &mut self,
        ctx: &mut Ctx,
        id: EntityId,
        bytes: ByteBuf,
        reliably: bool,
    ) -> Result<(), Refusal> {
        Refusal::unless_small(&bytes)?;
        let version = self.entity(id)?.properties.version + 1;
        if reliably {
            let item = Item::Properties { entity: id.number, version, bytes: bytes.clone() };
            let audience = self.in_earshot(ctx, id)?;
            self.mail(ctx, &audience, &item)?;
        }
        self.entity(id)?.properties = Properties { version, bytes };
        Ok(())
    }

    pub(crate) fn whisper(
        &mut self,
        ctx: &mut Ctx,
        to: Endpoint,
        text: &str,
    ) -> Result<(), Refusal> {
        Refusal::unless_small(text.as_bytes())?;
        self.mail(ctx, &[to], &Item::Whisper(text.to_owned()))
    }

    pub(crate) fn say(&mut self, ctx: &mut Ctx, id: EntityId, text: &str) -> Result<(), Refusal> {
        Refusal::unless_small(text.as_bytes())?;
        let audience = self.in_earshot(ctx, id)?;
        self.mail(ctx, &audience, &Item::Speech { entity: id.number, text: text.to_owned() })
    }

    pub(crate) fn act(
        &mut self,
        ctx: &mut Ctx,
        entity: EntityId,
        bytes: ByteBuf,
    ) -> Result<(), Refusal> {
        Refusal::unless_small(&bytes)?;
        let audience = self.in_earshot(ctx, entity)?;
        if self.mode() == Mode::P2p {
            return self.mail(ctx, &audience, &Item::Action { entity, bytes });
        }
        let server = self.net.peer_info(self.settings.centre).ok_or(Refusal::Offline)?.endpoint;
        let audience = audience.into_iter().map(|peer| peer.address).collect();
        self.mail(ctx, &[server], &Item::Proposal { entity: entity.number, bytes, audience })
    }

    pub(super) fn send_mail(&mut self, ctx: &mut Ctx) {
        self.events.extend(self.streams.given_up.drain(..).map(Event::Undelivered));
        let (centre, is_served) = (self.settings.centre, self.mode() == Mode::Server);
        let due = self.streams.due(ctx).into_iter();
        let (posted, direct): (Vec<_>, Vec<_>) =
            due.partition(|(to, _)| is_served && *to != centre);
        direct.into_iter().for_each(|(to, mail)| _ = self.net.send(ctx, to, Message::Mail(mail)));
        for batch in posted.chunks(MOST_POSTED) {
            let fits = Digest::of(batch).bytes() <= PACKET_BYTES;
            for part in batch.chunks(if fits { MOST_POSTED } else { 1 }) {
                self.net.send(ctx, centre, Message::Post(part.to_vec()));
            }
        }
    }

    pub(super) fn on_mail(&mut self, ctx: &mut Ctx, from: Endpoint, mail: Mail) {
        for item in self.streams.on_mail(ctx, from, mail) {
            let opened = Opened { from, to: self.me(), digest: Digest::of(&item).hash() };
            let of_sender = |number| EntityId { owner: from, number };
            let event = match item {
                Item::Properties { entity, version, bytes } => {
                    if let Some(replica) = self.replicas.get_mut(of_sender(entity)) {
                        replica.set_properties(Some(Properties { version, bytes: bytes.clone() }));
                    }
                    Event::Updated { entity: of_sender(entity), properties: bytes }
                }
                Item::Whisper(text) => Event::Chat { from, channel: Channel::Private, text },
                Item::Speech { entity, text } => {
                    Event::Chat { from, channel: Channel::Proximity(of_sender(entity)), text }
                }
                Item::Action { entity, bytes } => {
                    self.on_action(ctx, from, entity, bytes);
                    continue;
                }
                Item::Proposal { .. } => continue,
            };
            ctx.observe(opened);
            self.events.push_back(event);
        }
    }

    fn on_action(&mut self, ctx: &mut Ctx, from: Endpoint, entity: EntityId, action: ByteBuf) {
        let mode = self.mode();
        if from.address == self.settings.centre || mode == Mode::P2p && entity.owner == from {
            ctx.observe(Witnessed { digest: Digest::of(&(entity, &action)).hash(), mode });
            self.events.push_back(Event::Acted { entity, action });
        }
    }
}
