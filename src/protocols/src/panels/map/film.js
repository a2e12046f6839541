// Where the entities stand, from the frames that `positions.rs` packed.

import { countUpTo } from "sandtable/search.js";

/** @typedef {{ x: number, y: number, team: number, isFaded: boolean }} Entity x and y run from 0 to 1 */

const LARGEST_COORDINATE = 8191;
const GONE = 1 << 30;
const HEIR = 1 << 31;

/** @param {number} bits */
function unpack(bits) {
  const [x, y] = [bits & LARGEST_COORDINATE, (bits >> 13) & LARGEST_COORDINATE];
  const look = { team: (bits >> 26) & 3, isFaded: ((bits >> 28) & 1) === 1 };
  return { x: x / LARGEST_COORDINATE, y: y / LARGEST_COORDINATE, ...look };
}

export class Film {
  #frames;
  #wraps;
  /** @type {Int32Array[]} each frame, once it has been needed */
  #decoded = [];

  /**
   * @param {[step: number, base64: string][]} frames
   * @param {boolean} wraps
   */
  constructor(frames, wraps) {
    this.#wraps = wraps;
    this.#frames = frames;
  }

  /** @param {number} index */
  #frame(index) {
    return (this.#decoded[index] ??= decode(this.#frames[index]?.[1] ?? ""));
  }

  /** The teams that are there at the start. */
  teams() {
    return [...new Set([...this.#frame(0)].map((bits) => unpack(bits).team))].sort();
  }

  /** How far a typical entity is from its nearest neighbour at the start. */
  spacing() {
    const entities = Array.from(this.#frame(0), unpack);
    const some = entities.filter((_, slot) => slot % Math.ceil(entities.length / 31) === 0);
    const gaps = some.map((one) =>
      entities.reduce(
        (least, other) => Math.min(least, Math.hypot(one.x - other.x, one.y - other.y) || 1),
        1,
      ),
    );
    return gaps.sort((one, other) => one - other)[gaps.length >> 1] ?? 1;
  }

  /**
   * Each entity at the step that its own region has reached, since regions keep their own pace.
   * @param {number} newest the furthest step of any region
   * @param {(entity: Entity) => number} stepAt
   * @returns {Entity[]}
   */
  entities(newest, stepAt) {
    const last = countUpTo(this.#frames, newest, ([step]) => step) - 1;
    // Slots are added as entities are born, so a later frame may be the longer.
    const recent = Array.from({ length: 8 }, (_, back) => this.#frame(Math.max(last - back, 0)));
    const length = Math.max(...recent.map((frame) => frame.length));
    return Array.from({ length }).flatMap((_, slot) => {
      let index = last;
      for (; index > 0; index -= 1) {
        const bits = this.#frame(index)[slot];
        if (bits && stepAt(unpack(bits)) >= this.#frames[index][0]) break;
      }
      const [bits, next] = [this.#frame(index)[slot], this.#frame(index + 1)[slot]];
      if (!bits || bits & GONE) return [];
      const entity = unpack(bits);
      if (!next || (next ^ bits) & (GONE | HEIR)) return entity;
      const [[from], [to], goal] = [this.#frames[index], this.#frames[index + 1], unpack(next)];
      const share = Math.min(stepAt(entity) - from, to - from - 1) / (to - from);
      const [x, y] = [this.#along(entity.x, goal.x, share), this.#along(entity.y, goal.y, share)];
      return { ...entity, x, y };
    });
  }

  /**
   * A share of the shortest way between two coordinates.
   * @param {number} from
   * @param {number} to
   * @param {number} share
   */
  #along(from, to, share) {
    const crossing = this.#wraps ? Math.round(to - from) : 0;
    const place = from + share * (to - from - crossing);
    return crossing === 0 ? place : (place + 1) % 1;
  }
}

/** @param {string} base64 */
function decode(base64) {
  const bytes = new DataView(
    Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer,
  );
  return Int32Array.from({ length: bytes.byteLength / 4 }, (_, slot) =>
    bytes.getInt32(4 * slot, true),
  );
}
