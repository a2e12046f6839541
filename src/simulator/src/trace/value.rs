//! `Debug` text as a tree, so that a long value can be shortened, and two can be compared.

use std::collections::{BTreeMap, BTreeSet};

/// A value this short is shown whole or not at all.
const ATOM_BYTES: usize = 24;
const MOST_DEPTH: usize = 40;
/// Of one collection, only so many members are considered for a gist.
const MOST_MEMBERS: usize = 300;
/// Of those that rank first, so many are tried.
const MOST_TRIED: usize = 60;

/// Any text is one. What does not look like Rust has no fields, and a cut-off value has fewer.
pub(super) struct Value<'a> {
    text: &'a str,
    /// What stands before its bracket.
    name: &'a str,
    brackets: [char; 2],
    fields: Vec<(Option<&'a str>, Value<'a>)>,
}

/// A part of two values, which is empty on the side that lacks it.
#[derive(Debug, PartialEq)]
pub(super) struct Field<'a> {
    pub path: String,
    pub before: &'a str,
    pub after: &'a str,
}

impl<'a> Value<'a> {
    pub fn of(text: &'a str) -> Self {
        let (value, rest) = Self::read(text, 0);
        if rest.is_empty() { value } else { Self::plain(text) }
    }

    fn plain(text: &'a str) -> Self {
        Self { text, name: text, brackets: [' '; 2], fields: Vec::new() }
    }

