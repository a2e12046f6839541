// The diagram's background: a lane for each peer, the time axis, faults, and what was thinned.

import { svg } from "sandtable/dom.js";
import { clamp } from "sandtable/search.js";
import { describeFault } from "sandtable/troubles.js";
import { ticks } from "sandtable/words.js";

/** @import { Page } from "sandtable/page.js" */
/** @import { TimeWindow } from "sandtable/diagram/window.js" */

/** The lane of the peers that have none of their own. */
const OTHERS = -2;
const TEST = -1;
const MOST_LANES = 1000;

/** Where times and peers lie in the picture. */
export class Layout {
  /**
   * @param {Page} page
   * @param {TimeWindow} window
   * @param {HTMLElement} box
   */
  constructor(page, window, box) {
    const chosen = page.peers ? [...page.peers].sort((one, other) => one - other) : undefined;
    const peers = chosen?.slice(0, MOST_LANES) ?? [
      ...Array(Math.min(page.run.peers, MOST_LANES)).keys(),
    ];
    if (peers.length < page.run.peers) peers.push(OTHERS);
    if (page.log.messages.some(({ from, to }) => from === TEST || to === TEST)) peers.unshift(TEST);
    this.places = new Map(peers.map((peer, place) => [peer, place]));
    this.window = window;
    this.em = parseFloat(getComputedStyle(document.documentElement).fontSize);
    this.left = 4.6 * this.em;
    this.right = box.clientWidth;
    this.top = 1.2 * this.em;
    this.bottom = box.clientHeight - 1.3 * this.em;
    this.laneHeight = Math.max(0, this.bottom - this.top) / Math.max(1, peers.length);
  }

  /** @param {number} time */
  x(time) {
    return this.left + ((time - this.window.from) / this.window.span) * (this.right - this.left);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.window.from + ((x - this.left) / (this.right - this.left)) * this.window.span;
  }

  /** @param {number} peer */
  y(peer) {
    return (
      this.top + ((this.places.get(peer) ?? this.places.get(OTHERS) ?? 0) + 0.5) * this.laneHeight
    );
  }

  /**
   * A rectangle over a stretch of time, if any of it is in view.
   * @param {string} style
   * @param {[number, number]} times
   * @param {number} middle
   * @param {number} height
   */
  band(style, [from, to], middle, height, title = "") {
    const [x, end] = [from, to].map((time) => clamp(this.x(time), this.left, this.right));
    const size = { x, width: Math.max(1.5, end - x), y: middle - height / 2, height };
    const isInView = from <= this.window.to && to >= this.window.from;
    return isInView && svg("rect", { class: style, ...size }, title && svg("title", {}, title));
  }
}

/** @param {Layout} layout */
export function drawFrame(layout) {
  const { left, right, top, bottom, em, window } = layout;
  const axis = ticks(window.from, window.to, (right - left) / (9 * em)).flatMap(([time, label]) => {
    const x = layout.x(time);
    const text = x < right - 2.5 * em && svg("text", { class: "tick", x, y: bottom + em }, label);
    return [svg("path", { class: "grid", d: `M${x} ${top}V${bottom}` }), text];
  });
  const labelled = Math.ceil((0.8 * em) / layout.laneHeight);
  const lanes = [...layout.places].flatMap(([peer, place]) => {
    if (place % labelled > 0 && layout.laneHeight < 5) return [];
    const [y, name] = [
      layout.y(peer),
      peer === OTHERS ? "others" : peer === TEST ? "test" : `peer ${peer}`,
    ];
    const label =
      place % labelled === 0 && svg("text", { class: "lane-name", x: left - 8, y }, name);
    return [svg("path", { class: "lane", d: `M${left} ${y}H${right}` }), label];
  });
  return [...axis, ...lanes];
}

/**
 * @param {Page} page
 * @param {Layout} layout
 */
export function drawTroubles({ troubles, log }, layout) {
  const { top, bottom, left, laneHeight, window, em } = layout;
  const thinned = log.thinned.map((times) =>
    layout.band(
      "thinned",
      times,
      (top + bottom) / 2,
      Math.max(0, bottom - top),
      "Only a sample is kept here",
    ),
  );
  const spells = troubles.spells.flatMap((spell) => {
    const peers = spell.peers.filter((peer) => layout.places.has(peer));
    const [to, title] = [spell.to ?? Infinity, describeFault(spell)];
    return peers.map((peer) =>
      layout.band("spell", [spell.from, to], layout.y(peer), laneHeight, title),
    );
  });
  const outages = [...layout.places.keys()].flatMap((peer) =>
    troubles
      .outagesOf(peer)
      .map(({ from, to, why }) =>
        layout.band("outage", [from, to], layout.y(peer), Math.min(0.7 * laneHeight, em), why),
      ),
  );
  const inForce = troubles.faults.filter((fault) => {
    const to = fault.to ?? (troubles.spells.includes(fault) ? Infinity : fault.from);
    return fault.from <= window.to && to >= window.from;
  });
  let labelled = left;
  const flags = inForce.flatMap((fault) => {
    const [x, label] = [layout.x(fault.from), describeFault(fault)];
    const start = Math.max(x + 4, labelled);
    labelled = start + (label.length + 2) * 0.56 * em;
    const line = x >= left && svg("path", { class: "fault", d: `M${x} 0V${bottom}` });
    return [line, svg("text", { class: "fault-name", x: start, y: 0.8 * em }, label)];
  });
  return [...thinned, ...spells, ...outages, ...flags];
}
