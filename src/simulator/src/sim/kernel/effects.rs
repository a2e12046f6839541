//! Carries out what a handler did, in the order written, up to a crash that it sets off.

use std::fmt::Debug;

use super::post::Outgoing;
use super::{Kernel, Mark, News};
use crate::actor::{
    Address, Change, Edit, Evidence, Fact, FileCall, Operation, PeerId, Position, Stored,
};
use crate::sim::fault::EffectKind;
use crate::sim::process::Effect;
use crate::sim::{Access, Happening, Written};

impl Kernel {
    #[inline(always)]
    pub(super) fn carry_out(&mut self, peer: PeerId) {
        self.outbox.effects.reverse();
        if !self.turn.facts.is_empty() || self.turn.has_used_disk || self.plan.is_watching() {
            return self.carry_out_in_order(peer);
        }
        while let Some(effect) = self.outbox.effects.pop() {
            self.carry_out_one(peer, effect);
        }
    }

    /// Merges the handler's sends, its observations and its calls on the disk.
    #[inline(never)]
    fn carry_out_in_order(&mut self, peer: PeerId) {
        let mut operations = Vec::new();
        if self.turn.has_used_disk {
            let disk = self.turn.disk();
            operations = std::mem::take(&mut disk.pending);
            for key in &disk.reads.take().unwrap_or_default().into_inner() {
                self.note_access(peer, Access::Read, key, None);
            }
            self.turn.has_used_disk = false;
        }
        let (mut effects, mut disk_calls, mut crash_point) = (0, 0, None);
        if self.plan.is_steered {
            let calls = operations.iter().filter(|(_, operation)| !is_read(operation)).count();
            effects = self.turn.sends + (self.turn.facts.len() + calls) as u32;
            crash_point = self.roll_crash_point(peer, effects);
        }
        let mut operations = operations.into_iter().peekable();
        let mut all_facts = std::mem::take(&mut self.turn.facts);
        let mut facts = all_facts.drain(..).peekable();
        let mut done = Position::default();
        let mut has_crashed = false;
        while !has_crashed {
            let is_due = |at: &Position| at.sends <= done.sends && at.facts <= done.facts;
            has_crashed = if let Some((_, operation)) = operations.next_if(|(at, _)| is_due(at)) {
                disk_calls += u32::from(!is_read(&operation));
                self.use_disk(peer, operation)
            } else if let Some((_, fact)) = facts.next_if(|&(sends, _)| sends <= done.sends) {
                done.facts += 1;
                self.observe(peer, fact)
            } else if let Some(effect) = self.outbox.effects.pop() {
                done.sends += u32::from(matches!(effect, Effect::Send { .. }));
                self.carry_out_one(peer, effect)
            } else {
                break;
            };
            let done = disk_calls + done.sends + done.facts as u32;
            if let Some(point) = crash_point.filter(|&(after, _)| after == done && !has_crashed) {
                self.crash_within_handler(peer, point, effects);
                has_crashed = true;
            }
        }
        let cut_off = Vec::from_iter(facts.map(|(_, fact)| fact));
        if has_crashed {
            self.cut_off.insert(peer, cut_off);
            self.drop_effects();
        }
        self.turn.facts = all_facts;
    }

    /// Like the next two, it says whether the effect set off a crash of its peer.
    #[inline(always)]
    fn carry_out_one(&mut self, peer: PeerId, effect: Effect) -> bool {
        match effect {
            Effect::Send { spent, to, message, digest } => {
                return self
                    .post(Outgoing { from: peer, message, digest, spent }, Address(to as u32));
            }
            Effect::Timer { spent, after, token } => self.set_timer(peer, spent, after, token),
            Effect::Work { spent, compute, token } => {
                self.tell_taps(|| Happening::Arm { peer, serial: token.serial });
                self.peers[peer.index()].load().jobs.push_back((token, compute));
                self.start_job(peer, spent);
            }
        }
        false
    }

    pub(super) fn observe(&mut self, peer: PeerId, mut fact: Fact) -> bool {
        fact.evidence = Evidence(self.totals.observations);
        self.totals.observations += 1;
        self.totals.record(Mark::Fact, peer, fact.hash());
        self.tell_taps(|| Happening::Observe { peer, fact: &fact });
        let crashes = self.watch_fact(peer, &fact);
        self.news.push(News::Fact(peer, fact));
        crashes
    }

    fn use_disk(&mut self, peer: PeerId, operation: Operation) -> bool {
        let (access, key, value): (_, &str, Option<&dyn Debug>) = match &operation {
            Operation::Change(it) => {
                (Access::Write(Written::Value), &it.key, it.value.as_ref().map(Stored::content))
            }
            Operation::Sync => (Access::Sync, "", None),
            Operation::File(FileCall::Edit(it)) => match &it.edit {
                Edit::Move { from: None, .. } => (Access::Write(Written::Made), &it.path, None),
                Edit::Move { to: None, .. } => (Access::Write(Written::Removed), &it.path, None),
                Edit::Move { from: Some(from), .. } => {
                    (Access::Write(Written::Renamed), &it.path, Some(from))
                }
                edit => (Access::Write(Written::Bytes), &it.path, Some(edit)),
            },
            Operation::File(FileCall::Sync { path, .. }) => (Access::Sync, path, None),
            Operation::File(FileCall::Read(path)) => (Access::Read, path, None),
            Operation::File(FileCall::Error(it)) => {
                return self.observe(peer, Fact::new(it.clone()));
            }
        };
        if !self.taps.is_empty() {
            let disk = self.turn.disks.get(&peer.address());
            let edits = &disk.map(|it| it.edits_of(&operation)).unwrap_or_default();
            self.tell_taps(|| Happening::Disk { peer, access, key, value, edits });
        }
        let kind = match access {
            Access::Write(_) => EffectKind::Write,
            Access::Sync => EffectKind::Sync,
            Access::Read | Access::Loss(_) => return false,
        };
        self.turn.disks.entry(peer.address()).or_default().apply(operation, &mut |_| {});
        self.watch_disk(peer, kind)
    }

    pub(super) fn note_change(&mut self, peer: PeerId, access: Access, change: &Change) {
        self.note_access(peer, access, &change.key, change.value.as_ref().map(Stored::content));
    }

    pub(super) fn note_access(
        &mut self,
        peer: PeerId,
        access: Access,
        key: &str,
        value: Option<&dyn Debug>,
    ) {
        self.tell_taps(|| Happening::Disk { peer, access, key, value, edits: &[] });
    }

    pub(super) fn drop_effects(&mut self) {
        for effect in self.outbox.effects.drain(..) {
            if let Effect::Send { message, .. } = effect {
                self.outbox.messages.discard(message);
            }
        }
    }
}

/// A read is no effect, so no crash falls on one.
fn is_read(operation: &Operation) -> bool {
    matches!(operation, Operation::File(FileCall::Read(_)))
}
