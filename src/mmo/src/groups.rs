//! Group chat. Scribe carries the lines, and a member fetches from the speaker any that it missed.
//!
//! A group's name is its secret: both its place on the ring and its key follow from it, so the
//! peers that only forward for it can read nothing.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sandtable_protocols::overlay::recent::Latest;
use sandtable_protocols::overlay::{Endpoint, Key};
use sandtable_sim::actor::{Digest, Instant, Turn};
use serde::{Deserialize, Serialize};

use super::codec::{decode, encode};
use super::event::RawEvent;
use super::facts::{Forgot, Listening, Overheard, Spoke};
use super::message::{Message, SealedLines};
use super::safeguards::FETCH_MISSED_LINES;
use super::security::{Cipher, hash, secret};
use super::{Channel, Event, MOST_BYTES, Refusal};

/// A speaker keeps so many of its lines for members that lag, and for those that join later.
pub(crate) const MOST_KEPT: usize = 1024;
/// After a line, a speaker says how far it has got: soon, and then ever more rarely.
const FIRST_REMINDER: Duration = Duration::from_secs(4);
const LONGEST_REMINDER: Duration = Duration::from_secs(30);
/// On a lossy path, one request for each rare reminder is too few. So after this many, a member
/// repeats each so many times, so far apart.
const ASKS_BEFORE_REPEATING: u32 = 3;
const REPEATS_PER_ASK: u32 = 5;
const REPEAT_INTERVAL: Duration = Duration::from_secs(3);
const MOST_REPEATS: usize = 256;
/// A member hears so many lives of speakers in a group. To forget one would be to hear it twice.
const MOST_SPEAKERS: usize = 65_536;
/// A speaker that has left a group still serves its lines for this long.
const AFTER_LEAVING: Duration = Duration::from_secs(600);

/// Some of a speaker's lines, which are numbered from 0.
#[derive(Serialize, Deserialize)]
struct Lines {
    speaker: Endpoint,
    kept: std::ops::Range<u32>,
    first: u32,
    texts: Vec<String>,
}

struct Group {
    name: String,
    cipher: Cipher,
    is_member: bool,
    joined_or_left: Instant,
    said: u32,
    kept: Latest<String, MOST_KEPT>,
    remind_at: Instant,
    remind_after: Duration,
    /// The next line expected from each speaker.
    next: BTreeMap<Endpoint, u32>,
    asked: BTreeMap<Endpoint, Asked>,
}

/// How often in a row a speaker has been asked for the same line.
#[derive(Default)]
struct Asked {
    line: u32,
    times: u32,
}

/// When to ask a speaker again, unless the line has come by then.
struct Repeat {
    at: Instant,
    group: Key,
    speaker: Endpoint,
    line: u32,
}

pub(crate) struct Groups {
    me: Endpoint,
    groups: BTreeMap<Key, Group>,
    repeats: Vec<Repeat>,
}

impl Group {
    fn seal(&self, turn: &mut Turn, speaker: Endpoint, from: u32) -> SealedLines {
        let kept = self.said - self.kept.len() as u32..self.said;
        let (first, mut bytes) = (from.clamp(kept.start, kept.end), 0);
        let texts = self.kept.iter().skip((first - kept.start) as usize).take_while(|text| {
            bytes += text.len() + 2;
            bytes <= MOST_BYTES + 2
        });
        let lines = Lines { speaker, first, kept, texts: texts.cloned().collect() };
        let nonce = secret(turn)[..8].iter().fold(0, |nonce, &byte| nonce << 8 | u64::from(byte));
        SealedLines { nonce, bytes: self.cipher.seal(nonce, &[], &encode(&lines)).into() }
    }
}

impl Groups {
    pub fn new(me: Endpoint) -> Self {
        Self { me, groups: BTreeMap::new(), repeats: Vec::new() }
    }

    fn key_of(name: &str) -> Key {
        Key::of(&hash("group's place", name.as_bytes()))
    }

    /// Joins a group or leaves it, and gives its place on the ring.
    pub fn set_membership(
        &mut self,
        turn: &mut Turn,
        name: &str,
        on: bool,
    ) -> Result<Key, Refusal> {
        let key = Self::key_of(name);
        if !on && !self.groups.get(&key).is_some_and(|group| group.is_member) {
            return Err(Refusal::NotInGroup);
        }
        let group = self.groups.entry(key).or_insert_with(|| Group {
            name: name.to_owned(),
            cipher: Cipher::new(&hash("group's key", name.as_bytes())),
            is_member: false,
            joined_or_left: Instant::ZERO,
            said: 0,
            kept: Latest::default(),
            remind_at: Instant::NEVER,
            remind_after: FIRST_REMINDER,
            next: BTreeMap::new(),
            asked: BTreeMap::new(),
        });
        (group.is_member, group.joined_or_left) = (on, turn.now());
        turn.observe(Listening { me: self.me, group: key, on });
        Ok(key)
    }

