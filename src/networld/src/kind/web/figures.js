// Draws the other players in the room, over the ray caster's picture.

import { EYE_HEIGHT, FOCUS } from "./caster.js";

/** @import { Eye } from "./caster.js" */
/** @import { Pose } from "./server.js" */

const NEAREST = 0.8;
/** The share of its way to its last known place that a figure makes in a second. */
const EASING = 3;

export class Figures {
  /** @type {Map<number, Eye>} */
  #shown = new Map();

  /**
   * Scenes come twice a second at best, so figures glide to where those put them.
   * @param {[number, Pose][]} guests
   * @param {number} side
   * @param {number} seconds
   */
  follow(guests, side, seconds) {
    const share = Math.min(1, EASING * seconds);
    this.#shown = new Map(
      guests.map(([peer, pose]) => {
        const [x, y] = [(pose[0] / 255) * side, (pose[1] / 255) * side];
        const was = this.#shown.get(peer) ?? { x, y };
        const heading = (pose[2] / 128) * Math.PI;
        return [peer, { x: was.x + (x - was.x) * share, y: was.y + (y - was.y) * share, heading }];
      }),
    );
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Eye} eye
   * @param {number} time in seconds
   */
  draw(pen, eye, time) {
    const { width, height } = pen.canvas;
    const [cos, sin] = [Math.cos(eye.heading), Math.sin(eye.heading)];
    const seen = [...this.#shown].map(([peer, { x, y, heading }]) => {
      const [dx, dy] = [x - eye.x, y - eye.y];
      const turn = heading - Math.atan2(-dy, -dx);
      return { peer, turn, ahead: dx * cos + dy * sin, right: dy * cos - dx * sin };
    });
    for (const { peer, turn, ahead, right } of seen.sort((one, other) => other.ahead - one.ahead)) {
      if (ahead < NEAREST) continue;
      const scale = (FOCUS * height) / ahead;
      pen.save();
      pen.translate(width / 2 + right * scale, height / 2 + EYE_HEIGHT * scale);
      pen.scale(scale / 100, scale / 100);
      drawRobot(pen, peer, turn, 3 * Math.sin(3 * time + peer));
      pen.restore();
    }
  }
}

/**
 * In centimetres, from its feet.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} peer
 * @param {number} turn how far it faces away from the eye
 * @param {number} bob
 */
function drawRobot(pen, peer, turn, bob) {
  /** @type {(style: string | CanvasGradient, ...area: [number, number, number, number, number]) => void} */
  const blob = (style, ...area) => {
    pen.fillStyle = style;
    pen.beginPath();
    pen.roundRect(...area);
    pen.fill();
  };
  const shell = pen.createLinearGradient(-30, 0, 30, 0);
  shell.addColorStop(0.2, `hsl(${peer * 67} 70% 68%)`);
  shell.addColorStop(1, `hsl(${peer * 67} 60% 28%)`);
  blob("#0006", -24, -4, 48, 8, 24);
  pen.translate(0, bob);
  blob("#8fe3ffaa", -7, -32, 14, 18 + bob, 7);
  blob(shell, -32, -78, 9, 34, 5);
  blob(shell, 23, -78, 9, 34, 5);
  blob(shell, -21, -84, 42, 56, 16);
  blob(shell, -19, -116, 38, 29, 11);
  if (Math.cos(turn) > -0.2) {
    const aside = -7 * Math.sin(turn);
    blob("#0b1020", aside - 12, -109, 24, 14, 6);
    for (const x of [-8, 3]) blob("#9ff", aside + x, -105, 5, 6, 2);
  }
  blob("#070a12c4", -27, -138, 54, 17, 4);
  Object.assign(pen, { fillStyle: "#fff", font: "11px sans-serif", textAlign: "center" });
  pen.fillText(`bot ${peer}`, 0, -125.5, 50);
}
