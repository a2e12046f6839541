//! The ring: peers, named keys, lookups' routes and groups' trees.

mod routes;
mod trees;

use std::collections::BTreeMap;

use routes::Routes;
use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::sim::{Happening, Tap};
use sandtable_sim::trace::{Figure, Panel};
use serde_json::json;
use trees::{Change, Trees};

use crate::overlay::Key;
use crate::overlay::facts::{Joined, Member, Parent};

const MOST_PEERS: usize = 10_000;
const MOST_NAMES: usize = 1024;

/// The page's view of any DHT, drawn from its [observations](crate::overlay::facts). The built-in
/// kinds and [`WorldSetup`](crate::WorldSetup) add it; for a ring of your own, call
/// `sim.panel(RingPanel::default)`.
///
/// ```
/// use sandtable::overlay::Key;
/// use sandtable::scenario::RingPanel;
///
/// #[derive(Debug, serde::Serialize)]
/// struct Sought(Key);
///
/// # let mut sim = sandtable::Sim::<()>::new(1);
/// sim.panel(|| {
///     let panel = RingPanel::default().keys([(Key::of("lobby"), "the lobby".to_owned())]);
///     panel.routes(|fact| Some(fact.get::<Sought>()?.0))
/// });
/// ```
#[derive(Default)]
pub struct RingPanel {
    /// Each peer's id, and when it first joined.
    peers: BTreeMap<PeerId, (Key, Instant)>,
    has_more_peers: bool,
    names: BTreeMap<Key, String>,
    has_more_names: bool,
    trees: Trees,
    routes: Option<Routes>,
}

impl RingPanel {
    /// Marks these keys on the ring, and calls their groups by these names.
    #[must_use]
    pub fn keys(mut self, names: impl IntoIterator<Item = (Key, String)>) -> Self {
        let mut names = names.into_iter();
        self.names.extend(names.by_ref().take(MOST_NAMES));
        self.has_more_names |= names.next().is_some();
        self
    }

    /// Follows a route from each handler whose observation gives a key, until that key arrives.
    #[must_use]
    pub fn routes(self, key_sought: fn(&Fact) -> Option<Key>) -> Self {
        Self { routes: Some(Routes::new(key_sought)), ..self }
    }
}

/// A key's first 32 bits, which is finer than any screen.
fn place(key: Key) -> u32 {
    (key.0 >> 96) as u32
}

impl Tap for RingPanel {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        self.routes.iter_mut().for_each(|routes| routes.hear(at, happening));
        let &Happening::Observe { peer, fact, .. } = happening else { return };
        if let Some(Joined { node }) = fact.get() {
            if self.peers.len() < MOST_PEERS {
                self.peers.entry(peer).or_insert((node.id, at));
            }
            self.has_more_peers |= !self.peers.contains_key(&peer);
        } else if let Some(&Parent { group, parent }) = fact.get() {
            let parent = parent.map(|parent| PeerId::at(parent.address));
            self.trees.add(group, at, peer, Change::Parent(parent));
        } else if let Some(&Member { group, subscribed }) = fact.get() {
            self.trees.add(group, at, peer, Change::Member(subscribed));
        }
    }
}

impl Panel for RingPanel {
    fn figure(&self) -> Figure {
        let peers =
            self.peers.iter().map(|(peer, &(id, joined))| (peer, place(id), joined.as_nanos()));
        let names = self.names.iter().map(|(&key, name)| (place(key), name));
        let data = json!({
            "peers": Vec::from_iter(peers),
            "names": Vec::from_iter(names),
            "trees": self.trees.data(),
            "routes": self.routes.as_ref().map(Routes::data).unwrap_or_default(),
        });
        let peers = || format!("The ring has the first {MOST_PEERS} peers that joined it.");
        let names = || format!("The ring names the first {MOST_NAMES} keys.");
        Figure::new("ring", include_str!("panel.js"), data)
            .module("draw.js", include_str!("draw.js"))
            .module("model.js", include_str!("model.js"))
            .left_out(self.has_more_peers.then(peers))
            .left_out(self.has_more_names.then(names))
            .left_out(self.trees.left_out())
            .left_out(self.routes.as_ref().and_then(Routes::left_out))
    }

    fn ended_what_began(&self) -> Option<Instant> {
        self.routes.as_ref()?.just_ended
    }
}
