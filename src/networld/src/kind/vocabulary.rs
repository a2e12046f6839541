//! NetWorld's messages and observations, for triggers.

use sandtable_kind::Vocabulary;

use crate::facts::*;
use crate::framework::{Errand, Note, Parcel, Signal};
use crate::{Talk, Wire};

pub(super) fn vocabulary() -> Vocabulary {
    Vocabulary::default()
        .message::<Wire<()>>()
        .message::<Signal>()
        .message::<Errand>()
        .message::<Parcel<()>>()
        .message::<Note>()
        .message::<Talk>()
        .local_observation::<Wired>()
        .local_observation::<LinkChanged>()
        .local_observation::<Offered>()
        .local_observation::<Fetched>()
        .local_observation::<Awarded>()
        .local_observation::<Tallied>()
        .local_observation::<Acknowledged>()
        .local_observation::<Departed>()
        .local_observation::<Knocked>()
        .local_observation::<Passed>()
        .local_observation::<Entered>()
        .local_observation::<Seated>()
        .local_observation::<Unseated>()
        .local_observation::<Reshaped>()
        .local_observation::<Proposed>()
        .local_observation::<BoardChanged>()
        .local_observation::<Saw>()
        .local_observation::<Attempted>()
}
