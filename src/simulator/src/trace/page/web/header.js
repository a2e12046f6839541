// The title, the verdict, the notes and the violations.

import { button, html, iconButton } from "sandtable/dom.js";
import { counted, duration, instant } from "sandtable/words.js";

/** @import { Page, Violation } from "sandtable/page.js" */

const VERDICTS = { pass: "✓ pass", violation: "✕ violation", stalled: "✕ stalled", lost: "✕ lost" };

/** @param {Page} page */
export function header(page) {
  const { run } = page;
  const figures = [
    `seed ${run.seed}`,
    counted(run.peers, "peer"),
    duration(run.end),
    `${counted(run.network.sent, "message")}, ${run.network.dropped.toLocaleString("en")} dropped`,
  ];
  const bar = html(
    "div",
    { class: "bar" },
    html("h1", {}, run.title),
    html(
      "span",
      { class: `verdict ${run.outcome === "pass" ? "good" : "bad"}` },
      VERDICTS[run.outcome],
    ),
    html("p", { class: "figures" }, ...figures.map((figure) => html("span", {}, figure))),
    html("code", { title: "The run's fingerprint" }, run.fingerprint),
    themeSwitch(page),
  );
  const notes = html("div", { class: "notes" }, ...run.notes.map((note) => html("p", {}, note)));
  const failures = html(
    "div",
    { class: "failures" },
    ...run.violations.map((it) => failure(page, it)),
  );
  return html(
    "header",
    {},
    bar,
    run.notes.length > 0 && notes,
    run.violations.length > 0 && failures,
  );
}

/**
 * @param {Page} page
 * @param {Violation} violation
 */
function failure(page, violation) {
  const { invariant, at, message } = violation;
  // Further lines may be a drawing.
  const [first, ...rest] = message.split("\n");
  return html(
    "div",
    { class: "failure" },
    button({ class: "urgent", title: "V" }, () => page.jumpTo(violation), "Jump to it"),
    html(
      "div",
      {},
      html("p", {}, html("strong", {}, invariant), ` fails at ${instant(at)}: ${first}`),
      rest.length > 0 && html("pre", {}, rest.join("\n")),
    ),
  );
}

/** @param {Page} page */
function themeSwitch(page) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  /** @param {boolean} isDark */
  const choose = (isDark) => {
    dataset.theme = isDark ? "dark" : "light";
    page.redraw();
  };
  choose(system.matches);
  system.addEventListener("change", () => choose(system.matches));
  const moon = "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z";
  return iconButton("Light or dark", moon, () => choose(dataset.theme !== "dark"));
}
