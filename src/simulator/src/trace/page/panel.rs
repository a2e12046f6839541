//! Views that a kind adds to the page.

use std::io;

use serde::Serialize;
use serde_json::{Value, json};

use crate::actor::{Instant, Message};
use crate::sim::{Sim, Tap};

/// The recorder behind a view of its own on a [`Page`](super::Page). It hears what the page hears,
/// and must bound its own memory.
///
/// ```
/// # use sandtable::{Instant, sim::{Happening, Tap}, trace::{Figure, Page, Panel}};
#[doc = crate::actor::countdown!()]
/// struct Tally(u64);
///
/// impl Tap for Tally {
///     fn on_happening(&mut self, _at: Instant, happening: &Happening) {
///         self.0 += u64::from(matches!(happening, Happening::Deliver { .. }));
///     }
/// }
///
/// impl Panel for Tally {
///     fn figure(&self) -> Figure {
///         let script = "export default (page, count) => page.card('Tally').body.append(count)";
///         Figure::new("tally", script, self.0)
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.panel(|| Tally(0)).tap(Page::new("A countdown")).inject(0, 9);
/// let (report, mut html) = (sim.run(), Vec::new());
/// sim.tap_mut::<Page>().unwrap().write(&mut html, &report)?;
/// assert!(String::from_utf8_lossy(&html).contains(r#"{"name":"tally","data":10}"#));
/// # Ok::<(), std::io::Error>(())
/// ```
pub trait Panel: Tap {
    /// What the page needs to draw it, once the run is over.
    fn figure(&self) -> Figure;

    /// Whether what it shows has yet to recover from a fault. Meanwhile the diagram of a big run
    /// stays whole, and playback slows.
    fn is_recovering(&self) -> bool {
        false
    }

    /// If the last happening ended something that it shows, such as a lookup: when that began. The
    /// diagram of a big run keeps that happening's causes since then, or an even share of them.
    fn ended_what_began(&self) -> Option<Instant> {
        None
    }
}

/// A panel's script and data.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use sandtable::{Instant, sim::{Happening, Tap}, trace::{Figure, Page, Panel}};
/// # struct Scores;
/// # impl Tap for Scores { fn on_happening(&mut self, _: Instant, _: &Happening) {} }
/// impl Panel for Scores {
///     fn figure(&self) -> Figure {
///         let script = "export { default } from 'sandtable/scores/draw.js'";
///         Figure::new("scores", script, [30, 20, 10])
///             .module("draw.js", "export default (page, best) => page.card(best.join())")
///             .left_out(["Only the best three scores are shown.".to_owned()])
///     }
/// }
/// # let mut sim = sandtable::Sim::<u32>::new(1);
/// # sim.panel(|| Scores).tap(Page::new("Scores"));
/// # let (report, mut html) = (sim.run(), Vec::new());
/// # sim.tap_mut::<Page>().unwrap().write(&mut html, &report)?;
/// assert!(String::from_utf8_lossy(&html).contains("Only the best three"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[must_use]
pub struct Figure {
    name: &'static str,
    pub(super) modules: Vec<(String, &'static str)>,
    data: serde_json::Result<Value>,
    pub(super) left_out: Vec<String>,
}

impl Figure {
    /// `script` is an ES module whose default export is called with the page and with `data`.
    /// Writing the page fails if another panel has the same `name` and a different script. The
    /// built-in panels are `map`, `maze`, `players`, `ring`, `spread` and `units`.
    pub fn new(name: &'static str, script: &'static str, data: impl Serialize) -> Self {
        let data = serde_json::to_value(data);
        Self { name, modules: Vec::new(), data, left_out: Vec::new() }.module("panel.js", script)
    }

    /// Adds a module, which the script imports as `sandtable/NAME/FILE`.
    pub fn module(mut self, file: &str, script: &'static str) -> Self {
        self.modules.push((format!("sandtable/{}/{file}", self.name), script));
        self
    }

    /// Adds sentences to the page's list of what was left out.
    pub fn left_out(mut self, sentences: impl IntoIterator<Item = String>) -> Self {
        self.left_out.extend(sentences);
        self
    }

    pub(super) fn data(&self) -> io::Result<Value> {
        let unfit = |error| io::Error::other(format!("the panel `{}`: {error}", self.name));
        Ok(json!({"name": self.name, "data": self.data.as_ref().map_err(unfit)?}))
    }
}

pub(super) struct Maker(pub Box<dyn Fn() -> Box<dyn Panel>>);

impl<M: Message> Sim<M> {
    /// Adds a view to the [`Page`](super::Page) of this run. With no page, `make` is never called.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{Instant, Sim, sim::{Happening, Tap}, trace::{Figure, Page, Panel}};
    /// # struct Tally(u64);
    /// # impl Tap for Tally {
    /// #     fn on_happening(&mut self, _at: Instant, happening: &Happening) {
    /// #         self.0 += u64::from(matches!(happening, Happening::Deliver { .. }));
    /// #     }
    /// # }
    /// # impl Panel for Tally {
    /// #     fn figure(&self) -> Figure {
    /// #         let script = "export default () => {}";
    /// #         Figure::new("tally", script, self.0)
    /// #     }
    /// # }
    /// // `Tally` is the example of `Panel`.
    /// let mut sim = Sim::<u32>::new(1);
    /// sim.panel(|| Tally(0)).tap(Page::new("An empty run"));
    /// let (report, mut html) = (sim.run(), Vec::new());
    /// sim.tap_mut::<Page>().unwrap().write(&mut html, &report)?;
    /// assert!(String::from_utf8_lossy(&html).contains("sandtable/tally/panel.js"));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn panel<P: Panel>(&mut self, make: impl Fn() -> P + 'static) -> &mut Self {
        self.engine.offer_to_taps(Box::new(Maker(Box::new(move || Box::new(make())))));
        self
    }
}
