//! An application on Scribe that a test drives by hand, on any DHT.

use sandtable::overlay::check::{MulticastDelivery, TreesConverge};
use sandtable::overlay::scribe::ScribePayload;
use sandtable::overlay::{
    GroupEvent, Groups, Key, KeyRouting, OnRing, OnScribe, Scribe, ScribeApp,
};
use sandtable::{Birth, PeerId, Sim};

pub const GROUP: Key = Key(0x5555 << 112);

pub type Payload = ScribePayload<u32>;

#[derive(Default)]
struct Listener {
    heard: Vec<u32>,
}

impl ScribeApp for Listener {
    type Payload = u32;
    type Timer = ();

    fn on_group_event(&mut self, _: &mut Groups<u32, ()>, event: GroupEvent<u32>) {
        if let GroupEvent::Message { payload, .. } = event {
            self.heard.push(payload);
        }
    }
}

pub struct Chat<R: KeyRouting> {
    pub sim: Sim<R::Message>,
    published: u32,
}

impl<R: KeyRouting<Payload = Payload>> Chat<R> {
    pub fn new(peers: u32, router: impl Fn(&Birth) -> R + 'static) -> Self {
        let mut sim = Sim::new(1);
        sim.network().latency("10ms");
        sim.spawn_many(peers, move |birth| {
            OnRing::new(router(birth), OnScribe::new(Listener::default()))
        });
        sim.monitor(TreesConverge::default()).monitor(MulticastDelivery::default());
        Self { sim, published: 0 }
    }

    pub fn act(&mut self, peer: u32, action: impl FnOnce(&mut Groups<u32, ()>)) {
        let acted = self.sim.call(peer, |peer: &mut OnRing<OnScribe<Listener>, R>, ctx| {
            peer.with_app(ctx, |scribe, ring| scribe.with_app(ring, |_, groups| action(groups)));
        });
        assert!(acted.is_some(), "{}", self.sim.run());
    }

    #[track_caller]
    pub fn wait(&mut self, time: &str) {
        assert!(self.sim.run_for(time), "{}", self.sim.run());
    }

    pub fn subscribe(&mut self, peers: &[u32]) {
        peers.iter().for_each(|&peer| self.act(peer, |groups| groups.subscribe(GROUP)));
        self.wait("1s");
    }

    pub fn unsubscribe(&mut self, peers: &[u32]) {
        peers.iter().for_each(|&peer| self.act(peer, |groups| groups.unsubscribe(GROUP)));
        self.wait("1s");
    }

    /// Publishes a new message, and lists a peer for each time that it is heard.
    pub fn audience_of(&mut self, publisher: u32) -> Vec<u32> {
        self.published += 1;
        let number = self.published;
        self.act(publisher, |groups| groups.publish(GROUP, number));
        self.wait("1s");
        let hearings = self.sim.view().actors_by_peer::<Listener>().flat_map(|(peer, listener)| {
            listener.heard.iter().filter(|&&heard| heard == number).map(move |_| peer.0)
        });
        hearings.collect()
    }

    /// The peers in the group's tree, each with how many children it has.
    pub fn tree(&self) -> Vec<(u32, usize)> {
        let scribes = self.sim.view().actors_by_peer::<Scribe<u32>>();
        let in_tree = scribes.filter(|(_, scribe)| scribe.groups().any(|group| group == GROUP));
        in_tree.map(|(PeerId(peer), scribe)| (peer, scribe.children(GROUP))).collect()
    }
}
