//! Two-phase commit and Paxos, written once for both checkers.

use std::fmt::Debug;
use std::hash::Hash;

use serde::Serialize;

pub type Outbox<M> = Vec<(usize, M)>;

/// A peer with no timers. Its messages arrive once each, in any order.
pub trait Machine: Clone + Debug + Eq + Hash + Send + Sync + 'static {
    type Message: Copy + Debug + Ord + Hash + Serialize + Send + Sync + 'static;

    fn peers(size: u8, is_sound: bool) -> Vec<Self>;
    fn start(&self, me: usize, out: &mut Outbox<Self::Message>);
    fn take(&mut self, from: usize, message: Self::Message, out: &mut Outbox<Self::Message>);
    /// No two peers may have different ones.
    fn decision(&self) -> Option<u8>;
}

pub fn agree<'a, P: Machine>(peers: impl Iterator<Item = &'a P>) -> bool {
    let mut decisions = peers.filter_map(P::decision);
    decisions.next().is_none_or(|first| decisions.all(|other| other == first))
}

/// The size is the number of participants. Unsound, one that has voted may still give up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Commit {
    Coordinator { size: u8, votes: u16, commits: Option<bool> },
    Participant { is_sound: bool, has_voted: bool, commits: Option<bool> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum Vote {
    /// Each peer sends itself this, so it may give up at any point.
    GiveUp,
    Prepare,
    Yes,
    Decide(bool),
}

impl Machine for Commit {
    type Message = Vote;

    fn peers(size: u8, is_sound: bool) -> Vec<Self> {
        let participant = Self::Participant { is_sound, has_voted: false, commits: None };
        let coordinator = Self::Coordinator { size, votes: 0, commits: None };
        [vec![coordinator], vec![participant; size.into()]].concat()
    }

    fn start(&self, me: usize, out: &mut Outbox<Vote>) {
        out.push((me, Vote::GiveUp));
        if let Self::Coordinator { size, .. } = *self {
            out.extend((1..=size.into()).map(|to| (to, Vote::Prepare)));
        }
    }

    fn take(&mut self, from: usize, message: Vote, out: &mut Outbox<Vote>) {
        match (self, message) {
            (Self::Coordinator { size, votes, commits: commits @ None }, _) => {
                *votes |= u16::from(message == Vote::Yes) << from;
                if message != Vote::Yes || votes.count_ones() == u32::from(*size) {
                    let decision = *commits.insert(message == Vote::Yes);
                    out.extend((1..=usize::from(*size)).map(|to| (to, Vote::Decide(decision))));
                }
            }
            (Self::Participant { is_sound, has_voted, commits: commits @ None }, _) => {
                match message {
                    Vote::Prepare => {
                        *has_voted = true;
                        out.push((from, Vote::Yes));
                    }
                    Vote::GiveUp if !(*has_voted && *is_sound) => *commits = Some(false),
                    Vote::Decide(decision) => *commits = Some(decision),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn decision(&self) -> Option<u8> {
        let (Self::Coordinator { commits, .. } | Self::Participant { commits, .. }) = self;
        commits.map(u8::from)
    }
}

/// The size is the number of acceptors. Two proposers have a ballot each. Unsound, they propose
/// their own values whatever they are told.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Paxos {
    Acceptor { promised: u8, accepted: Option<(u8, u8)> },
    Proposer { size: u8, is_sound: bool, ballot: u8, value: (u8, u8), heard: [u16; 2] },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum Ballot {
    Prepare(u8),
    Promise(Option<(u8, u8)>),
    Accept(u8, u8),
    Accepted,
}

fn is_majority(heard: u16, size: u8) -> bool {
    2 * heard.count_ones() > size.into()
}

impl Machine for Paxos {
    type Message = Ballot;

    fn peers(size: u8, is_sound: bool) -> Vec<Self> {
        let proposer =
            |ballot| Self::Proposer { size, is_sound, ballot, value: (0, ballot), heard: [0; 2] };
        let acceptors = vec![Self::Acceptor { promised: 0, accepted: None }; size.into()];
        [acceptors, vec![proposer(1), proposer(2)]].concat()
    }

    fn start(&self, _me: usize, out: &mut Outbox<Ballot>) {
        if let Self::Proposer { size, ballot, .. } = *self {
            out.extend((0..size.into()).map(|to| (to, Ballot::Prepare(ballot))));
        }
    }

    fn take(&mut self, from: usize, message: Ballot, out: &mut Outbox<Ballot>) {
        match (self, message) {
            (Self::Acceptor { promised, accepted }, Ballot::Prepare(ballot))
                if ballot > *promised =>
            {
                *promised = ballot;
                out.push((from, Ballot::Promise(*accepted)));
            }
            (Self::Acceptor { promised, accepted }, Ballot::Accept(ballot, value))
                if ballot >= *promised =>
            {
                (*promised, *accepted) = (ballot, Some((ballot, value)));
                out.push((from, Ballot::Accepted));
            }
            (
                Self::Proposer { size, is_sound, ballot, value, heard },
                Ballot::Promise(accepted),
            ) if !is_majority(heard[0], *size) => {
                heard[0] |= 1 << from;
                *value = accepted.filter(|it| it > value && *is_sound).unwrap_or(*value);
                if is_majority(heard[0], *size) {
                    out.extend(
                        (0..usize::from(*size)).map(|to| (to, Ballot::Accept(*ballot, value.1))),
                    );
                }
            }
            (Self::Proposer { size, heard, .. }, Ballot::Accepted)
                if !is_majority(heard[1], *size) =>
            {
                heard[1] |= 1 << from;
            }
            _ => {}
        }
    }

    fn decision(&self) -> Option<u8> {
        let Self::Proposer { size, value, heard, .. } = *self else { return None };
        is_majority(heard[1], size).then_some(value.1)
    }
}
