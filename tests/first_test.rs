//! A rumour must reach every peer, whatever is lost, cut off or crashed on the way.

use std::time::Duration;

use sandtable::{Actor, Address, Chaos, Ctx, PeerId, Roster};

struct Gossip {
    peers: Roster,
    heard: bool,
}

impl Actor for Gossip {
    type Message = ();
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.set_timer((), Duration::ZERO);
    }

    fn on_message(&mut self, _ctx: &mut Ctx<Self>, _from: Address, _rumour: ()) {
        self.heard = true;
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        if let Some(peer) = self.peers.pick(ctx.rng()).filter(|_| self.heard) {
            ctx.send(peer, ());
        }
        ctx.set_timer((), Duration::from_millis(500));
    }
}

#[test]
fn every_peer_hears_the_rumour() {
    sandtable::check(200, |sim| {
        let peers = sim.size("peers", 2..=20);
        sim.spawn_many(peers, |me| Gossip { peers: me.group(), heard: me.peer() == PeerId(0) });
        sim.network().latency("10ms..80ms").loss(0.05);
        sim.chaos(Chaos::until("30s")); // crashes, pauses, partitions and more
        sim.eventually("all have heard", "2m", |view| view.actors::<Gossip>().all(|it| it.heard));
    });
}
