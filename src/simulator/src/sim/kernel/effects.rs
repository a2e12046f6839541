//! Carries out what a handler did, in the order written, up to a crash that it sets off.

use super::post::Outgoing;
use super::{Kernel, Mark, News};
use crate::actor::{Change, Evidence, Fact, Operation, PeerId, Position, Stored};
use crate::sim::fault::EffectKind;
use crate::sim::process::Effect;
use crate::sim::{Access, Happening};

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
                self.tell_taps(|| Happening::Disk { peer, access: Access::Read, key, value: None });
            }
            self.turn.has_used_disk = false;
        }
        let (mut effects, mut disk_calls, mut crash_point) = (0, 0, None);
        if self.plan.is_steered {
            effects = self.turn.sends + (self.turn.facts.len() + operations.len()) as u32;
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
                disk_calls += 1;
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
                return self.post(Outgoing { from: peer, message, digest, spent }, to);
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
        let kind = if let Operation::Change(change) = &operation {
            self.note_change(peer, Access::Write, change);
            EffectKind::Write
        } else {
            self.tell_taps(|| Happening::Disk { peer, access: Access::Sync, key: "", value: None });
            EffectKind::Sync
        };
        self.turn.disks.entry(peer.address()).or_default().apply(operation, &mut |_| {});
        self.watch_disk(peer, kind)
    }

    pub(super) fn note_change(&mut self, peer: PeerId, access: Access, change: &Change) {
        let (key, value) = (&change.key, change.value.as_ref());
        self.tell_taps(|| Happening::Disk { peer, access, key, value: value.map(Stored::content) });
    }

    pub(super) fn drop_effects(&mut self) {
        for effect in self.outbox.effects.drain(..) {
            if let Effect::Send { message, .. } = effect {
                self.outbox.messages.discard(message);
            }
        }
    }
}
