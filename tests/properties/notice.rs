//! A protocol with a bug to find: peer 0 repeats a notice until every peer has acknowledged it.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable::{Actor, Address, Ctx, PeerId, Sim};

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub enum Message {
    Notice,
    Ack,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Disk,
    /// The bug: a peer that crashes after its acknowledgement is never told again.
    Memory,
}

struct Peer {
    storage: Storage,
    knows: bool,
    untold: BTreeSet<Address>,
}

impl Actor for Peer {
    type Message = Message;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.knows |= ctx.disk().read("knows").unwrap_or(false);
        self.on_timer(ctx, ());
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Message) {
        match message {
            Message::Notice => {
                self.knows = true;
                if self.storage == Storage::Disk {
                    ctx.disk().write("knows", true);
                    ctx.disk().sync();
                }
                ctx.send(from, Message::Ack);
            }
            Message::Ack => _ = self.untold.remove(&from),
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        for &peer in &self.untold {
            ctx.send(peer, Message::Notice);
            ctx.set_timer((), Duration::from_millis(500));
        }
    }
}

pub fn spawn(sim: &mut Sim<Message>, peers: u32, storage: Storage) {
    sim.spawn_many(peers, move |birth| {
        let knows = birth.peer() == PeerId(0);
        let untold = birth.everyone().iter().skip(1).filter(|_| knows).collect();
        Peer { storage, knows, untold }
    });
    sim.eventually("all-know", "60s", |view| view.actors::<Peer>().all(|peer| peer.knows));
}
