// Each peer's compute and idle time: when it computed, and what share of its time that was.

import { Canvas } from "sandtable/canvas.js";
import { legend } from "sandtable/dom.js";
import { clamp } from "sandtable/search.js";
import { duration } from "sandtable/words.js";

/** @import { Page } from "sandtable/page.js" */

/**
 * @typedef {object} UsageData
 * @property {number} width the length of a bucket
 * @property {boolean} computes whether buckets hold percentages of compute, or else handlers
 * @property {number[]} handlers
 * @property {PeerUsage[]} peers
 *
 * @typedef {{ compute: number, running: number, handlers: number, buckets: number[] }} PeerUsage
 */

/** @param {Page} page */
export function mountUsage(page) {
  const { usage, end } = page.run;
  const { root, tools, body } = page.card("Compute and idle time");
  root.classList.add("usage");
  const canvas = new Canvas("A row for each peer, dark where it was busy");
  body.append(canvas.box);
  tools.append(
    legend([
      ["■", "accent", usage.computes ? "computing" : "handlers"],
      ["▨", "warn", "away"],
    ]),
  );

  // The diagram's filter picks the rows here too.
  const shown = () => [...usage.peers.keys()].filter((peer) => page.peers?.has(peer) ?? true);
  const margins = () => [4.4 * canvas.em, canvas.width - 8 * canvas.em];
  canvas.element.addEventListener("click", (event) => {
    const [[x], [left, right]] = [canvas.pointOf(event), margins()];
    if (left <= x && x <= right) page.clock.set(((x - left) / (right - left)) * end);
  });
  page.onDraw(() => {
    if (!canvas.begin()) return;
    const [peers, [left, right], { em }] = [shown(), margins(), canvas];
    const [top, tall] = [1.2 * em, Math.min(3.5 * em, (canvas.height - 1.2 * em) / peers.length)];
    /** @param {number} time */
    const x = (time) => left + clamp(time / (end || 1), 0, 1) * (right - left);
    const fullest = (/** @type {number} */ peer) => Math.max(1, ...usage.peers[peer].buckets);
    const full = usage.computes ? 100 : Math.max(1, ...peers.map(fullest));
    const labelled = Math.ceil((0.9 * em) / tall);
    peers.forEach((peer, place) => {
      const y = top + place * tall;
      drawRow(canvas, page, peer, { x, y, tall: tall > 6 ? tall - 2 : tall, full });
      if (place % labelled > 0) return;
      canvas.text(`peer ${peer}`, [left - 6, y + tall / 2], { align: "right", colour: "muted" });
      figures(canvas, y + tall / 2, totals(usage, usage.peers[peer]), "ink");
    });
    figures(canvas, em / 2, usage.computes ? ["compute", "idle"] : ["handlers", "idle"], "muted");
    const now = x(page.clock.now);
    canvas.line("ink", 2, [now, top - 4], [now, top + peers.length * tall]);
  });
}

/**
 * @param {UsageData} usage
 * @param {PeerUsage} peer
 */
function totals({ computes }, { compute, running, handlers }) {
  const idle = running > 0 ? `${Math.round(100 * Math.max(0, 1 - compute / running))}%` : "–";
  return [computes ? duration(compute) : handlers.toLocaleString("en"), idle];
}

/**
 * @param {Canvas} canvas
 * @param {number} y
 * @param {string[]} texts
 * @param {string} colour
 */
function figures(canvas, y, [first, second], colour) {
  canvas.text(first, [canvas.width - 3.2 * canvas.em, y], { align: "right", colour });
  canvas.text(second, [canvas.width, y], { align: "right", colour });
}

/**
 * @param {Canvas} canvas
 * @param {Page} page
 * @param {number} peer
 * @param {{ x: (time: number) => number, y: number, tall: number, full: number }} place
 */
function drawRow(canvas, { run: { usage, end }, troubles }, peer, { x, y, tall, full }) {
  canvas.fill("well", (pen) => pen.rect(x(0), y, x(end) - x(0), tall));
  canvas.fill("accent", (pen) =>
    usage.peers[peer].buckets.forEach((amount, bucket) => {
      const [from, to] = [x(bucket * usage.width), x((bucket + 1) * usage.width)];
      const high = amount && Math.max(1, Math.min(1, amount / full) * tall);
      if (high) pen.rect(from, y + tall - high, to - from, high);
    }),
  );
  for (const { from, to } of troubles.outagesOf(peer)) {
    canvas.hatch("warn", [x(from), y, Math.max(2, x(to) - x(from)), tall]);
  }
}
