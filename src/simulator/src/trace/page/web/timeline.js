// The whole run at a glance, with a slider over it that scrubs the clock.

import { Canvas } from "sandtable/canvas.js";
import { html } from "sandtable/dom.js";
import { instant, ticks } from "sandtable/words.js";

/** @import { Page } from "sandtable/page.js" */

const NOTCHES = 100_000;

/** @param {Page} page */
export function timeline(page) {
  const { clock } = page;
  const canvas = new Canvas("How busy the run was, and when its faults struck");
  const slider = html("input", { type: "range", min: 0, max: NOTCHES, "aria-label": "Time" });
  slider.addEventListener("input", () => clock.set((slider.valueAsNumber / NOTCHES) * clock.end));
  canvas.box.append(slider);
  new ResizeObserver(() => page.redraw()).observe(canvas.box);
  page.onDraw(() => {
    slider.valueAsNumber = (clock.now / (clock.end || 1)) * NOTCHES;
    slider.ariaValueText = instant(clock.now);
    if (canvas.begin()) draw(canvas, page);
  });
  return canvas.box;
}

/**
 * @param {Canvas} canvas
 * @param {Page} page
 */
function draw(canvas, { run, clock, troubles }) {
  const { width, height, em } = canvas;
  const [margin, top, floor] = [em / 2, 0.9 * em, height - 1.3 * em];
  /** @param {number} time */
  const x = (time) => margin + (Math.min(time, run.end) / (run.end || 1)) * (width - 2 * margin);

  const most = Math.max(1, ...run.usage.handlers);
  run.usage.handlers.forEach((count, bucket) => {
    const [from, to] = [bucket * run.usage.width, (bucket + 1) * run.usage.width];
    // A root, so that quiet stretches still show beside a burst.
    const tall = Math.sqrt(count / most) * (floor - top);
    const colour = from <= clock.now ? "accent" : "faint";
    canvas.fill(colour, (pen) =>
      pen.rect(x(from), floor - tall, Math.max(1, x(to) - x(from) - 1), tall),
    );
  });
  canvas.line("faint", 1, [x(0), floor], [x(run.end), floor]);
  for (const [time, label] of ticks(0, run.end, width / (7 * em))) {
    const align = time === 0 ? "left" : x(time) > width - 2 * em ? "right" : "center";
    canvas.text(label, [x(time), floor + 0.8 * em], { colour: "muted", align });
  }

  let labelled = -Infinity;
  for (const { verb, from, to } of troubles.faults) {
    canvas.line("warn", 2, [x(from), 0], [x(from), floor]);
    if (to !== null) canvas.line("warn", 3, [x(from), top], [x(to), top]);
    if (x(from) < labelled || x(from) > width - 4 * em) continue;
    canvas.text(verb, [x(from) + 4, 0.5 * em], {
      colour: "warn",
      bold: true,
      halo: true,
    });
    labelled = x(from) + canvas.pen.measureText(verb).width + 8;
  }
  for (const { at } of run.violations) {
    canvas.line("bad", 3, [x(at), 0], [x(at), floor]);
    canvas.text("✕", [x(at), 0.4 * em], { colour: "bad", size: 1, align: "center", halo: true });
  }
  canvas.line("ink", 2, [x(clock.now), top / 2], [x(clock.now), floor]);
  canvas.dot("card", [x(clock.now), floor], 0.5 * em);
  canvas.dot("ink", [x(clock.now), floor], 0.38 * em);
}
