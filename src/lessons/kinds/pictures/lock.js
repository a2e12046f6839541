// Who takes itself to hold the lock, and what the store makes of each write.

import { lanesPicture } from "sandtable/notebook/lanes.js";

/** @import { Key, Notebook } from "sandtable/notebook/lanes.js" */

/** @type {Key} */
const KEY = [
  ["▬", "series-0", "thinks that it holds the lock, with this token"],
  ["→", "good", "a write of this value"],
  ["→", "bad", "refused"],
];

/** @type {(page: import("sandtable/page.js").Page, data: Notebook) => void} */
export default function mount(page, { notes, messages }) {
  const turns = notes.flatMap(({ at, peer, value }, place) => {
    if (value !== "Entered") return [];
    const to = notes.find((it, later) => later > place && it.peer === peer)?.at ?? Infinity;
    const grant = messages.find((it) => it.to === peer && it.arrived === at && it.body.Grant);
    return [{ peer, from: at, to, token: grant?.body.Grant.token }];
  });
  const refusals = new Set(
    messages.filter((it) => it.body === "Refused").map((it) => `${it.to} ${it.sent}`),
  );
  lanesPicture(page, "Who holds the lock", KEY, notes.at(-1)?.at, 1.5, (lanes) => {
    lanes.names = messages.some((it) => it.body === "Acquire") ? ["lock", "store"] : [];
    for (const message of messages) {
      const { body, from, arrived } = message;
      if (body.Grant) lanes.arrow(message, "faint", 1);
      if (body.Write)
        lanes.arrow(
          message,
          refusals.has(`${from} ${arrived}`) ? "bad" : "good",
          2,
          `${body.Write.value}`,
        );
    }
    for (const { peer, from, to, token } of turns)
      lanes.bar(peer, from, to, "series-0", token ? `#${token}` : "");
    const inside = turns.filter(({ from, to }) => from <= lanes.now && lanes.now < to);
    const names = inside.map(
      ({ peer, token }) => `peer ${peer}${token ? `, with token ${token}` : ""}`,
    );
    const headline = ["Nobody holds the lock", "One peer holds the lock"][inside.length];
    return [headline ?? `${inside.length} peers think that they hold the lock`, names.join("; ")];
  });
}
