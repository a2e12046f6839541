//! Gossiped messages, each as the tree along which it spread.

use std::collections::BTreeMap;

use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::sim::{Happening, Life, Tap};
use sandtable_sim::trace::{Figure, Panel};
use serde::Serialize;
use serde_json::json;

use crate::overlay::Graph;
use crate::overlay::gossip::{Created, Received, RumourId};

const MOST_RECEIPTS: usize = 30_000;
const MOST_EDGES: usize = 2000;
const MOST_NAMES: usize = 20_000;

/// The page's view of [gossip](crate::overlay::gossip): one message at a time, with its creator in
/// the middle and a circle of peers for each hop. The kind `gossip` adds it.
///
/// ```
#[doc = crate::overlay::gossip::example::line_of_three!()]
/// use sandtable::{scenario::SpreadPanel, trace::Page};
///
/// let (mut sim, graph) = on_a_line(GossipConfig::default());
/// let names = ["ann", "bob", "cyd"].map(String::from);
/// sim.panel(move || SpreadPanel::new(&graph).names(&names)).tap(Page::new("A rumour"));
/// let (report, mut html) = (sim.run(), Vec::new());
/// sim.tap_mut::<Page>().unwrap().write(&mut html, &report)?;
/// assert!(String::from_utf8_lossy(&html).contains(r#"["ann","bob","cyd"]"#));
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct SpreadPanel {
    graph: Graph,
    names: Vec<String>,
    peers: u32,
    messages: BTreeMap<RumourId, Followed>,
    created: u64,
    /// One message in so many is followed. It doubles whenever they have too many receipts.
    stride: u64,
    receipts: usize,
    is_cut_short: bool,
}

#[derive(Serialize)]
struct Followed {
    number: u64,
    origin: PeerId,
    created: Instant,
    /// How many peers there were then.
    peers: u32,
    /// The receiver, the sender, the time and the hops, in time order.
    receipts: Vec<(PeerId, PeerId, Instant, u32)>,
}

impl SpreadPanel {
    /// For peers that start on this graph.
    pub fn new(graph: &Graph) -> Self {
        Self {
            graph: graph.clone(),
            names: Vec::new(),
            peers: graph.nodes(),
            messages: BTreeMap::new(),
            created: 0,
            stride: 1,
            receipts: 0,
            is_cut_short: false,
        }
    }

    /// Also calls the peers by these names, such as those in a graph file.
    #[must_use]
    pub fn names(self, names: &[String]) -> Self {
        Self { names: names.iter().take(MOST_NAMES).cloned().collect(), ..self }
    }

    fn count_receipt(&mut self) {
        self.receipts += 1;
        while self.receipts > MOST_RECEIPTS && self.messages.len() > 1 {
            self.stride *= 2;
            self.messages.retain(|_, message| message.number.is_multiple_of(self.stride));
            self.receipts = self.messages.values().map(|message| 1 + message.receipts.len()).sum();
        }
    }
}

impl Tap for SpreadPanel {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        if let &Happening::Life { peer, change: Life::Up, .. } = happening {
            self.peers = self.peers.max(peer.0 + 1);
        }
        let &Happening::Observe { peer, fact, .. } = happening else { return };
        if let Some(&Received { id, from, hops }) = fact.get() {
            let Some(message) = self.messages.get_mut(&id) else { return };
            if message.receipts.len() == MOST_RECEIPTS {
                self.is_cut_short = true;
                return;
            }
            message.receipts.push((peer, PeerId::at(from), at, hops));
            self.count_receipt();
        } else if let Some(&Created { id }) = fact.get() {
            let number = self.created;
            self.created += 1;
            if number.is_multiple_of(self.stride) {
                let message = Followed {
                    number,
                    origin: peer,
                    created: at,
                    peers: self.peers,
                    receipts: Vec::new(),
                };
                self.messages.insert(id, message);
                self.count_receipt();
            }
        }
    }
}

impl Panel for SpreadPanel {
    fn figure(&self) -> Figure {
        let mut messages = Vec::from_iter(self.messages.values());
        messages.sort_by_key(|message| message.number);
        let has_edges = self.graph.edge_count() <= MOST_EDGES;
        let edges = Vec::from_iter(self.graph.edges().take_while(|_| has_edges));
        let data = json!({ "messages": messages, "edges": edges, "names": self.names });
        let sample = || format!("The spread follows one message in {}.", self.stride);
        let cut = || format!("The spread has a message's first {MOST_RECEIPTS} receipts.");
        let unused = || "The spread has only the edges that first copies took.".to_owned();
        Figure::new("spread", include_str!("panel.js"), data)
            .module("layout.js", include_str!("layout.js"))
            .left_out((self.stride > 1).then(sample))
            .left_out(self.is_cut_short.then(cut))
            .left_out((!has_edges).then(unused))
    }
}
