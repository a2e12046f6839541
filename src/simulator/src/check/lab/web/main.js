// The lab: sends each request, and shows the answer beside the viewer's page of the branch.

import { button, fill, html } from "sandtable/dom.js";

import * as cards from "./cards.js";

/** @import { View } from "./cards.js" */

const viewer = html("iframe", { title: "The run" });
const [head, body, alert] = [
  html("header"),
  html("div", { class: "cards" }),
  html("p", { role: "alert" }),
];
const dialog = html("dialog");
const footer = html(
  "footer",
  { class: "row" },
  button({}, () => act("save"), "Save"),
  html("span", { class: "aside" }, "as a replay file and a test"),
  button({}, quit, "Quit"),
);
const side = html("aside", { "aria-label": "Lab" }, head, body, footer);
document.body.append(viewer, side, dialog);

/** @type {View | undefined} */
let view;
/** The viewer's own time, which its controls may have moved. */
let viewerTime = 0;
let shown = "";
/** Requests go one at a time, since each is about the step that the last one led to. */
let queue = Promise.resolve();
let waiting = 0;

/** @param {unknown | (() => unknown)} request a function is called when its turn comes */
function act(request) {
  waiting += 1;
  side.setAttribute("aria-busy", "true");
  queue = queue.then(async () => {
    try {
      const text = JSON.stringify(typeof request === "function" ? request() : request);
      const response = await fetch("act", { method: "POST", body: text });
      alert.textContent = response.ok ? "" : await response.text();
      if (response.ok) show(await response.json());
    } catch {
      alert.textContent = "The lab does not answer. Has its program ended?";
    }
    waiting -= 1;
    side.setAttribute("aria-busy", String(waiting > 0));
  });
}

/** @param {number} by */
function step(by) {
  act(() => ({ go: Math.max(1, (view?.step ?? 1) + by) }));
}

async function quit() {
  await fetch("quit", { method: "POST" }).catch(() => undefined);
  fill(document.body, [html("p", { role: "status" }, "The lab has closed.")]);
}

/** @param {View} next */
function show(next) {
  view = next;
  document.title = `${view.title} · Sandtable lab`;
  const controls = html(
    "div",
    { class: "row" },
    button({ disabled: view.step === 1 && "" }, () => act({ go: 1 }), "Start"),
    button({ disabled: view.step === 1 && "" }, () => step(-1), "Back"),
    button({ class: "main", disabled: !view.glimpse && "" }, () => step(1), "Step"),
    button({ disabled: !view.glimpse && "" }, () => step(10), "+10"),
    button({ title: "Go to the time that the viewer shows" }, seek, "To the viewer's time"),
  );
  const focused = head.contains(document.activeElement) && document.activeElement?.textContent;
  fill(head, [cards.challenge(view), controls, cards.position(view), alert]);
  [...controls.querySelectorAll("button")].find((it) => it.textContent === focused)?.focus();
  const parts = [cards.pending, cards.peers, cards.branches, cards.faults, cards.states];
  fill(
    body,
    parts.map((part) => part(next, act)),
  );
  follow(view);
  const content = cards.comparison(view) ?? cards.saved(view);
  if (content) {
    const [title, ...rest] = content;
    const bar = html(
      "div",
      { class: "row" },
      html("h2", {}, title),
      button({}, () => dialog.close(), "Close"),
    );
    fill(dialog, [bar, ...rest]).showModal();
  }
}

function seek() {
  act({ seek: Math.round(viewerTime) });
}

/**
 * Has the viewer show the branch, at the lab's time.
 * @param {View} view
 */
function follow({ current, branches, now }) {
  const page = `page/${current}?${branches[current].fingerprint}`;
  if (page === shown) viewer.contentWindow?.dispatchEvent(new CustomEvent("seek", { detail: now }));
  else viewer.contentWindow?.location.replace(`${page}#t=${now / 1e9}`);
  [shown, viewerTime] = [page, now];
}

viewer.addEventListener("load", () => {
  /** @type {(name: string, hear: (detail: any) => void) => void} */
  const listen = (name, hear) =>
    viewer.contentWindow?.addEventListener(name, (event) =>
      hear(/** @type {CustomEvent} */ (event).detail),
    );
  listen("time", (time) => (viewerTime = time));
  listen("point", (/** @type {number[]} */ point) => {
    if (!view?.glimpse?.clickers) return;
    const at = point.map((share) => Math.round(1000 * share));
    if (Math.round(viewerTime) !== view.now) seek();
    act({ move: { click: { peer: cards.settings.player, at } } });
  });
});

addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && event.target === document.body) step(by);
});

act("look");
