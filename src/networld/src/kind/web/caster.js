// A ray caster: one ray for each column of pixels, in a level that is a box.

import { PIXELS_PER_METRE } from "./textures.js";

/** @import { Level } from "./level.js" */
/** @import { Texture } from "./textures.js" */

/** @typedef {{ x: number, y: number, heading: number }} Eye */

export const EYE_HEIGHT = 1.3;
/** The focal length, in heights of the picture. */
export const FOCUS = 0.8;

/**
 * Follows the ray that is `across` picture heights right of the middle, to its wall.
 * @param {Level} level
 * @param {Eye} eye
 * @param {number} across
 */
export function cast({ width, depth, hangings }, { x, y, heading }, across) {
  const [cos, sin, aside] = [Math.cos(heading), Math.sin(heading), across / FOCUS];
  const [dx, dy] = [cos - sin * aside, sin + cos * aside];
  const toSide = (dx > 0 ? width - x : x) / Math.abs(dx);
  const toEnd = (dy > 0 ? depth - y : y) / Math.abs(dy);
  const [isSide, distance] = [toSide < toEnd, Math.min(toSide, toEnd)];
  const along = Math.max(0, isSide ? y + dy * distance : x + dx * distance);
  const cell = Math.floor(along);
  const hanging = hangings.get(
    isSide ? `${dx > 0 ? width : -1},${cell}` : `${cell},${dy > 0 ? depth : -1}`,
  );
  // How far the spot is from the hanging's left edge, as the eye sees it.
  const inside = along - (hanging?.first ?? 0);
  const offset = (isSide ? dx > 0 : dy < 0) ? inside : (hanging?.span ?? 0) - inside;
  const corner = Math.min(along, (isSide ? depth : width) - along);
  return { dx, dy, distance, along, isSide, hanging, offset, corner };
}

/** @type {(texture: Texture, across: number, down: number) => number} */
function sample({ width, height, pixels }, across, down) {
  const x = ((across * PIXELS_PER_METRE) | 0) % width;
  return pixels[(((down * PIXELS_PER_METRE) | 0) % height) * width + x];
}

/**
 * @param {ImageData} image
 * @param {Level} level
 * @param {Eye} eye
 * @param {number} power the share of the light that is on
 */
export function render({ width, height, data }, level, eye, power) {
  const { tiles, haze, light } = level;
  const [red, green, blue] = light.map((part) => part * power);
  const [focus, horizon] = [FOCUS * height, height / 2];
  for (let column = 0; column < width; column += 1) {
    const ray = cast(level, eye, (column + 0.5 - width / 2) / height);
    const { dx, dy, distance, along, hanging, offset } = ray;
    const facing = (ray.isSide ? 0.85 : 1) * Math.min(1, 0.6 + 0.6 * ray.corner);
    const onWall = facing / (1 + haze * distance ** 1.6);
    for (let row = 0; row < height; row += 1) {
      const rise = (horizon - row - 0.5) / focus;
      const up = EYE_HEIGHT + rise * distance;
      let pixel, shade;
      if (up > 0 && up < level.height) {
        pixel =
          hanging && up < hanging.height ? sample(hanging.texture, offset, hanging.height - up) : 0;
        // A hanging shines by itself.
        shade = pixel >>> 24 > 127 ? 0 : onWall * Math.min(1, 0.6 + up, 0.6 + level.height - up);
        if (shade) pixel = sample(tiles.wall, along, level.height - up);
      } else {
        const far = (rise < 0 ? -EYE_HEIGHT : level.height - EYE_HEIGHT) / rise;
        pixel = sample(rise < 0 ? tiles.floor : tiles.ceiling, eye.x + dx * far, eye.y + dy * far);
        shade = Math.min(1, 0.6 + 0.5 * (distance - far)) / (1 + haze * far * Math.sqrt(far));
        if (pixel === 0xffffffff) shade = 1.3;
      }
      const place = 4 * (row * width + column);
      data[place] = (pixel & 255) * (shade ? shade * red : 1);
      data[place + 1] = ((pixel >> 8) & 255) * (shade ? shade * green : 1);
      data[place + 2] = ((pixel >> 16) & 255) * (shade ? shade * blue : 1);
      data[place + 3] = 255;
    }
  }
}
