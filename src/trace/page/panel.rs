//! Views that a kind adds to the page.

use std::io;

use serde::Serialize;
use serde_json::{Value, json};

use crate::actor::Message;
use crate::sim::{Sim, Tap};

/// The recorder behind a view of its own on a [`Page`](super::Page). It hears what the page hears,
/// and must bound its own memory.
pub trait Panel: Tap {
    /// What the page needs to draw it, once the run is over.
    fn figure(&self) -> Figure;
}

/// A panel's script and data.
#[must_use]
pub struct Figure {
    name: &'static str,
    pub(super) modules: Vec<(String, &'static str)>,
    data: serde_json::Result<Value>,
    pub(super) left_out: Vec<String>,
}

impl Figure {
    /// `script` is an ES module whose default export is called with the page and with `data`.
    /// `name` must differ from the other panels'.
    pub fn new(name: &'static str, script: &'static str, data: impl Serialize) -> Self {
        let data = serde_json::to_value(data);
        Self { name, modules: Vec::new(), data, left_out: Vec::new() }.module("panel.js", script)
    }

    /// Adds a module, which the script imports as `sandtable/NAME/FILE`.
    pub fn module(mut self, file: &str, script: &'static str) -> Self {
        self.modules.push((format!("sandtable/{}/{file}", self.name), script));
        self
    }

    /// Adds sentences to the page's list of what was left out.
    pub fn left_out(mut self, sentences: impl IntoIterator<Item = String>) -> Self {
        self.left_out.extend(sentences);
        self
    }

    pub(super) fn data(&self) -> io::Result<Value> {
        let unfit = |error| io::Error::other(format!("the panel `{}`: {error}", self.name));
        Ok(json!({"name": self.name, "data": self.data.as_ref().map_err(unfit)?}))
    }
}

pub(super) struct Maker(pub Box<dyn Fn() -> Box<dyn Panel>>);

impl<M: Message> Sim<M> {
    /// Adds a view to the [`Page`](super::Page) of this run. With no page, `make` is never called.
    pub fn panel<P: Panel>(&mut self, make: impl Fn() -> P + 'static) -> &mut Self {
        self.offer_to_taps(Maker(Box::new(move || Box::new(make()))));
        self
    }
}
