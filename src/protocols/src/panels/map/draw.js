// Paints the map.

import { colourOf } from "sandtable/map/tints.js";
import { clamp } from "sandtable/search.js";

/** @import { Canvas, Point } from "sandtable/canvas.js" */
/** @import { Entity } from "sandtable/map/film.js" */
/** @import { MapData, Region } from "sandtable/map/regions.js" */

const MOST_ZOOM = 24;

/** @typedef {{ zoom: number, centre: Point }} Lens the centre's x and y run from 0 to 1 */

export class MapPainter {
  /**
   * @param {Canvas} canvas
   * @param {MapData} data
   * @param {Lens} lens
   */
  constructor(canvas, data, { zoom, centre }) {
    const [wide, high] = data.size;
    /** Room for the axes, above and to the left. */
    const margin = (this.margin = 1.2 * canvas.em);
    const [across, down] = [canvas.width - margin, canvas.height - margin];
    const scale = Math.min((across - 2) / wide, (down - 2) / high);
    /** @type {(room: number, length: number, middle: number) => number} */
    const edge = (room, length, middle) =>
      length <= room ? (room - length) / 2 : clamp(room / 2 - middle * length, room - length, 0);
    this.canvas = canvas;
    this.data = data;
    // A map as thin as a road is widened, to leave room for its labels.
    this.width = zoom * Math.max(wide * scale, across / 4);
    this.height = zoom * Math.max(high * scale, down / 4);
    this.left = margin + edge(across, this.width, centre[0]);
    this.top = margin + edge(down, this.height, centre[1]);
    this.cell = [this.width / data.columns, this.height / data.rows];
  }

  /**
   * The lens that magnifies by a factor more, and keeps a point of the canvas where it is.
   * @param {Lens} lens
   * @param {number} factor
   * @param {Point} point
   * @returns {Lens}
   */
  zoomed(lens, factor, [x, y]) {
    const zoom = clamp(lens.zoom * factor, 1, MOST_ZOOM);
    const { canvas, margin } = this;
    const [across, down] = [(canvas.width + margin) / 2 - x, (canvas.height + margin) / 2 - y].map(
      (it) => (it * lens.zoom) / zoom,
    );
    return {
      zoom,
      centre: [(x + across - this.left) / this.width, (y + down - this.top) / this.height],
    };
  }

  /**
   * @param {{ x: number, y: number }} region
   * @returns {[number, number, number, number]}
   */
  area({ x, y }, inset = 0) {
    const [wide, high] = this.cell;
    return [
      this.left + x * wide + inset,
      this.top + y * high + inset,
      wide - 2 * inset,
      high - 2 * inset,
    ];
  }

  /**
   * How far across and down the map a point of the canvas is.
   * @param {Point} point
   */
  sharesAt([x, y]) {
    return [(x - this.left) / this.width, (y - this.top) / this.height];
  }

  /** @param {Point} point */
  indexAt([x, y]) {
    const [column, row] = [(x - this.left) / this.cell[0], (y - this.top) / this.cell[1]].map(
      Math.floor,
    );
    const { columns, rows } = this.data;
    return column >= 0 && column < columns && row >= 0 && row < rows ? column * rows + row : -1;
  }

  /**
   * @param {Region} region
   * @param {number} time
   * @param {Map<number, import("sandtable/map/tints.js").Tint>} tints
   */
  ground(region, time, tints) {
    const { canvas } = this;
    const { masters, computing } = region;
    const [x, y, wide, high] = this.area(region, this.cell[0] > 12 ? 1 : 0);
    masters.forEach((peer, place) => {
      canvas.pen.fillStyle = colourOf(canvas, tints.get(peer));
      canvas.pen.fillRect(x + (place * wide) / masters.length, y, wide / masters.length, high);
    });
    if (masters.length === 0) canvas.hatch("faint", [x, y, wide, high]);
    if (!computing) return;
    const share = (time - computing.began) / (computing.computed - computing.began);
    const thick = clamp(high / 14, 1.5, 5);
    canvas.fill("faint", (pen) => pen.rect(x, y + high - thick, wide, thick));
    canvas.fill("ink", (pen) => pen.rect(x, y + high - thick, wide * share, thick));
  }

  /**
   * The master, and then the step, as far as there is room.
   * @param {Region} region
   */
  label(region) {
    const { canvas } = this;
    const [x, y, wide, high] = this.area(region, 2);
    const [masters, half] = [region.masters.join(" "), 0.5 * canvas.em];
    if (wide < 1.1 * canvas.em || high < 0.9 * canvas.em) return;
    const [peer, step] = wide > 5.5 * canvas.em ? ["peer ", "step "] : ["", ""];
    canvas.text(masters && peer + masters, [x + 1, y + half], { bold: true });
    if (wide < 1.6 * canvas.em || high < 1.7 * canvas.em) return;
    canvas.text(step + region.step, [x + wide - 1, y + high - half], { align: "right" });
  }

