// Play, pause, steps and speed, by button and by key.

import { html, iconButton } from "sandtable/dom.js";
import { causesOf } from "sandtable/log.js";
import { clamp } from "sandtable/search.js";
import { timeline } from "sandtable/timeline.js";
import { duration, instant } from "sandtable/words.js";

/** @import { Page } from "sandtable/page.js" */

const [PLAY, PAUSE] = ["M4.5 2.5v11l9-5.5z", "M4 3h2v10H4zM10 3h2v10h-2z"];

/** @param {Page} page */
export function transport(page) {
  const { clock } = page;
  const play = iconButton("Play or pause", PLAY, () => clock.toggle());
  play.classList.add("play");
  const [time, speed] = [html("div", { role: "timer" }), html("span", { class: "speed" })];
  page.onDraw(() => {
    play.querySelector("path")?.setAttribute("d", clock.isPlaying ? PAUSE : PLAY);
    time.textContent = instant(clock.now);
    speed.textContent = `${duration(clock.pace * 1e9)} a second`;
    speed.classList.toggle("slowed", clock.pace < clock.speed);
    speed.title = clock.pace < clock.speed ? "Slowed by a fault" : "";
  });
  addEventListener("keydown", (event) => onKey(page, event));
  return html(
    "footer",
    {},
    iconButton("Previous event", "M4 3v10M12.5 3.5v9L6.5 8z", () => page.step(-1)),
    play,
    iconButton("Next event", "M12 3v10M3.5 3.5v9l6-4.5z", () => page.step(1)),
    time,
    timeline(page),
    iconButton("Slower", "M3 8h10", () => hasten(page, 0.5)),
    speed,
    iconButton("Faster", "M3 8h10M8 3v10", () => hasten(page, 2)),
  );
}

/**
 * @param {Page} page
 * @param {number} factor
 */
function hasten(page, factor) {
  page.clock.speed = clamp(page.clock.speed * factor, 2 ** -26, 2 ** 26);
  page.redraw();
}

/**
 * Whether a key is the page's, and not the browser's or that of a control which has the focus.
 * A menu keeps the focus once it has been used, so it gets only the keys that the page leaves.
 * @param {KeyboardEvent} event
 */
export function isShortcut({ target, key, ctrlKey, metaKey, altKey }) {
  const taken = key === " " ? "input[type=text], button" : "input[type=text]";
  return !(ctrlKey || metaKey || altKey || (target instanceof Element && target.matches(taken)));
}

/**
 * @param {Page} page
 * @param {KeyboardEvent} event
 */
function onKey(page, event) {
  const { clock, run, selected } = page;
  /** @param {1 | -1} direction */
  const move = (direction) =>
    event.shiftKey ? clock.set(clock.now + (direction * clock.end) / 100) : page.step(direction);
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    " ": () => clock.toggle(),
    arrowright: () => move(1),
    arrowleft: () => move(-1),
    c: () => selected && page.select(causesOf(selected, 1).causes[0] ?? selected),
    home: () => clock.set(0),
    end: () => clock.set(clock.end),
    v: () => run.violations[0] && page.jumpTo(run.violations[0]),
    "[": () => hasten(page, 0.5),
    "]": () => hasten(page, 2),
    escape: () => page.select(undefined),
  };
  const action = actions[event.key.toLowerCase()];
  if (!action || !isShortcut(event)) return;
  event.preventDefault();
  action();
}
