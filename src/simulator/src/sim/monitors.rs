//! Feeds the monitors, and gathers their verdicts.

use std::any::Any;

use super::kernel::{Kernel, News};
use super::monitor::Verdicts;
use super::{Check, Monitor, Status};
use crate::actor::PeerId;

#[derive(Default)]
pub(super) struct Monitors {
    pub all: Vec<Box<dyn Monitor>>,
    pub verdicts: Verdicts,
    /// The monitors' opinions at the last round of checks.
    statuses: Vec<Status>,
    had_work: bool,
    pub is_live: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    News(PeerId),
    Verdict,
}

impl Monitors {
    pub fn monitor<T: Monitor>(&mut self) -> Option<&mut T> {
        self.all.iter_mut().find_map(|monitor| (&mut **monitor as &mut dyn Any).downcast_mut())
    }

    fn each(
        &mut self,
        kernel: &mut Kernel,
        occasion: Occasion,
        mut call: impl FnMut(&mut dyn Monitor, &mut Check),
    ) {
        let view = kernel.view();
        let subject = if let Occasion::News(peer) = occasion { Some(peer) } else { None };
        for monitor in &mut self.all {
            kernel.totals.blamed.set(subject);
            if self.is_live && monitor.needs_simulation() {
                if occasion != Occasion::Verdict {
                    call(&mut **monitor, &mut Check { view, verdicts: &mut Verdicts::default() });
                }
            } else {
                call(&mut **monitor, &mut Check { view, verdicts: &mut self.verdicts });
            }
        }
        self.verdicts.checks_wanted.drain(..).for_each(|at| kernel.schedule_check(at));
        for (mark, reached) in self.verdicts.marks.drain(..) {
            *kernel.turn.marks.entry(mark).or_default() += u64::from(reached);
        }
    }

    /// Monitors hear of a handler before any fault that it triggered, and so see the run as it was.
    pub fn hear_news(&mut self, kernel: &mut Kernel) {
        self.hear_latest(kernel);
        while self.verdicts.outcome.is_none() && kernel.fire_triggered_fault() {
            self.hear_latest(kernel);
        }
    }

    fn hear_latest(&mut self, kernel: &mut Kernel) {
        let mut news = std::mem::take(&mut kernel.news);
        for item in news.drain(..) {
            let (News::Fact(peer, _) | News::Life(peer, _)) = item;
            self.each(kernel, Occasion::News(peer), |monitor, check| match &item {
                News::Fact(peer, fact) => monitor.on_fact(check, *peer, fact),
                News::Life(peer, change) => monitor.on_life(check, *peer, *change),
            });
        }
        kernel.news = news;
    }

    /// Runs a round of checks, and says whether the run has nothing left to wait for.
    pub fn check(&mut self, kernel: &mut Kernel) -> bool {
        let mut statuses = Vec::new();
        self.each(kernel, Occasion::Verdict, |monitor, check| {
            statuses.push(monitor.on_check(check))
        });
        self.statuses = statuses;
        if self.is_working() {
            self.had_work = true;
            return false;
        }
        if self.had_work && kernel.totals.work_ended.is_none() {
            kernel.wind_down();
            return self.check(kernel);
        }
        self.has_goal()
            && !self.statuses.contains(&Status::Waiting)
            && !kernel.view().has_faults_ahead()
    }

    pub fn is_working(&self) -> bool {
        self.statuses.contains(&Status::Working)
    }

    pub fn has_goal(&self) -> bool {
        self.statuses.iter().any(|&status| status != Status::Watching)
    }

    pub fn end(&mut self, kernel: &mut Kernel) {
        self.each(kernel, Occasion::Verdict, |monitor, check| monitor.on_end(check));
    }
}
