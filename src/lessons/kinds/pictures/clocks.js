// Each client's readings: how far off they are, and how far off it admits that they may be.

import { lanesPicture } from "sandtable/notebook/lanes.js";

/** @import { Key, Notebook } from "sandtable/notebook/lanes.js" */

/** @type {Key} */
const KEY = [
  ["―", "faint", "the true time"],
  ["●", "accent", "a reading; above is fast"],
  ["▮", "work", "its doubt"],
  ["●", "bad", "the truth is outside the doubt"],
];

/** @type {(page: import("sandtable/page.js").Page, data: Notebook) => void} */
export default function mount(page, { notes }) {
  const readings = notes.map(({ at, peer, value: { time, doubt } }) => {
    return { at, peer, error: (time - at) / 1e6, doubt: 1e3 * doubt.secs + doubt.nanos / 1e6 };
  });
  const most = Math.max(1, ...readings.map(({ error, doubt }) => Math.abs(error) + doubt));
  lanesPicture(page, "Clocks and their doubt", KEY, notes.at(-1)?.at, 2, (lanes) => {
    const { canvas } = lanes;
    const scale = (0.48 * lanes.gap) / most;
    lanes.names = ["server"];
    for (const { at, peer, error, doubt } of readings) {
      const [x, truth] = lanes.at(at, peer);
      const y = truth - scale * error;
      canvas.fill("work", (pen) => pen.rect(x - 7, y - scale * doubt, 14, 2 * scale * doubt));
      canvas.line("muted", 1, [x - 10, truth], [x + 10, truth]);
      canvas.dot(Math.abs(error) > doubt ? "bad" : "accent", [x, y], 4);
    }
    const latest = new Map(readings.filter(({ at }) => at <= lanes.now).map((it) => [it.peer, it]));
    const lines = [...latest.values()]
      .sort((one, other) => one.peer - other.peer)
      .map(({ peer, error, doubt }) => {
        return `Peer ${peer} is ${Math.abs(error).toFixed(1)} ms ${error < 0 ? "slow" : "fast"}, and claims ±${doubt.toFixed(1)} ms.`;
      });
    return lines.length > 0 ? ["The latest readings", ...lines] : ["No clock is set yet"];
  });
}
