//! The files of the page on which a person plays.

const SCRIPT: &str = "text/javascript";
/// Each has its name, its media type and its text.
pub const FILES: &[(&str, &str, &str)] = &[
    ("", "text/html", include_str!("index.html")),
    ("style.css", "text/css", include_str!("style.css")),
    ("main.js", SCRIPT, include_str!("main.js")),
    ("server.js", SCRIPT, include_str!("server.js")),
    ("level.js", SCRIPT, include_str!("level.js")),
    ("walker.js", SCRIPT, include_str!("walker.js")),
    ("textures.js", SCRIPT, include_str!("textures.js")),
    ("caster.js", SCRIPT, include_str!("caster.js")),
    ("figures.js", SCRIPT, include_str!("figures.js")),
    ("cards.js", SCRIPT, include_str!("cards.js")),
    ("chart.js", SCRIPT, include_str!("chart.js")),
    ("dom.js", SCRIPT, sandtable_sim::trace::DOM_SCRIPT),
    ("springs.js", SCRIPT, include_str!("../../panel/springs.js")),
];
/// The two modules that the game shares with the viewer, by the names that its type check knows.
pub const SHARED: [(&str, &str); 2] =
    [("sandtable/dom.js", "./dom.js"), ("sandtable/maze/springs.js", "./springs.js")];
