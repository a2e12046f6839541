// The selected event: its content, its causes and its effects. With none, how to read the page.

import { button, fill, html } from "sandtable/dom.js";
import { causesOf } from "sandtable/log.js";
import { MOST_CAUSES, peersBehind } from "sandtable/page.js";
import { counted, describe, duration, instant } from "sandtable/words.js";

/** @import { Message, Row } from "sandtable/log.js" */
/** @import { Page } from "sandtable/page.js" */

const MOST_EFFECTS = 40;
const HAVE_CONTENT = ["timer", "observe", "write", "lost-write"];
const KEYS = [
  ["Space", "play or pause"],
  ["← →", "one event; with Shift, a leap"],
  ["C", "the event's cause"],
  ["V", "the violation"],
  ["[ ]", "slower, faster"],
  ["+ − 0", "zoom in, out, or by itself"],
  ["Esc", "select nothing"],
];

/** @param {Page} page */
export function mountInspector(page) {
  const { root, tools, body } = page.card("Event", "events");
  root.classList.add("inspector");
  const narrow = () => page.selected && page.showPeers(peersBehind(page.selected));
  const onlyThese = button(
    { title: "Give lanes only to the peers that led to this" },
    narrow,
    "Only its peers",
  );
  tools.append(onlyThese);
  /** @type {Row | undefined | null} */
  let shown = null;
  page.onDraw(() => {
    if (shown === page.selected) return;
    shown = page.selected;
    onlyThese.hidden = !shown;
    fill(body, shown ? details(page, shown) : guide(page)).scrollTop = 0;
  });
}

/** @param {Page} page */
function guide({ run }) {
  const keys = KEYS.flatMap(([key, job]) => [
    html("dt", {}, html("kbd", {}, key)),
    html("dd", {}, job),
  ]);
  const leftOut = run.leftOut.length ? run.leftOut : ["Nothing: every event of the run is here."];
  return [
    html("p", { class: "headline" }, "Click a message to see what it says and what caused it."),
    html("h3", {}, "Left out"),
    html("ul", { class: "left-out" }, ...leftOut.map((sentence) => html("li", {}, sentence))),
    html("h3", {}, "Keys"),
    html("dl", {}, ...keys),
  ];
}

/**
 * @param {Page} page
 * @param {Row} row
 */
function details(page, row) {
  const { message } = row;
  const content = message ? contentOf(message) : HAVE_CONTENT.includes(row.kind) && row.text;
  const { causes, oldest } = causesOf(row, MOST_CAUSES);
  const origin = oldest.cause
    ? "Select the last of these to go further back."
    : oldest.causeLeftOut && "Earlier causes were left out.";
  const effects = row.effects.filter((it) => it.kind !== "state");
  const more = effects.length - MOST_EFFECTS;
  return [
    html("p", { class: "headline" }, describe(row)),
    html("p", { class: "aside" }, message ? journey(page, message) : `at ${instant(row.at)}`),
    content && html("pre", { class: "content" }, content),
    ...stateTable(page, row),
    html("h3", {}, "Caused by, nearest first"),
    links(page, "causes", causes),
    html("p", { class: "aside" }, origin || (causes.length === 0 && "No earlier handler.")),
    effects.length > 0 && html("h3", {}, "Led to"),
    links(page, "effects", effects.slice(0, MOST_EFFECTS)),
    more > 0 && html("p", { class: "aside" }, `and ${more} more`),
  ];
}

/**
 * What has changed comes first.
 * @param {Page} page
 * @param {Row} row
 */
function stateTable({ log }, row) {
  const fields = log.stateAround(row);
  if (!fields) return [];
  const changed = fields.filter((it) => it.before !== it.after);
  const lines = [...changed, ...fields.filter((it) => it.before === it.after)].map(
    ({ path, before, after }) => {
      const change = [before && html("del", {}, before), after && html("ins", {}, after)];
      const value = html("td", {}, ...(before === after ? [after] : change));
      return html("tr", {}, html("th", {}, path), value);
    },
  );
  const heading = changed.length > 0 ? "State, before and after" : "State, which it left as it was";
  return [html("h3", {}, heading), html("table", { class: "state" }, ...lines)];
}

/**
 * A drop's own text is its cause, so one that has lost its send has no content.
 * @param {Message} message
 */
function contentOf({ first }) {
  return first.kind === "drop" ? "" : first.text;
}

/**
 * @param {Page} page
 * @param {Message} message
 */
function journey({ log }, { first, landing }) {
  const sent = first.kind === "send" ? `sent at ${instant(first.at)}` : "its sending was left out";
  const after = landing && landing !== first ? ` after ${duration(landing.at - first.at)}` : "";
  const unknown = log.thinned.some(([, to]) => to >= first.at)
    ? "its fate was left out"
    : "still on its way at the end";
  const fate = landing?.kind === "drop" ? `dropped${after} (${landing.text})` : `delivered${after}`;
  const copy = first.message?.landing !== landing && "a copy made by the network";
  return [first.label, counted(first.size, "byte"), sent, landing ? fate : unknown, copy]
    .filter(Boolean)
    .join(" · ");
}

/**
 * @param {Page} page
 * @param {string} name
 * @param {Row[]} rows
 */
function links(page, name, rows) {
  const items = rows.map((row) => {
    const target = row.kind === "send" ? (row.message?.landing ?? row) : row;
    const parts = [html("time", {}, instant(row.at)), html("span", {}, describe(row))];
    const title = row.message ? contentOf(row.message) : row.text;
    return html(
      "li",
      {},
      button({ title }, () => page.select(target), ...parts),
    );
  });
  return html("ol", { class: `links ${name}` }, ...items);
}
