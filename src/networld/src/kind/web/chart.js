// The map: the graph that the index holds, with the player on it.

import { fit, relax } from "sandtable/maze/springs.js";

import { colourOf, lightOf } from "./level.js";
import { css } from "./textures.js";

/** @import { Spot } from "sandtable/maze/springs.js" */
/** @import { Sight } from "./server.js" */

/** @type {Map<number, Spot>} */
const spots = new Map();
const [WIDTH, HEIGHT, SHARPNESS] = [340, 230, 2];

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Sight} sight
 * @param {number} progress the share of a corridor that lies behind the player
 */
export function drawChart(canvas, { me, down, cuts, game }, progress) {
  if (!game) return;
  const { peers } = game.directory;
  const rooms = peers.map((report) => report.peer.address);
  const links = peers.flatMap(({ peer, links }) =>
    links.map((link) => ({ from: peer.address, link })),
  );
  /** @type {[number, number][]} */
  const edges = links.map(({ from, link }) => [from, link.to]);
  for (let step = 0; step < 4; step += 1) relax(spots, rooms, edges, 0.1);
  const listed = [...spots].filter(([room]) => rooms.includes(room));
  const place = fit(
    listed.map(([, spot]) => spot),
    WIDTH,
    HEIGHT,
    20,
  );
  const points = new Map(listed.map(([room, spot]) => [room, place(spot)]));

  Object.assign(canvas, { width: WIDTH * SHARPNESS, height: HEIGHT * SHARPNESS });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(SHARPNESS, SHARPNESS);
  /** @type {(from: number, to: number, colour: string, width: number, dashes: number[]) => void} */
  const join = (from, to, colour, width, dashes) => {
    const [one, other] = [points.get(from), points.get(to)];
    if (!one || !other) return;
    Object.assign(pen, { strokeStyle: colour, lineWidth: width }).setLineDash(dashes);
    pen.stroke(new Path2D(`M${one} L${other}`));
  };
  for (const { from, link } of links) join(from, link.to, css(colourOf(link), 0.55), 1.2, []);
  for (const [from, to] of cuts) join(from, to, "#ff5544", 2.5, [3, 4]);
  pen.setLineDash([]);

  Object.assign(pen, { font: "bold 10px sans-serif", textAlign: "center", textBaseline: "middle" });
  for (const { peer, status } of peers) {
    const [x, y] = points.get(peer.address) ?? [0, 0];
    const [half, isDown] = [4 + 0.5 * Math.log2(2 + status.memory_mb), down.includes(peer.address)];
    pen.fillStyle = isDown ? "#333a48" : css(lightOf(status.mips), 0.8);
    pen.fillRect(x - half, y - half, 2 * half, 2 * half);
    pen.fillStyle = isDown ? "#ff8878" : "#070a12";
    pen.fillText(isDown ? "✕" : peer.address === me ? "⌂" : String(peer.address), x, y + 1);
  }

  const here = game.player.place;
  if (here.in === "nowhere") return;
  const ends = here.in === "room" ? [here.room, here.room] : [here.from, here.door?.link.to ?? me];
  const [from, to] = ends.map((room) => points.get(room));
  if (!from || !to) return;
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2.5 }).beginPath();
  const [x, y] = from.map((start, axis) => start + (to[axis] - start) * progress);
  pen.arc(x, y, here.in === "room" ? 16 : 6, 0, 7);
  pen.stroke();
}
