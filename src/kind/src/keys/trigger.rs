//! A fault's `on` table.

use sandtable_sim::input::{InputError, Span};
use sandtable_sim::sim::Trigger;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Vocabulary;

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
            (Some(path), None) => vocabulary.on_message(path)?,
            (None, Some(name)) => vocabulary.on_observation(name, &self.with)?,
            (None, None) if self.nth.is_some() && self.with.is_empty() => Trigger::any_message(),
            _ => return Err(InputError::new("needs either `message` or `observation`")),
        };
        let trigger = self.from.into_iter().fold(trigger, Trigger::from);
        let trigger = self.to.into_iter().fold(trigger, Trigger::to);
        Ok(trigger
            .nth(self.nth.unwrap_or(1))
            .after(self.after.map(|span| span.0).unwrap_or_default()))
    }
}
