// A canvas that fills its box, stays sharp, and draws in the theme's colours.

import { html } from "sandtable/dom.js";

/** @typedef {[x: number, y: number]} Point */

/** As `--small` in `theme.css`: no text is smaller, so that it can be read from a projector. */
const SMALL = 0.85;

export class Canvas {
  width = 0;
  height = 0;
  /** The height of the page's text, in pixels. */
  em = 16;
  /** @type {Map<string, string>} */
  #colours = new Map();

  /** @param {string} label what it shows, for those who cannot see it */
  constructor(label) {
    this.element = html("canvas", { role: "img", "aria-label": label });
    this.box = html("div", { class: "stage" }, this.element);
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.element.getContext("2d"));
  }

  /** Clears it for a new picture, and says whether there is room for one. */
  begin() {
    [this.width, this.height] = [this.box.clientWidth, this.box.clientHeight];
    this.element.width = this.width * devicePixelRatio;
    this.element.height = this.height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.lineJoin = "round";
    this.em = parseFloat(getComputedStyle(document.documentElement).fontSize);
    this.#colours.clear();
    return this.width > 0 && this.height > 0;
  }

  /** @param {string} name a variable of `theme.css`, without its dashes */
  colour(name) {
    const value =
      this.#colours.get(name) ?? getComputedStyle(this.box).getPropertyValue(`--${name}`);
    this.#colours.set(name, value);
    return value;
  }

  /**
   * Where the mouse is on the canvas.
   * @param {MouseEvent} event
   * @returns {Point}
   */
  pointOf({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /**
   * @param {string} text
   * @param {Point} at
   * @param {{ colour?: string, size?: number, align?: CanvasTextAlign, bold?: boolean, halo?: boolean }} style
   */
  text(text, [x, y], { colour = "ink", size = SMALL, align = "left", bold, halo } = {}) {
    const { pen } = this;
    pen.font = `${bold ? 700 : 400} ${Math.max(size, SMALL) * this.em}px ${this.colour("sans")}`;
    [pen.textAlign, pen.textBaseline, pen.fillStyle] = [align, "middle", this.colour(colour)];
    [pen.strokeStyle, pen.lineWidth] = [this.colour("card"), 4];
    if (halo) pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }

  /**
   * @param {string} colour
   * @param {(pen: CanvasRenderingContext2D) => void} trace
   */
  fill(colour, trace) {
    this.pen.beginPath();
    trace(this.pen);
    this.pen.fillStyle = this.colour(colour);
    this.pen.fill();
  }

  /**
   * @param {string} colour
   * @param {number} width
   * @param {(pen: CanvasRenderingContext2D) => void} trace
   * @param {number[]} dashes
   */
  stroke(colour, width, trace, dashes = []) {
    const { pen } = this;
    pen.beginPath();
    trace(pen);
    [pen.strokeStyle, pen.lineWidth] = [this.colour(colour), width];
    pen.setLineDash(dashes);
    pen.stroke();
    pen.setLineDash([]);
  }

  /**
   * @param {string} colour
   * @param {number} width
   * @param {Point[]} points
   */
  line(colour, width, ...points) {
    this.stroke(colour, width, (pen) => points.forEach((point) => pen.lineTo(...point)));
  }

  /**
   * @param {string} colour
   * @param {Point} centre
   * @param {number} radius
   */
  dot(colour, centre, radius) {
    this.fill(colour, (pen) => pen.arc(...centre, radius, 0, 2 * Math.PI));
  }

  /**
   * An arrow's head.
   * @param {string} colour
   * @param {Point} from
   * @param {Point} tip
   * @param {number} size
   */
  head(colour, from, [x, y], size) {
    const angle = Math.atan2(y - from[1], x - from[0]);
    this.fill(colour, (pen) => {
      pen.moveTo(x, y);
      for (const side of [angle - 0.45, angle + 0.45]) {
        pen.lineTo(x - size * Math.cos(side), y - size * Math.sin(side));
      }
    });
  }

  /**
   * Stripes, which tell an area apart without colour.
   * @param {string} colour
   * @param {[x: number, y: number, width: number, height: number]} area
   */
  hatch(colour, [x, y, width, height]) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(x, y, width, height);
    this.pen.clip();
    this.stroke(colour, 1.2, (pen) => {
      for (let left = x - height; left < x + width; left += 7) {
        pen.moveTo(left, y + height);
        pen.lineTo(left + height, y);
      }
    });
    this.pen.restore();
  }
}
