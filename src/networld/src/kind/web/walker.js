// Moves the player's eye, by the keys or towards a goal.

/** @import { Level } from "./level.js" */

/** @typedef {{ x: number, y: number, heading?: number }} Goal */

const METRES_PER_SECOND = 3.3;
const RADIANS_PER_SECOND = 2.4;
/** How near a wall the eye can come. */
export const GIRTH = 0.35;

export class Walker {
  x = 0;
  y = 0;
  heading = 0;
  /** @type {Goal[]} Where it walks by itself, and which way it then turns. */
  goals = [];
  /** @type {Set<string>} */
  #held = new Set();

  constructor() {
    addEventListener("keydown", (event) => {
      if (!/^(Key[WASD]|Arrow)/.test(event.code) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.#held.add(event.code);
      this.goals = [];
    });
    addEventListener("keyup", (event) => this.#held.delete(event.code));
    addEventListener("blur", () => this.#held.clear());
  }

  /** @type {(x: number, y: number, heading: number) => void} */
  put(x, y, heading) {
    Object.assign(this, { x, y, heading, goals: [] });
  }

  /**
   * Gives the wall cell that it is walking into, if any.
   * @param {Level} level
   * @param {number} seconds
   */
  step({ width, depth }, seconds) {
    /** @param {string[]} codes */
    const held = (...codes) => Number(codes.some((code) => this.#held.has(code)));
    const ahead = held("KeyW", "ArrowUp") - held("KeyS", "ArrowDown");
    const [right, stride] = [held("KeyD") - held("KeyA"), METRES_PER_SECOND * seconds];
    this.heading += (held("ArrowRight") - held("ArrowLeft")) * RADIANS_PER_SECOND * seconds;
    const [cos, sin] = [Math.cos(this.heading), Math.sin(this.heading)];
    this.x += stride * (ahead * cos - right * sin);
    this.y += stride * (ahead * sin + right * cos);
    this.#seek(stride, 2 * RADIANS_PER_SECOND * seconds);

    const { x, y } = this;
    this.x = Math.min(width - GIRTH, Math.max(GIRTH, x));
    this.y = Math.min(depth - GIRTH, Math.max(GIRTH, y));
    if (x !== this.x) return `${x < this.x ? -1 : width},${Math.floor(this.y)}`;
    if (y !== this.y) return `${Math.floor(this.x)},${y < this.y ? -1 : depth}`;
  }

  /** @type {(stride: number, swing: number) => void} */
  #seek(stride, swing) {
    const [goal] = this.goals;
    if (!goal) return;
    const [dx, dy] = [goal.x - this.x, goal.y - this.y];
    const far = Math.hypot(dx, dy);
    const wanted = far > stride ? Math.atan2(dy, dx) : (goal.heading ?? this.heading);
    const turn = Math.atan2(Math.sin(wanted - this.heading), Math.cos(wanted - this.heading));
    this.heading += Math.min(swing, Math.max(-swing, turn));
    const share = far > stride ? stride / far : 1;
    [this.x, this.y] = [this.x + dx * share, this.y + dy * share];
    if (far <= stride && Math.abs(turn) <= swing) this.goals.shift();
  }
}
