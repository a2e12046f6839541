// The story of a failure, line for line as the terminal has it.

import { button, html } from "sandtable/dom.js";

/** @import { Page } from "sandtable/page.js" */

/**
 * @typedef {object} Line
 * @property {number | null} at
 * @property {string} margin mostly its time
 * @property {string} text
 * @property {number | null} row the serial of the row that it tells of
 * @property {boolean} isEvidence
 *
 * @typedef {object} Story
 * @property {{ heading: string, lines: Line[] }[]} chapters
 * @property {(number | null)[]} climaxes for each violation, the serial of the row at which it shows
 */

/** @param {Page} page */
export function mountStory(page) {
  const { chapters } = page.run.story;
  if (chapters.length === 0) return;
  const { root, body } = page.card("Story", "events");
  root.classList.add("story");
  /** @type {Map<HTMLElement, Line>} */
  const items = new Map();
  for (const { heading, lines } of chapters) {
    const list = html("ol", {});
    for (const line of lines) items.set(list.appendChild(item(page, line)), line);
    body.append(html("h3", {}, heading), list);
  }
  /** @type {number | undefined} */
  let shown;
  page.onDraw(() => {
    if (shown === page.selected?.serial) return;
    shown = page.selected?.serial;
    const current = [...items.keys()].filter((it) => items.get(it)?.row === shown);
    for (const it of items.keys()) it.classList.toggle("current", current.includes(it));
    if (!body.contains(document.activeElement)) current[0]?.scrollIntoView({ block: "nearest" });
  });
}

/**
 * @param {Page} page
 * @param {Line} line
 */
function item(page, { at, margin, text, row, isEvidence }) {
  const parts = [
    margin && html("span", { class: "margin" }, `${isEvidence ? "> " : ""}${margin}`),
    html("span", {}, text),
  ];
  const content =
    at === null ? html("p", {}, ...parts) : button({}, () => page.goTo(row, at), ...parts);
  return html("li", { class: isEvidence ? "evidence" : "" }, content);
}
