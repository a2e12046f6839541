//! The tap behind `--html`.

use std::any::Any;

use sandtable_sim::actor::Instant;
use sandtable_sim::input::WholeFile;
use sandtable_sim::sim::{Happening, Tap};
use sandtable_sim::trace::Page;

/// A page, and the file that waits for it, which is opened first so that a bad path fails early.
pub(super) struct PageFile {
    pub page: Page,
    pub file: Option<WholeFile>,
}

impl Tap for PageFile {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        self.page.on_happening(at, happening);
    }

    fn on_offer(&mut self, offer: &dyn Any) {
        self.page.on_offer(offer);
    }
}
