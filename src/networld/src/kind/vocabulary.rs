//! NetWorld's messages and observations, for triggers.

use sandtable_kind::Vocabulary;

use crate::facts::*;
use crate::framework::{Note, Payload, SearchMessage, Signal};
use crate::{Talk, Wire};

pub(super) fn vocabulary() -> Vocabulary {
    Vocabulary::default()
        .message::<Wire<()>>()
        .message::<Signal>()
        .message::<SearchMessage>()
        .message::<Payload<()>>()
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
