// What each region is doing at a time, and what it waits for.

import { countUpTo } from "sandtable/search.js";

/** @import { Troubles } from "sandtable/troubles.js" */

/**
 * @typedef {object} MapData
 * @property {[number, number]} size
 * @property {boolean} wraps whether opposite edges are joined
 * @property {string[]} legend the names of the first teams
 * @property {number} columns
 * @property {number} rows
 * @property {number} steps
 * @property {[number, string][]} frames
 * @property {number[][][]} progress as `progress.rs` describes it
 * @property {[reasons: [string, number | null][], waits: number[]][]} waits as in `waits.rs`
 * @property {[time: number, peer: number, taken: boolean][][]} masters
 * @property {[time: number, peer: number, corners: [number, number][]][]} cameras
 *
 * @typedef {object} Step
 * @property {number} step
 * @property {number} peer
 * @property {number} began
 * @property {number} computed
 * @property {number} published
 * @property {[region: number, entities: number][]} handovers
 *
 * @typedef {object} Region a region at one time
 * @property {number} index
 * @property {number} x
 * @property {number} y
 * @property {number[]} masters
 * @property {number} step the last that it has published
 * @property {Step | undefined} last that step
 * @property {Step | undefined} computing
 */

/** @param {number[][]} rows */
function unpack(rows) {
  let began = 0;
  return rows.map(([step, peer, wait, computing, replicating, ...moves]) => {
    began += wait * 1e3;
    const computed = computing < 0 ? Infinity : began + computing * 1e3;
    const published = replicating < 0 ? Infinity : computed + replicating * 1e3;
    /** @type {Step["handovers"]} */
    const handovers = [];
    for (let at = 0; at < moves.length; at += 2) handovers.push([moves[at], moves[at + 1]]);
    return { step, peer, began, computed, published, handovers };
  });
}

export class Regions {
  /**
   * @param {MapData} data
   * @param {Troubles} troubles
   */
  constructor(data, troubles) {
    this.data = data;
    this.troubles = troubles;
    this.histories = data.progress.map(unpack);
  }

  /**
   * @param {number} time
   * @returns {Region[]}
   */
  at(time) {
    return this.histories.map((history, index) => {
      const begun = countUpTo(history, time, (step) => step.began);
      const newest = history[begun - 1];
      const recent = history.slice(Math.max(0, begun - 4), begun);
      const last = recent.findLast((step) => step.published <= time);
      const isAtWork =
        newest?.computed > time && !this.troubles.hasForgotten(newest.peer, newest.began, time);
      return {
        index,
        x: Math.floor(index / this.data.rows),
        y: index % this.data.rows,
        masters: this.#masters(index, time),
        step: last?.step ?? 0,
        last,
        computing: isAtWork ? newest : undefined,
      };
    });
  }

  /**
   * @param {number} index
   * @param {number} time
   */
  #masters(index, time) {
    /** @type {Map<number, number>} */
    const since = new Map();
    for (const [at, peer, taken] of this.data.masters[index]) {
      if (at > time) break;
      if (taken) since.set(peer, at);
      else since.delete(peer);
    }
    return [...since]
      .filter(([peer, at]) => !this.troubles.hasForgotten(peer, at, time))
      .map(([peer]) => peer);
  }

  /**
   * What a region waits for, in the checker's words, unless that was left out.
   * @param {Region} region
   * @param {number} time
   */
  wait({ index }, time) {
    const [reasons, numbers] = this.data.waits[index];
    let [since, place, step] = [0, -1, 0];
    for (let at = 0; at < numbers.length && since + numbers[at] * 1e3 <= time; at += 3) {
      [since, place, step] = [since + numbers[at] * 1e3, numbers[at + 1], step + numbers[at + 2]];
    }
    if (place < 0) return undefined;
    const [sentence, blamed] = reasons[place];
    return { since, sentence: sentence.replace("#", String(step)), blamed };
  }
}
