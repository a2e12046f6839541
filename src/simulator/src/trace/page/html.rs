//! Puts the data, the style and the scripts into one file.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value, json};

use super::Figure;

/// The viewer's helpers for building elements, which the maze game's page uses too.
pub const DOM_SCRIPT: &str = include_str!("web/dom.js");

/// Its colours and controls, which the lab's page has too.
pub(crate) const THEME: &str = include_str!("web/theme.css");

macro_rules! modules {
    ($($file:literal),*) => {
        &[$((concat!("sandtable/", $file), include_str!(concat!("web/", $file)))),*]
    };
}

const MODULES: &[(&str, &str)] = modules![
    "canvas.js",
    "clock.js",
    "diagram/arrows.js",
    "diagram/filters.js",
    "diagram/lanes.js",
    "diagram/view.js",
    "diagram/window.js",
    "dom.js",
    "header.js",
    "inspector.js",
    "log.js",
    "main.js",
    "page.js",
    "search.js",
    "story.js",
    "tabs.js",
    "timeline.js",
    "transport.js",
    "troubles.js",
    "usage.js",
    "words.js"
];

/// Nothing may be fetched. The modules are `data:` addresses, so that they can import each other.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' data:; \
                      style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

pub(super) fn write(mut output: impl Write, data: &Value, figures: &[Figure]) -> io::Result<()> {
    let imports = imports(figures)?;
    write!(
        output,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Sandtable</title>
<style>
{theme}{layout}{diagram}{story}</style>
<script type="importmap">{imports}</script>
<script type="application/json" id="run">{data}</script>
<script type="module">import "sandtable/main.js";</script>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>
"#,
        theme = THEME,
        layout = include_str!("web/layout.css"),
        diagram = include_str!("web/diagram/style.css"),
        story = include_str!("web/story.css"),
        imports = inert(&json!({"imports": imports})),
        data = inert(data),
    )
}

/// The address of each module, by the name that imports it.
fn imports(figures: &[Figure]) -> io::Result<Map<String, Value>> {
    let of_panels = figures.iter().flat_map(|figure| &figure.modules);
    let modules = MODULES.iter().copied().chain(of_panels.map(|(name, code)| (&**name, *code)));
    let mut imports = Map::new();
    for (name, code) in modules {
        let address = json!(format!("data:text/javascript;base64,{}", base64(code.as_bytes())));
        if *imports.entry(name).or_insert_with(|| address.clone()) != address {
            let cause = format!("two different scripts are named `{name}`; rename one's panel");
            return Err(io::Error::other(cause));
        }
    }
    Ok(imports)
}

/// JSON with no `<`, so that no text in it can end its script element or open a comment.
fn inert(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c")
}

/// Bytes in the standard alphabet, padded, as the page's scripts decode them.
#[doc(hidden)]
pub fn base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn base64_pads_each_length() {
        let texts = ["", "f", "fo", "foo", "foob"].map(|text| base64(text.as_bytes()));
        assert_eq!(texts, ["", "Zg==", "Zm8=", "Zm9v", "Zm9vYg=="]);
        assert_eq!(base64(&[0xfb, 0xff, 0xfe]), "+//+");
    }
}
