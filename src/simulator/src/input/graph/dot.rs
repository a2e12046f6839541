//! Graphviz DOT: a whole graph, or the bare statements that LUNES loads. Attributes are passed over.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::dot_tokens::{Token, Tokens, is_one_name};
use super::{GraphBuilder, MOST_NODES};
use crate::input::InputError;
use crate::input::wording::quote;

const HEADERS: &[&str] = &["strict", "graph", "digraph"];
const KEYWORDS: &[&str] = &["strict", "graph", "digraph", "subgraph", "node", "edge"];
const MOST_DEPTH: usize = 32;

/// Goes by how the first statement begins.
pub(super) fn is_dot(text: &str) -> bool {
    let Ok(mut tokens) = Tokens::new(text) else { return false };
    let (first, line) = (tokens.next, tokens.line);
    let mut next = || tokens.take().map(|_| (tokens.next, tokens.line)).ok();
    match [next(), next(), next()] {
        [Some((Token::Edge, _)), ..] => !matches!(first, Token::Mark(_) | Token::Edge),
        [
            Some((Token::Mark(';'), _)),
            Some((_, later)),
            Some((Token::Edge | Token::Mark(';'), _)),
        ] if later > line => true,
        // In an edge list, a brace after two nodes opens networkx's data.
        following if first.is_keyword(HEADERS) => {
            following.iter().flatten().any(|&(token, _)| matches!(token, Token::Mark('{' | '+')))
        }
        _ => false,
    }
}

pub(super) fn read(text: &str, graph: &mut GraphBuilder) -> Result<(), InputError> {
    let tokens = Tokens::new(text)?;
    let is_bare = !tokens.next.is_keyword(HEADERS);
    let mut reader = Reader { tokens, graph, is_bare, open: vec![Shared::default()] };
    if is_bare {
        reader.statements()?;
    } else {
        reader.take_keyword(&["strict"])?;
        if !reader.take_keyword(&["graph", "digraph"])? {
            return Err(reader.expected("`graph` or `digraph`"));
        }
        reader.graph_name()?;
        reader.body()?;
        reader.tokens.take_mark(';')?;
    }
    match reader.tokens.next {
        Token::End => Ok(()),
        next if next.is_keyword(HEADERS) => {
            let cause = "a second graph starts here; keep one to a file";
            Err(InputError::new(cause).at_line(reader.tokens.line))
        }
        _ => Err(reader.expected("no more")),
    }
}

/// A subgraph, or a list of nodes such as `a, b`. Either may be an end of an edge.
#[derive(Default)]
struct Group {
    nodes: BTreeSet<u32>,
    /// A subgraph that is named again goes on with the nodes that it had.
    named: BTreeMap<String, Shared>,
}

type Shared = Rc<RefCell<Group>>;

struct Reader<'a> {
    tokens: Tokens<'a>,
    graph: &'a mut GraphBuilder,
    is_bare: bool,
    /// The graph, and then the subgraphs whose braces are open.
    open: Vec<Shared>,
}

impl<'a> Reader<'a> {
    fn expected(&self, what: &str) -> InputError {
        let Tokens { next, line, last_line, .. } = self.tokens;
        InputError::new(format!("expected {what}, found {}", next.describe()))
            .at_line(if next == Token::End { last_line } else { line })
    }

    fn take_keyword(&mut self, keywords: &[&str]) -> Result<bool, InputError> {
        if self.tokens.next.is_keyword(keywords) {
            self.tokens.take().map(|_| true)
        } else {
            Ok(false)
        }
    }

