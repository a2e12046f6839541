//! The scenarios and safeguards that ship with the crate.

use crate::actor::Safeguard;
use crate::{overlay, world};

/// A scenario that can be run by name.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BuiltIn {
    /// Its name.
    pub name: &'static str,
    /// Its file, in TOML.
    pub text: &'static str,
}

impl BuiltIn {
    /// The built-in scenario with this name.
    pub fn named(name: &str) -> Option<Self> {
        BUILT_IN.iter().copied().find(|scenario| scenario.name == name)
    }

    /// One line on what it does.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}

macro_rules! built_in {
    ($($name:literal),*) => {
        &[$(BuiltIn { name: $name, text: include_str!(concat!("builtin/", $name, ".toml")) }),*]
    };
}

/// Every built-in scenario.
pub const BUILT_IN: &[BuiltIn] = built_in!("battle", "skirmish", "waterloo", "lookup", "multicast");

/// Every safeguard that a scenario can turn off.
pub fn safeguards() -> impl Iterator<Item = Safeguard> {
    overlay::safeguards::ALL.iter().chain(world::safeguards::ALL).copied()
}
