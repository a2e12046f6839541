//! The engine's messages and observations, for triggers and live runs.

use sandtable_kind::Vocabulary;
use sandtable_protocols::overlay::lease::facts::*;
use sandtable_protocols::overlay::store::facts::*;
use sandtable_protocols::overlay::{LeaseMessage, StoreMessage};

use crate::facts::*;
use crate::message::{Control, Mail, Message, Payload};
use crate::transport::Body;

pub(super) fn vocabulary() -> Vocabulary {
    Vocabulary::default()
        .message::<Body>()
        .message::<Message>()
        .message::<Control>()
        .message::<Mail>()
        .message::<Payload>()
        .message::<StoreMessage<()>>()
        .message::<LeaseMessage<()>>()
        .observation::<Online>()
        .observation::<Tiered>()
        .observation::<Mailed>()
        .observation::<Opened>()
        .observation::<Spoke>()
        .observation::<Overheard>()
        .observation::<Accused>()
        .observation::<Removed>()
        .observation::<Switched>()
        .observation::<LeaseAcquired>()
        .observation::<Certified>()
        .observation::<Connected>()
        .observation::<Carried>()
        .observation::<Steered>()
        .observation::<Withdrawn>()
        .observation::<Abandoned>()
        .observation::<Listening>()
        .observation::<Forgot>()
        .observation::<Judged>()
        .observation::<Witnessed>()
        .observation::<LeaseVoting>()
        .observation::<LeaseElected>()
        .observation::<LeaseActed>()
        .observation::<LeaseProposed>()
        .observation::<LeaseSaved>()
        .observation::<LeaseLost>()
        .observation::<WriteBegun>()
        .observation::<WriteKept>()
        .observation::<WriteEnded>()
        .observation::<ReadBegun>()
        .observation::<ReadEnded>()
}