  /** Numbers the columns and the rows, which together name a region. */
  axes() {
    const { canvas, data, margin } = this;
    const [left, top] = [Math.max(this.left, margin), Math.max(this.top, margin)];
    canvas.pen.clearRect(0, 0, left, canvas.height);
    canvas.pen.clearRect(0, 0, canvas.width, top);
    const [wide, high] = this.cell;
    const style = /** @type {const} */ ({ colour: "muted", align: "center" });
    for (let x = 0; x < data.columns; x += Math.ceil((1.5 * canvas.em) / wide)) {
      const middle = this.left + (x + 0.5) * wide;
      if (middle > left) canvas.text(String(x), [middle, top - margin / 2], style);
    }
    for (let y = 0; y < data.rows; y += Math.ceil(canvas.em / high)) {
      const middle = this.top + (y + 0.5) * high;
      if (middle > top) canvas.text(String(y), [left - margin / 2, middle], style);
    }
  }

  /**
   * @param {Entity[]} entities
   * @param {number} spacing as a share of the map's side
   */
  entities(entities, spacing) {
    const full = clamp(
      0.33 * spacing * Math.min(this.width, this.height),
      0.9,
      0.36 * this.canvas.em,
    );
    for (const isFaded of [true, false]) {
      const radius = isFaded ? 0.7 * full : full;
      this.canvas.pen.globalAlpha = isFaded ? 0.3 : 1;
      for (const entity of entities.filter((it) => it.isFaded === isFaded)) {
        /** @type {Point} */
        const centre = [this.left + entity.x * this.width, this.top + entity.y * this.height];
        this.canvas.fill(`team-${entity.team}`, (pen) =>
          traceShape(pen, entity.team, centre, radius),
        );
      }
    }
  }

  /**
   * An arrow over each border that entities crossed in the region's last step.
   * @param {Region} region
   * @param {Region[]} regions
   */
  handovers(region, regions) {
    const length = Math.min(...this.cell, 4 * this.canvas.em) / 5;
    for (const [index] of region.last?.handovers ?? []) {
      const [x, y, wide, high] = this.area(region);
      // On a torus, the neighbour at the far side is reached over the near edge.
      const [across, down] = [regions[index].x - region.x, regions[index].y - region.y].map((by) =>
        Math.abs(by) > 1 ? -Math.sign(by) : by,
      );
      // Set to one side, so that arrows in opposite directions do not cover each other.
      const aside = across && down ? 0 : 0.24;
      const middle = [
        x + wide * ((1 + across) / 2 - down * aside),
        y + high * ((1 + down) / 2 - across * aside),
      ];
      /** @type {(by: number) => Point} */
      const along = (by) => [middle[0] + by * across * length, middle[1] + by * down * length];
      this.canvas.line("ink", 1.8, along(-0.8), along(0.4));
      this.canvas.head("ink", along(-1), along(0.9), 0.8 * length);
    }
  }

  /**
   * @param {number} peer
   * @param {[number, number][]} corners
   */
  camera(peer, corners) {
    const [wide, high] = this.data.size;
    const shifts = this.data.wraps ? [0, -1, 1] : [0];
    for (const [across, down] of shifts.flatMap((x) => shifts.map((y) => [x * wide, y * high]))) {
      const [[left, top], [right, bottom]] = corners.map(([x, y]) => [x + across, y + down]);
      if (right > 0 && left < wide && bottom > 0 && top < high)
        this.#frame(peer, [
          [left, top],
          [right, bottom],
        ]);
    }
  }

  /**
   * @param {number} peer
   * @param {[number, number][]} corners
   */
  #frame(peer, corners) {
    const [[left, top], [right, bottom]] = corners.map(([x, y]) => [
      this.left + clamp(x / this.data.size[0], 0, 1) * this.width,
      this.top + clamp(y / this.data.size[1], 0, 1) * this.height,
    ]);
    this.canvas.stroke("series-5", 2.2, (pen) =>
      pen.roundRect(left, top, right - left, bottom - top, 6),
    );
    this.canvas.text(`camera ${peer}`, [(left + right) / 2, bottom], {
      colour: "series-5",
      bold: true,
      halo: true,
      align: "center",
    });
  }

  /**
   * @param {Region} region
   * @param {string} colour
   * @param {number[]} dashes
   */
  outline(region, colour, dashes = []) {
    this.canvas.stroke(colour, 2.5, (pen) => pen.rect(...this.area(region, 1)), dashes);
  }
}

/**
 * A circle, a triangle, a square or a diamond.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} team
 * @param {Point} centre
 * @param {number} radius
 */
function traceShape(pen, team, [x, y], radius) {
  if (team === 0) return pen.arc(x, y, radius, 0, 2 * Math.PI);
  const [corners, start] = [team === 1 ? 3 : 4, team === 2 ? Math.PI / 4 : 0];
  for (let corner = 0; corner < corners; corner += 1) {
    const angle = start + (2 * Math.PI * corner) / corners;
    pen.lineTo(x + 1.4 * radius * Math.sin(angle), y - 1.4 * radius * Math.cos(angle));
  }
}
