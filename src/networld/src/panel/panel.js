// The maze's card: rooms, live corridors, the players in them, and the scores.

import { Canvas } from "sandtable/canvas.js";
import { fill, html, legend } from "sandtable/dom.js";
import { fit, relax } from "sandtable/maze/springs.js";
import { clamp } from "sandtable/search.js";
import { counted } from "sandtable/words.js";

/** @import { Page } from "sandtable/page.js" */
/** @import { Spot } from "sandtable/maze/springs.js" */

/**
 * A `link` has the far end and whether it is up, a `move` the two ends of a corridor or a room
 * twice, and a `score` its points.
 * @typedef {[at: number, verb: string, peer: number, one: number, other: number]} Change
 * @typedef {{ devices: string[], servers: number, changes: Change[] }} MazeData
 */

/** @type {Record<string, number>} */
const SIZES = { phone: 0.5, laptop: 0.75, desktop: 1, workstation: 1.25 };
const LAYOUT_STEPS = 200;
const SCORES_LISTED = 5;

/**
 * @param {MazeData} data
 * @param {number} now
 */
function mazeAt({ devices, changes }, now) {
  const links = devices.map(() => /** @type {Set<number>} */ (new Set()));
  /** @type {Map<number, [from: number, to: number]>} */
  const players = new Map();
  const scores = devices.map(() => 0);
  for (const [at, verb, peer, one, other] of changes) {
    if (at > now) break;
    if (verb === "link") links[peer][other ? "add" : "delete"](one);
    else if (verb === "move") players.set(peer, [one, other]);
    else if (verb === "score") scores[peer] += one;
    else {
      links[peer].clear();
      players.delete(peer);
    }
  }
  /** @type {[number, number][]} */
  const edges = links.flatMap((ends, peer) =>
    [...ends].map((end) => /** @type {[number, number]} */ ([peer, end])),
  );
  return { edges, players, scores };
}

/**
 * @param {Page} page
 * @param {MazeData} data
 */
export default function mount(page, data) {
  const canvas = new Canvas("The rooms, their corridors and the players");
  const status = html("div", { class: "status" });
  const key = legend([
    ["□", "ink", "room, sized by its device"],
    ["▣", "ink", "indexing server"],
    ["●", "accent", "player"],
    ["✕", "bad", "away"],
  ]);
  page.card("Maze").body.append(canvas.box, html("div", { class: "sidebar" }, status, key));

  /** @type {Map<number, Spot>} */
  const spots = new Map();
  const [rooms, { edges }] = [[...data.devices.keys()], mazeAt(data, Infinity)];
  for (let step = LAYOUT_STEPS; step > 0; step -= 1) relax(spots, rooms, edges, step / 100);

  page.onDraw(() => {
    if (!canvas.begin()) return;
    const maze = mazeAt(data, page.clock.now);
    draw(canvas, page, data, spots, maze);
    const walking = [...maze.players.values()].filter(([from, to]) => from !== to).length;
    const best = [...maze.scores.entries()].filter(([, score]) => score > 0);
    best.sort((one, other) => other[1] - one[1]);
    fill(status, [
      html("p", { class: "headline" }, counted(maze.players.size, "player")),
      html("p", {}, `${walking} in corridors`),
      html(
        "p",
        {},
        `${counted(
          best.reduce((sum, [, score]) => sum + score, 0),
          "point",
        )} in all`,
      ),
      ...best.slice(0, SCORES_LISTED).map(([peer, score]) => {
        return html("p", { class: "aside" }, `peer ${peer}: ${counted(score, "point")}`);
      }),
    ]);
  });
}

/**
 * @param {Canvas} canvas
 * @param {Page} page
 * @param {MazeData} data
 * @param {Map<number, Spot>} spots
 * @param {ReturnType<typeof mazeAt>} maze
 */
function draw(canvas, { clock, troubles }, { devices, servers }, spots, { edges, players }) {
  const { width, height, em } = canvas;
  const unit = clamp(Math.sqrt((width * height) / devices.length) / 7, 2, em);
  const place = fit([...spots.values()], width, height, 2 * unit);
  const points = [...spots.values()].map(place);
  // Each end draws its own half, so a link that only one end trusts shows as such.
  /** @type {(from: number, to: number) => Spot} */
  const between = (from, to) => [
    (points[from][0] + points[to][0]) / 2,
    (points[from][1] + points[to][1]) / 2,
  ];
  for (const [from, to] of edges) {
    if (points[to]) canvas.line("faint", unit / 6, points[from], between(from, to));
  }
  points.forEach(([x, y], peer) => {
    const half = unit * SIZES[devices[peer]];
    /** @param {CanvasRenderingContext2D} pen */
    const square = (pen) => pen.rect(x - half, y - half, 2 * half, 2 * half);
    canvas.fill(peer < servers ? "well" : "card", square);
    canvas.stroke("ink", peer < servers ? 3 : 1, square);
    if (troubles.whyAway(peer, clock.now)) {
      canvas.line("bad", 2, [x - half, y - half], [x + half, y + half]);
      canvas.line("bad", 2, [x - half, y + half], [x + half, y - half]);
    }
    if (unit > 6) canvas.text(String(peer), [x + half + 3, y - half], { halo: true });
  });
  for (const [player, [from, to]] of players) {
    if (!points[from] || !points[to]) continue;
    const [x, y] = between(from, to);
    const [dx, dy] = [Math.cos(2.4 * player), Math.sin(2.4 * player)];
    canvas.dot("accent", [x + 0.35 * unit * dx, y + 0.35 * unit * dy], unit / 3.5);
  }
}
