//! Packs the log's rows for `web/log.js`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::trace::log::{Kind, Log};
use crate::trace::value::{Field, Value};

/// Each text stands once, and is referred to by its place.
#[derive(Default)]
struct Texts<'a> {
    all: Vec<Cow<'a, str>>,
    places: BTreeMap<Cow<'a, str>, u64>,
}

impl<'a> Texts<'a> {
    fn place(&mut self, text: impl Into<Cow<'a, str>>) -> u64 {
        *self.places.entry(text.into()).or_insert_with_key(|text| {
            self.all.push(text.clone());
            self.all.len() as u64 - 1
        })
    }
}

/// Each row is nine numbers. A state's size is the place of its table, in which each field has a
/// path, a text before and a text after.
pub(super) fn pack(log: &Log, left_out: &mut Vec<String>) -> Json {
    let kept = log.rows();
    let (mut texts, mut tables, mut places) = (Texts::default(), Vec::new(), BTreeMap::new());
    let mut numbers = Vec::with_capacity(9 * kept.len());
    let (mut serial, mut at) = (0, 0);
    for row in kept.iter().filter(|row| !matches!(row.kind, Kind::Fault | Kind::Repair)) {
        let [label, text] = [&row.label, &row.text].map(|text| texts.place(text));
        let table = row.state.as_ref().map(|state @ [before, after]| {
            *places.entry(state).or_insert_with(|| {
                let fields = Value::of(before).beside(&Value::of(after)).into_iter();
                tables.push(Vec::from_iter(fields.flat_map(|Field { path, before, after }| {
                    [texts.place(path), texts.place(before), texts.place(after)]
                })));
                tables.len() as u64 - 1
            })
        });
        // The test, whose number is the largest, becomes 0.
        let [peer, other] = [row.peer, row.other].map(|peer| peer.0.wrapping_add(1).into());
        let back = row.cause.map_or(0, |cause| row.serial - cause);
        let (skip, wait) = (row.serial - serial, row.at.0.saturating_sub(at));
        let size = table.unwrap_or(row.size);
        numbers.extend([skip, wait, row.kind as u64, peer, other, back, label, text, size]);
        (serial, at) = (row.serial, at + wait);
    }
    left_out.extend(log.left_out(kept.len()));
    json!({"rows": numbers, "texts": texts.all, "states": tables, "thinned": log.thinned()})
}
