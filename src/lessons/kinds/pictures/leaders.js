// Whom each peer takes for the leader.

import { lanesPicture, series } from "sandtable/notebook/lanes.js";

/** @import { Key, Notebook } from "sandtable/notebook/lanes.js" */

/** @type {Key} */
const KEY = [["▬", "muted", "the leader that it last took, in that leader's colour"]];

/** @type {(page: import("sandtable/page.js").Page, data: Notebook) => void} */
export default function mount(page, { notes }) {
  /** @type {{ peer: number, leader: number, from: number, to: number }[]} */
  const spells = [];
  for (const { at, peer, value: leader } of notes) {
    const last = spells.findLast((it) => it.peer === peer);
    if (last && last.leader === leader && last.to > at) continue;
    if (last) last.to = Math.min(last.to, at);
    const crash = page.troubles
      .outagesOf(peer)
      .find(({ from, why }) => from >= at && why !== "paused");
    spells.push({ peer, leader, from: at, to: crash?.from ?? Infinity });
  }
  lanesPicture(page, "Who leads", KEY, undefined, 4, (lanes) => {
    for (const { peer, leader, from, to } of spells)
      lanes.bar(peer, from, to, series(leader), leader === peer ? "★ leads" : `follows ${leader}`);
    const present = spells.filter(({ from, to }) => from <= lanes.now && lanes.now < to);
    const leaders = present
      .filter((it) => it.leader === it.peer)
      .map((it) => it.peer)
      .sort((one, other) => one - other);
    if (leaders.length > 1) return [`Peers ${leaders.join(" and ")} lead at once`];
    return [leaders.length > 0 ? `Peer ${leaders[0]} leads` : "Nobody leads"];
  });
}
