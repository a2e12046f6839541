//! The engine's messages and observations, for triggers and live runs.

use sandtable_kind::Vocabulary;
use sandtable_protocols::overlay::lease::facts::*;
use sandtable_protocols::overlay::store::facts::*;
use sandtable_protocols::overlay::{LeaseMessage, StoreMessage};

use crate::facts::*;
use crate::message::Message;
use crate::services::Payload;
use crate::streams::Mail;
use crate::transport::{Body, Control};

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
        .local_observation::<Certified>()
        .local_observation::<Connected>()
        .local_observation::<Carried>()
        .local_observation::<Steered>()
        .local_observation::<Withdrawn>()
        .local_observation::<Abandoned>()
        .local_observation::<Listening>()
        .local_observation::<Forgot>()
        .local_observation::<Judged>()
        .local_observation::<Witnessed>()
        .local_observation::<LeaseVoting>()
        .local_observation::<LeaseElected>()
        .local_observation::<LeaseActed>()
        .local_observation::<LeaseProposed>()
        .local_observation::<LeaseSaved>()
        .local_observation::<LeaseLost>()
        .local_observation::<WriteBegun>()
        .local_observation::<WriteKept>()
        .local_observation::<WriteEnded>()
        .local_observation::<ReadBegun>()
        .local_observation::<ReadEnded>()
}