    /// A word, or strings that `+` joins.
    fn name(&mut self, what: &str) -> Result<Cow<'a, str>, InputError> {
        if let Token::Word(word) = self.tokens.next {
            if self.tokens.next.is_keyword(KEYWORDS) {
                let cause = format!("{} is a keyword; as a name it needs quotes", quote(word));
                return Err(InputError::new(cause).at_line(self.tokens.line));
            }
            return self.tokens.take().map(|_| word.into());
        }
        let mut name = self.string(what)?;
        while self.tokens.take_mark('+')? {
            name.to_mut().push_str(&self.string("a name in quotes after `+`")?);
        }
        Ok(name)
    }

    fn string(&mut self, what: &str) -> Result<Cow<'a, str>, InputError> {
        let string = self.tokens.next.string().ok_or_else(|| self.expected(what))?;
        self.tokens.take().map(|_| string)
    }

    fn graph_name(&mut self) -> Result<Option<Cow<'a, str>>, InputError> {
        if self.tokens.next == Token::Mark('{') { Ok(None) } else { self.name("`{`").map(Some) }
    }

    fn mark(&mut self, mark: char) -> Result<(), InputError> {
        if self.tokens.take_mark(mark)? { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn body(&mut self) -> Result<(), InputError> {
        self.mark('{')?;
        self.statements()?;
        self.mark('}')
    }

    fn statements(&mut self) -> Result<(), InputError> {
        while !matches!(self.tokens.next, Token::End | Token::Mark('}')) {
            let is_more = self.statement()?;
            let is_closed = self.tokens.take_mark(';')?;
            // DOT needs no semicolons, but outside braces any prose would be a list of nodes.
            if !is_closed && !is_more && self.is_bare && self.open.len() == 1 {
                let cause = "this is no edge: expected one such as `1 -- 2;`";
                return Err(InputError::new(cause).at_line(self.tokens.last_line));
            }
        }
        Ok(())
    }

    /// Says whether it was more than nodes.
    fn statement(&mut self) -> Result<bool, InputError> {
        if self.take_keyword(&["graph", "node", "edge"])? {
            return if self.attributes()? { Ok(true) } else { Err(self.expected("`[`")) };
        }
        let is_subgraph = self.is_at_subgraph();
        let first = if is_subgraph {
            self.subgraph()?
        } else {
            let (token, line, name) = (self.tokens.next, self.tokens.line, self.name("a node")?);
            if self.tokens.take_mark('=')? {
                return self.name("a value").map(|_| true);
            }
            let node = self.node(token, &name, line)?;
            self.list_from(node)?
        };
        let mut ends = vec![(first, self.tokens.line)];
        while self.tokens.next == Token::Edge {
            let line = self.tokens.line;
            self.tokens.take()?;
            if self.is_bare && self.tokens.line > line {
                return Err(InputError::new("this edge has no second node").at_line(line));
            }
            let end = if self.is_at_subgraph() {
                self.subgraph()?
            } else {
                self.next_node().and_then(|node| self.list_from(node))?
            };
            ends.push((end, line));
            if ends.len() > MOST_NODES {
                return Err(self.expected(&format!("a chain of at most {MOST_NODES} nodes")));
            }
        }
        // Only now, since a later end may add nodes to a subgraph that an earlier one names.
        for ((left, _), (right, line)) in ends.iter().zip(&ends[1..]) {
            let (left, right) = (&left.borrow().nodes, &right.borrow().nodes);
            for &one in left.iter().take_while(|_| !right.is_empty()) {
                right.iter().try_for_each(|&other| self.graph.edge(one, other, *line))?;
            }
        }
        Ok(self.attributes()? || is_subgraph || ends.len() > 1)
    }

    fn is_at_subgraph(&self) -> bool {
        self.tokens.next == Token::Mark('{') || self.tokens.next.is_keyword(&["subgraph"])
    }

    fn subgraph(&mut self) -> Result<Shared, InputError> {
        if self.open.len() > MOST_DEPTH {
            return Err(self.expected(&format!("at most {MOST_DEPTH} levels of subgraphs")));
        }
        self.take_keyword(&["subgraph"])?;
        let group = match self.graph_name()?.zip(self.open.last()) {
            Some((name, parent)) => {
                Rc::clone(parent.borrow_mut().named.entry(name.into()).or_default())
            }
            None => Shared::default(),
        };
        self.open.push(Rc::clone(&group));
        self.body()?;
        self.open.pop();
        Ok(group)
    }

    /// The node, and those that follow it after commas.
    fn list_from(&mut self, first: u32) -> Result<Shared, InputError> {
        let mut nodes = BTreeSet::from([first]);
        while self.tokens.take_mark(',')? {
            nodes.insert(self.next_node()?);
        }
        Ok(Rc::new(RefCell::new(Group { nodes, ..Group::default() })))
    }

    fn next_node(&mut self) -> Result<u32, InputError> {
        let (token, line, name) = (self.tokens.next, self.tokens.line, self.name("a node")?);
        self.node(token, &name, line)
    }

    /// Adds the node whose name was just taken to the open subgraphs, and passes over its port.
    fn node(&mut self, token: Token<'_>, name: &str, line: usize) -> Result<u32, InputError> {
        if matches!(token, Token::Word(_)) && self.graph.warnings.is_empty() && !is_one_name(name) {
            self.graph.warnings.push(format!(
                "line {line}: {} is taken as one node, but Graphviz splits such names; quote them",
                quote(name)
            ));
        }
        while self.tokens.take_mark(':')? {
            self.name("a port")?;
        }
        let node = self.graph.node(name, line)?;
        self.open[1..].iter().for_each(|group| _ = group.borrow_mut().nodes.insert(node));
        Ok(node)
    }

    /// Says whether there were any.
    fn attributes(&mut self) -> Result<bool, InputError> {
        let has_any = self.tokens.next == Token::Mark('[');
        while self.tokens.take_mark('[')? {
            while !self.tokens.take_mark(']')? {
                if matches!(self.tokens.next, Token::End | Token::Edge | Token::Mark('[' | '}')) {
                    return Err(self.expected("`]`"));
                }
                self.tokens.take()?;
            }
        }
        Ok(has_any)
    }
}
