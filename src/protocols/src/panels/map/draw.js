// Paints the map.

import { clamp } from "sandtable/search.js";

/** @import { Canvas, Point } from "sandtable/canvas.js" */
/** @import { Entity } from "sandtable/map/film.js" */
/** @import { MapData, Region } from "sandtable/map/regions.js" */

/** Successive peers' hues lie this far apart, so that few are close. */
const GOLDEN_ANGLE = 137.508;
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
    const scale = Math.min((canvas.width - 4) / wide, (canvas.height - 4) / high);
    /** @type {(room: number, length: number, middle: number) => number} */
    const edge = (room, length, middle) =>
      length <= room ? (room - length) / 2 : clamp(room / 2 - middle * length, room - length, 0);
    this.canvas = canvas;
    this.data = data;
    // A map as thin as a road is widened, to leave room for its labels.
    this.width = zoom * Math.max(wide * scale, canvas.width / 4);
    this.height = zoom * Math.max(high * scale, canvas.height / 4);
    this.left = edge(canvas.width, this.width, centre[0]);
    this.top = edge(canvas.height, this.height, centre[1]);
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
    const [across, down] = [this.canvas.width / 2 - x, this.canvas.height / 2 - y].map(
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
   */
  ground(region, time) {
    const { canvas } = this;
    const { masters, computing } = region;
    const [x, y, wide, high] = this.area(region, this.cell[0] > 12 ? 1 : 0);
    masters.forEach((peer, place) => {
      const lightness = Number(canvas.colour("tint-lightness")) + 5 * ((peer % 3) - 1);
      canvas.pen.fillStyle = `hsl(${(200 + peer * GOLDEN_ANGLE) % 360} ${canvas.colour("tint-saturation")} ${lightness}%)`;
      canvas.pen.fillRect(x + (place * wide) / masters.length, y, wide / masters.length, high);
    });
    if (masters.length === 0) canvas.hatch("faint", [x, y, wide, high]);
    if (!computing) return;
    const share = (time - computing.began) / (computing.computed - computing.began);
    const thick = clamp(high / 14, 1.5, 6);
    canvas.fill("faint", (pen) => pen.rect(x, y + high - thick, wide, thick));
    canvas.fill("ink", (pen) => pen.rect(x, y + high - thick, wide * share, thick));
  }

  /** @param {Region} region */
  label(region) {
    const [x, y, wide, high] = this.area(region, 4);
    const size = Math.min(0.85, Math.min(wide, high) / this.canvas.em / 3.6);
    if (size < 0.5) return;
    const half = (size * this.canvas.em) / 2;
    this.canvas.text(region.masters.map((peer) => `p${peer}`).join(" "), [x, y + half], {
      size,
      bold: true,
    });
    this.canvas.text(String(region.step), [x + wide, y + high - half - 1], {
      size,
      align: "right",
      colour: "muted",
    });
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
      const [across, down] = [regions[index].x - region.x, regions[index].y - region.y];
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
    const [[left, top], [right, bottom]] = corners.map(([x, y]) => [
      this.left + clamp(x / this.data.size[0], 0, 1) * this.width,
      this.top + clamp(y / this.data.size[1], 0, 1) * this.height,
    ]);
    this.canvas.stroke("series-5", 2.2, (pen) =>
      pen.roundRect(left, top, right - left, bottom - top, 6),
    );
    this.canvas.text(`camera p${peer}`, [(left + right) / 2, bottom], {
      colour: "series-5",
      size: 0.68,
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
