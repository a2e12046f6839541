// Builds the place that the player is in: a grid of metres, walled all round.

import { boardTile, doorTile, muralTile, plainTiles } from "./textures.js";

/** @import { Door, Link, Stay, Walk } from "./server.js" */
/** @import { Colour, Texture } from "./textures.js" */

/**
 * A wall's picture, which may span several cells from `first` on, and reaches `height` up.
 * @typedef {{ texture: Texture, first: number, span: number, height: number, door?: Door }} Hanging
 *
 * @typedef {object} Level
 * @property {number} width from west to east
 * @property {number} depth from north to south
 * @property {number} height
 * @property {Colour} light
 * @property {number} haze how fast the light fades with distance
 * @property {number} flicker the share of moments in which the light fails
 * @property {{ wall: Texture, floor: Texture, ceiling: Texture }} tiles
 * @property {Map<string, Hanging>} hangings by the wall cell's `x,y`
 */

export const BOARD = { span: 3, height: 2.2, side: 1.9, bottom: 0.2 };
const DOOR_HEIGHT = 2.1;

/** @type {(value: number, least: number, most: number) => number} */
const rank = (value, least, most) =>
  Math.min(1, Math.max(0, Math.log(value / least) / Math.log(most / least)));

/** @type {(stops: Colour[], share: number) => Colour} */
function blend(stops, share) {
  const place = Math.min(share, 0.999) * (stops.length - 1);
  const [from, to, part] = [stops[Math.floor(place)], stops[Math.floor(place) + 1], place % 1];
  const [red, green, blue] = from.map((value, index) => value + (to[index] - value) * part);
  return [red, green, blue];
}

/** A slow processor gives embers, and a fast one daylight. @param {number} mips */
export function lightOf(mips) {
  return blend(
    [
      [0.95, 0.36, 0.2],
      [1, 0.8, 0.45],
      [0.75, 1.05, 1.05],
      [1, 1.15, 1.4],
    ],
    rank(mips, 120, 9000),
  );
}

/** A short delay is green, and a long one red. @param {Link} link */
export function colourOf({ delay_ms }) {
  return blend(
    [
      [0.25, 1, 0.6],
      [1, 0.9, 0.3],
      [1, 0.3, 0.25],
    ],
    rank(delay_ms, 30, 220),
  );
}

/**
 * The wall cell that has a door, and the heading that faces it.
 * @param {Door} door
 * @param {number} side
 */
export function doorway({ slot }, side) {
  const along = Math.floor(side * [0.5, 0.215, 0.785][Math.floor(slot / 3)]);
  return [
    { x: along, y: side, heading: Math.PI / 2 },
    { x: side, y: along, heading: 0 },
    { x: -1, y: along, heading: Math.PI },
  ][slot % 3];
}

/**
 * @param {Stay} stay
 * @returns {Level}
 */
export function roomLevel({ shape: { side, height }, scene, mural }) {
  /** @type {Map<string, Hanging>} */
  const hangings = new Map();
  const first = (side - BOARD.span) / 2;
  const board = { ...BOARD, texture: boardTile(scene.board, BOARD), first };
  for (let x = first; x < first + BOARD.span; x += 1) hangings.set(`${x},-1`, board);
  for (const x of [first - 1, first + BOARD.span]) {
    hangings.set(`${x},-1`, { texture: muralTile(mural), first: x, span: 1, height: 2 });
  }
  for (const door of scene.doors) {
    const { x, y } = doorway(door, side);
    const texture = doorTile(String(door.link.to), colourOf(door.link), door.open);
    hangings.set(`${x},${y}`, {
      texture,
      first: y === side ? x : y,
      span: 1,
      height: DOOR_HEIGHT,
      door,
    });
  }
  const haze = 0.012 + 0.05 * (1 - rank(scene.mips, 120, 3000));
  const tiles = plainTiles(side <= 7 ? "bricks" : side <= 11 ? "panels" : "racks");
  const light = lightOf(scene.mips);
  return {
    width: side,
    depth: side,
    height: height / 10,
    light,
    haze,
    flicker: 0,
    tiles,
    hangings,
  };
}

/**
 * It runs from west to east.
 * @param {Walk} walk
 * @param {Door} door
 * @returns {Level}
 */
export function corridorLevel({ knock }, { length, width, link }) {
  const [middle, light] = [(width - 1) / 2, colourOf(link)];
  const texture = doorTile(String(knock?.[0] ?? link.to), light, true);
  const end = { texture, first: middle, span: 1, height: DOOR_HEIGHT };
  return {
    width: length,
    depth: width,
    height: width > 1 ? 2.9 : 2.15,
    light,
    haze: 0.03,
    flicker: link.loss,
    tiles: plainTiles("cables"),
    hangings: new Map([[`${length},${middle}`, end]]),
  };
}
