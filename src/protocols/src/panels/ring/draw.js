// Paints the ring. Key 0 is at the top, and keys rise clockwise.

import { clamp } from "sandtable/search.js";

/** @import { Canvas, Point } from "sandtable/canvas.js" */

export class RingPainter {
  /** @type {Point[]} */
  #labels = [];

  /**
   * @param {Canvas} canvas
   * @param {Map<number, number>} ids each peer's
   */
  constructor(canvas, ids) {
    this.canvas = canvas;
    this.ids = ids;
    this.radius = Math.max(10, Math.min(canvas.width, canvas.height) / 2 - 1.9 * canvas.em);
    this.dotSize = clamp((this.radius / Math.max(1, ids.size)) * 2, 2, 0.36 * canvas.em);
    const [x, y] = this.at(0, -this.radius);
    canvas.stroke("line", 2, (pen) => pen.arc(x, y, this.radius, 0, 2 * Math.PI));
  }

  /**
   * @param {number} key
   * @param {number} outwards pixels beyond the ring
   * @returns {Point}
   */
  at(key, outwards = 0) {
    const [angle, reach] = [(key / 2 ** 32) * 2 * Math.PI, this.radius + outwards];
    return [
      this.canvas.width / 2 + reach * Math.sin(angle),
      this.canvas.height / 2 - reach * Math.cos(angle),
    ];
  }

  /** @param {number} key */
  tick(key) {
    this.canvas.line("faint", 1.5, this.at(key, -4), this.at(key, -10));
  }

  /** @param {number} key */
  target(key) {
    const { em } = this.canvas;
    this.canvas.head("bad", this.at(key, -2 * em), this.at(key, -this.dotSize - 2), 0.85 * em);
  }

  /**
   * The way from one peer to another, bowed inwards so that neighbours' links can be seen.
   * @param {number} from
   * @param {number} to
   * @returns {((share: number) => Point) | undefined}
   */
  curve(from, to) {
    const [start, end] = [this.ids.get(from), this.ids.get(to)];
    if (start === undefined || end === undefined) return undefined;
    const [one, other, centre] = [this.at(start), this.at(end), this.at(0, -this.radius)];
    const gap = Math.hypot(one[0] - other[0], one[1] - other[1]) / (2 * this.radius);
    const pull = 0.22 + 0.45 * gap;
    /** @type {(axis: number, share: number) => number} */
    const along = (axis, share) => {
      const bend = ((1 - pull) * (one[axis] + other[axis])) / 2 + pull * centre[axis];
      return (
        (1 - share) ** 2 * one[axis] + 2 * share * (1 - share) * bend + share ** 2 * other[axis]
      );
    };
    return (share) => [along(0, share), along(1, share)];
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {{ colour: string, width: number, isDashed?: boolean }} style
   */
  link(from, to, { colour, width, isDashed }) {
    const curve = this.curve(from, to);
    if (!curve) return;
    const points = Array.from({ length: 21 }, (_, step) => curve(step / 20));
    this.canvas.stroke(
      colour,
      width,
      (pen) => points.forEach((it) => pen.lineTo(...it)),
      isDashed ? [5, 4] : [],
    );
    this.canvas.head(colour, curve(0.55), curve(0.62), 5 + 2.2 * width);
  }

  /**
   * @param {number} id
   * @param {{ isAway: boolean, isCutOff: boolean, isInvolved: boolean, isMember: boolean, isRoot: boolean }} state
   */
  peer(id, { isAway, isCutOff, isInvolved, isMember, isRoot }) {
    const { canvas } = this;
    const [x, y] = this.at(id);
    const size = isInvolved || isAway ? Math.max(this.dotSize, 0.24 * canvas.em) : this.dotSize;
    if (isCutOff)
      canvas.line(
        "warn",
        Math.max(2, size),
        this.at(id, size + 1),
        this.at(id, size + 0.45 * canvas.em),
      );
    if (isAway) {
      canvas.line("bad", 2.5, [x - size, y - size], [x + size, y + size]);
      return canvas.line("bad", 2.5, [x - size, y + size], [x + size, y - size]);
    }
    if (isRoot) canvas.stroke("ink", 2, (pen) => pen.arc(x, y, size + 4, 0, 2 * Math.PI));
    canvas.dot(isInvolved ? "accent" : "muted", [x, y], isInvolved ? size + 0.5 : 0.75 * size);
    if (isInvolved && !isMember) canvas.dot("card", [x, y], size - 1.5);
  }

  /**
   * Names a peer, unless an earlier name is in the way.
   * @param {number} peer
   * @param {number} id
   * @param {boolean} bold
   */
  label(peer, id, bold) {
    const { em } = this.canvas;
    const [x, y] = this.at(id, 1.2 * em);
    const wide = (0.55 * String(peer).length + 0.25) * em;
    if (this.#labels.some((it) => Math.abs(it[0] - x) < wide && Math.abs(it[1] - y) < 0.85 * em))
      return;
    this.#labels.push([x, y]);
    this.canvas.text(String(peer), [x, y], {
      align: "center",
      bold,
      colour: bold ? "ink" : "muted",
    });
  }
}
