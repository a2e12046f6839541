//! The kinds, scenarios, experiments and safeguards that have names.

use std::sync::Arc;

use sandtable_sim::actor::Safeguard;
use sandtable_sim::input::InputError;

use crate::{Keys, Kind};

/// A catalogue's contents, which each application adds itself to. A new name replaces an old one.
#[derive(Clone, Default)]
#[must_use]
pub struct Registry {
    pub kinds: Vec<Registered>,
    pub scenarios: Vec<BuiltIn>,
    pub experiments: Vec<BuiltIn>,
    pub safeguards: Vec<Safeguard>,
    /// The Rust expression that makes it, for a test that is to be pasted.
    pub expression: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Registered {
    pub name: &'static str,
    pub other_tables: &'static [&'static str],
    pub is_world: bool,
    pub read: fn(&Keys) -> Result<Arc<dyn Kind>, InputError>,
}

/// A scenario or an experiment that can be run by name.
///
/// ```
/// let catalogue = sandtable::scenario::Catalogue::default();
/// let lookup = catalogue.scenarios().iter().find(|it| it.name == "lookup").unwrap();
/// assert!(lookup.summary().starts_with("Lookups") && lookup.text.contains("[lookup]"));
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BuiltIn {
    /// Its name.
    pub name: &'static str,
    /// Its file, in TOML.
    pub text: &'static str,
}

impl BuiltIn {
    /// The comment on its first line, which says what it does.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().and_then(|line| line.strip_prefix("# ")).unwrap_or_default()
    }
}

impl Registry {
    pub fn kind<K: Kind>(mut self, name: &'static str) -> Self {
        let read = |keys: &Keys| Ok(Arc::new(K::read(keys)?) as _);
        self.kinds.retain(|kind| kind.name != name);
        self.kinds.push(Registered {
            name,
            other_tables: K::other_tables(),
            is_world: K::is_world(),
            read,
        });
        self
    }

    pub fn scenario(mut self, name: &'static str, text: &'static str) -> Self {
        put(&mut self.scenarios, BuiltIn { name, text });
        self
    }

    pub fn experiment(mut self, name: &'static str, text: &'static str) -> Self {
        put(&mut self.experiments, BuiltIn { name, text });
        self
    }

    pub fn with_safeguards(mut self, safeguards: &[Safeguard]) -> Self {
        for &new in safeguards {
            if self.safeguards.iter().all(|old| old.name() != new.name()) {
                self.safeguards.push(new);
            }
        }
        self
    }
}

fn put(list: &mut Vec<BuiltIn>, new: BuiltIn) {
    list.retain(|old| old.name != new.name);
    list.push(new);
}
