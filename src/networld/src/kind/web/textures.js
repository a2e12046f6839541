// Paints every surface. Nothing is loaded.

/** @import { Board } from "./server.js" */

/** @typedef {[red: number, green: number, blue: number]} Colour each about 0 to 1 */
/** @typedef {{ width: number, height: number, pixels: Uint32Array }} Texture */
/** @typedef {(colour: string, x: number, y: number, width: number, height: number) => void} Box */

export const PIXELS_PER_METRE = 64;
const MOST_KEPT = 200;
const MURAL = { start: 4, side: 32 };

/** @type {Map<string, Texture>} */
const kept = new Map();

/** @type {(colour: Colour, strength?: number) => string} */
export const css = (colour, strength = 1) =>
  `rgb(${colour.map((value) => Math.round((value * 255 * strength) / 8) * 8).join(" ")})`;

/**
 * @param {string} name says all that the picture depends on
 * @param {[across: number, up: number]} metres
 * @param {(box: Box, pen: CanvasRenderingContext2D) => void} paint
 */
function texture(name, metres, paint) {
  const known = kept.get(name);
  if (known) return known;
  const [width, height] = metres.map((length) => Math.ceil(length * PIXELS_PER_METRE));
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  paint((colour, ...area) => Object.assign(pen, { fillStyle: colour }).fillRect(...area), pen);
  const pixels = new Uint32Array(pen.getImageData(0, 0, width, height).data.buffer);
  if (kept.size >= MOST_KEPT) kept.clear();
  kept.set(name, { width, height, pixels });
  return { width, height, pixels };
}

/** @type {(box: Box) => void} */
function grain(box) {
  for (let speck = 0; speck < 500; speck += 1) {
    box(speck % 2 ? "#0002" : "#fff1", Math.random() * 64, Math.random() * 64, 2, 1);
  }
}

/** @type {Record<string, (box: Box) => void>} */
const WALLS = {
  bricks(box) {
    box("#3d3835", 0, 0, 64, 64);
    for (let brick = 0; brick < 18; brick += 1) {
      const [row, column] = [Math.floor(brick / 3), brick % 3];
      const shade = `hsl(25 18% ${48 + ((row * 7 + (column % 2) * 11) % 16)}%)`;
      box(shade, column * 32 - (row % 2) * 16, Math.round(row * 10.67), 30, 9);
    }
  },
  panels(box) {
    box("#596170", 0, 0, 64, 64);
    box("#b4bcc8", 1, 1, 62, 61);
    box("#a0a9b8", 7, 7, 50, 49);
    for (const corner of [0, 1, 2, 3])
      box("#596170", 3 + (corner % 2) * 56, corner < 2 ? 3 : 58, 2, 2);
  },
  racks(box) {
    box("#aab4c4", 0, 0, 64, 64);
    for (let shelf = 0; shelf < 4; shelf += 1) {
      box("#434e62", 5, 2 + shelf * 16, 54, 13);
      for (let vent = 0; vent < 6; vent += 1) box("#252c3a", 26 + vent * 5, 5 + shelf * 16, 2, 7);
      box("#5dffb0", 9, 7 + shelf * 16, 3, 3);
      box(shelf % 2 ? "#59c8ff" : "#ffd257", 15, 7 + shelf * 16, 3, 3);
    }
  },
  cables(box) {
    box("#5c6068", 0, 0, 64, 64);
    for (const y of [14, 22, 46]) box(y === 46 ? "#fff" : "#2c2f36", 0, y, 64, y === 46 ? 2 : 5);
    box("#a9aeb8", 0, 0, 7, 64);
    box("#23252b", 7, 0, 2, 64);
  },
};

/** @param {string} style */
export function plainTiles(style) {
  const wall = texture(style, [1, 1], (box) => [WALLS[style](box), grain(box)]);
  const floor = texture("floor", [2, 2], (box) => {
    box("#2c3038", 0, 0, 128, 128);
    for (let tile = 0; tile < 4; tile += 1) {
      const [x, y] = [tile % 2, tile >> 1];
      box(x === y ? "#7b818c" : "#5f6570", 1 + 64 * x, 1 + 64 * y, 62, 62);
    }
  });
  const ceiling = texture("ceiling", [2, 2], (box) => {
    box("#23272f", 0, 0, 128, 128);
    box("#3b414d", 2, 2, 124, 124);
    box("#8b919c", 12, 12, 40, 40);
    box("#fff", 16, 16, 32, 32);
  });
  return { wall, floor, ceiling };
}

/** @type {(label: string, colour: Colour, isOpen: boolean) => Texture} */
export function doorTile(label, colour, isOpen) {
  const glow = isOpen ? css(colour) : "#d8382c";
  return texture(`door ${label} ${glow} ${isOpen}`, [1, 2.1], (box, pen) => {
    box("#10141c", 0, 0, 64, 135);
    // Frames within frames look like a passage.
    for (let frame = 0; frame < 6 && isOpen; frame += 1) {
      const area = [2 + 5 * frame, 26 + 8 * frame, 60 - 10 * frame, 109 - 17 * frame];
      box(css(colour, 0.62 ** frame), area[0], area[1], area[2], area[3]);
      box(css(colour, 0.16 * 0.7 ** frame), area[0] + 2, area[1] + 2, area[2] - 4, area[3] - 2);
    }
    for (let slat = 0; slat < 11 && !isOpen; slat += 1) {
      box(slat === 5 ? glow : "#454a54", 3, 27 + 10 * slat, 58, 8);
    }
    Object.assign(pen, { fillStyle: glow, font: "bold 21px sans-serif", textAlign: "center" });
    pen.fillText(label, 32, 21, 60);
  });
}

/** @type {(board: Board, size: { span: number, height: number, side: number, bottom: number }) => Texture} */
export function boardTile({ lights, presses_left }, { span, height, side, bottom }) {
  const frame = lights === 0 ? "#3ddc84" : presses_left === 0 ? "#d8382c" : "#39465e";
  return texture(`board ${lights} ${frame}`, [span, height], (box) => {
    const [left, top, whole] = [(span - side) / 2, height - bottom - side, side].map((metres) => {
      return metres * PIXELS_PER_METRE;
    });
    box(frame, left - 6, top - 6, whole + 12, whole + 12);
    box("#090c14", left - 2, top - 2, whole + 4, whole + 4);
    for (let cell = 0; cell < 25; cell += 1) {
      const [x, y] = [left + ((cell % 5) * whole) / 5, top + (Math.floor(cell / 5) * whole) / 5];
      const isLit = (lights >> cell) & 1;
      box(isLit ? "#ffae1f" : "#222c42", Math.round(x) + 2, Math.round(y) + 2, 20, 20);
      box(isLit ? "#fff2b0" : "#182033", Math.round(x) + 5, Math.round(y) + 5, 14, 14);
    }
  });
}

/** The owner's emblem, whose frame is empty until its transfer ends. @param {number[] | null} bytes */
export function muralTile(bytes) {
  const pixels = bytes?.slice(MURAL.start) ?? [];
  return texture(`mural ${String.fromCharCode(...pixels)}`, [1, 2], (box) => {
    box("#8d7b4e", 5, 9, 54, 54);
    box("#0b0e16", 7, 11, 50, 50);
    pixels.forEach((ink, place) => {
      const [x, y] = [place % MURAL.side, Math.floor(place / MURAL.side)];
      if (ink) box(`hsl(${(ink * 360) / 256} 85% 62%)`, 8 + 1.5 * x, 12 + 1.5 * y, 2, 2);
    });
  });
}
