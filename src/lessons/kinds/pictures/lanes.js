// What the lessons' pictures share: a card, and a lane for each peer along which time runs.

import { Canvas } from "sandtable/canvas.js";
import { fill, html, legend } from "sandtable/dom.js";
import { ticks } from "sandtable/words.js";

/** @import { Point } from "sandtable/canvas.js" */
/** @import { Page } from "sandtable/page.js" */

/**
 * @typedef {{ at: number, peer: number, name: string, value: any }} Note
 * @typedef {{ from: number, to: number, sent: number, arrived?: number, body: any }} Message
 * @typedef {{ notes: Note[], messages: Message[], setting: unknown }} Notebook
 * @typedef {[symbol: string, colour: string, meaning: string][]} Key
 */

/** @param {number} index */
export const series = (index) => `series-${index % 6}`;

/**
 * Adds a card. `draw` gives a headline, and any more lines, to stand by the picture.
 * @type {(page: Page, title: string, key: Key, draw: (canvas: Canvas) => string[]) => Canvas}
 */
export function picture(page, title, key, draw) {
  const [canvas, status] = [new Canvas(title), html("div", { class: "status" })];
  page.card(title).body.append(canvas.box, html("div", { class: "sidebar" }, status, legend(key)));
  page.onDraw(() => {
    if (!canvas.begin()) return;
    const lines = draw(canvas);
    fill(
      status,
      lines.map((line, place) => html("p", { class: place === 0 && "headline" }, line)),
    );
  });
  return canvas;
}

/**
 * Adds a card with lanes that show so many seconds, and end soon after `last`. A click on them sets the clock.
 * @type {(page: Page, title: string, key: Key, last: number | undefined, seconds: number, draw: (lanes: Lanes) => string[]) => void}
 */
export function lanesPicture(page, title, key, last, seconds, draw) {
  /** @type {Lanes | undefined} */
  let lanes;
  const canvas = picture(page, title, key, (canvas) => {
    lanes = new Lanes(page, canvas, 1e9 * seconds, 1.1 * (last ?? Infinity));
    const lines = draw(lanes);
    lanes.finish();
    return lines;
  });
  canvas.element.addEventListener("click", (event) => {
    if (lanes) page.clock.set(Math.min(page.run.end, lanes.timeAt(canvas.pointOf(event)[0])));
  });
}

class Lanes {
  /** @type {string[]} what a lane is called, if not by its peer's number alone */
  names = [];

  /**
   * @param {Page} page
   * @param {Canvas} canvas
   * @param {number} span
   * @param {number} last when all that is worth showing is over
   */
  constructor(page, canvas, span, last) {
    const { peers } = page.run;
    const end = Math.min(page.run.end, last);
    this.page = page;
    this.canvas = canvas;
    this.now = page.clock.now;
    this.span = Math.max(1e6, Math.min(span, end));
    this.from = Math.max(0, Math.min(this.now - this.span / 2, end - this.span));
    this.left = 5.6 * canvas.em;
    this.width = canvas.width - this.left - 2 * canvas.em;
    this.gap = (canvas.height - 1.4 * canvas.em) / peers;
    this.thickness = Math.min(1.4 * canvas.em, 0.6 * this.gap);
    for (let peer = 0; peer < peers; peer += 1) {
      const y = this.at(0, peer)[1];
      canvas.line("line", 2, [this.left, y], [this.left + this.width, y]);
    }
  }

  /** @type {(time: number, peer: number) => Point} */
  at(time, peer) {
    return [this.left + (this.width * (time - this.from)) / this.span, (peer + 0.5) * this.gap];
  }

  /** @param {number} x */
  timeAt(x) {
    return Math.max(0, Math.round(this.from + (this.span * (x - this.left)) / this.width));
  }

  /** @type {(peer: number, from: number, to: number) => [number, number, number, number]} */
  #box(peer, from, to) {
    const [[left, y], [right]] = [from, Math.min(to, this.page.run.end)].map((it) =>
      this.at(it, peer),
    );
    const start = Math.max(left, this.left);
    return [
      start,
      y - this.thickness / 2,
      Math.max(0, Math.min(right + 1, this.canvas.width) - start),
      this.thickness,
    ];
  }

  /** @type {(peer: number, from: number, to: number, colour: string, label?: string) => void} */
  bar(peer, from, to, colour, label = "") {
    const [x, y, width, height] = this.#box(peer, from, to);
    this.canvas.fill(colour, (pen) => pen.roundRect(x, y, width, height, 3));
    if (width < 0.5 * this.canvas.em * label.length + 4) return;
    this.canvas.text(label, [x + 4, y + height / 2], { colour: "card", bold: true });
  }

  /** @type {(message: Message, colour: string, width?: number, label?: string) => void} */
  arrow({ from, to, sent, arrived }, colour, width = 1.5, label = "") {
    const start = this.at(sent, from);
    /** @type {Point} A message that never arrives goes a little way. */
    const stub = [start[0] + 6, start[1] + 0.45 * this.gap * Math.sign(to - from)];
    const tip = arrived === undefined ? stub : this.at(arrived, to);
    this.canvas.line(colour, width, start, tip);
    if (arrived === undefined) this.canvas.text("✕", tip, { colour, align: "center" });
    else this.canvas.head(colour, start, tip, 6 + width);
    const along = (/** @type {number} */ axis) => 0.65 * start[axis] + 0.35 * tip[axis];
    this.canvas.text(label, [along(0) + 5, along(1)], { colour, bold: true, halo: true });
  }

  /** Adds the outages, the names and the times, and fades what is yet to come. */
  finish() {
    const { canvas, page, left } = this;
    const { width, height, em, pen } = canvas;
    for (let peer = 0; peer < page.run.peers; peer += 1) {
      for (const { from, to, why } of page.troubles.outagesOf(peer)) {
        const box = this.#box(peer, from, to);
        canvas.hatch("ink", box);
        if (box[2] > 0) canvas.text(why, [box[0], box[1] + box[3] + 0.6 * em], { halo: true });
      }
    }
    const x = this.at(this.now, 0)[0];
    pen.globalAlpha = 0.55;
    if (this.now < page.run.end) canvas.fill("card", () => pen.rect(x, 0, width, height));
    pen.globalAlpha = 1;
    canvas.fill("card", () => pen.rect(0, 0, left - 0.6 * em, height));
    canvas.stroke(
      "muted",
      1,
      () => [0, height - 1.4 * em].forEach((y) => pen.lineTo(x, y)),
      [3, 3],
    );
    for (let peer = 0; peer < page.run.peers; peer += 1) {
      const [y, name] = [this.at(0, peer)[1], this.names[peer]];
      canvas.text(`peer ${peer}`, [0, y - (name ? 0.5 * em : 0)], { bold: true });
      if (name) canvas.text(name, [0, y + 0.5 * em], { colour: "muted" });
    }
    for (const [time, label] of ticks(this.from, this.from + this.span, this.width / (5 * em))) {
      canvas.text(label, [this.at(time, 0)[0], height - 0.6 * em], {
        colour: "muted",
        align: "center",
      });
    }
  }
}
