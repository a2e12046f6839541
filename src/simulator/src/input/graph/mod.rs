//! Graph files: edge lists and Graphviz DOT.

mod counts;
mod dot;
mod dot_tokens;
mod header;
mod list;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::table::{Name, stray_name, whole_number};
use super::text::normalise;
use super::wording::{count, quote};
use super::{InputError, read_text};

const MOST_NODES: usize = 1_000_000;

/// The nodes and edges of a graph file, from which a `Graph` is made.
///
/// Nodes are numbered from 0: by value if all their names are whole numbers, and otherwise as they
/// first appear. Clones share the data.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::input::GraphFile;
///
/// let graph = GraphFile::parse("friends.csv", "source,target\nzoe,al\nal,bo\nbo,bo")?;
/// assert_eq!(graph.names(), ["zoe", "al", "bo"]);
/// assert_eq!(graph.edges(), [(0, 1), (1, 2)]);
/// assert_eq!(graph.warnings(), ["left out 1 edge from a node to itself"]);
/// assert_eq!(GraphFile::load("absent.dot").unwrap_err().cause(), "no such file");
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GraphFile {
    names: Arc<[String]>,
    edges: Arc<[(u32, u32)]>,
    warnings: Vec<String>,
}

impl GraphFile {
    #[doc(hidden)]
    pub const MOST_EDGES: usize = 20_000_000;

    /// Reads an edge list, as SNAP and networkx write them, or a DOT file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, InputError> {
        let path = path.as_ref();
        Self::parse(&path.display().to_string(), &read_text(path)?)
    }

    /// Parses the text of such a file. Errors give `name` as the file.
    pub fn parse(name: &str, text: &str) -> Result<Self, InputError> {
        let (text, mut graph) = (normalise(text), GraphBuilder::default());
        let read = if dot::is_dot(&text) { dot::read } else { list::read };
        read(&text, &mut graph).and_then(|()| graph.finish()).map_err(|error| error.in_file(name))
    }

    /// Each node's name in the file.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each edge once, in order, with its lower node first. There is at least one, and no loop.
    pub fn edges(&self) -> &[(u32, u32)] {
        &self.edges
    }

    /// What was odd about the file, but no error.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// What a reader has found so far.
#[derive(Default)]
struct GraphBuilder {
    numbers: FxHashMap<String, u32>,
    names: Vec<String>,
    /// The line where each name first appears.
    lines: Vec<usize>,
    edges: Vec<(u32, u32)>,
    loops: usize,
    warnings: Vec<String>,
}

fn too_many(most: usize, noun: &str, line: usize) -> InputError {
    InputError::new(format!("the graph is over the limit of {}", count(most, noun))).at_line(line)
}

impl GraphBuilder {
    fn named(&self) -> Vec<Name<'_>> {
        self.names.iter().zip(&self.lines).map(|(text, &line)| Name { text, line }).collect()
    }

    fn node(&mut self, name: &str, line: usize) -> Result<u32, InputError> {
        if let Some(&number) = self.numbers.get(name) {
            return Ok(number);
        }
        if self.names.len() == MOST_NODES {
            return Err(too_many(MOST_NODES, "node", line));
        }
        self.numbers.insert(name.to_owned(), self.names.len() as u32);
        self.names.push(name.to_owned());
        self.lines.push(line);
        Ok(self.names.len() as u32 - 1)
    }

    fn edge(&mut self, one: u32, other: u32, line: usize) -> Result<(), InputError> {
        if self.edges.len() + self.loops == GraphFile::MOST_EDGES {
            return Err(too_many(GraphFile::MOST_EDGES, "edge", line));
        }
        if one == other {
            self.loops += 1;
        } else {
            self.edges.push((one, other));
        }
        Ok(())
    }

    fn finish(self) -> Result<GraphFile, InputError> {
        let stray = stray_name(&self.named(), i128::MIN).map(|Name { text: name, line }| {
            format!(
                "line {line}: {} is taken as a node, though most nodes are numbers",
                quote(name)
            )
        });
        let Self { mut names, mut edges, loops, mut warnings, .. } = self;
        if edges.is_empty() {
            return Err(InputError::new("the graph has no edge between two nodes"));
        }
        let looped = || format!("left out {} from a node to itself", count(loops, "edge"));
        warnings.extend((loops > 0).then(looped).into_iter().chain(stray));
        let mut order = Vec::from_iter(0..names.len());
        if names.iter().all(|name| whole_number(name).is_some()) {
            order.sort_by_cached_key(|&node| whole_number(&names[node]));
        }
        let mut numbers = vec![0; names.len()];
        (0..).zip(&order).for_each(|(number, &node)| numbers[node] = number);
        for (from, to) in &mut edges {
            let (one, other): (u32, u32) = (numbers[*from as usize], numbers[*to as usize]);
            (*from, *to) = (one.min(other), one.max(other));
        }
        edges.sort_unstable();
        edges.dedup();
        let names = order.iter().map(|&node| std::mem::take(&mut names[node])).collect();
        Ok(GraphFile { names, edges: edges.into(), warnings })
    }
}
