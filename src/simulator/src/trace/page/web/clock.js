// The one clock that all views share.

import { clamp } from "sandtable/search.js";

/** At first a whole run plays in so many seconds. */
const PLAYING_TIME = 40;
/** And a slow stretch in at least so many, unless they would add more than the run takes. */
const SLOW_TIME = 8;

/** @typedef {"play" | "seek" | "select" | "frame"} Move why the clock moved */

export class Clock {
  now = 0;
  isPlaying = false;
  #frame = 0;
  /** @type {{ from: number, to: number, factor: number }[]} */
  #slow = [];
  /** @type {((move: Move) => void)[]} */
  #listeners = [];

  /** @param {number} end */
  constructor(end) {
    this.end = end;
    /** Simulated seconds in a real one. */
    this.speed = 2 ** Math.round(Math.log2(Math.max(end, 1e3) / 1e9 / PLAYING_TIME));
  }

  /** The speed just now, which is less in a slow stretch. */
  get pace() {
    const stretch = this.#slow.find(({ from, to }) => from <= this.now && this.now < to);
    return this.speed * (stretch?.factor ?? 1);
  }

  /** @param {[from: number, to: number][]} stretches in order, and apart */
  slowIn(stretches) {
    const seconds = Math.min(SLOW_TIME, PLAYING_TIME / stretches.length);
    this.#slow = stretches
      .map(([from, to]) => {
        const factor = 2 ** Math.floor(Math.log2((to - from) / 1e9 / seconds / this.speed));
        return { from, to, factor };
      })
      .filter(({ factor }) => factor < 1);
  }

  /** @param {(move: Move) => void} listener */
  listen(listener) {
    this.#listeners.push(listener);
  }

  /**
   * @param {number} time
   * @param {Move} move
   */
  set(time, move = "seek") {
    this.now = clamp(time, 0, this.end);
    if (move !== "play" || this.now === this.end) this.isPlaying = false;
    for (const listener of this.#listeners) listener(move);
  }

  toggle() {
    cancelAnimationFrame(this.#frame);
    if (this.isPlaying) return this.set(this.now, "select");
    this.isPlaying = true;
    this.set(this.now < this.end ? this.now : 0, "play");
    let last = performance.now();
    const advance = () => {
      if (!this.isPlaying) return;
      // A hidden tab gets no frames, and should not leap ahead when it returns.
      const milliseconds = Math.min(performance.now() - last, 250);
      last = performance.now();
      // One frame could leap over a whole slow stretch.
      const next = this.#slow.find(({ from }) => from > this.now)?.from ?? Infinity;
      this.set(Math.min(this.now + milliseconds * 1e6 * this.pace, next), "play");
      this.#frame = requestAnimationFrame(advance);
    };
    this.#frame = requestAnimationFrame(advance);
  }
}