    /// The value with which a text begins, and the rest.
    fn read(text: &'a str, depth: usize) -> (Self, &'a str) {
        let (text, mut value) = (text.trim_start(), None);
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            let close = match next {
                ')' | ']' | '}' => break,
                ',' | ':' if rest[1..].starts_with(char::is_whitespace) => break,
                '(' if depth < MOST_DEPTH => ')',
                '[' if depth < MOST_DEPTH => ']',
                '{' if depth < MOST_DEPTH => '}',
                _ => {
                    rest = &rest[literal_bytes(rest).unwrap_or(next.len_utf8())..];
                    continue;
                }
            };
            let name = text[..text.len() - rest.len()].trim_end();
            let (fields, after) = Self::read_fields(&rest[1..], depth + 1);
            rest = after;
            value = Some(Self { text: "", name, brackets: [next, close], fields });
        }
        let text = text[..text.len() - rest.len()].trim_end();
        (Self { text, ..value.unwrap_or_else(|| Self::plain(text)) }, rest)
    }

    fn read_fields(mut rest: &'a str, depth: usize) -> (Vec<(Option<&'a str>, Self)>, &'a str) {
        let (mut fields, mut key) = (Vec::new(), None);
        loop {
            let (value, after) = Self::read(rest, depth);
            rest = after.get(1..).unwrap_or_default();
            if after.starts_with(':') {
                key = Some(value.text);
                continue;
            }
            fields.extend((!value.text.is_empty()).then_some((key.take(), value)));
            if !after.starts_with(',') {
                return (fields, rest);
            }
        }
    }

    /// The variant or the type that it is.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// For each message of a type path, its innermost variant, where its news usually is.
    pub fn cores(&self, type_path: &str) -> Vec<&Self> {
        if is_wrapped_plainly(self.text, type_path) {
            return vec![self];
        }
        let names = Vec::from_iter(type_path.split(" + ").filter_map(|it| it.rsplit("::").next()));
        let mut cores = Vec::new();
        self.find(&names, &mut cores);
        if cores.is_empty() { vec![self] } else { cores }
    }

    fn find<'b>(&'b self, names: &[&str], found: &mut Vec<&'b Self>) {
        if names.get(found.len()) == Some(&self.name) {
            return found.push(self.wrapped().filter(|it| it.name == self.name).unwrap_or(self));
        }
        self.fields.iter().for_each(|(_, field)| field.find(names, found));
    }

    fn wrapped(&self) -> Option<&Self> {
        let [(None, inner)] = &self.fields[..] else { return None };
        (self.brackets[0] == '(' && inner.name.starts_with(char::is_uppercase)).then_some(inner)
    }

    /// Without the variants in which layers wrap it.
    pub fn unwrapped(&self) -> &Self {
        self.wrapped().map_or(self, Self::unwrapped)
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    fn is_atom(&self) -> bool {
        self.fields.is_empty() || self.text.len() <= ATOM_BYTES
    }

    fn path_of(&self, path: &str, place: usize) -> String {
        match (self.fields[place].0, self.brackets[0]) {
            (Some(key), _) if self.name.is_empty() => format!("{path}[{key}]"),
            (Some(key), _) if path.is_empty() => key.to_owned(),
            (Some(key), _) => format!("{path}.{key}"),
            (None, '(') if self.fields.len() == 1 => path.to_owned(),
            (None, '(') => format!("{path}.{place}"),
            (None, _) => format!("{path}[{place}]"),
        }
    }

    /// Its smallest parts in order, each with its path and its depth.
    fn atoms(&self, path: &str, depth: usize, all: &mut Vec<(String, usize, &'a str)>) {
        if self.is_atom() && (depth > 0 || self.fields.is_empty()) {
            return all.push((path.to_owned(), depth, self.text));
        }
        for (place, (_, field)) in self.fields.iter().enumerate().take(MOST_MEMBERS) {
            field.atoms(&self.path_of(path, place), depth + 1, all);
        }
    }

    /// Its text, in about so many bytes. It keeps the fields in which it differs from the first
    /// set of `rivals`, then from the next, and then the outermost.
    pub fn gist(&self, most_bytes: usize, rivals: &[Vec<&Value>]) -> String {
        if self.text.len() <= most_bytes || self.fields.is_empty() {
            return clipped(self.text, most_bytes);
        }
        let mut atoms = Vec::new();
        self.atoms("", 0, &mut atoms);
        // For each atom, the first set of rivals in which one differs there.
        let mut ranks = vec![rivals.len(); atoms.len()];
        for (rank, rival) in
            rivals.iter().enumerate().flat_map(|(rank, set)| set.iter().map(move |it| (rank, it)))
        {
            let mut theirs = Vec::new();
            rival.atoms("", 0, &mut theirs);
            let theirs =
                BTreeMap::from_iter(theirs.into_iter().map(|(path, _, text)| (path, text)));
            for ((path, _, text), least) in atoms.iter().zip(&mut ranks) {
                *least = if theirs.get(path) == Some(text) { *least } else { rank.min(*least) };
            }
        }
        let mut order = Vec::from_iter(atoms.iter().zip(ranks));
        order.sort_by_key(|((_, depth, _), rank)| (*rank, *depth));
        let (mut kept, mut gist) = (BTreeSet::new(), clipped(self.text, most_bytes));
        for ((.., text), _) in order.into_iter().take(MOST_TRIED) {
            kept.insert(text.as_ptr());
            match self.keeping(&kept, true) {
                Some(longer) if longer.len() <= most_bytes => gist = longer,
                _ => _ = kept.remove(&text.as_ptr()),
            }
        }
        gist
    }

    fn around(&self, fields: &str) -> String {
        match (self.brackets, self.name) {
            (['{', _], name) if !name.is_empty() => format!("{name} {{ {fields} }}"),
            ([open, close], name) => format!("{name}{open}{fields}{close}"),
        }
    }

    /// `kept` has where the atoms to keep begin. `None` if that leaves nothing.
    fn keeping(&self, kept: &BTreeSet<*const u8>, is_root: bool) -> Option<String> {
        if self.is_atom() && !is_root {
            return kept.contains(&self.text.as_ptr()).then(|| clipped(self.text, 2 * ATOM_BYTES));
        }
        let mut parts = Vec::new();
        for (key, field) in &self.fields {
            match (key, field.keeping(kept, false)) {
                (Some(key), Some(text)) => parts.push(format!("{key}: {text}")),
                (None, Some(text)) => parts.push(text),
                // Where fields have no names, their places must still show.
                (None, None) if parts.last().is_none_or(|it| it != "..") => parts.push("..".into()),
                _ => {}
            }
        }
        if parts.iter().all(|part| part == "..") {
            return None;
        }
        if parts.len() < self.fields.len() && self.fields[0].0.is_some() {
            parts.push("..".into());
        }
        Some(self.around(&parts.join(", ")))
    }

    /// All of two values side by side, in parts that are opened as far as they differ.
    pub fn beside(&self, after: &Self) -> Vec<Field<'a>> {
        let mut fields = Vec::new();
        self.compare(after, String::new(), &mut fields);
        fields
    }

    /// A `HashMap` may print the same entries in another order.
    fn is_same_as(&self, other: &Self) -> bool {
        let form = |it: &Self| (it.name, it.brackets, it.fields.len(), it.text.len());
        if self.text == other.text || self.fields.is_empty() || form(self) != form(other) {
            return self.text == other.text;
        }
        let [mut ours, mut theirs] = [self, other].map(|it| Vec::from_iter(&it.fields));
        if (self.name, self.brackets[0]) == ("", '{') {
            [&mut ours, &mut theirs]
                .into_iter()
                .for_each(|it| it.sort_by_key(|(key, field)| (*key, field.text)));
        }
        ours.iter().zip(theirs).all(|(one, other)| one.0 == other.0 && one.1.is_same_as(&other.1))
    }

    fn compare(&self, after: &Self, path: String, all: &mut Vec<Field<'a>>) {
        let is_alike = (self.name, self.brackets) == (after.name, after.brackets);
        let is_root = path.is_empty() && !after.fields.is_empty();
        let before = if self.is_same_as(after) { after.text } else { self.text };
        let is_opened = before != after.text && !(self.is_atom() && after.is_atom());
        if !is_alike || !(is_root || is_opened) {
            return all.push(Field { path, before, after: after.text });
        }
        // The members of a set have no keys, and their places mean nothing.
        let key_of = |(place, (key, field)): (usize, &(Option<&'a str>, Self))| {
            key.or((self.brackets[0] == '{').then_some(field.text)).ok_or(place)
        };
        let mut earlier = BTreeMap::from_iter(self.fields.iter().enumerate().map(key_of).zip(0..));
        for (place, (_, field)) in after.fields.iter().enumerate() {
            let path = after.path_of(&path, place);
            match earlier.remove(&key_of((place, &after.fields[place]))) {
                Some(old) => {
                    let (_, old): &(_, Self) = &self.fields[old];
                    old.compare(field, path, all);
                }
                None => all.push(Field { path, before: "", after: field.text }),
            }
        }
        for old in earlier.into_values() {
            let before = self.fields[old].1.text;
            all.push(Field { path: self.path_of(&path, old), before, after: "" });
        }
    }
}

/// `Propose(Add(1))` is no mere `Add`, where `Data { body: Hello }` is a `Hello`.
pub(super) fn is_wrapped_plainly(text: &str, type_path: &str) -> bool {
    type_path.contains("::") && text.starts_with(&type_path.replacen("::", "(", 1))
}

/// The length of the string or the character with which a text begins, quotes included.
fn literal_bytes(text: &str) -> Option<usize> {
    let quote = text.chars().next().filter(|it| matches!(it, '"' | '\''))?;
    let mut is_escaped = true;
    let ends = |&(_, it): &(usize, char)| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = it == '\\' && !was_escaped;
        it == quote && !was_escaped
    };
    let most = if quote == '"' { usize::MAX } else { 4 };
    text.char_indices().take(most).find(ends).map(|(place, _)| place + 1)
}

