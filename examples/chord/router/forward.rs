//! Moves parcels one hop, or opens them.

use sandtable::actor::Message;
use sandtable::overlay::{Endpoint, Key, Node, RingEvent};

use super::{Body, Chord, Ctx, Errand, Parcel};

/// Further parcels are dropped, as by any full queue.
const MOST_PARKED: usize = 4096;
const MOST_REMEMBERED: usize = 512;

impl<P: Message> Chord<P> {
    pub(super) fn parcel(&self, key: Key, body: Errand<P>) -> Parcel<P> {
        Parcel { key, origin: self.table.me, hops: 0, overshot: false, body }
    }

    pub(super) fn forward(&mut self, ctx: &mut Ctx<P>, parcel: Parcel<P>) {
        let Parcel { key, origin, hops, .. } = parcel;
        let is_join = matches!(parcel.body, Errand::Join);
        if is_join && origin.id == self.table.me.id {
            return;
        }
        if !self.table.joined {
            return self.parked.extend((self.parked.len() < MOST_PARKED).then_some(parcel));
        }
        if is_join {
            // Its last life, or a try that it never heard back from, may be in the table.
            self.table.forget(|node| node.id == origin.id);
        }
        if self.table.owns(key) {
            return self.open(ctx, parcel);
        }
        // A parcel overshoots when the last hop had yet to hear of a joiner.
        let hop = match parcel.overshot {
            true => self.table.hop_back(key).map(|hop| (hop, true)),
            false => self.table.hop_ahead(key, |node| !self.link.doubts(node.endpoint)),
        };
        if let Some((hop, overshot)) = hop {
            let parcel = Parcel { hops: hops.saturating_add(1), overshot, ..parcel };
            self.link.send(ctx, hop.endpoint, Body::Routed(parcel));
        }
    }

    fn open(&mut self, ctx: &mut Ctx<P>, Parcel { key, origin, hops, body, .. }: Parcel<P>) {
        match body {
            // A hop that was rerouted may have got through both ways.
            Errand::Deliver { serial, .. }
                if self.delivered.contains(&(origin.endpoint, serial)) => {}
            Errand::Deliver { serial, body } => {
                self.delivered.truncate(MOST_REMEMBERED - 1);
                self.delivered.push_front((origin.endpoint, serial));
                self.events.push_back(RingEvent::Routed { key, origin, hops, payload: body });
            }
            Errand::Join => self.welcome(ctx, origin),
            Errand::Find if origin == self.table.me => {}
            Errand::Find => {
                self.table.set_pointer(origin);
                self.link.send_once(
                    ctx,
                    origin.endpoint.address,
                    Body::Found { id: self.table.me.id },
                );
            }
        }
    }

    /// Finds another way for the parcels among messages that a peer never acknowledged.
    pub(super) fn forward_again(&mut self, ctx: &mut Ctx<P>, bodies: Vec<Body<P>>) {
        for body in bodies {
            if let Body::Routed(parcel) = body {
                let hops = parcel.hops.saturating_sub(1);
                self.forward(ctx, Parcel { hops, overshot: false, ..parcel });
            }
        }
    }

    /// A doubted finger is dropped at once. A neighbour keeps its keys until the link's verdict.
    pub(super) fn route_round(&mut self, ctx: &mut Ctx<P>, peer: Endpoint) {
        self.table.forget_fingers(|node: &Node| node.endpoint == peer);
        let can_go_round =
            |body: &Body<P>| matches!(body, Body::Routed(parcel) if !parcel.overshot);
        let bodies = self.link.recall(ctx, peer, can_go_round);
        self.forward_again(ctx, bodies);
    }
}
