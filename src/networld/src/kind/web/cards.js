// The words and buttons round the picture.

import { fill, html } from "sandtable/dom.js";

import { act } from "./server.js";

/** @import { Board, Door, Link, News, Sight } from "./server.js" */

const NEWS_LASTS = 6e9;
const SILENCE_TO_TELL = 1.5e9;

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(label: string, name: string, press: () => void, isOff?: boolean) => HTMLElement} */
function button(label, name, press, isOff = false) {
  const element = html("button", { "aria-label": name, disabled: isOff && "" }, label);
  element.addEventListener("click", press);
  return element;
}

/** @type {Map<string, string>} */
const shown = new Map();

/**
 * Builds a card anew only when `state` has changed, so that no button goes from under a click.
 * @type {(id: string, state: unknown, build: () => Node[]) => void}
 */
function update(id, state, build) {
  if (shown.get(id) !== JSON.stringify(state)) fill(byId(id), build());
  shown.set(id, JSON.stringify(state));
}

/** @type {(id: string, press: (cell: number) => void) => void} */
export function makeLights(id, press) {
  const name = (/** @type {number} */ cell) =>
    `row ${1 + Math.floor(cell / 5)}, column ${1 + (cell % 5)}`;
  fill(
    byId(id),
    Array.from({ length: 25 }, (_, cell) => button("", name(cell), () => press(cell))),
  );
}

/** @type {(id: string, lights: number) => void} */
export function showLights(id, lights) {
  [...byId(id).children].forEach((cell, place) => {
    cell.setAttribute("aria-pressed", String(((lights >> place) & 1) === 1));
  });
}

/** @param {Link} link */
function describe({ delay_ms, loss, kbps, hops }) {
  const rate = kbps >= 1000 ? `${(kbps / 1000).toFixed(1)} Mbit/s` : `${kbps || "?"} kbit/s`;
  return [`${Math.round(delay_ms)} ms`, `${Math.round(100 * loss)}% loss`, rate, `${hops} hops`];
}

/** @type {(news: News) => [string, string]} */
function tell({ what, room, to, points, accepted, waits }) {
  if (what === "scored") return ["good", `+${points} points from room ${room}`];
  if (what === "barred") return ["bad", `The link to room ${room} is down`];
  if (what === "diverted") return ["bad", `Room ${room} did not answer, so you go to room ${to}`];
  if (what === "collapsed") return ["bad", `Room ${room} fell silent, so you are back home`];
  if (!accepted) return ["bad", "Refused: it has no lights or no solution"];
  return ["good", waits ? "Your puzzle comes once this round is over" : "Your puzzle is set"];
}

/** @type {(board: Board, me: number) => string | undefined} */
function whyNoPoints({ solver }, me) {
  if (!solver) return undefined;
  const [peer, prize] = solver;
  if (peer !== me) return `Peer ${peer} put the last light out, so you get no points`;
  if (prize === "none-at-home") return "Your own room gives you no points";
  return prize === "none-twice" ? "A room gives you points only once a visit" : undefined;
}

/** A finished board is soon replaced, and this outlasts it. */
const lastRound = { words: "", at: -Infinity };
/** A door that goes keeps its row while the player stays, so that no other row moves. */
const rowsHere = { place: "", peers: /** @type {Set<number>} */ (new Set()) };

/** @type {(ids: string[], isOff: boolean) => void} */
function disable(ids, isOff) {
  ids.forEach((id) => byId(id).toggleAttribute("disabled", isOff));
}

/** @type {(place: string, about: string) => void} */
export function showNoGame(place, about) {
  [byId("place").textContent, byId("about").textContent] = [place, about];
  disable(["controls"], true);
}

/** @type {(sight: Sight) => [string, string]} */
function heading({ now, me, game }) {
  if (!game) return ["Your own peer is down", "Restart it in the side panel"];
  const { place, heard } = game.player;
  if (place.in === "nowhere") return ["Joining the network", ""];
  if (place.in === "corridor") {
    const { from, door, knock } = place;
    const about = knock ? `Knocking at room ${knock[0]}…` : door && describe(door.link).join(" · ");
    return [`Corridor from ${from} to ${door?.link.to ?? me}`, about ?? ""];
  }
  const status = game.directory.peers.find((it) => it.peer.address === place.room)?.status;
  const figures = [
    `${place.scene.mips} MIPS`,
    status && `${status.memory_mb} MB free`,
    status && `${Math.round(status.storage_kb_per_s / 1000)} MB/s storage`,
    now - heard > SILENCE_TO_TELL && `silent for ${((now - heard) / 1e9).toFixed(1)} s`,
  ];
  return [
    `Room ${place.room}${place.room === me ? ", your own" : ""}`,
    figures.filter(Boolean).join(" · "),
  ];
}