/// On one line.
fn clipped(text: &str, most_bytes: usize) -> String {
    let end = text.char_indices().map(|(place, _)| place).find(|&place| place >= most_bytes);
    let text = end.map_or_else(|| text.to_owned(), |end| format!("{}…", &text[..end]));
    text.replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn append(round: u32, value: u32) -> String {
        format!(
            "Raft(Append {{ term: 1, previous_term: 1, note: \"a, b: (\", \
             entries: [Entry {{ term: 1, item: Put({value}) }}], round: {round} }})"
        )
    }

    #[test]
    fn a_gist_keeps_what_differs_however_late_it_stands() {
        let gist = |rival: String| {
            let own = append(7, 5);
            let [own, rival] = [&own, &rival].map(|text| Value::of(text));
            own.cores("Raft::Append")[0].gist(61, &[rival.cores("Raft::Append")])
        };
        assert_eq!(gist(append(8, 5)), "Raft(Append { term: 1, previous_term: 1, round: 7, .. })");
        assert_eq!(
            gist(append(7, 6)),
            "Raft(Append { entries: [Entry { item: Put(5), .. }], .. })"
        );
    }

    #[test]
    fn a_long_field_hides_no_other() {
        let [one, other] =
            [1, 2].map(|seq| format!("Chunk {{ data: {:?}, seq: {seq} }}", [0; 2000]));
        assert!(Value::of(&one).gist(40, &[vec![&Value::of(&other)]]).ends_with(", seq: 1 }"));
    }

    #[test]
    fn a_map_in_another_order_is_no_change_but_a_list_is() {
        let changes = |before, after| {
            Value::of(before).beside(&Value::of(after)).iter().any(|it| it.before != it.after)
        };
        assert!(!changes("Bank { got: {2: 7, 1: 7} }", "Bank { got: {1: 7, 2: 7} }"));
        assert!(changes("Bank { got: [1, 2, 3, 4] }", "Bank { got: [1, 3, 2, 4] }"));
    }

    #[test]
    fn a_comparison_opens_only_what_has_changed() {
        let before = "Node { role: Follower, log: [10000000, 20000000], seen: {@1: 1, @2: 1, @3: 1, @4: 1} }";
        let after = "Node { role: Follower, log: [10000000, 20000000, 3000000], seen: {@2: 2, @3: 1, @4: 1} }";
        let fields = Value::of(before).beside(&Value::of(after));
        assert_eq!(fields[0], Field { path: "role".into(), before: "Follower", after: "Follower" });
        let changed = fields.iter().filter(|it| it.before != it.after);
        assert_eq!(
            Vec::from_iter(changed.map(|it| (&*it.path, it.before, it.after))),
            [("log[2]", "", "3000000"), ("seen[@2]", "1", "2"), ("seen[@1]", "1", "")]
        );
    }

    #[test]
    fn any_text_has_a_gist_within_its_size() {
        let whole = append(7, 5) + " é'(' ) ] it's \"open" + &"[".repeat(100);
        for (start, _) in whole.char_indices() {
            for text in [&whole[..start], &whole[start..]] {
                let (value, other) = (Value::of(text), Value::of(&whole));
                assert!(value.gist(60, &[vec![&other]]).len() <= 64, "{text}");
                assert!(!value.beside(&other).is_empty());
            }
        }
    }
}
