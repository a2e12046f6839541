// The stretch of time that the diagram shows. Until the reader zooms, it fits what is near the clock.

import { clamp, countUpTo } from "sandtable/search.js";

/** @import { Move } from "sandtable/clock.js" */
/** @import { Page } from "sandtable/page.js" */

/** About so many messages fit without a tangle. */
const MESSAGES_IN_VIEW = 70;
const SHORTEST = 100;
/** How far across the clock stands. */
const CLOCK_AT = 0.7;

export class TimeWindow {
  from = 0;
  span = 1;
  #isAutomatic = true;
  #page;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    page.clock.listen((move) => this.#follow(move));
  }

  get to() {
    return this.from + this.span;
  }

  /** Goes back to choosing its own length. */
  fit() {
    this.#isAutomatic = true;
    this.#follow("seek");
    this.#page.redraw();
  }

  /**
   * @param {number} factor below 1 to zoom in
   * @param {number} pivot the time that stays where it is
   */
  zoom(factor, pivot = clamp(this.#page.clock.now, this.from, this.to)) {
    const share = (pivot - this.from) / this.span;
    this.#isAutomatic = false;
    this.#place(this.span * factor, pivot, share);
  }

  /** @param {number} time */
  pan(time) {
    this.#place(this.span, this.from + time, 0);
  }

  /** @param {Move} move */
  #follow(move) {
    const { now } = this.#page.clock;
    if (move === "frame") return this.#place(1.3 * this.#page.framed || this.span, now, 0.88);
    if (move === "select" && this.from <= now && now <= this.to) return;
    const wanted = this.#isAutomatic ? this.#comfortableSpan() : this.span;
    // While playing it eases towards that, or the picture would jump at every burst.
    const span = move === "play" ? this.span * (wanted / this.span) ** 0.08 : wanted;
    this.#place(span, now, CLOCK_AT);
  }

  #comfortableSpan() {
    const { log, clock } = this.#page;
    const whole = Math.max(clock.end, 1e6) / 0.94;
    const shown = log.messages.filter((message) => this.#page.shows(message.first));
    if (shown.length <= MESSAGES_IN_VIEW) return whole;
    const past = countUpTo(shown, clock.now, ({ first }) => first.at);
    const back = shown[past - Math.round(MESSAGES_IN_VIEW * CLOCK_AT)]?.first.at ?? -Infinity;
    const ahead = shown[past + Math.round(MESSAGES_IN_VIEW * (1 - CLOCK_AT))]?.first.at ?? Infinity;
    // Whichever side fills up first sets the length, but a whole flight must fit.
    const filled = Math.min((clock.now - back) / CLOCK_AT, (ahead - clock.now) / (1 - CLOCK_AT));
    const near = shown.slice(Math.max(0, past - 10), past + 10);
    const flights = near.map(({ first, landing }) => (landing ?? first).at - first.at);
    const typical = flights.sort((one, other) => one - other)[flights.length >> 1];
    return clamp(
      Math.max(filled, 5 * typical, clock.isPlaying ? 1e9 * clock.pace : 0),
      SHORTEST,
      whole,
    );
  }

  /**
   * Puts a time a share of the way across, but shows little beyond the run.
   * @param {number} span
   * @param {number} time
   * @param {number} share
   */
  #place(span, time, share) {
    const { end } = this.#page.clock;
    this.span = clamp(span, SHORTEST, Math.max(end, 1e6) / 0.94);
    const margin = 0.03 * this.span;
    this.from = clamp(time - share * this.span, -margin, end + margin - this.span);
    this.#page.redraw();
  }
}