/** @type {(sight: Sight, walkTo: (door: Door) => void) => void} */
function showDoors({ down, cuts, game }, walkTo) {
  const place = game?.player.place;
  const room =
    place?.in === "room" ? place.room : place?.in === "corridor" ? place.from : undefined;
  const ahead = place?.in === "corridor" && place.door ? [place.door] : [];
  const doors = place?.in === "room" ? place.scene.doors : ahead;
  /** @type {(peer: number) => HTMLElement} */
  const crash = (peer) => {
    return button("Crash", `Crash peer ${peer}`, () => act({ crash: peer }), down.includes(peer));
  };
  const here = `${place?.in} ${room}`;
  if (rowsHere.place !== here) Object.assign(rowsHere, { place: here, peers: new Set() });
  doors.forEach((door) => rowsHere.peers.add(door.link.to));
  const peers = [...rowsHere.peers];
  const doorTo = (/** @type {number} */ peer) => doors.find((door) => door.link.to === peer);
  const state = [here, down, cuts, peers.map((peer) => [peer, doorTo(peer)?.open])];
  update("doors", state, () => {
    if (room === undefined) return [];
    const rows = peers.map((to) => {
      const door = doorTo(to);
      const isCut = cuts.some((cut) => cut.includes(room) && cut.includes(to));
      return html(
        "div",
        { class: "row" },
        html("span", { class: !door?.open && "bad" }, `To ${to}`, html("small")),
        button("Go", `Go to room ${to}`, () => door && walkTo(door), !door?.open),
        button("Cut", `Cut the link to ${to}`, () => act({ cut: [room, to] }), isCut),
        crash(to),
      );
    });
    const own = place?.in === "room" ? "This room's peer" : "The peer behind you";
    return [html("div", { class: "row" }, html("span", {}, own), crash(room)), ...rows];
  });
  document.querySelectorAll("#doors small").forEach((note, index) => {
    const door = doorTo(peers[index]);
    note.textContent = door?.open ? describe(door.link).slice(0, 2).join(", ") : "shut";
  });
}

/** @type {(sight: Sight, walkTo: (door: Door) => void) => void} */
export function showCards(sight, walkTo) {
  const { now, me, down, cuts, game } = sight;
  [byId("place").textContent, byId("about").textContent] = heading(sight);
  showDoors(sight, walkTo);
  update("outages", [down, cuts], () => [
    ...down.map((peer) =>
      button(`Restart ${peer}`, `Restart ${peer}`, () => act({ restart: peer })),
    ),
    ...[...new Set(cuts.map(([peer]) => peer))].map((peer) => {
      return button(`Mend cuts at ${peer}`, `Mend cuts at ${peer}`, () => act({ repair: peer }));
    }),
  ]);
  const place = game?.player.place;
  const board = place?.in === "room" ? place.scene.board : undefined;
  disable(["controls"], false);
  disable(["puzzle"], !board);
  disable(["propose"], !game);
  showLights("board", board?.lights ?? 0);
  const left = board?.lights === 0 ? "Solved" : `Presses left: ${board?.presses_left}`;
  byId("presses").textContent = board ? left : "No room";
  // A peer learns its score from the index, also after a restart.
  const directory = game?.directory.peers.length ? game.directory : undefined;
  byId("score").textContent = String(directory?.score ?? "unknown");
  update("scores", directory?.high_scores ?? [], () => {
    return (directory?.high_scores ?? []).map(([peer, score]) => {
      const who = html("span", {}, peer === me ? "You" : `Peer ${peer}`);
      return html("div", { class: peer === me ? "row good" : "row" }, who, String(score));
    });
  });
  const words = board && whyNoPoints(board, me);
  if (words) Object.assign(lastRound, { words, at: now });
  const recent = (game?.player.news ?? []).filter(([at]) => now - at < NEWS_LASTS);
  const news = recent.map(([, it]) => tell(it));
  if (now - lastRound.at < NEWS_LASTS) news.push(["bad", lastRound.words]);
  update("news", news, () => news.map(([mood, text]) => html("p", { class: mood }, text)));
}
