// The diagram's foreground: messages as arrows, and marks for what happened on one peer.

import { svg } from "sandtable/dom.js";
import { nameOf } from "sandtable/log.js";
import { describe } from "sandtable/words.js";

/** @import { Layout } from "sandtable/diagram/lanes.js" */
/** @import { Message, Row } from "sandtable/log.js" */
/** @import { Page } from "sandtable/page.js" */

/** @typedef {{ x: number, y: number, width: number }} Label */

/** Of arrows, and again of marks. More would be slow and unreadable. */
const MOST_DRAWN = 900;
const MOST_LABELLED = 24;
/** Where along its arrow a label may stand, the best first. */
const LABEL_SHARES = [0.4, 0.25, 0.55, 0.7, 0.12, 0.85];
const CROSS = "m-4.5-4.5l9 9m0-9l-9 9";
/** @type {Partial<Record<Row["kind"], string>>} */
const MARKS = {
  start: "m-4-6l10 6l-10 6z",
  call: "m-4-4h8v8h-8z",
  timer: "m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z",
  observe: "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
  life: "m-2-8h4v16h-4z",
};

/**
 * Gives the shapes, and whether there were too many to draw them all.
 * @param {Page} page
 * @param {Layout} layout
 */
export function drawEvents(page, layout) {
  const { log, selected } = page;
  const { from, to } = layout.window;
  const chain = page.stressed();
  const messages = log.messages.filter(
    (it) => it.first.at <= to && endOf(page, it) >= from && page.shows(it.first),
  );
  const local = log.rows.filter(
    (row) => row.at <= to && !row.message && layout.places.has(row.peer) && page.shows(row),
  );
  const marks = local.filter((row) => row.at >= from && MARKS[row.kind]);
  const work = local.filter((row) => row.kind === "compute" && row.at + row.size >= from);
  /**
   * @template T
   * @param {T[]} items
   * @param {(item: T) => Row} rowOf
   */
  const some = (items, rowOf) => {
    const stride = Math.ceil(items.length / MOST_DRAWN);
    const others = items.filter((item, place) => place % stride === 0 && !chain.has(rowOf(item)));
    return [...others, ...items.filter((item) => chain.has(rowOf(item)))];
  };
  /** @param {Row} row */
  const standing = (row) => {
    if (chain.has(row)) return row === selected ? "chain selected" : "chain";
    return (row.message?.first ?? row).at > page.clock.now ? "future" : "past";
  };
  const isSparse = messages.length <= MOST_LABELLED;
  /** @type {Label[]} */
  const labels = [];
  // The chain is drawn last, but has the first choice of places for its labels.
  const arrows = some(messages, rowOf)
    .reverse()
    .map((it) => drawArrow(page, layout, it, standing(rowOf(it)), isSparse, labels))
    .reverse();
  const shapes = [
    ...some(work, (row) => row).map((row) => drawWork(page, layout, row)),
    ...some(marks, (row) => row).map((row) => drawMark(layout, row, standing(row))),
    ...arrows,
  ];
  return { shapes, isCrowded: Math.max(messages.length, marks.length, work.length) > MOST_DRAWN };
}

/**
 * When an arrow ends. A message that never landed is on its way at the end of the run, unless its
 * landing may have been left out.
 * @param {Page} page
 * @param {Message} message
 */
function endOf({ run, log }, { first, landing }) {
  return landing?.at ?? (log.thinned.some(([, to]) => to >= first.at) ? first.at : run.end);
}

/** @param {Message} message */
function rowOf({ first, landing }) {
  return landing ?? first;
}

/**
 * @param {Page} page
 * @param {Layout} layout
 * @param {Row} row
 */
function drawWork({ troubles }, layout, row) {
  const cut = troubles.outagesOf(row.peer).find(({ from }) => from >= row.at)?.from ?? Infinity;
  const height = Math.min(0.45 * layout.laneHeight, 0.7 * layout.em);
  return layout.band(
    "work",
    [row.at, Math.min(row.at + row.size, cut)],
    layout.y(row.peer),
    height,
    describe(row),
  );
}

/**
 * @param {Layout} layout
 * @param {Row} row
 * @param {string} standing
 */
function drawMark(layout, row, standing) {
  const size = Math.min(1.3, layout.laneHeight / 26, layout.em / 14);
  const transform = `translate(${layout.x(row.at)} ${layout.y(row.peer)}) scale(${size})`;
  const attributes = { class: `mark ${row.kind} ${standing}`, "data-row": row.index, transform };
  return svg(
    "path",
    { ...attributes, d: `M0 0${MARKS[row.kind]}` },
    svg("title", {}, describe(row)),
  );
}

/**
 * @param {Page} page
 * @param {Layout} layout
 * @param {Message} message
 * @param {string} standing
 * @param {boolean} isSparse
 * @param {Label[]} labels those placed so far; this adds its own, unless it finds no room
 */
function drawArrow(page, layout, message, standing, isSparse, labels) {
  const { first, landing, types } = message;
  const name = nameOf(message);
  const [x, y, targetY] = [layout.x(first.at), layout.y(message.from), layout.y(message.to)];
  const isDelivered = landing?.kind === "deliver";
  // What never arrives stops short of its lane, and has some length even if it was lost at once.
  const end = endOf(page, message);
  const endX =
    isDelivered || end > rowOf(message).at ? layout.x(end) : Math.max(layout.x(end), x + layout.em);
  const endY = isDelivered ? targetY : targetY - 0.4 * Math.sign(targetY - y) * layout.laneHeight;
  const rise = y === targetY ? Math.min(layout.laneHeight, 2 * layout.em) : 0;
  const [bendX, bendY] = [(x + endX) / 2, (y + endY) / 2 - rise];
  const line = `M${x} ${y}Q${bendX} ${bendY} ${endX} ${endY}`;
  const degrees = (Math.atan2(endY - bendY, endX - bendX) * 180) / Math.PI;
  const head = {
    class: "head",
    d: "M0 0l-9-3.6v7.2z",
    transform: `translate(${endX} ${endY}) rotate(${degrees})`,
  };
  const isLabelled = isSparse || standing.startsWith("chain");
  const width = 0.52 * layout.em * name.length;
  const places = (isLabelled ? LABEL_SHARES : []).map((share) => ({
    x: Math.min(x + share * (endX - x) + 6, layout.right - width),
    y: y + share * (endY - y) - rise / 2,
    width,
  }));
  const label = places.find((place) => labels.every((it) => areApart(place, it, layout.em)));
  if (label) labels.push(label);
  return svg(
    "g",
    {
      class: `message ${landing?.kind ?? "unfinished"} ${standing}`,
      style: `color: var(--${types[0].colour})`,
      "data-row": rowOf(message).index,
    },
    svg("title", {}, describe(rowOf(message))),
    svg("path", { class: "reach", d: line }),
    svg("path", { class: "shaft", d: line }),
    isDelivered && svg("path", head),
    landing?.kind === "drop" && svg("path", { class: "cross", d: `M${endX} ${endY}${CROSS}` }),
    label !== undefined && svg("text", { x: label.x, y: label.y }, name),
  );
}

/**
 * @param {Label} one
 * @param {Label} other
 * @param {number} em
 */
function areApart(one, other, em) {
  const isBeside = one.x > other.x + other.width || other.x > one.x + one.width;
  return isBeside || Math.abs(one.y - other.y) > 0.9 * em;
}
