//! Observations, as monitors and traces receive them.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::fmt::{self, Debug};

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::{Digest, mix, short_type_name};

trait Content: Any + Debug + erased_serde::Serialize {}
impl<F: Any + Debug + Serialize> Content for F {}

/// Something that a peer observed, of any type.
///
/// ```
/// # use sandtable::{PeerId, actor::Fact, check::{Check, Monitor}};
#[doc = crate::actor::countdown!()]
/// struct Log(Vec<String>);
///
/// impl Monitor for Log {
///     fn on_fact(&mut self, _check: &mut Check, peer: PeerId, fact: &Fact) {
///         if let Some(number) = fact.get::<u32>() {
///             self.0.push(format!("{peer} saw the {} {number}", fact.name()));
///         }
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(2, Countdown::new);
/// sim.monitor(Log(Vec::new())).inject(0, 1);
/// sim.run().assert_pass();
/// assert_eq!(sim.monitor_mut::<Log>().unwrap().0[1], "peer 1 saw the u32 0");
/// ```
pub struct Fact {
    content: Box<dyn Content>,
    /// Every monitor asks every fact for several types, so the answer is kept at hand.
    type_id: TypeId,
    type_name: &'static str,
    hash: u64,
    pub(crate) evidence: Evidence,
    pub(crate) was_read: Cell<bool>,
}

/// The names of types and their hashes, which are slow to work out for every observation.
#[derive(Default)]
pub(crate) struct Namebook(FxHashMap<TypeId, (&'static str, u64)>);

impl Namebook {
    #[inline]
    pub fn fact<F: Any + Debug + Serialize>(&mut self, content: F) -> Fact {
        Fact::named(self.name(TypeId::of::<F>(), short_type_name::<F>), content)
    }

    fn name(&mut self, type_id: TypeId, name: fn() -> &'static str) -> (&'static str, u64) {
        *self.0.entry(type_id).or_insert_with(|| (name(), hash_of_name(name())))
    }
}

/// Stands for one observation of a run, so that a checker can [cite](crate::check::Check::cite) it
/// later. Earlier ones are less.
///
/// ```
/// # use sandtable::{PeerId, actor::{Evidence, Fact}, check::{Check, Monitor}};
#[doc = crate::actor::countdown!()]
/// struct OnlyOne(Option<Evidence>);
///
/// impl Monitor for OnlyOne {
///     fn on_fact(&mut self, check: &mut Check, _peer: PeerId, fact: &Fact) {
///         if let Some(earlier) = self.0.replace(fact.evidence()) {
///             check.cite(earlier).violation("only one", "there is another");
///         }
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(2, Countdown::new);
/// sim.monitor(OnlyOne(None)).inject(0, 1);
/// assert_eq!(sim.run().violations[0].evidence.len(), 2);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Evidence(pub(crate) u64);

/// A tuple's or an array's name has its members' module paths. They are left out, so that moving a
/// type changes no fingerprint.
#[inline]
fn hash_of_name(name: &str) -> u64 {
    if name.starts_with(['(', '[']) && name.contains("::") {
        return hash_without_paths(name);
    }
    Digest::of(name).hash()
}

fn hash_without_paths(name: &str) -> u64 {
    let is_in_path = |it: char| it.is_alphanumeric() || it == '_' || it == ':';
    let words = name.split(|it| !is_in_path(it)).filter_map(|path| path.rsplit(':').next());
    words.fold(0, |hash, word| mix(hash, Digest::of(word).hash()))
}

impl Fact {
    pub(crate) fn new<F: Any + Debug + Serialize>(content: F) -> Self {
        let name = short_type_name::<F>();
        Self::named((name, hash_of_name(name)), content)
    }

    fn named<F: Any + Debug + Serialize>(
        (type_name, hash): (&'static str, u64),
        content: F,
    ) -> Self {
        let hash = mix(hash, Digest::of(&content).hash());
        let (content, (evidence, was_read)) = (Box::new(content), Default::default());
        Self { content, type_id: TypeId::of::<F>(), type_name, hash, evidence, was_read }
    }

    pub(crate) fn content_type(&self) -> TypeId {
        self.type_id
    }

    /// A fact whose `Debug` text stands in for its serialized form.
    #[cfg(feature = "actix")]
    pub(crate) fn without_serde<F: Any + Debug>(content: F) -> Self {
        let (type_id, type_name) = (TypeId::of::<F>(), short_type_name::<F>());
        Self { type_id, type_name, ..Self::new(AsText(content)) }
    }

    /// The observation, if it is an `F`.
    #[inline]
    pub fn get<F: Any>(&self) -> Option<&F> {
        if self.type_id != TypeId::of::<F>() {
            return None;
        }
        self.was_read.set(true);
        let value: &dyn Any = &*self.content;
        value.downcast_ref().or_else(|| value.downcast_ref().map(|AsText(inner)| inner))
    }

    /// The name of its type, without the module or type parameters.
    pub fn name(&self) -> &'static str {
        self.type_name
    }

    /// What stands for it in a checker's memory.
    pub fn evidence(&self) -> Evidence {
        self.evidence
    }

    pub(crate) fn hash(&self) -> u64 {
        self.hash
    }
}

impl Debug for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.content.fmt(f)
    }
}

impl Serialize for Fact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        erased_serde::serialize(&*self.content, serializer)
    }
}

/// Serializes a value as its `Debug` text.
pub(crate) struct AsText<T>(pub T);

impl<T: Debug> Debug for AsText<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Debug> Serialize for AsText<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:?}", self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::hash_of_name;

    #[test]
    fn moving_a_member_of_a_tuple_keeps_its_hash_and_renaming_it_does_not() {
        let here = hash_of_name("(app::vote::Term, [app::Id; 2])");
        assert_eq!(here, hash_of_name("(core_app::Term, [other::ids::Id; 2])"));
        assert_ne!(here, hash_of_name("(app::vote::Epoch, [app::Id; 2])"));
    }
}
