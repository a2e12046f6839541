//! Scripted misbehaviour, for testing that the others catch it.

use sandtable_sim::actor::Address;
use serde::Deserialize;

use super::entities::OwnEntity;
use super::{Ctx, Engine};
use crate::message::{Heartbeat, Message, Stamp, Update};
use crate::security::{public_key, secret};
use crate::{MOST_BYTES, Mode, Motion, Offence, Operator, Point};

/// How a player with a tampered engine or game misbehaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Cheat {
    /// It sends updates of other players' entities.
    Forge,
    /// It sends every packet four times.
    Replay,
    /// It sends its neighbours far more than its uplink's budget.
    Flood,
    /// It tells of its entity as if it jumped to and fro by a third of a view.
    Teleport,
    /// It accuses its honest neighbours.
    Slander,
    /// It never logs in, but signs its own certificate and calls every peer that it knows of.
    Impostor,
    /// Its game asks for actions that the rules forbid. Its engine is honest.
    Overreach,
}

/// Each frame, a cheat acts with this chance.
const CHEAT_CHANCE: f64 = 0.1;
const FLOOD_PACKETS: usize = 40;

impl Engine {
    pub(super) fn copies(&self) -> u32 {
        if self.cheat == Some(Cheat::Replay) && self.is_online() { 4 } else { 1 }
    }

    pub(super) fn misbehave(&mut self, ctx: &mut Ctx) {
        let cheat = self.cheat.filter(|&cheat| cheat != Cheat::Overreach);
        let Some(cheat) = cheat.filter(|_| ctx.rng().chance(CHEAT_CHANCE)) else { return };
        if cheat == Cheat::Impostor {
            return self.impersonate(ctx);
        }
        let Some(OwnEntity { id, scene, at, .. }) = self.entities().next() else { return };
        let near = self.replicas.near(ctx.now(), scene, at, self.settings.reach());
        let (centre, now) = (self.settings.centre, ctx.now());
        let is_served = self.mode() == Mode::Server;
        for victim in near.into_iter().take(4) {
            let to = if is_served { centre } else { victim.id.owner.address };
            let lie = |id, at| {
                let (stamp, motion) = (Stamp::at(now), Motion::still(at));
                Message::Updates(vec![Update {
                    id,
                    scene,
                    stamp,
                    motion,
                    properties: None,
                    gossips: false,
                    hosts: false,
                    allowance: None,
                }])
            };
            match cheat {
                Cheat::Forge => _ = self.net.send(ctx, to, lie(victim.id, at)),
                Cheat::Teleport => {
                    let elsewhere = at + Point::new(self.settings.view / 3.0, 0.0);
                    self.net.send(ctx, to, lie(id, elsewhere));
                }
                Cheat::Flood => self.flood(ctx, to),
                Cheat::Slander => {
                    let accused = vec![(victim.id.owner.address, Offence::Teleport)];
                    let edition = self.login.notice.edition;
                    let heartbeat =
                        Heartbeat { edition, is_on_ring: true, wants_recent: false, accused };
                    self.net.send(ctx, centre, Message::Heartbeat(heartbeat));
                }
                Cheat::Replay | Cheat::Impostor | Cheat::Overreach => {}
            }
        }
    }

    fn flood(&mut self, ctx: &mut Ctx, to: Address) {
        self.net.lift_limits();
        for _ in 0..FLOOD_PACKETS {
            let bytes = vec![0; 2 * MOST_BYTES].into();
            self.net.send(ctx, to, Message::Content { chunk: 0, of: 0, bytes });
        }
    }

    fn impersonate(&mut self, ctx: &mut Ctx) {
        let credentials = &mut self.net.credentials;
        if credentials.introduction.certificate.is_none() {
            credentials.secret = secret(ctx);
            let (own_operator, key) =
                (Operator::from_secret(secret(ctx)), public_key(&credentials.secret));
            credentials.introduction.certificate =
                Some(own_operator.certify(ctx.me(), &key, ctx.now()));
        }
        let peer = self.birth.everyone().pick(ctx.rng());
        peer.into_iter().for_each(|peer| self.net.call(ctx, peer));
    }
}
