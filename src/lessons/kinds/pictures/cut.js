// A snapshot's cut through the banks' lives, and the money that crosses it.

import { lanesPicture } from "sandtable/notebook/lanes.js";

/** @import { Key, Notebook } from "sandtable/notebook/lanes.js" */

/** @type {Key} */
const KEY = [
  ["●", "series-5", "the cut, and its markers"],
  ["→", "faint", "money"],
  ["→", "series-1", "crosses the cut forwards"],
  ["→", "bad", "crosses it backwards"],
];

/** @type {(page: import("sandtable/page.js").Page, data: Notebook) => void} */
export default function mount(page, { notes, messages, setting: keepsOrder }) {
  // A channel repeats an item until it is acknowledged, and the first copy to arrive counts.
  /** @type {Map<string, import("sandtable/notebook/lanes.js").Message & { number: number }>} */
  const channelled = new Map();
  for (const message of messages.filter((it) => it.body.Data)) {
    const key = `${message.from} ${message.to} ${message.body.Data[0]}`;
    const first = channelled.get(key) ?? {
      ...message,
      body: message.body.Data[1],
      number: message.body.Data[0],
    };
    if ((message.arrived ?? Infinity) < (first.arrived ?? Infinity))
      first.arrived = message.arrived;
    channelled.set(key, first);
  }
  const items = [...channelled.values()];
  // An arrow ends where its item is delivered, which may be once those before it have come.
  for (const item of keepsOrder ? items : []) {
    const before = channelled.get(`${item.from} ${item.to} ${item.number - 1}`);
    if (before && item.arrived !== undefined)
      item.arrived = before.arrived && Math.max(item.arrived, before.arrived);
  }
  const markers = items.filter((it) => it.body.Marker !== undefined);
  const begins = markers.filter(
    (it, place) => place === markers.findIndex(({ body }) => body.Marker === it.body.Marker),
  );
  lanesPicture(page, "The cut", KEY, notes.at(-1)?.at, 0.3, (lanes) => {
    const snapshot = (begins.findLast(({ sent }) => sent <= lanes.now) ?? begins[0])?.body.Marker;
    const own = markers.filter(({ body }) => body.Marker === snapshot);
    /** A bank sends its markers as it records its balance. */
    const cut = Array.from(
      { length: page.run.peers },
      (_, peer) => own.find((it) => it.from === peer)?.sent ?? Infinity,
    );
    for (const item of items.filter(({ body }) => body.Money !== undefined)) {
      const marker = own.find(({ from, to }) => from === item.from && to === item.to);
      const leftBefore = item.number < (marker?.number ?? Infinity);
      const cameBefore =
        (item.arrived ?? Infinity) < cut[item.to] || (item.arrived === cut[item.to] && leftBefore);
      if (leftBefore === cameBefore) lanes.arrow(item, "faint");
      else lanes.arrow(item, leftBefore ? "series-1" : "bad", 2.5, `${item.body.Money}`);
    }
    own.forEach((marker) => lanes.arrow(marker, "series-5", 1));
    const points = cut.flatMap((at, peer) => (at < Infinity ? [lanes.at(at, peer)] : []));
    lanes.canvas.stroke("series-5", 3, (pen) => points.forEach((it) => pen.lineTo(...it)), [8, 5]);
    points.forEach((point) => lanes.canvas.dot("series-5", point, 6));
    const whole = notes.filter(({ at, value }) => value.snapshot === snapshot && at <= lanes.now);
    const parts = [...new Map(whole.map(({ peer, value }) => [peer, value.money]))]
      .sort(([one], [other]) => one - other)
      .map(([, money]) => money);
    if (snapshot === undefined) return ["No snapshot was begun"];
    if (parts.length < page.run.peers)
      return [`Snapshot ${snapshot} has ${parts.length} of ${page.run.peers} parts`];
    return [`Snapshot ${snapshot} holds ${parts.reduce((sum, it) => sum + it)}`, parts.join(" + ")];
  });
}
