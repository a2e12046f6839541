//! A fault's `on` table.

use sandtable_sim::input::{InputError, Span, suggest};
use sandtable_sim::sim::Trigger;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Vocabulary;

pub const PASTRY_MESSAGES: &[&str] = &[
    "Data",
    "Datagram",
    "Ping",
    "Ack",
    "Routed",
    "Direct",
    "Seek",
    "Here",
    "Join",
    "Welcome",
    "Ready",
    "Hello",
    "Leaves",
    "Heartbeat",
    "Obituary",
    "Goodbye",
    "Scout",
    "Introduce",
    "AskRow",
    "Row",
];

pub const SCRIBE_MESSAGES: &[&str] =
    &["Scribe", "App", "Publish", "Forward", "Graft", "Grafted", "Prune", "Keep"];

pub const OVERLAY_FACTS: &[(&str, &[&str])] =
    &[("Joined", &[]), ("Founded", &[]), ("Arrived", &["key"]), ("Suspected", &[])];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TriggerKeys {
    message: Option<String>,
    observation: Option<String>,
    #[serde(default)]
    with: Map<String, Value>,
    from: Option<u32>,
    to: Option<u32>,
    nth: Option<u32>,
    after: Option<Span>,
}

impl TriggerKeys {
    pub fn build(&self, vocabulary: &Vocabulary) -> Result<Trigger, InputError> {
        let trigger = match (&self.message, &self.observation) {
            (Some(_), None) if !self.with.is_empty() => {
                return Err(InputError::at_key(
                    "with",
                    "only an observation's fields can be matched",
                ));
            }
            (Some(path), None) => {
                let known = &vocabulary.messages;
                let variants = path.split("::").map(|variant| spell("message", variant, known));
                Trigger::message_named(&variants.collect::<Result<Vec<_>, _>>()?.join("::"))
            }
            (None, Some(name)) => self.on_observation(name, &vocabulary.facts)?,
            (None, None) if self.nth.is_some() && self.with.is_empty() => Trigger::any_message(),
            _ => return Err(InputError::new("needs either `message` or `observation`")),
        };
        let trigger = self.from.into_iter().fold(trigger, Trigger::from);
        let trigger = self.to.into_iter().fold(trigger, Trigger::to);
        Ok(trigger
            .nth(self.nth.unwrap_or(1))
            .after(self.after.map(|span| span.0).unwrap_or_default()))
    }

    fn on_observation(
        &self,
        name: &str,
        facts: &[(&'static str, &[&'static str])],
    ) -> Result<Trigger, InputError> {
        let name = spell("observation", name, &Vec::from_iter(facts.iter().map(|fact| fact.0)))?;
        let fields = Vec::from_iter(
            facts.iter().filter(|fact| fact.0 == name).flat_map(|fact| fact.1).copied(),
        );
        let mut wanted = Vec::new();
        for (field, value) in &self.with {
            if fields.is_empty() {
                return Err(InputError::at_key("with", format!("`{name}` has no fields to match")));
            }
            wanted.push((spell(&format!("with.{field}"), field, &fields)?, value.clone()));
        }
        Ok(Trigger::any_observation(move |fact| {
            let matches = |found: Value| wanted.iter().all(|(field, value)| found[field] == *value);
            fact.name() == name
                && (wanted.is_empty() || serde_json::to_value(fact).is_ok_and(matches))
        }))
    }
}

/// The known name that a word spells, in any letter case.
fn spell(key: &str, word: &str, known: &[&'static str]) -> Result<&'static str, InputError> {
    known.iter().copied().find(|name| name.eq_ignore_ascii_case(word)).ok_or_else(|| {
        InputError::at_key(
            key,
            format!("unknown name {word:?}; {}", suggest(word, known.iter().copied())),
        )
    })
}
