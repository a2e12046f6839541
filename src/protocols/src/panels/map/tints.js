// A tint for each master, as unlike those of its neighbours on the map as can be.

/** @import { Canvas } from "sandtable/canvas.js" */
/** @import { MapData } from "sandtable/map/regions.js" */

/** Each tint is a hue in degrees, pale or deep. More could not be told apart. */
const HUES = [235, 100, 355, 155, 50, 300];
const TINTS = [false, true].flatMap((isDeep) => HUES.map((hue) => ({ hue, isDeep })));
const CHROMA = 0.09;
/** Tints that differ by so many degrees are plainly different, as a pale and a deep one are. */
const PLAIN = 90;

/** @typedef {typeof TINTS[number]} Tint */

/** @type {(one: Tint, other: Tint) => number} */
function difference(one, other) {
  const degrees = 180 - Math.abs(180 - Math.abs(one.hue - other.hue));
  return Math.min(PLAIN, degrees + (one.isDeep === other.isDeep ? 0 : PLAIN / 2));
}

/**
 * For each peer that is ever a master, those that are ever masters next to it.
 * @param {MapData} data
 */
function neighbours({ masters, rows }) {
  const peers = masters.map((changes) => changes.map(([, peer]) => peer));
  const next = new Map(peers.flat().map((peer) => [peer, /** @type {Set<number>} */ (new Set())]));
  peers.forEach((here, index) => {
    const above = index % rows > 0 ? peers[index - 1] : [];
    for (const other of new Set([...here, ...above, ...(peers[index - rows] ?? [])])) {
      for (const peer of here.filter((it) => it !== other)) {
        next.get(peer)?.add(other);
        next.get(other)?.add(peer);
      }
    }
  });
  return next;
}

/**
 * Colours greedily, from the peer with the most neighbours. Each tint is used once before any is
 * used again, unless that would put it beside itself.
 * @param {MapData} data
 */
export function chooseTints(data) {
  /** @type {Map<number, Tint>} */
  const chosen = new Map();
  const uses = TINTS.map(() => 0);
  for (const [peer, others] of [...neighbours(data)].sort((a, b) => b[1].size - a[1].size)) {
    const beside = [...others].flatMap((other) => chosen.get(other) ?? []);
    const merits = TINTS.map((tint, place) => {
      const least = Math.min(PLAIN, ...beside.map((other) => difference(tint, other)));
      return least - 2 * PLAIN * (uses[place] + (least === 0 ? 2 : 0));
    });
    const best = merits.indexOf(Math.max(...merits));
    uses[best] += 1;
    chosen.set(peer, TINTS[best]);
  }
  return chosen;
}

/**
 * @param {Canvas} canvas
 * @param {Tint} tint
 */
export function colourOf(canvas, { hue, isDeep } = TINTS[0]) {
  return `oklch(${canvas.colour(isDeep ? "tint-deep" : "tint-pale")} ${CHROMA} ${hue})`;
}