    /// Gives what to publish.
    pub fn say(
        &mut self,
        turn: &mut Turn,
        name: &str,
        text: &str,
    ) -> Result<(Key, SealedLines), Refusal> {
        let key = Self::key_of(name);
        let group =
            self.groups.get_mut(&key).filter(|it| it.is_member).ok_or(Refusal::NotInGroup)?;
        turn.observe(Spoke { from: self.me, group: key, digest: Digest::of(text).hash() });
        group.kept.push(text.to_owned());
        group.said += 1;
        group.remind_after = FIRST_REMINDER;
        group.remind_at = turn.now() + group.remind_after;
        Ok((key, group.seal(turn, self.me, group.said - 1)))
    }

    /// The reminders to publish now.
    pub fn due(&mut self, turn: &mut Turn) -> Vec<(Key, SealedLines)> {
        let now = turn.now();
        for (&key, group) in self.groups.iter_mut().filter(|(_, group)| !group.kept.is_empty()) {
            if !group.is_member && now - group.joined_or_left > AFTER_LEAVING {
                turn.observe(Forgot { from: self.me, group: key });
                (group.kept, group.remind_at) = (Latest::default(), Instant::NEVER);
            }
        }
        let due = self.groups.iter_mut().filter(|(_, group)| group.remind_at <= now);
        Vec::from_iter(due.map(|(&key, group)| {
            group.remind_after = (group.remind_after * 3).min(LONGEST_REMINDER);
            group.remind_at = now + group.remind_after;
            (key, group.seal(turn, self.me, group.said))
        }))
    }

    pub fn on_missed(&self, turn: &mut Turn, group: Key, next: u32) -> Option<Message> {
        Some(Message::Lines { group, lines: self.groups.get(&group)?.seal(turn, self.me, next) })
    }

    /// Tells the game the lines that are next in order, and gives a request for any that are missing.
    pub fn on_lines(
        &mut self,
        turn: &mut Turn,
        key: Key,
        sealed: &SealedLines,
        events: &mut VecDeque<RawEvent>,
    ) -> Option<(Endpoint, Message)> {
        let group = self.groups.get_mut(&key).filter(|group| group.is_member)?;
        let lines: Lines = decode(&group.cipher.open(sealed.nonce, &[], &sealed.bytes)?)?;
        let from = Some(lines.speaker).filter(|&speaker| speaker != self.me)?;
        if group.next.len() >= MOST_SPEAKERS && !group.next.contains_key(&from) {
            return None;
        }
        let next = group.next.entry(from).or_default();
        *next = lines.kept.start.max(*next);
        for (number, text) in (lines.first..u32::MAX).zip(lines.texts) {
            if number == *next {
                *next += 1;
                let digest = Digest::of(&text).hash();
                turn.observe(Overheard { from, to: self.me, group: key, digest });
                let channel = Channel::Group(group.name.clone());
                events.push_back(Event::Chat { from, channel, text });
            }
        }
        let is_behind = *next < lines.kept.end && turn.keeps(FETCH_MISSED_LINES);
        if !is_behind {
            return None;
        }
        let Asked { line, times } = group.asked.entry(from).or_default();
        (*times, *line) = (if *line == *next { *times + 1 } else { 1 }, *next);
        if *times > ASKS_BEFORE_REPEATING && self.repeats.len() < MOST_REPEATS {
            let later = (1..=REPEATS_PER_ASK).map(|nth| turn.now() + REPEAT_INTERVAL * nth);
            self.repeats.extend(later.map(|at| Repeat {
                at,
                group: key,
                speaker: from,
                line: *next,
            }));
        }
        Some((from, Message::Missed { group: key, next: *next }))
    }

    /// The requests for missing lines that should be repeated now.
    pub fn due_requests(&mut self, now: Instant) -> Vec<(Endpoint, Message)> {
        let due = self.repeats.extract_if(.., |repeat| repeat.at <= now);
        let unmet = due.filter(|it| self.groups[&it.group].next[&it.speaker] == it.line);
        unmet.map(|it| (it.speaker, Message::Missed { group: it.group, next: it.line })).collect()
    }
}
