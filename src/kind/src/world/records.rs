//! Writes a world's records, and reads the inputs among them back.

use std::cell::RefCell;
use std::collections::BTreeSet;

use sandtable_protocols::world::facts::{Closed, Computed};
use sandtable_protocols::world::{Entity, Input, Region};
use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::input::{Document, InputError};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::Records;
use crate::outputs::RECORDS_FORMAT;

#[derive(Serialize)]
#[serde(tag = "record", rename_all = "lowercase")]
enum Record<'a, E> {
    Step { peer: PeerId, region: Region, step: u32, entities: &'a [E] },
    Input { player: u32, number: u32, step: u32, entity: &'a E },
}

/// Each input is written once, though several peers tell of it.
pub(super) fn recorder<E: Entity>() -> impl Fn(&mut Records, PeerId, &Fact) {
    let written = RefCell::new(BTreeSet::new());
    move |records, peer, fact| {
        if let Some(&Computed::<E> { region, step, ref entities, .. }) = fact.get() {
            records.write(Record::Step { peer, region, step, entities });
        } else if let Some(&Closed::<E> { step, ref inputs, .. }) = fact.get() {
            for &Input { player, number, ref entity, .. } in inputs {
                if written.borrow_mut().insert((player, number, step)) {
                    records.write(Record::Input { player, number, step, entity });
                }
            }
        }
    }
}

/// The lines of a file of records that are inputs, each with its number.
#[derive(Clone)]
pub struct InputLines {
    name: String,
    lines: Vec<(usize, String)>,
}

#[derive(Deserialize)]
struct Head {
    record: String,
    format: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct InputRecord<E> {
    #[serde(rename = "t")]
    _time: Option<IgnoredAny>,
    #[serde(rename = "record")]
    _record: IgnoredAny,
    #[serde(rename = "format")]
    _format: Option<IgnoredAny>,
    player: u32,
    number: u32,
    step: u32,
    entity: E,
}

impl InputLines {
    pub fn parse(name: &str, text: &str) -> Result<Self, InputError> {
        let mut found = Self { name: name.to_owned(), lines: Vec::new() };
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            let unread = |error| format!("this is no line of a `--records` file: {error} of it");
            let Head { record, format } =
                serde_json::from_str(line).map_err(|it| found.error(number, unread(it)))?;
            match &*record {
                _ if format > Some(RECORDS_FORMAT) => {
                    return Err(
                        found.error(number, "these records are from a later release of Sandtable")
                    );
                }
                "input" => found.lines.push((number, line.to_owned())),
                "step" => {}
                other => {
                    return Err(found.error(number, format!("a world has no record `{other}`")));
                }
            }
        }
        Ok(found)
    }

    fn error(&self, line: usize, cause: impl Into<String>) -> InputError {
        InputError::new(cause).in_file(&self.name).at_line(line)
    }

    /// The file, without the steps that make it long.
    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|(_, line)| [line, "\n"]).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(super) fn read<E: DeserializeOwned>(&self) -> Result<Vec<(u32, Input<E>)>, InputError> {
        let read = |(place, line): &(usize, String)| {
            let record = Document::from_json(&self.name, line).and_then(|it| it.parse_except(&[]));
            let words = |it: InputError| {
                it.key().map(|key| format!("{key}: ")).unwrap_or_default() + it.cause()
            };
            let InputRecord { player, number, step, entity, .. } =
                record.map_err(|it| self.error(*place, words(it)))?;
            Ok((step, Input::new(player, number, entity)))
        };
        self.lines.iter().map(read).collect()
    }
}
