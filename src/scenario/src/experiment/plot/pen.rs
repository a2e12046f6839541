//! How a series is told from the others, in print without colour too.

use svg::node::element::{Path, Pattern, Rectangle};

/// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLOURS: [&str; 7] =
    ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];
const DASHES: [&str; 5] = ["none", "8 4", "2 3", "10 3 2 3", "14 5"];
/// Paths from a marker's centre: a circle, a square, triangles, a diamond and a cross.
const MARKERS: [&str; 6] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.6-3.6h7.2v7.2h-7.2z",
    "m0-5l4.6 8h-9.2z",
    "m0-5l5 5-5 5-5-5z",
    "m0 5l4.6-8h-9.2z",
    "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
];
const HATCHES: [&str; 4] = ["", "M0 8L8 0", "M0 4H8", "M0 0L8 8M0 8L8 0"];

/// The pen of the series at this place.
#[derive(Clone, Copy)]
pub(super) struct Pen(pub usize);

#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub x: f64,
    pub y: f64,
}

pub(super) fn stroke(spots: &[Spot], colour: &str, width: f64) -> Path {
    let spots = Vec::from_iter(spots.iter().map(|Spot { x, y }| format!("{x:.1} {y:.1}")));
    let path = Path::new().set("d", format!("M{}", spots.join("L"))).set("fill", "none");
    path.set("stroke", colour).set("stroke-width", width)
}

impl Pen {
    pub fn colour(self) -> &'static str {
        COLOURS[self.0 % COLOURS.len()]
    }

    pub fn line(self, spots: &[Spot]) -> Path {
        stroke(spots, self.colour(), 1.8).set("stroke-dasharray", DASHES[self.0 % DASHES.len()])
    }

    pub fn marker(self, Spot { x, y }: Spot) -> Path {
        let outline = format!("M{x:.1} {y:.1}{}", MARKERS[self.0 % MARKERS.len()]);
        let fill = if self.0 % 12 < MARKERS.len() { self.colour() } else { "white" };
        Path::new().set("d", outline).set("fill", fill).set("stroke", self.colour())
    }

    /// It needs [`hatching`](Self::hatching) in the same picture.
    pub fn bar(self, corner: Spot, opposite: Spot) -> Path {
        let outline = stroke(
            &[
                corner,
                Spot { y: opposite.y, ..corner },
                opposite,
                Spot { x: opposite.x, ..corner },
                corner,
            ],
            "white",
            0.5,
        );
        outline.set("fill", format!("url(#hatch-{})", self.0))
    }

    pub fn hatching(self) -> Pattern {
        let ground = Rectangle::new().set("width", 8).set("height", 8).set("fill", self.colour());
        let lines = Path::new().set("d", HATCHES[self.0 % HATCHES.len()]).set("stroke", "white");
        let pattern =
            Pattern::new().set("id", format!("hatch-{}", self.0)).set("width", 8).set("height", 8);
        pattern.set("patternUnits", "userSpaceOnUse").add(ground).add(lines)
    }
}
