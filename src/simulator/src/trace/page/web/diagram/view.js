// The space-time diagram: time runs to the right, and each peer has a lane.

import { drawEvents } from "sandtable/diagram/arrows.js";
import { peerFilter, typeFilter } from "sandtable/diagram/filters.js";
import { Layout, drawFrame, drawTroubles } from "sandtable/diagram/lanes.js";
import { TimeWindow } from "sandtable/diagram/window.js";
import { button, fill, html, iconButton, svg } from "sandtable/dom.js";
import { causesOf } from "sandtable/log.js";
import { isShortcut } from "sandtable/transport.js";

/** @import { Page } from "sandtable/page.js" */

/** A press that moves further than so many pixels is a drag. */
const SLACK = 4;

/** @param {Page} page */
export function mountDiagram(page) {
  const { root, tools, body } = page.card("Space-time diagram", "events");
  root.classList.add("diagram");
  const window = new TimeWindow(page);
  const picture = svg("svg", { role: "img", "aria-label": "Messages between peers, over time" });
  const [box, caveat] = [
    html("div", { class: "stage" }, picture),
    html("span", { class: "caveat" }),
  ];
  const closeUp = () => {
    const { selected } = page;
    if (!selected) return window.zoom(0.25);
    page.frame((causesOf(selected, 3).causes.at(-1) ?? selected.cause ?? selected).at, selected.at);
  };
  tools.append(
    caveat,
    peerFilter(page),
    iconButton("Zoom out", "M3 8h10", () => window.zoom(2)),
    iconButton("Zoom in", "M3 8h10M8 3v10", () => window.zoom(0.5)),
    button({ title: "Fit what is near the clock" }, () => window.fit(), "Auto"),
    button({ title: "Fit the selected event and its nearest causes" }, closeUp, "Close up"),
  );
  body.append(typeFilter(page), box);
  steer(page, window, box);

  page.onDraw(() => {
    const layout = new Layout(page, window, box);
    const { left, right, bottom } = layout;
    const { shapes, isCrowded } = drawEvents(page, layout);
    const [width, height] = [Math.max(0, right - left), box.clientHeight];
    // A nested picture clips what it holds.
    const plot = svg("svg", { x: left, width, height, viewBox: `${left} 0 ${width} ${height}` });
    plot.classList.toggle("has-selection", page.selected !== undefined && !page.clock.isPlaying);
    const now = svg("path", {
      class: "now",
      d: `M${layout.x(page.clock.now)} ${layout.top}V${bottom}`,
    });
    fill(plot, [...drawTroubles(page, layout), now, ...drawViolations(page, layout), ...shapes]);
    fill(picture, [
      stripes("thinned-stripes", 14),
      stripes("outage-stripes", 6),
      ...drawFrame(layout),
      plot,
    ]);
    const isThinned = page.log.thinned.some(([from, to]) => from <= window.to && to >= window.from);
    caveat.textContent = isCrowded
      ? "Too many to draw: zoom in"
      : isThinned
        ? "▨ Only a sample here"
        : "";
  });
}

/**
 * @param {string} id
 * @param {number} gap
 */
function stripes(id, gap) {
  const tile = {
    id,
    width: gap,
    height: gap,
    patternUnits: "userSpaceOnUse",
    patternTransform: "rotate(45)",
  };
  return svg("pattern", tile, svg("rect", { width: 2, height: gap }));
}

/**
 * @param {Page} page
 * @param {Layout} layout
 */
function drawViolations({ run }, layout) {
  return run.violations
    .slice(0, 1)
    .flatMap(({ at, invariant }) => [
      svg("path", { class: "violation", d: `M${layout.x(at)} 0V${layout.bottom}` }),
      svg(
        "text",
        { class: "violation-name", x: layout.x(at) - 6, y: layout.bottom - 0.3 * layout.em },
        `✕ ${invariant}`,
      ),
    ]);
}

/**
 * A click selects or moves the clock, a drag pans, and the wheel zooms.
 * @param {Page} page
 * @param {TimeWindow} window
 * @param {HTMLElement} box
 */
function steer(page, window, box) {
  /** @param {MouseEvent} event */
  const timeOf = ({ clientX }) =>
    new Layout(page, window, box).timeAt(clientX - box.getBoundingClientRect().left);
  /** @type {{ x: number, time: number, row: string | null | undefined, isDrag: boolean } | undefined} */
  let press;
  // The picture may be redrawn between press and release, so `click` would not fire.
  box.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !(event.target instanceof Element)) return;
    const row = event.target.closest("[data-row]")?.getAttribute("data-row");
    press = { x: event.clientX, time: timeOf(event), row, isDrag: false };
    box.setPointerCapture(event.pointerId);
  });
  box.addEventListener("pointermove", (event) => {
    if (!press) return;
    press.isDrag ||= Math.abs(event.clientX - press.x) > SLACK;
    if (press.isDrag) window.pan(press.time - timeOf(event));
  });
  box.addEventListener("pointerup", () => {
    if (!press || press.isDrag) return;
    page.selected = press.row ? page.log.rows[Number(press.row)] : undefined;
    page.clock.set(page.selected?.at ?? press.time, "select");
  });
  box.addEventListener("lostpointercapture", () => (press = undefined));
  box.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      window.zoom(1.25 ** Math.max(-1, Math.min(1, event.deltaY / 50)), timeOf(event));
    },
    { passive: false },
  );
  addEventListener("keydown", (event) => {
    if (!isShortcut(event) || !["+", "=", "-", "0"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "0") window.fit();
    else window.zoom(event.key === "-" ? 2 : 0.5);
  });
}
