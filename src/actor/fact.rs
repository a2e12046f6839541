//! Observations, as monitors and traces receive them.

use std::any::Any;
use std::fmt::{self, Debug};

use serde::{Serialize, Serializer};

use super::{Digest, mix, short_type_name};

trait Content: Any + Debug + erased_serde::Serialize {}

impl<F: Any + Debug + Serialize> Content for F {}

/// Something that a peer observed, of any type.
pub struct Fact {
    content: Box<dyn Content>,
    type_name: &'static str,
    hash: u64,
}

impl Fact {
    pub(crate) fn new<F: Any + Debug + Serialize>(content: F) -> Self {
        let type_name = short_type_name::<F>();
        let hash = mix(Digest::of(type_name).hash(), Digest::of(&content).hash());
        Self { content: Box::new(content), type_name, hash }
    }

    /// The observation, if it is an `F`.
    #[inline]
    pub fn get<F: Any>(&self) -> Option<&F> {
        (&*self.content as &dyn Any).downcast_ref()
    }

    /// The name of its type, without the module or type parameters.
    pub fn name(&self) -> &'static str {
        self.type_name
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
