// For how long each participant is in doubt, and what it then decides.

import { lanesPicture } from "sandtable/notebook/lanes.js";

/** @import { Key, Notebook } from "sandtable/notebook/lanes.js" */

/** @type {Key} */
const KEY = [
  ["▬", "series-1", "has voted yes, and is in doubt"],
  ["→", "good", "commit"],
  ["→", "bad", "abort"],
  ["→", "faint", "prepare, yes or ask"],
];

/** @type {(page: import("sandtable/page.js").Page, data: Notebook) => void} */
export default function mount(page, { notes, messages }) {
  const doubts = messages
    .filter(({ body }) => body.Yes)
    .map(({ from: peer, sent, body }) => {
      const decided = notes.find((it) => it.peer === peer && it.value.transaction === body.Yes);
      return { peer, from: sent, to: decided?.at ?? Infinity };
    });
  lanesPicture(
    page,
    "Who is in doubt",
    KEY,
    Math.max(notes.at(-1)?.at ?? 0, messages.at(-1)?.sent ?? Infinity),
    1.5,
    (lanes) => {
      const { canvas } = lanes;
      lanes.names = ["coordinator"];
      for (const message of messages)
        lanes.arrow(message, message.body.Commit ? "good" : message.body.Abort ? "bad" : "faint");
      for (const { peer, from, to } of doubts) lanes.bar(peer, from, to, "series-1", "in doubt");
      for (const { at, peer, value } of notes) {
        const [[x, y], colour] = [lanes.at(at, peer), value.commits ? "good" : "bad"];
        canvas.dot(colour, [x, y], 6);
        canvas.text(value.commits ? "commits" : "aborts", [x, y + 1.3 * canvas.em], {
          colour,
          align: "center",
          bold: true,
          halo: true,
        });
      }
      const peers = new Set(
        doubts.filter(({ from, to }) => from <= lanes.now && lanes.now < to).map((it) => it.peer),
      );
      return [
        peers.size > 0 ? `In doubt: peer ${[...peers].join(" and peer ")}` : "Nobody is in doubt",
      ];
    },
  );
}
