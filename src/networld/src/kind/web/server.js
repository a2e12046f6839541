// Talks to `sandtable play`: it asks what the player sees, and sends what the player does.

/**
 * @typedef {{ to: number, delay_ms: number, loss: number, kbps: number, hops: number }} Link
 * @typedef {{ slot: number, open: boolean, length: number, width: number, link: Link }} Door
 * @typedef {[x: number, y: number, facing: number]} Pose
 * @typedef {{ lights: number, presses_left: number, solver: [number, string] | null }} Board
 * @typedef {{ mips: number, board: Board, doors: Door[], guests: [number, Pose][] }} Scene
 * @typedef {{ in: "room", room: number, from: number, shape: { side: number, height: number },
 *   scene: Scene, mural: number[] | null, exit: number | null }} Stay
 * @typedef {{ in: "corridor", from: number, door: Door | null, knock: [number, number] | null }} Walk
 * @typedef {{ what: string, room: number, to: number, points: number, accepted: boolean,
 *   waits: boolean }} News
 * @typedef {{ place: Stay | Walk | { in: "nowhere" }, visit: number, heard: number,
 *   news: [number, News][] }} Player
 * @typedef {{ mips: number, memory_mb: number, storage_kb_per_s: number }} Status
 * @typedef {{ peer: { address: number }, status: Status, links: Link[] }} Report
 * @typedef {{ high_scores: [number, number][], score: number, peers: Report[] }} Directory
 * @typedef {{ now: number, me: number, down: number[], cuts: [number, number][],
 *   game: { player: Player, directory: Directory } | null }} Sight
 * @typedef {"arrive" | Record<string, number | number[]>} Action
 */

const PAUSE_MS = 50;
const MOST_ACTIONS_AT_ONCE = 64;
const FAILURES_TO_TELL = 3;

/** @type {Action[]} */
const waiting = [];
let isQuitting = false;

/** @param {Action} action */
export function act(action) {
  if (waiting.length < MOST_ACTIONS_AT_ONCE) waiting.push(action);
}

export function quit() {
  isQuitting = true;
}

/**
 * Makes one request at a time, so that actions keep their order, until the game is over.
 * @param {(sight: Sight) => void} show
 * @param {() => void} showSilence called for as long as the game does not answer
 */
export async function follow(show, showSilence) {
  for (let failures = 0; ;) {
    /** @type {Sight | "over" | null} */
    let sight = null;
    try {
      const body = JSON.stringify(waiting.splice(0));
      if (body !== "[]") await fetch("actions", { method: "POST", body });
      if (isQuitting) return void (await fetch("quit", { method: "POST" }));
      [sight, failures] = [await (await fetch("sight")).json(), 0];
    } catch {
      failures += 1;
    }
    if (sight === "over") return;
    if (sight) show(sight);
    if (failures >= FAILURES_TO_TELL) showSilence();
    await new Promise((done) => setTimeout(done, PAUSE_MS * Math.min(1 + failures, 20)));
  }
}
