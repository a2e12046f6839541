// The spread's card: one gossiped message, as it goes out from its creator.

import { Canvas } from "sandtable/canvas.js";
import { fill, html, iconButton, legend } from "sandtable/dom.js";
import { clamp, countUpTo } from "sandtable/search.js";
import { endOf, layOut, oneAtATime } from "sandtable/spread/layout.js";
import { counted, duration } from "sandtable/words.js";

/** @import { Point } from "sandtable/canvas.js" */
/** @import { Page } from "sandtable/page.js" */
/** @import { Layout, Message, Place } from "sandtable/spread/layout.js" */

/** @typedef {{ messages: Message[], edges: [number, number][], names: string[] }} SpreadData */

const MOST_PEERS_NAMED = 40;
const MOST_CIRCLES_DRAWN = 40;
const MOST_HOPS_LISTED = 12;

/**
 * @param {Page} page
 * @param {SpreadData} data
 */
export default function mount(page, data) {
  const [{ messages }, inTurn] = [data, oneAtATime(data.messages)];
  const { tools, body } = page.card("Spread");
  const canvas = new Canvas("The peers round a message's creator, by hops");
  const status = html("div", { class: "status" });
  const key = legend([
    ["◎", "ink", "creator"],
    ["●", "accent", "has it"],
    ["○", "faint", "will get it"],
    ["○", "bad", page.run.outcome === "pass" ? "never gets it" : "lacks it at the end"],
    ["✕", "bad", "away"],
  ]);
  body.append(canvas.box, html("div", { class: "sidebar" }, status, key));

  /** @type {Message | undefined} Messages overlap, so one that was stepped to stays for its time. */
  let pinned;
  const shown = () => {
    const { now } = page.clock;
    const { selected } = page;
    const isItsReceipt = (/** @type {Message} */ { receipts }) =>
      receipts.some(([peer, , at]) => peer === selected?.peer && at === now);
    pinned = (selected?.at === now && messages.find(isItsReceipt)) || pinned;
    if (pinned && pinned.created <= now && now <= endOf(pinned)) return pinned;
    return inTurn.at(Math.max(0, countUpTo(inTurn, now, (it) => it.created) - 1));
  };
  /** @param {1 | -1} direction */
  const step = (direction) => {
    const next = messages[messages.findIndex((it) => it === shown()) + direction];
    if (!next) return;
    pinned = next;
    page.frame(next.created, endOf(next));
  };
  tools.append(iconButton("Previous message", "M10 3 5 8l5 5", () => step(-1)));
  tools.append(iconButton("Next message", "M6 3l5 5-5 5", () => step(1)));

  /** @type {{ message: Message, layout: Layout } | undefined} */
  let last;
  page.onDraw(() => {
    const message = shown();
    if (!canvas.begin()) return;
    if (!message) return void fill(status, [html("p", {}, "No message was created.")]);
    if (last?.message !== message) last = { message, layout: layOut(message) };
    draw(canvas, page, data, last.layout);
    fill(status, describe(page, data, message, last.layout));
  });
}

/**
 * @param {Canvas} canvas
 * @param {Page} page
 * @param {SpreadData} data
 * @param {Layout} layout
 */
function draw(canvas, { clock: { now }, troubles }, { edges }, { places, circles }) {
  const { width, height, em } = canvas;
  const radius = Math.max(10, Math.min(width, height) / 2 - em);
  const size = clamp(radius / Math.sqrt(places.size) / 4, 1, 0.36 * em);
  /** @type {(place: Place) => Point} */
  const point = ({ turn, reach }) => [
    width / 2 + radius * reach * Math.sin(2 * Math.PI * turn),
    height / 2 - radius * reach * Math.cos(2 * Math.PI * turn),
  ];
  for (let circle = 1; circle <= circles && circles <= MOST_CIRCLES_DRAWN; circle += 1) {
    const reach = (radius * circle) / circles;
    canvas.stroke("line", 1, (pen) => pen.arc(width / 2, height / 2, reach, 0, 7), [2, 4]);
  }
  canvas.stroke("well", 1, (pen) => {
    for (const [one, other] of edges.map((edge) => edge.map((peer) => places.get(peer)))) {
      if (!one || !other) continue;
      pen.moveTo(...point(one));
      pen.lineTo(...point(other));
    }
  });
  canvas.stroke("accent", clamp(size / 3, 0.3, 2), (pen) => {
    for (const place of places.values()) {
      const { parent, at } = place;
      if (!parent || now < parent.at) continue;
      const share = now >= at ? 1 : (now - parent.at) / (at - parent.at);
      const [from, to] = [point(parent), point(place)];
      pen.moveTo(...from);
      pen.lineTo(from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1]));
    }
  });
  for (const place of places.values()) {
    const [x, y] = point(place);
    if (place.reach === 0) canvas.stroke("ink", 2, (pen) => pen.arc(x, y, size + 4, 0, 7));
    if (troubles.whyAway(place.peer, now)) {
      canvas.line("bad", 2, [x - size, y - size], [x + size, y + size]);
      canvas.line("bad", 2, [x - size, y + size], [x + size, y - size]);
    } else {
      const colour = place.at <= now ? "accent" : place.at < Infinity ? "faint" : "bad";
      canvas.dot(colour, [x, y], size);
      if (place.at > now) canvas.dot("card", [x, y], 0.6 * size);
    }
    if (places.size <= MOST_PEERS_NAMED) {
      canvas.text(String(place.peer), [x + size + 3, y - size], { halo: true });
    }
  }
}

/**
 * @param {Page} page
 * @param {SpreadData} data
 * @param {Message} message
 * @param {Layout} layout
 */
function describe({ clock: { now } }, { names }, message, { places, depth }) {
  const { number, origin, created, peers } = message;
  const reached = [...places.values()].filter((it) => it.hops > 0 && it.at <= now);
  const byHops = Array.from({ length: Math.min(depth, MOST_HOPS_LISTED) }, (_, index) => {
    return reached.filter((it) => it.hops === index + 1).length;
  });
  const name = (names[origin] ?? String(origin)) === String(origin) ? "" : ` (${names[origin]})`;
  const whole = `${counted(depth, "hop")} in ${duration(endOf(message) - created)}`;
  return [
    html("h3", {}, `message ${number}, from peer ${origin}${name}`),
    html("p", { class: "headline" }, `${reached.length} of ${counted(peers - 1, "other peer")}`),
    html("p", {}, now < created ? "Not created yet" : now < endOf(message) ? "Spreading" : whole),
    depth > 0 && html("p", { class: "aside" }, `By hop: ${byHops.join(", ")}`),
  ];
}
