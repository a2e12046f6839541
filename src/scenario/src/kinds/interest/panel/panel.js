// The card of work units: their holders and loads, beside each peer's total.

import { Canvas } from "sandtable/canvas.js";
import { fill, html } from "sandtable/dom.js";
import { counted } from "sandtable/words.js";

/**
 * @typedef {object} Frame
 * @property {number} at
 * @property {number} step
 * @property {number[]} holders
 * @property {number[]} loads
 * @property {number} isolated
 * @property {[ofStep: number | null, soFar: number | null]} imbalance
 *
 * @typedef {{ counts: [number, number], first: number, peers: number, frames: Frame[] }} UnitsData
 */

/** The golden angle keeps the hues of any number of peers apart. */
const hue = (/** @type {number} */ peer, /** @type {number} */ opacity) =>
  `hsl(${(peer * 137.5 + 210) % 360} 65% 50% / ${opacity})`;

/**
 * @param {import("sandtable/page.js").Page} page
 * @param {UnitsData} data
 */
export default function mount(page, { counts, first, peers, frames }) {
  const canvas = new Canvas("The work units, coloured by their holders, and each peer's load");
  const status = html("div", { class: "status" });
  page.card("Work units").body.append(canvas.box, html("div", { class: "sidebar" }, status));
  page.onDraw(() => {
    const frame = frames.findLast(({ at }) => at <= page.clock.now) ?? frames[0];
    if (!frame) status.textContent = "No step was finished.";
    if (!frame || !canvas.begin()) return;
    const side = Math.min(canvas.height - 16, canvas.width * 0.62);
    drawUnits(canvas, frame, counts, side);
    drawLoads(canvas, frame, peers, side + 16, canvas.height - 16);
    const [ofStep, soFar] = frame.imbalance.map((it) => it?.toFixed(2));
    fill(status, [
      html("h3", {}, `Step ${first + frame.step}`),
      html(
        "p",
        { class: "headline" },
        ofStep ? `The busiest peer has ${ofStep} times the mean load` : "No work",
      ),
      soFar && html("p", {}, `Imbalance so far: ${soFar}`),
      html("p", {}, counted(frame.isolated, "isolated unit")),
      html("p", { class: "aside" }, "Deeper colour is more work, and the line is the mean."),
    ]);
  });
}

/**
 * @param {Canvas} canvas
 * @param {Frame} frame
 * @param {[number, number]} counts
 * @param {number} side
 */
function drawUnits(canvas, { holders, loads }, [columns, rows], side) {
  const [width, height] = [side / columns, side / rows];
  const most = loads.reduce((one, other) => Math.max(one, other), 1);
  /** @type {(unit: number) => [number, number]} */
  const corner = (unit) => [8 + (unit % columns) * width, 8 + Math.floor(unit / columns) * height];
  holders.forEach((peer, unit) => {
    const [x, y] = corner(unit);
    canvas.pen.fillStyle = hue(peer, 0.15 + 0.75 * Math.sqrt(loads[unit] / most));
    canvas.pen.fillRect(x, y, width, height);
    if (Math.min(width, height) < canvas.em * 1.1) return;
    canvas.text(`${peer}`, [x + width / 2, y + height / 2], {
      align: "center",
    });
  });
  holders.forEach((peer, unit) => {
    const [x, y] = corner(unit);
    if (unit % columns > 0 && holders[unit - 1] !== peer)
      canvas.line("ink", 1.2, [x, y], [x, y + height]);
    if (unit >= columns && holders[unit - columns] !== peer)
      canvas.line("ink", 1.2, [x, y], [x + width, y]);
  });
}

/**
 * Draws a bar for each peer, idle ones too.
 * @param {Canvas} canvas
 * @param {Frame} frame
 * @param {number} peers
 * @param {number} left
 * @param {number} height
 */
function drawLoads(canvas, { holders, loads, imbalance }, peers, left, height) {
  const totals = new Map(Array.from({ length: peers }, (_, peer) => [peer, 0]));
  holders.forEach((peer, unit) => totals.set(peer, (totals.get(peer) ?? 0) + loads[unit]));
  const most = Math.max(1, ...totals.values());
  const mean = most / (imbalance[0] ?? Infinity);
  const [start, row] = [left + 3.8 * canvas.em, Math.min(height / totals.size, 1.6 * canvas.em)];
  const scale = (canvas.width - start - 8) / most;
  [...totals]
    .sort(([one], [other]) => one - other)
    .forEach(([peer, total], place) => {
      const top = 8 + place * row;
      canvas.pen.fillStyle = hue(peer, 0.85);
      canvas.pen.fillRect(start, top, total * scale, row * 0.8);
      if (place % Math.ceil((0.9 * canvas.em) / row) > 0) return;
      canvas.text(`peer ${peer}`, [start - 4, top + row * 0.4], {
        align: "right",
      });
    });
  canvas.line("ink", 1, [start + mean * scale, 4], [start + mean * scale, 8 + row * totals.size]);
}
