//! Graphviz DOT: a whole graph, or the bare statements that LUNES loads. Attributes are passed over.

use super::GraphBuilder;
use super::dot_tokens::{Token, Tokens};
use crate::input::InputError;

const HEADERS: &[&str] = &["strict", "graph", "digraph"];
const MOST_DEPTH: usize = 32;

/// Goes by how the first statement begins.
pub(super) fn is_dot(text: &str) -> bool {
    let Ok(mut tokens) = Tokens::new(text) else { return false };
    let (first, line) = (tokens.next, tokens.line);
    let mut next = || tokens.take().map(|_| (tokens.next, tokens.line)).ok();
    match [next(), next(), next()] {
        [Some((Token::Edge, _)), ..] => matches!(first, Token::Word(_) | Token::Quoted(_)),
        [
            Some((Token::Mark(';'), _)),
            Some((_, later)),
            Some((Token::Edge | Token::Mark(';'), _)),
        ] if later > line => true,
        // In an edge list, a brace after two nodes opens networkx's data.
        following if first.is_keyword(HEADERS) => {
            following.iter().flatten().any(|&(token, _)| token == Token::Mark('{'))
        }
        _ => false,
    }
}

pub(super) fn read(text: &str, graph: &mut GraphBuilder) -> Result<(), InputError> {
    let tokens = Tokens::new(text)?;
    let is_bare = !tokens.next.is_keyword(HEADERS);
    let mut reader = Reader { tokens, graph, is_bare };
    if is_bare {
        reader.statements(0)?;
    } else {
        while reader.tokens.next.is_keyword(HEADERS) {
            reader.tokens.take()?;
        }
        reader.block(0)?;
        reader.tokens.take_mark(';')?;
    }
    if reader.tokens.next == Token::End { Ok(()) } else { Err(reader.expected("no more")) }
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    graph: &'a mut GraphBuilder,
    is_bare: bool,
}

impl<'a> Reader<'a> {
    fn expected(&self, what: &str) -> InputError {
        let Tokens { next, line, last_line, .. } = self.tokens;
        InputError::new(format!("expected {what}, found {}", next.describe()))
            .at_line(if next == Token::End { last_line } else { line })
    }

    fn name(&mut self, what: &str) -> Result<&'a str, InputError> {
        match self.tokens.next {
            Token::Word(name) | Token::Quoted(name) => self.tokens.take().map(|_| name),
            _ => Err(self.expected(what)),
        }
    }

    fn mark(&mut self, mark: char) -> Result<(), InputError> {
        if self.tokens.take_mark(mark)? { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// Statements in braces, perhaps after a name. Gives the nodes that they name.
    fn block(&mut self, depth: usize) -> Result<Vec<u32>, InputError> {
        if depth > MOST_DEPTH {
            return Err(self.expected(&format!("at most {MOST_DEPTH} levels of subgraphs")));
        }
        if self.tokens.next != Token::Mark('{') {
            self.name("`{`")?;
        }
        self.mark('{')?;
        let nodes = self.statements(depth)?;
        self.mark('}').map(|()| nodes)
    }

    fn statements(&mut self, depth: usize) -> Result<Vec<u32>, InputError> {
        let mut nodes = Vec::new();
        while !matches!(self.tokens.next, Token::End | Token::Mark('}')) {
            let is_edge = self.statement(depth, &mut nodes)?;
            let is_closed = self.tokens.take_mark(';')? || self.tokens.take_mark(',')?;
            // DOT needs no semicolons, but without these rules any prose would be a list of nodes.
            let Tokens { next, line, last_line, .. } = self.tokens;
            let runs_on = line == last_line && matches!(next, Token::Word(_) | Token::Quoted(_));
            if !is_closed && !is_edge && depth == 0 && (self.is_bare || runs_on) {
                let cause = "this is no edge: expected one such as `1 -- 2;`";
                return Err(InputError::new(cause).at_line(last_line));
            }
            if depth == 0 {
                nodes.clear();
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        Ok(nodes)
    }

    /// Says whether it was more than a lone node.
    fn statement(&mut self, depth: usize, nodes: &mut Vec<u32>) -> Result<bool, InputError> {
        if self.tokens.next.is_keyword(&["graph", "node", "edge"]) {
            self.tokens.take()?;
            return if self.attributes()? { Ok(true) } else { Err(self.expected("`[`")) };
        }
        let (mut left, mut is_more) = (self.operand(depth)?, false);
        nodes.extend(&left);
        while self.tokens.next == Token::Edge {
            let line = self.tokens.line;
            self.tokens.take()?;
            if self.is_bare && self.tokens.line > line {
                return Err(InputError::new("this edge has no second node").at_line(line));
            }
            let right = self.operand(depth)?;
            for &one in &left {
                right.iter().try_for_each(|&other| self.graph.edge(one, other, line))?;
            }
            nodes.extend(&right);
            (left, is_more) = (right, true);
        }
        Ok(self.attributes()? || is_more || left.len() != 1)
    }

    /// A node, a subgraph's nodes, or none for a setting such as `rankdir = LR`.
    fn operand(&mut self, depth: usize) -> Result<Vec<u32>, InputError> {
        if self.tokens.next.is_keyword(&["subgraph"]) {
            self.tokens.take()?;
            return self.block(depth + 1);
        } else if self.tokens.next == Token::Mark('{') {
            return self.block(depth + 1);
        }
        let (line, name) = (self.tokens.line, self.name("a node")?);
        if self.tokens.take_mark('=')? {
            return self.name("a value").map(|_| Vec::new());
        }
        while self.tokens.take_mark(':')? {
            self.name("a port")?;
        }
        Ok(vec![self.graph.node(&name.replace("\\\"", "\""), line)?])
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
