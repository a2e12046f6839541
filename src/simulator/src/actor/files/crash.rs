//! What becomes of a peer's files when it stops.

use std::fmt;
use std::sync::Arc;

use super::tree::{Edit, Node, Tree};
use super::volume::{Unsynced, Volume};
use crate::actor::{Rng, Topic};

/// A device overwrites so many bytes whole or not at all.
const SECTOR: usize = 512;

#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Harm {
    Lost,
    Torn,
    Corrupted,
    /// A change to a directory is lost.
    Undone,
}

/// What a crash did to a file.
pub(crate) struct Damage {
    pub path: Arc<str>,
    pub harm: Harm,
    edit: Edit,
}

impl fmt::Debug for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.edit.fmt(f)
    }
}

impl Volume {
    /// The peer has left, and its system has written out all that no failed sync gave up.
    pub fn shut_down(&mut self) -> Vec<Damage> {
        std::mem::take(&mut self.calls).into_iter().for_each(|call| self.carry_out(call));
        let mut damage = Vec::new();
        for Unsynced { path, edit, is_doomed, .. } in std::mem::take(&mut self.unsynced) {
            if is_doomed {
                damage.push(Damage { path, harm: Harm::Lost, edit });
            } else {
                self.durable.apply(&edit);
            }
        }
        self.switch_off();
        damage
    }

    pub fn crash(&mut self, luck: &mut Rng) -> Vec<Damage> {
        let unsynced = std::mem::take(&mut self.unsynced);
        // With even odds for each of many edits, hardly any crash would merely cut a log short.
        let cut = (luck.dice.is_none() && luck.chance(0.5))
            .then(|| luck.below(unsynced.len() as u64 + 1) as usize);
        let (mut damage, mut stuck) = (Vec::new(), Vec::new());
        for (place, Unsynced { path, edit, is_doomed, .. }) in unsynced.into_iter().enumerate() {
            let is_lost = is_doomed
                || edit.nodes().any(|dir| stuck.contains(&dir))
                || match (&mut luck.dice, cut) {
                    (Some(dice), _) => dice.roll(2, |_| Topic::Write(path.to_string())) == 1,
                    (_, Some(cut)) => place >= cut,
                    (None, None) => luck.chance(0.5),
                };
            if !is_lost {
                self.durable.apply(&edit);
                continue;
            }
            stuck.extend(edit.nodes().filter(|node| matches!(node, Node::Dir(_))));
            let may_tear = !is_doomed && cut.is_none_or(|cut| place == cut);
            let is_torn = may_tear && tear(&mut self.durable, &edit, luck);
            let harm = match edit {
                Edit::Move { .. } => Harm::Undone,
                _ if is_torn => Harm::Torn,
                _ => Harm::Lost,
            };
            damage.push(Damage { path, harm, edit });
        }
        self.corrupt(luck, &mut damage);
        self.switch_off();
        damage
    }

    fn corrupt(&mut self, luck: &mut Rng, damage: &mut Vec<Damage>) {
        for (file, path) in self.durable.walk() {
            let end = self.durable.bytes(file).len();
            if end > 0 && self.device.corruption > 0.0 && luck.chance(self.device.corruption) {
                let at = (luck.next_u64() % end as u64) as usize;
                let bytes = vec![self.durable.bytes(file)[at] ^ (1 << (luck.next_u64() % 8))];
                let edit = Edit::Write { file, at, bytes, end };
                self.durable.apply(&edit);
                damage.push(Damage { path: path.into(), harm: Harm::Corrupted, edit });
            }
        }
    }

    fn switch_off(&mut self) {
        self.durable.keep_only(&self.durable.walk());
        self.live = self.durable.clone();
        self.calls.clear();
        self.nameless.clear();
        self.life += 1;
    }
}

/// Lets a part of a lost write reach the device after all, and says whether any did.
fn tear(durable: &mut Tree, edit: &Edit, luck: &mut Rng) -> bool {
    let &Edit::Write { file, at, ref bytes, end } = edit else { return false };
    // An exhaustive search would have too many ways to try, so it samples this one draw.
    let luck = &mut Rng::from_key(luck.next_u64());
    if luck.chance(0.3) {
        return false;
    }
    let (old, new) = bytes.split_at(end.saturating_sub(at).min(bytes.len()));
    let (mut start, mut kept) = (0, 0);
    while start < old.len() {
        let next = (start + SECTOR - (at + start) % SECTOR).min(old.len());
        if next - start < bytes.len() && luck.chance(0.5) {
            durable.write(file, at + start, &old[start..next]);
            kept += 1;
        }
        start = next;
    }
    // A file can grow before its bytes arrive, and then holds zeros or what was there before.
    let mut tail = new[..luck.below(new.len() as u64) as usize].to_vec();
    match luck.below(3) {
        0 => tail.resize(new.len(), 0),
        1 => tail.resize_with(new.len(), || luck.next_u64() as u8),
        _ => {}
    }
    if !tail.is_empty() {
        durable.write(file, at + old.len(), &tail);
    }
    kept > 0 || !tail.is_empty()
}
