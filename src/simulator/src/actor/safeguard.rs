//! Switches for the mechanisms that protect invariants.

/// A mechanism that protects an invariant, and that a test can turn off to see a checker fire.
///
/// A protocol asks [`Turn::keeps`](super::Turn::keeps) at the one line where it matters.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::actor::{Recorder, Safeguard};
///
/// const DEDUPLICATE: Safeguard = Safeguard::new("deduplicate", "drops repeated requests");
/// assert_eq!(DEDUPLICATE.name(), "deduplicate");
/// assert_eq!(DEDUPLICATE.purpose(), "drops repeated requests");
///
/// // `Sim::disable` does the same for a whole run.
/// let mut recorder = Recorder::<(), ()>::new();
/// recorder.disable(DEDUPLICATE);
/// assert!(!recorder.context().keeps(DEDUPLICATE));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Safeguard {
    name: &'static str,
    purpose: &'static str,
}

impl Safeguard {
    /// A safeguard with its name in scenarios and one line on what it does.
    pub const fn new(name: &'static str, purpose: &'static str) -> Self {
        Self { name, purpose }
    }

    /// Its name in a scenario's `disable` list.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does.
    pub fn purpose(&self) -> &'static str {
        self.purpose
    }
}

/// Declares a constant for each of a room's safeguards, and `ALL`, so that none can be left out.
#[doc(hidden)]
#[macro_export]
macro_rules! safeguards {
    ($($constant:ident = $name:literal, $purpose:literal;)*) => {
        $(#[doc = concat!("`", $name, "`: ", $purpose, ".")]
        pub const $constant: $crate::actor::Safeguard =
            $crate::actor::Safeguard::new($name, $purpose);)*

        /// All of the safeguards in this module.
        pub const ALL: &[$crate::actor::Safeguard] = &[$($constant),*];
    };
}
