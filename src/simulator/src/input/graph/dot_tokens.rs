//! Splits DOT into names and marks.

use std::borrow::Cow;

use crate::input::InputError;
use crate::input::wording::quote;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A bare word or a number, which may be a keyword.
    Word(&'a str),
    /// What stood in quotes, with its escapes.
    Quoted(&'a str),
    /// What stood in angle brackets.
    Html(&'a str),
    /// `--` or `->`.
    Edge,
    Mark(char),
    End,
}

impl<'a> Token<'a> {
    /// The text of a quoted or an HTML string.
    pub fn string(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Quoted(text) if text.contains('\\') => Some(unescape(text).into()),
            Self::Quoted(text) | Self::Html(text) => Some(text.into()),
            _ => None,
        }
    }

    pub fn is_keyword(self, keywords: &[&str]) -> bool {
        matches!(self, Self::Word(word) if keywords.iter().any(|it| it.eq_ignore_ascii_case(word)))
    }

    pub fn describe(self) -> String {
        match self {
            Self::Word(name) | Self::Quoted(name) | Self::Html(name) => quote(name),
            Self::Edge => "an edge's sign".to_owned(),
            Self::Mark(mark) => quote(&mark.to_string()),
            Self::End => "the end of the file".to_owned(),
        }
    }
}

/// Only a quote and a line's end can be escaped. Two backslashes stay two.
fn unescape(text: &str) -> String {
    let parts = text.split("\\\\").map(|part| part.replace("\\\"", "\"").replace("\\\n", ""));
    Vec::from_iter(parts).join("\\\\")
}

/// Whether Graphviz takes a bare word for one name. It splits `2a` and `10.0.0.1`.
pub(super) fn is_one_name(word: &str) -> bool {
    let digits = word.strip_prefix('-').unwrap_or(word);
    if digits.starts_with(|it: char| it.is_ascii_digit() || it == '.') {
        digits.replacen('.', "", 1).bytes().all(|it| it.is_ascii_digit())
    } else {
        !word.contains('.')
    }
}

pub(super) struct Tokens<'a> {
    rest: &'a str,
    rest_line: usize,
    /// The token that is to be taken next, and its line.
    pub next: Token<'a>,
    pub line: usize,
    /// The line of the last one taken.
    pub last_line: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self, InputError> {
        let mut tokens = Self { rest: text, rest_line: 1, next: Token::End, line: 1, last_line: 1 };
        tokens.take()?;
        Ok(tokens)
    }

    pub fn take(&mut self) -> Result<Token<'a>, InputError> {
        self.skip_comments()?;
        self.last_line = std::mem::replace(&mut self.line, self.rest_line);
        let (token, length) = self.scan()?;
        self.advance(length);
        Ok(std::mem::replace(&mut self.next, token))
    }

    /// Takes the next token if it is this mark.
    pub fn take_mark(&mut self, mark: char) -> Result<bool, InputError> {
        if self.next == Token::Mark(mark) { self.take().map(|_| true) } else { Ok(false) }
    }

    fn advance(&mut self, length: usize) {
        self.rest_line += self.rest[..length].matches('\n').count();
        self.rest = &self.rest[length..];
    }

    fn unclosed(&self, what: &str) -> InputError {
        InputError::new(format!("this {what} is never closed")).at_line(self.rest_line)
    }

    fn skip_comments(&mut self) -> Result<(), InputError> {
        loop {
            self.advance(self.rest.len() - self.rest.trim_start().len());
            if let Some(inside) = self.rest.strip_prefix("/*") {
                self.advance(inside.find("*/").ok_or_else(|| self.unclosed("comment"))? + 4);
            } else if self.rest.starts_with("//") || self.rest.starts_with('#') {
                self.advance(self.rest.find('\n').unwrap_or(self.rest.len()));
            } else {
                return Ok(());
            }
        }
    }

    /// The token at the start of the rest, and its length.
    fn scan(&self) -> Result<(Token<'a>, usize), InputError> {
        let rest = self.rest;
        let is_word = |it: char| it.is_alphanumeric() || "_.".contains(it) || !it.is_ascii();
        let is_word = |it: char| is_word(it) && !it.is_whitespace();
        let Some(first) = rest.chars().next() else { return Ok((Token::End, 0)) };
        let after = &rest[first.len_utf8()..];
        let is_numeral = |it: char| it.is_ascii_digit() || it == '.';
        let (mut is_escaped, mut depth) = (false, 1);
        let close = match first {
            '-' if after.starts_with(['-', '>']) => return Ok((Token::Edge, 2)),
            '"' => after.find(|it| {
                let closes = it == '"' && !is_escaped;
                is_escaped = it == '\\' && !is_escaped;
                closes
            }),
            '<' => after.find(|it| {
                depth += i64::from(it == '<') - i64::from(it == '>');
                depth == 0
            }),
            _ if is_word(first) || first == '-' && after.starts_with(is_numeral) => {
                let length = rest.len() - after.trim_start_matches(is_word).len();
                return Ok((Token::Word(&rest[..length]), length));
            }
            _ => return Ok((Token::Mark(first), first.len_utf8())),
        };
        let close = close.ok_or_else(|| self.unclosed("name"))?;
        let token = if first == '<' { Token::Html } else { Token::Quoted };
        Ok((token(&after[..close]), close + 2))
    }
}
