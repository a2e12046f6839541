// The game's page: it keeps the picture and the cards in step with the simulation.

import { byId, makeLights, showCards, showLights, showNoGame } from "./cards.js";
import { EYE_HEIGHT, FOCUS, cast, render } from "./caster.js";
import { drawChart } from "./chart.js";
import { Figures } from "./figures.js";
import { BOARD, corridorLevel, doorway, roomLevel } from "./level.js";
import { act, follow, quit } from "./server.js";
import { Walker } from "./walker.js";

/** @import { Level } from "./level.js" */
/** @import { Door, Sight } from "./server.js" */

const ROWS = 400;
const LONGEST_STEP = 0.2;
/** In seconds. Each of these becomes a line of the replay. */
const [POSE_EVERY, BUMP_EVERY] = [0.25, 0.7];
const DRAG_TO_TURN = 5;

const [view, overlay, chart] = ["view", "figures", "chart"].map((id) => {
  return /** @type {HTMLCanvasElement} */ (byId(id));
});
const [viewPen, overlayPen] = [view, overlay].map((canvas) => {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
});
const [walker, figures] = [new Walker(), new Figures()];

/** @type {Sight | undefined} */
let sight;
/** @type {Level | undefined} */
let level;
let image = new ImageData(1, 1);
const last = { place: "", entry: 0, frame: 0, pose: "", posed: 0, bump: 0 };

/** @param {Door} door */
function walkTo(door) {
  if (!level) return;
  if (sight?.game?.player.place.in === "corridor") {
    walker.goals = [{ x: level.width + 1, y: level.depth / 2 }];
    return;
  }
  const { x, y, heading } = doorway(door, level.width);
  const [dx, dy] = [Math.cos(heading), Math.sin(heading)];
  walker.goals = [1.5, 0].map((back) => ({ x: x + 0.5 - back * dx, y: y + 0.5 - back * dy }));
}

/** @param {Sight} next */
function show(next) {
  sight = next;
  showCards(sight, walkTo);
  const player = sight.game?.player;
  const place = player?.place;
  let name = "";
  if (place?.in === "room") [level, name] = [roomLevel(place), `room ${player?.visit}`];
  else if (place?.in !== "corridor" || !place.door) level = undefined;
  else [level, name] = [corridorLevel(place, place.door), `corridor from ${place.from}`];
  if (level && name !== last.place) {
    const wasGoing = walker.goals.length > 0;
    last.entry = performance.now() / 1000;
    const behind =
      place?.in === "room" && place.scene.doors.find((it) => it.link.to === place.from);
    const [x, y] = [level.width / 2, level.depth / 2];
    if (place?.in === "corridor") {
      walker.put(0.6, y, 0);
      if (wasGoing && place.door) walkTo(place.door);
    } else if (!behind) walker.put(x, 1.6 * y, -Math.PI / 2);
    else {
      const door = doorway(behind, level.width);
      const inside = [
        door.x + 0.5 - 1.3 * Math.cos(door.heading),
        door.y + 0.5 - 1.3 * Math.sin(door.heading),
      ];
      walker.put(inside[0], inside[1], Math.atan2(y / 2 - inside[1], x - inside[0]));
    }
  }
  last.place = name;
  drawChart(chart, sight, walker.x / (level?.width ?? Infinity));
}

/** @type {(level: Level, now: number, seconds: number) => void} */
function move(level, now, seconds) {
  const [place, wall] = [sight?.game?.player.place, walker.step(level, seconds)];
  const door = level.hangings.get(wall ?? "")?.door;
  if (place?.in === "room" && now - last.posed > POSE_EVERY) {
    const turn = Math.round((walker.heading / Math.PI) * 128) & 255;
    const pose = [...[walker.x, walker.y].map((it) => Math.round((255 * it) / level.width)), turn];
    if (String(pose) !== last.pose) act({ move: pose });
    [last.pose, last.posed] = [String(pose), now];
  }
  if (now - last.bump < BUMP_EVERY) return;
  if (place?.in === "room" && door && place.exit === null) act({ go: door.link.to });
  else if (place?.in === "corridor" && !place.knock && wall?.startsWith(`${level.width},`))
    act("arrive");
  else return;
  last.bump = now;
}

function draw() {
  const now = performance.now() / 1000;
  const seconds = Math.min(LONGEST_STEP, now - last.frame);
  const { clientWidth: width, clientHeight: height } = overlay;
  const columns = Math.max(1, Math.round((ROWS * width) / Math.max(1, height)));
  if (image.width !== columns) image = new ImageData((view.width = columns), (view.height = ROWS));
  Object.assign(overlay, { width, height });
  if (level) {
    move(level, now, seconds);
    // The light fails in the same share of moments as the link loses messages.
    const isOut =
      (Math.abs(Math.sin(Math.floor(now * 2.5) * 12.9898)) * 43758.5) % 1 < level.flicker;
    render(image, level, walker, Math.min(isOut ? 0.35 : 1, 0.3 + 3 * (now - last.entry)));
    viewPen.putImageData(image, 0, 0);
    view.dataset.resting = String(walker.goals.length === 0 && now - last.entry > 1);
    const place = sight?.game?.player.place;
    const guests = place?.in === "room" ? place.scene.guests : [];
    figures.follow(
      guests.filter(([peer]) => peer !== sight?.me),
      level.width,
      seconds,
    );
    figures.draw(overlayPen, walker, now);
  } else viewPen.clearRect(0, 0, view.width, view.height);
  last.frame = now;
  requestAnimationFrame(draw);
}

/** Presses the cell of the board under a point of the picture. @type {(x: number, y: number) => void} */
function pressAt(x, y) {
  if (!level) return;
  const { hanging, offset, distance } = cast(
    level,
    walker,
    (x - overlay.width / 2) / overlay.height,
  );
  const up = EYE_HEIGHT + ((0.5 - y / overlay.height) * distance) / FOCUS;
  const inside = [offset - (BOARD.span - BOARD.side) / 2, BOARD.bottom + BOARD.side - up];
  const [column, row] = inside.map((metres) => Math.floor((5 * metres) / BOARD.side));
  const isCell = [column, row].every((index) => index >= 0 && index < 5);
  if (hanging?.span === BOARD.span && isCell) act({ press: 5 * row + column });
}

let dragged = 0;
overlay.addEventListener("pointerdown", () => (dragged = 0));
overlay.addEventListener("pointermove", ({ buttons, movementX }) => {
  if (!buttons) return;
  dragged += Math.abs(movementX);
  if (dragged > DRAG_TO_TURN) walker.heading += movementX / (FOCUS * overlay.height);
});
overlay.addEventListener("click", (event) => {
  if (dragged <= DRAG_TO_TURN) pressAt(event.offsetX, event.offsetY);
});

let design = 0;
makeLights("board", (cell) => act({ press: cell }));
makeLights("design", (cell) => showLights("design", (design ^= 1 << cell)));
byId("propose").addEventListener("click", () => act({ propose: design }));
byId("quit").addEventListener("click", quit);
byId("look").addEventListener("click", () => {
  if (sight?.game?.player.place.in !== "room" || !level) return;
  walker.goals = [{ x: level.width / 2, y: 3, heading: -Math.PI / 2 }];
  view.dataset.resting = "false";
});

draw();
await follow(show, () => {
  showNoGame("The game does not answer", "Trying again. If it has ended, the terminal says so.");
});
[sight, level] = [undefined, undefined];
showNoGame(
  "The game is over",
  "See the terminal for its report, and whether its replay was saved.",
);
