// The players' card: one scene from above, with each entity's tier and the tunnels in use.

import { Canvas } from "sandtable/canvas.js";
import { fill, html, iconButton, legend } from "sandtable/dom.js";
import { clamp, countUpTo } from "sandtable/search.js";
import { counted } from "sandtable/words.js";

/** @import { Point } from "sandtable/canvas.js" */
/** @import { Page } from "sandtable/page.js" */

/** @typedef {"cell" | "bounded" | "gossip"} Tier */
/**
 * @typedef {object} Track
 * @property {number} peer
 * @property {number} scene
 * @property {[number, [number, number, number, number]][]} legs
 * @property {[number, Tier][]} tiers
 * @property {number | null} ends
 */
/**
 * @typedef {object} Count as the checkers last saw it
 * @property {[users: number, removed: number] | null} centre
 * @property {[end: number, relay: number, end: number][]} tunnels
 * @property {number} mostTunnels
 */
/**
 * @typedef {object} PlayersData
 * @property {Track[]} tracks
 * @property {{ changes: [number, Count][] }} counts
 * @property {[number, string][]} modes
 * @property {[number, number][]} removed
 * @property {number | null} ends
 */
/** @typedef {{ peer: number, at: Point, tier: Tier }} Entity */

/** Places come in thousandths of a view. */
const VIEW = 1000;
const CELL = 2 * VIEW;
const MOST_NAMED = 40;
const MOST_CELLS_ACROSS = 40;
const COLOURS = { cell: "series-0", bounded: "series-2", gossip: "series-1" };

/**
 * @template T
 * @param {[number, T][]} changes
 * @param {number} now
 */
const latest = (changes, now) => changes[countUpTo(changes, now, ([at]) => at) - 1];

/**
 * @param {Page} page
 * @param {PlayersData} data
 */
export default function mount(page, data) {
  const { tools, body } = page.card("Players");
  const canvas = new Canvas("The entities of one scene, from above");
  const status = html("div", { class: "status" });
  const key = legend([
    ["●", COLOURS.cell, "cell"],
    ["■", COLOURS.bounded, "bounded region"],
    ["▲", COLOURS.gossip, "gossip"],
    ["╌", "muted", "tunnel, by its relay"],
    ["✕", "bad", "removed"],
  ]);
  body.append(canvas.box, html("div", { class: "sidebar" }, status, key));

  const scenes = [...new Set(data.tracks.map((it) => it.scene))].sort((a, b) => a - b);
  const frame = frameOf(data.tracks);
  let shown = 0;
  const redraw = () => {
    if (!canvas.begin()) return;
    const now = Math.min(page.clock.now, data.ends ?? Infinity);
    const tracks = data.tracks.filter((it) => it.scene === scenes[shown]);
    const entities = tracks.flatMap((track) => entityOf(track, now) ?? []);
    const count = latest(data.counts.changes, page.clock.now)?.[1];
    const removed = new Set(data.removed.filter(([at]) => at <= now).map(([, peer]) => peer));
    draw(canvas, frame, entities, count?.tunnels ?? [], removed);
    const inTier = (/** @type {string} */ tier) => entities.filter((it) => it.tier === tier).length;
    const byTier = Object.keys(COLOURS).map((tier) => `${inTier(tier)} ${tier}`);
    fill(status, [
      html("h3", {}, `scene ${scenes[shown] ?? 0}, mode ${latest(data.modes, now)?.[1]}`),
      html("p", { class: "headline" }, ofCentre(count)),
      html("p", {}, `Entities here: ${byTier.join(", ")}`),
      count &&
        html(
          "p",
          {},
          `${counted(count.tunnels.length, "tunnel")}, at most ${count.mostTunnels} at once`,
        ),
    ]);
  };
  if (scenes.length > 1) {
    const next = () => {
      shown = (shown + 1) % scenes.length;
      redraw();
    };
    tools.append(iconButton("Next scene", "M6 3l5 5-5 5", next));
  }
  page.onDraw(redraw);
}

