// The diagram's filters, by peer and by type. The types' buttons are also its legend.

import { button, html } from "sandtable/dom.js";

/** @import { Page } from "sandtable/page.js" */

/**
 * Reads a list such as "0-3, 7". Gives nothing if it is no such list, or names no peer of the run.
 * @param {string} text
 * @param {number} total
 */
function parsePeers(text, total) {
  const peers = [];
  for (const part of text.split(/[\s,]+/).filter(Boolean)) {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
    if (!first) return undefined;
    for (let peer = Number(first); peer <= Math.min(Number(last), total - 1); peer += 1)
      peers.push(peer);
  }
  return peers.length ? peers : undefined;
}

/** @param {Set<number>} peers */
function listPeers(peers) {
  const firsts = [...peers]
    .filter((peer) => !peers.has(peer - 1))
    .sort((one, other) => one - other);
  const runs = firsts.map((first) => {
    let last = first;
    while (peers.has(last + 1)) last += 1;
    return last > first ? `${first}-${last}` : first;
  });
  return runs.join(", ");
}

/** @param {Page} page */
export function peerFilter(page) {
  const input = html("input", {
    type: "text",
    placeholder: "all, or 0-3, 7",
    spellcheck: "false",
  });
  input.addEventListener("input", () => {
    const peers = parsePeers(input.value, page.run.peers);
    const isValid = peers !== undefined || input.value.trim() === "";
    input.ariaInvalid = String(!isValid);
    if (isValid) page.showPeers(peers);
  });
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Enter" || key === "Escape") input.blur();
  });
  input.addEventListener("blur", () => page.redraw());
  page.onDraw(() => {
    if (document.activeElement === input) return;
    [input.value, input.ariaInvalid] = [page.peers ? listPeers(page.peers) : "", "false"];
  });
  return html("label", {}, "Peers", input);
}

/** @param {Page} page */
export function typeFilter(page) {
  const { types, rows } = page.log;
  const marks = [
    { key: "timer", name: "timers", symbol: "◆", colour: "muted", title: "Timers" },
    { key: "observe", name: "observations", symbol: "○", colour: "ink", title: "Observations" },
  ];
  const entries = [
    ...marks.filter(({ key }) => rows.some((row) => row.kind === key)),
    ...types.map(({ path, name, colour }) => ({
      key: `message ${path}`,
      name,
      symbol: "➔",
      colour,
      title: path,
    })),
  ];
  const chips = entries.map(({ key, name, symbol, colour, title }) => {
    const toggle = () => {
      if (!page.hidden.delete(key)) page.hidden.add(key);
      page.redraw();
    };
    const swatch = html("b", { style: `color: var(--${colour})`, "aria-hidden": "true" }, symbol);
    const chip = button({ class: "chip", title }, toggle, swatch, name);
    page.onDraw(() => chip.setAttribute("aria-pressed", String(!page.hidden.has(key))));
    return chip;
  });
  const toggleAll = () => {
    page.hidden = new Set(page.hidden.size ? [] : entries.map(({ key }) => key));
    page.redraw();
  };
  return html(
    "div",
    { class: "chips" },
    button({ class: "chip" }, toggleAll, "all or none"),
    ...chips,
  );
}
