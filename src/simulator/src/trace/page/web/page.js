// What all views share: the run, the clock, the selection and the filters. A panel is given this.

import { Clock } from "sandtable/clock.js";
import { html, iconButton } from "sandtable/dom.js";
import { Log, causesOf, isHandler } from "sandtable/log.js";
import { countUpTo } from "sandtable/search.js";
import { Troubles } from "sandtable/troubles.js";

/** @import { LogData, Row } from "sandtable/log.js" */
/** @import { Story } from "sandtable/story.js" */
/** @import { Fault, OutageData } from "sandtable/troubles.js" */
/** @import { UsageData } from "sandtable/usage.js" */

/**
 * @typedef {{ invariant: string, at: number, message: string, peer: number | null }} Violation
 *
 * @typedef {object} Run the embedded data
 * @property {number} format
 * @property {string} title
 * @property {string[]} notes
 * @property {string} seed
 * @property {"pass" | "violation" | "stalled" | "lost"} outcome
 * @property {string} fingerprint
 * @property {number} end
 * @property {number} handlers
 * @property {number} peers
 * @property {{ sent: number, dropped: number }} network
 * @property {Violation[]} violations
 * @property {Story} story
 * @property {string[]} leftOut
 * @property {LogData} log
 * @property {UsageData} usage
 * @property {Fault[]} faults
 * @property {OutageData[]} outages
 * @property {{ name: string, data: unknown }[]} panels
 */

/** A run with more peers than this opens with lanes for only the first few. */
const MOST_LANES = 32;
const FIRST_FEW = 12;
export const MOST_CAUSES = 24;

export class Page {
  /** @type {Row | undefined} */
  selected;
  /** The name of what the reader has picked in some panel, such as "region 3,4". */
  focus = "";
  /** The length of the last stretch that was framed. */
  framed = 0;
  /** @type {Set<string>} what `filterKeys` gives for the rows that are hidden */
  hidden = new Set();
  /** Where cards go: the panels' row, and the diagram's. */
  shelves = {
    panels: html("div", { class: "shelf panels" }),
    events: html("div", { class: "shelf events" }),
  };
  /** @type {(() => void)[]} */
  #painters = [];
  #isStale = false;

  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.log = new Log(run.log);
    this.troubles = new Troubles(run.faults, run.outages);
    this.clock = new Clock(run.end);
    this.clock.listen(() => this.redraw());
    /** @type {Set<number> | undefined} the peers that the diagram shows, unless it shows all */
    this.peers = run.peers > MOST_LANES ? new Set(Array(FIRST_FEW).keys()) : undefined;
  }

  /**
   * Calls `paint` whenever the clock, the selection, a filter, a size or the theme has changed.
   * @param {() => void} paint
   */
  onDraw(paint) {
    this.#painters.push(paint);
    this.redraw();
  }

  redraw() {
    if (this.#isStale) return;
    this.#isStale = true;
    requestAnimationFrame(() => {
      this.#isStale = false;
      for (const paint of this.#painters) paint();
    });
  }

  /**
   * Adds a card, and gives its places for controls and for content.
   * @param {string} title
   * @param {keyof Page["shelves"]} shelf
   */
  card(title, shelf = "panels") {
    const [tools, body] = [html("div", { class: "tools" }), html("div", { class: "body" })];
    const root = html("section", { class: "card", "aria-label": title });
    const enlarge = iconButton(
      "Enlarge or restore",
      "M9 2h5v5M14 2 9.5 6.5M7 14H2V9M2 14l4.5-4.5",
      () => root.classList.toggle("enlarged"),
    );
    root.append(html("header", {}, html("h2", {}, title), tools, enlarge), body);
    this.shelves[shelf].append(root);
    new ResizeObserver(() => this.redraw()).observe(body);
    return { root, tools, body };
  }

  /**
   * Selects an event, and moves the clock to it.
   * @param {Row | undefined} row
   */
  select(row) {
    this.selected = row;
    this.clock.set(row?.at ?? this.clock.now, "select");
  }

  /**
   * Moves the clock to the end of a stretch of time, and has the diagram show just that stretch.
   * @param {number} from
   * @param {number} to
   */
  frame(from, to) {
    this.framed = to - from;
    this.clock.set(to, "frame");
  }

  /** The rows that the diagram stresses: the story's if one of them is selected, or else its causes. */
  stressed() {
    const { selected } = this;
    const lines = this.run.story.chapters.at(0)?.lines ?? [];
    const told = lines.flatMap(({ row }) =>
      row === null ? [] : (this.log.bySerial.get(row) ?? []),
    );
    if (!selected) return new Set();
    return new Set(
      told.includes(selected) ? told : [selected, ...causesOf(selected, MOST_CAUSES).causes],
    );
  }

  /** @param {Iterable<number> | undefined} peers */
  showPeers(peers) {
    this.peers = peers && new Set([...peers].filter((peer) => peer >= 0));
    this.redraw();
  }

  /**
   * Whether a row passes the filters.
   * @param {Row} row
   */
  shows(row) {
    const hasLane = !this.peers || this.peers.has(row.peer) || this.peers.has(row.other);
    return hasLane && filterKeys(row).some((key) => !this.hidden.has(key));
  }

  /**
   * Selects the next or the last handler, drop or change of life that passes the filters.
   * @param {1 | -1} direction
   */
  step(direction) {
    const [{ rows }, { now }] = [this.log, this.clock];
    const before = countUpTo(rows, now - 0.5, (row) => row.at);
    const start = direction > 0 ? before - 1 : before;
    let index = (this.selected?.at === now ? this.selected.index : start) + direction;
    /** @param {Row} row */
    const isStop = (row) =>
      (isHandler(row) || row.kind === "drop" || row.kind === "life") && this.shows(row);
    while (rows[index] && !isStop(rows[index])) index += direction;
    if (rows[index]) this.select(rows[index]);
  }

  /**
   * Selects the row with a serial, with its causes in view. If it was left out, only the clock moves.
   * @param {number | null} serial
   * @param {number} at
   */
  goTo(serial, at) {
    this.selected = serial === null ? undefined : this.log.bySerial.get(serial);
    if (this.selected && this.peers) this.showPeers(peersBehind(this.selected));
    this.hidden.clear();
    this.clock.set(this.selected?.at ?? at, "select");
  }

  /**
   * Goes to where the story says that a violation shows, or else to its time.
   * @param {Violation} violation
   */
  jumpTo(violation) {
    const { story, violations } = this.run;
    this.goTo(story.climaxes[violations.indexOf(violation)] ?? null, violation.at);
  }
}

/** @param {Row} row */
export function filterKeys(row) {
  return row.message?.types.map((type) => `message ${type.path}`) ?? [row.kind];
}

/**
 * The peers of a row and of its causes.
 * @param {Row} row
 */
export function peersBehind(row) {
  return [row, ...causesOf(row, MOST_CAUSES).causes].flatMap((it) => [it.peer, it.other]);
}