/** @param {Count | undefined} count */
function ofCentre(count) {
  if (!count) return "Not counted";
  if (!count.centre) return "The centre is down";
  return `${counted(count.centre[0], "user")}, ${count.centre[1]} removed`;
}

/**
 * The square that holds every turn of every entity.
 * @param {Track[]} tracks
 */
function frameOf(tracks) {
  const turns = tracks.flatMap((track) => track.legs.map(([, leg]) => leg));
  /** @type {(axis: 0 | 1) => Point} */
  const range = (axis) => [
    turns.reduce((least, it) => Math.min(least, it[axis]), turns[0]?.[axis] ?? 0),
    turns.reduce((most, it) => Math.max(most, it[axis]), turns[0]?.[axis] ?? 0),
  ];
  const [[west, east], [south, north]] = [range(0), range(1)];
  const side = 1.08 * Math.max(east - west, north - south, VIEW);
  return { x: (west + east) / 2, y: (south + north) / 2, side };
}

/**
 * @param {Track} track
 * @param {number} now
 * @returns {Entity | undefined}
 */
function entityOf({ peer, legs, tiers, ends }, now) {
  const [leg, tier] = [latest(legs, now), latest(tiers, now)];
  if (!leg || !tier || now >= (ends ?? Infinity)) return undefined;
  const [since, [x, y, east, north]] = leg;
  const seconds = (now - since) / 1e9;
  return { peer, at: [x + east * seconds, y + north * seconds], tier: tier[1] };
}

/**
 * @param {Canvas} canvas
 * @param {ReturnType<typeof frameOf>} frame
 * @param {Entity[]} entities
 * @param {number[][]} tunnels
 * @param {Set<number>} removed
 */
function draw(canvas, frame, entities, tunnels, removed) {
  const { width, height, em } = canvas;
  const scale = Math.min(width, height) / frame.side;
  /** @type {(at: Point) => Point} */
  const point = ([x, y]) => [width / 2 + (x - frame.x) * scale, height / 2 - (y - frame.y) * scale];
  const across = Math.ceil(Math.max(width, height) / scale / CELL / 2) + 1;
  for (let step = -across; step <= across && across <= MOST_CELLS_ACROSS; step += 1) {
    const line = (/** @type {number} */ middle) => (Math.round(middle / CELL) + step) * CELL;
    const [x, y] = point([line(frame.x), line(frame.y)]);
    canvas.line("line", 1, [x, 0], [x, height]);
    canvas.line("line", 1, [0, y], [width, y]);
  }
  // A peer stands where its first entity does. One with none here, as the server, is in a corner.
  const places = new Map(entities.toReversed().map((it) => [it.peer, point(it.at)]));
  for (const peers of tunnels.filter((it) => it.some((peer) => places.has(peer)))) {
    const stops = peers.map((peer) => places.get(peer) ?? /** @type {Point} */ ([em, em]));
    const width = tunnels.length > MOST_NAMED ? 0.3 : 1;
    canvas.stroke("muted", width, (pen) => stops.forEach((it) => pen.lineTo(...it)), [3, 3]);
  }
  const size = clamp((6 * em) / Math.sqrt(entities.length + 200), 1.5, 0.4 * em);
  for (const { peer, at, tier } of entities) {
    const [x, y] = point(at);
    if (removed.has(peer)) {
      canvas.line("bad", 2, [x - size, y - size], [x + size, y + size]);
      canvas.line("bad", 2, [x - size, y + size], [x + size, y - size]);
    } else {
      canvas.fill(COLOURS[tier], (pen) => {
        if (tier === "cell") return pen.arc(x, y, size, 0, 7);
        if (tier === "bounded") return pen.rect(x - size, y - size, 2 * size, 2 * size);
        pen.moveTo(x, y - size);
        pen.lineTo(x + size, y + size);
        pen.lineTo(x - size, y + size);
      });
    }
    if (entities.length <= MOST_NAMED) {
      canvas.text(String(peer), [x + size + 3, y - size], { halo: true });
    }
  }
}
