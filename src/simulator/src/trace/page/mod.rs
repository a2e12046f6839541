//! A run as one self-contained web page. The browser's side is in `web/`.

mod html;
mod panel;
mod rows;
mod troubles;
mod usage;

use std::any::Any;
use std::io::{self, Write};
use std::path::Path;

#[cfg(feature = "lab")]
pub(crate) use html::THEME;
#[doc(hidden)]
pub use html::{DOM_SCRIPT, base64};
use panel::Maker;
pub use panel::{Figure, Panel};
use serde_json::{Value, json};
use troubles::Troubles;
use usage::Usage;

use super::{Log, Story};
use crate::actor::Instant;
use crate::input::{InputError, WholeFile};
use crate::sim::{Happening, Report, Tap, Violation};

/// The version of the embedded data, which `web/main.js` checks.
const FORMAT: u32 = 1;

/// A [`Tap`] that turns a run into a page which works offline. Its memory is bounded: a big run is
/// thinned, and the page says what was left out. `docs/viewer.md` describes the page.
///
/// ```
/// # use sandtable::trace::Page;
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// let mut page = Page::new("A countdown");
/// page.note("Each peer passes on one less than it heard.");
/// sim.tap(page).inject(0, 9);
/// let (report, mut html) = (sim.run(), Vec::new());
/// sim.tap_mut::<Page>().unwrap().write(&mut html, &report)?;
/// assert!(String::from_utf8_lossy(&html).contains("passes on one less"));
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Page {
    title: String,
    notes: Vec<String>,
    log: Log,
    /// With none, the page tells what its own log shows.
    story: Option<Story>,
    usage: Usage,
    troubles: Troubles,
    panels: Vec<Box<dyn Panel>>,
}

impl Page {
    /// An empty page, to give to [`Sim::tap`](crate::Sim::tap) before the run.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            notes: Vec::new(),
            log: Log::default(),
            story: None,
            usage: Usage::default(),
            troubles: Troubles::default(),
            panels: Vec::new(),
        }
    }

    /// Adds plain text for the page to show. An empty line parts paragraphs.
    pub fn note(&mut self, text: impl AsRef<str>) -> &mut Self {
        let paragraphs = text.as_ref().split("\n\n").map(str::trim);
        self.notes.extend(paragraphs.filter(|text| !text.is_empty()).map(str::to_owned));
        self
    }

    /// For a run that will be repeated, with another page, if it fails. A long one is then much
    /// quicker, but its end is not kept whole.
    #[doc(hidden)]
    pub fn do_without_end(&mut self) {
        self.log.do_without_end();
    }

    /// Has it tell this story, of a run that is yet to give this report once more.
    pub(crate) fn telling(self, story: &Story, report: &Report) -> Self {
        Self { log: Log::of_failure(report, story.rows()), story: Some(story.clone()), ..self }
    }

    /// Writes the page of the run that gave this report, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>, report: &Report) -> Result<(), InputError> {
        let mut file = WholeFile::create(&path)?;
        self.write(&mut file, report).map_err(|error| WholeFile::failure(path.as_ref(), &error))?;
        file.finish()
    }

    /// Writes the page to any output, which should be buffered.
    pub fn write(&self, output: impl Write, report: &Report) -> io::Result<()> {
        let figures = Vec::from_iter(self.panels.iter().map(|panel| panel.figure()));
        html::write(output, &self.data(report, &figures)?, &figures)
    }

    fn data(&self, report: &Report, figures: &[Figure]) -> io::Result<Value> {
        let mut left_out = Vec::new();
        let log = rows::pack(&self.log, &mut left_out);
        let story = self.story.clone().unwrap_or_else(|| Story::tell(&self.log, report, &[]));
        let usage = self.usage.data(report, &mut left_out);
        let (faults, outages) = self.troubles.data(&mut left_out);
        left_out.extend(figures.iter().flat_map(|figure| figure.left_out.iter().cloned()));
        let panels = figures.iter().map(Figure::data).collect::<io::Result<Vec<_>>>()?;
        let violations = report.violations.iter().map(|it| {
            let Violation { invariant, at, message, peer, .. } = it;
            json!({"invariant": invariant, "at": at, "message": message, "peer": peer})
        });
        let mut data = json!({
            "format": FORMAT,
            "title": self.title,
            "notes": self.notes,
            // As text, since JavaScript's numbers would round it.
            "seed": report.seed.to_string(),
            "outcome": report.outcome,
            "fingerprint": report.fingerprint,
            "end": report.simulated.0,
            "handlers": report.events,
            "peers": report.peers.total,
            "network": report.network,
            "violations": Vec::from_iter(violations),
            "story": story,
            "leftOut": left_out,
        });
        // Moved in, where `json!` would copy them.
        (data["log"], data["usage"], data["panels"]) = (log, usage, panels.into());
        (data["faults"], data["outages"]) = (faults, outages);
        Ok(data)
    }
}

impl Tap for Page {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        self.log.on_happening(at, happening);
        self.usage.hear(at, happening);
        self.troubles.hear(at, happening);
        self.panels.iter_mut().for_each(|panel| panel.on_happening(at, happening));
        let is_recovering = self.panels.iter().any(|panel| panel.is_recovering());
        let began = self.panels.iter().filter_map(|panel| panel.ended_what_began()).min();
        self.log.keep(is_recovering, began);
        self.troubles.set_recovering(at, is_recovering);
    }

    fn on_offer(&mut self, offer: &dyn Any) {
        self.log.on_offer(offer);
        self.panels.extend(offer.downcast_ref().map(|Maker(make)| make()));
    }
}

/// Words for a sample, such as "1 in 8".
#[doc(hidden)]
pub fn one_in(stride: u64) -> String {
    format!("1 in {}", grouped(stride))
}

/// A number with its thousands parted by commas.
#[doc(hidden)]
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
