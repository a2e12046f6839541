//! The topologies of the Shadow simulator: graphs whose edges have latencies.

pub(super) mod gml;
pub(super) mod graphml;
mod paths;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use self::paths::Link;
use super::measurements::{MAX_HOSTS, Measurements, Scale};
use crate::input::table::is_number;
use crate::input::text::at_offset;
use crate::input::wording::quote;
use crate::input::{InputError, parse_duration};

/// A part of an attribute's name, and the key of a scenario that does its job.
const NOT_APPLIED: [(&str, &str); 3] =
    [("bandwidth", "network.bandwidth"), ("jitter", "network.jitter"), ("loss", "network.loss")];

/// What a reader has found so far. Places are offsets into `text`.
struct Topology<'a> {
    text: &'a str,
    numbers: FxHashMap<String, usize>,
    /// In the order of first mention, which may be by an edge.
    nodes: Vec<Node>,
    hosts: usize,
    edges: Vec<Edge>,
    /// Whether an edge is used even where a detour is quicker.
    prefers_direct: bool,
    not_applied: BTreeMap<&'static str, Vec<String>>,
}

struct Node {
    id: String,
    offset: usize,
    /// Its place among the declared nodes, once it is one.
    host: Option<usize>,
}

struct Edge {
    source: usize,
    target: usize,
    nanos: u64,
    /// Set if the edge does not follow its graph.
    is_directed: Option<bool>,
}

impl<'a> Topology<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            numbers: FxHashMap::default(),
            nodes: Vec::new(),
            hosts: 0,
            edges: Vec::new(),
            prefers_direct: false,
            not_applied: BTreeMap::new(),
        }
    }

    fn error(&self, offset: usize, cause: impl Into<String>) -> InputError {
        at_offset(InputError::new(cause), self.text, offset)
    }

    fn mention(&mut self, id: &str, offset: usize) -> Result<usize, InputError> {
        if let Some(&number) = self.numbers.get(id) {
            return Ok(number);
        }
        if self.nodes.len() == MAX_HOSTS {
            return Err(
                self.error(offset, format!("the graph is over the limit of {MAX_HOSTS} hosts"))
            );
        }
        self.numbers.insert(id.to_owned(), self.nodes.len());
        self.nodes.push(Node { id: id.to_owned(), offset, host: None });
        Ok(self.nodes.len() - 1)
    }

    fn node(&mut self, id: &str, offset: usize) -> Result<(), InputError> {
        let number = self.mention(id, offset)?;
        if self.nodes[number].host.replace(self.hosts).is_some() {
            return Err(self.error(offset, format!("two nodes have the id {}", quote(id))));
        }
        self.nodes[number].offset = offset;
        self.hosts += 1;
        Ok(())
    }

    fn edge(
        &mut self,
        [source, target]: [&str; 2],
        (latency, scale): (&str, Scale),
        is_directed: Option<bool>,
        offset: usize,
    ) -> Result<(), InputError> {
        let nanos = if is_number(latency) {
            scale.nanos(latency)
        } else {
            let time = parse_duration(latency).map_err(|error| error.cause().to_owned());
            time.and_then(|time| scale.nanos(&format!("{}ns", time.as_nanos())))
        };
        let nanos =
            nanos.map_err(|cause| self.error(offset, format!("this edge's latency: {cause}")))?;
        let Some(nanos) = nanos else {
            return Err(
                self.error(offset, format!("a latency must be above 0, not {}", quote(latency)))
            );
        };
        let (source, target) = (self.mention(source, offset)?, self.mention(target, offset)?);
        self.edges.push(Edge { source, target, nanos, is_directed });
        Ok(())
    }

    /// Notes an attribute that would change a run in Shadow, but does not here.
    fn attribute(&mut self, name: &str, value: &str) {
        let Some((_, key)) = NOT_APPLIED.iter().find(|(part, _)| name.contains(part)) else {
            return;
        };
        let number = value.trim_end_matches(char::is_alphabetic).trim();
        if number.parse() != Ok(0.0) {
            let names = self.not_applied.entry(key).or_default();
            if names.len() < 4 && names.iter().all(|known| known != name) {
                names.push(name.to_owned());
            }
        }
    }

    /// The latency of the quickest path between every two nodes. A node's own is that of its loop.
    fn finish(mut self, is_directed: bool) -> Result<Measurements, InputError> {
        let undeclared = |node: &Node| {
            self.error(
                node.offset,
                format!("no node has the id {}, which this edge names", quote(&node.id)),
            )
        };
        let host_of = self.nodes.iter().map(|node| node.host.ok_or_else(|| undeclared(node)));
        let host_of: Vec<usize> = host_of.collect::<Result<_, _>>()?;
        let mut links = vec![Vec::new(); self.hosts];
        for edge in std::mem::take(&mut self.edges) {
            let (from, to) = (host_of[edge.source], host_of[edge.target]);
            links[from].push(Link { to, nanos: edge.nanos });
            if !edge.is_directed.unwrap_or(is_directed) {
                links[to].push(Link { to: from, nanos: edge.nanos });
            }
        }
        self.nodes.sort_by_key(|node| node.host);
        let mut measurements =
            paths::quickest(links, self.prefers_direct).map_err(|flaw| match flaw {
                paths::Flaw::TooLarge(cause) => InputError::new(cause),
                paths::Flaw::Pair { from, to, cause } => {
                    let (from, to) = (&self.nodes[from], &self.nodes[to]);
                    let pair = format!("from the node {} to {}", quote(&from.id), quote(&to.id));
                    self.error(to.offset, format!("{pair}, {cause}"))
                }
            })?;
        for (key, names) in self.not_applied {
            measurements.warn_of_unapplied(&names.join("` and `"), key);
        }
        Ok(measurements)
    }
}
