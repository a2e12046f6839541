//! A page for your own actors, with a panel of your own.
//!
//! Guests sign a book, and one of them writes markup, which the page shows as the text that it is.
//!
//! ```sh
//! cargo run --example guestbook -- guestbook.html
//! ```

use std::time::Duration;

use sandtable::sim::{Happening, Tap};
use sandtable::trace::{Figure, Page, Panel};
use sandtable::{Actor, Address, Ctx, InputError, Instant, Sim};
use serde::Serialize;

const MARKUP: &str = "</script><!--<script><img src=x onerror=alert(1)><marquee>hi</marquee>";
const GREETINGS: [&str; 3] = ["Lovely place", "Back soon", MARKUP];

#[derive(Clone, Debug, Serialize)]
enum Note {
    Sign(&'static str),
    #[serde(rename = "<marquee>Thanks")]
    Thanks,
}

#[derive(Debug, Serialize)]
struct Signed(&'static str);

struct Book;

impl Actor for Book {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        if let Note::Sign(greeting) = note {
            ctx.observe(Signed(greeting));
            ctx.send(from, Note::Thanks);
        }
    }
}

struct Guest {
    book: Address,
    turn: u32,
}

impl Actor for Guest {
    type Message = Note;
    type Timer = &'static str;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.set_timer(GREETINGS[self.turn as usize], Duration::from_millis(100) * (self.turn + 1));
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, greeting: &'static str) {
        ctx.send(self.book, Note::Sign(greeting));
    }

    fn on_message(&mut self, _ctx: &mut Ctx<Self>, _from: Address, _thanks: Note) {}
}

/// Records the first entries in the book, each with its time in nanoseconds.
#[derive(Default)]
struct Entries(Vec<(Instant, &'static str)>);

impl Tap for Entries {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        if let Happening::Observe { fact, .. } = happening
            && let Some(Signed(greeting)) = fact.get().filter(|_| self.0.len() < 100)
        {
            self.0.push((at, greeting));
        }
    }
}

impl Panel for Entries {
    fn figure(&self) -> Figure {
        Figure::new("guestbook", include_str!("panel.js"), &self.0)
    }
}

fn main() -> Result<(), InputError> {
    let mut sim = Sim::new(1);
    let book = sim.spawn(|_| Book).address();
    (0..3).for_each(|turn| _ = sim.spawn(move |_| Guest { book, turn }));
    sim.network().latency("10ms..40ms");
    sim.invariant("no <marquee>", |_peer, Signed(greeting): &Signed| {
        if greeting.contains('<') { Err(format!("a guest wrote {greeting}")) } else { Ok(()) }
    });

    let mut page = Page::new("The <marquee> guestbook");
    page.note(format!("The last guest writes {MARKUP}"));
    sim.panel(Entries::default).tap(page);
    let report = sim.run();
    let path = std::env::args().nth(1).unwrap_or("guestbook.html".to_owned());
    sim.tap_mut::<Page>().expect("it was added above").save(&path, &report)?;
    println!("{report}\nSee it in {path}");
    Ok(())
}
