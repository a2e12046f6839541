//! NetWorld's messages and observations, for triggers.

use sandtable_kind::Vocabulary;

use crate::facts::*;
use crate::wire::{Note, Payload, SearchMessage, Signal};
use crate::{Talk, Wire};

pub(super) fn vocabulary() -> Vocabulary {
    Vocabulary::default()
        .message::<Wire<()>>()
        .message::<Signal>()
        .message::<SearchMessage>()
        .message::<Payload<()>>()
        .message::<Note>()
        .message::<Talk>()
        .observation::<Wired>()
        .observation::<LinkChanged>()
        .observation::<Offered>()
        .observation::<Fetched>()
        .observation::<Awarded>()
        .observation::<Tallied>()
        .observation::<Acknowledged>()
        .observation::<Departed>()
        .observation::<Knocked>()
        .observation::<Passed>()
        .observation::<Entered>()
        .observation::<Seated>()
        .observation::<Unseated>()
        .observation::<Reshaped>()
        .observation::<Proposed>()
        .observation::<BoardChanged>()
        .observation::<Saw>()
        .observation::<Attempted>()
}
