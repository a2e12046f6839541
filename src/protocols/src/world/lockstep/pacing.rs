//! Holds steps to the world's tick, with no shared clock.
//!
//! A state proves that its step was due by the time that it is seen. Each peer keeps the earliest
//! start that this allows, by its own clock. After a stall, steps are overdue and run at once.

use sandtable_sim::actor::{Instant, nanos};

use super::{Ctx, Lockstep, ReadyStep};
use crate::overlay::Node;
use crate::world::inputs::safeguards::KEEP_PACE;
use crate::world::{World, WorldMessage, WorldTimer};

/// A master that is so many steps late is told so, since it may have restarted and not know.
const STEPS_BEFORE_HURRYING: u32 = 4;

#[derive(Default)]
pub(super) struct Schedule {
    /// When step 0 would have begun, in nanoseconds of this peer's clock.
    start: Option<i128>,
    alarm: Option<Instant>,
}

impl<W: World> Lockstep<W> {
    fn tick(&self) -> Option<i128> {
        self.plan.tick.map(|tick| nanos(tick).into())
    }

    /// Notes that a step is due by now.
    pub(super) fn note_due(&mut self, ctx: &Ctx<W>, step: u32) {
        if let Some(tick) = self.tick().filter(|_| step > 0) {
            let start = i128::from(ctx.now().as_nanos()) - i128::from(step) * tick;
            self.schedule.start = Some(self.schedule.start.map_or(start, |known| known.min(start)));
        }
    }

    /// The most backward step that was ready, unless it must wait for its tick.
    pub(super) fn pop_ready(&mut self, ctx: &mut Ctx<W>) -> Option<ReadyStep> {
        let &ReadyStep { step, .. } = self.ready.first()?;
        if let Some(tick) = self.tick().filter(|_| ctx.keeps(KEEP_PACE)) {
            let due = self.schedule.start.map_or(tick, |start| start + i128::from(step) * tick);
            let due = Instant::from_nanos(due.clamp(0, u64::MAX.into()) as u64);
            if due > ctx.now() {
                if self.schedule.alarm.replace(due) != Some(due) {
                    let after = due - ctx.now();
                    ctx.set_timer(WorldTimer::Due, after);
                }
                return None;
            }
        }
        self.ready.pop_first()
    }

    pub(super) fn on_due(&mut self, ctx: &mut Ctx<W>) {
        self.schedule.alarm = None;
        self.begin_step(ctx);
    }

    /// The last step whose tick has come.
    fn step_due(&self, ctx: &Ctx<W>) -> Option<u32> {
        let due = (i128::from(ctx.now().as_nanos()) - self.schedule.start?) / self.tick()?;
        Some(due.clamp(0, self.plan.steps.into()) as u32)
    }

    /// Tells a master whose state has just come what step is due, if it is far behind.
    pub(super) fn hurry(&self, ctx: &mut Ctx<W>, master: Node, step: u32) {
        let Some(due) = self.step_due(ctx) else { return };
        if due >= step + STEPS_BEFORE_HURRYING && step.is_multiple_of(STEPS_BEFORE_HURRYING) {
            ctx.send(master, WorldMessage::Hurry { step: due });
        }
    }
}
