// What each region is doing at a time, and what it waits for.

import { countUpTo } from "sandtable/search.js";
import { duration } from "sandtable/words.js";

/** @import { Troubles } from "sandtable/troubles.js" */

/**
 * @typedef {object} MapData
 * @property {[number, number]} size
 * @property {number} columns
 * @property {number} rows
 * @property {number} steps
 * @property {[number, string][]} frames
 * @property {number[][][]} progress as `progress.rs` describes it
 * @property {([master: number, step: number, regions: number[]] | null)[]} missing at the end
 * @property {[time: number, peer: number, taken: boolean][][]} masters
 * @property {[time: number, peer: number, corners: [number, number][]][]} cameras
 *
 * @typedef {object} Step
 * @property {number} step
 * @property {number} peer
 * @property {number} began
 * @property {number} computed
 * @property {number} published
 * @property {number} lastInput the region whose input came last, or -1
 * @property {number} ready when it came
 * @property {[region: number, entities: number][]} handovers
 *
 * @typedef {object} Region a region at one time
 * @property {number} index
 * @property {number} x
 * @property {number} y
 * @property {number[]} masters
 * @property {number} step the last that it has computed
 * @property {number} published the last that it has published, or -1
 * @property {Step | undefined} last that step
 * @property {Step | undefined} computing
 * @property {Step | undefined} next the next to begin
 * @property {boolean} isExact false where steps were left out
 */

/** @param {number[][]} rows */
function unpack(rows) {
  let began = 0;
  return rows.map(([step, peer, wait, computing, replicating, lastInput, early, ...moves]) => {
    began += wait * 1e3;
    const computed = computing < 0 ? Infinity : began + computing * 1e3;
    const published = replicating < 0 ? Infinity : computed + replicating * 1e3;
    /** @type {Step["handovers"]} */
    const handovers = [];
    for (let at = 0; at < moves.length; at += 2) handovers.push([moves[at], moves[at + 1]]);
    return {
      step,
      peer,
      began,
      computed,
      published,
      lastInput,
      ready: began - early * 1e3,
      handovers,
    };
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
      const [newest, next] = [history[begun - 1], history[begun]];
      const recent = history.slice(Math.max(0, begun - 4), begun);
      const last = recent.findLast((step) => step.computed <= time);
      const isAtWork =
        newest?.computed > time && !this.troubles.hasForgotten(newest.peer, newest.began, time);
      return {
        index,
        x: Math.floor(index / this.data.rows),
        y: index % this.data.rows,
        masters: this.#masters(index, time),
        step: last?.step ?? 0,
        published: recent.findLast((step) => step.published <= time)?.step ?? -1,
        last,
        next,
        computing: isAtWork ? newest : undefined,
        isExact: !next || next.step <= (last?.step ?? 0) + (isAtWork ? 2 : 1),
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
   * What a region is doing, in words, and the neighbours that hold it up.
   * @param {Region} region
   * @param {Region[]} regions
   * @param {number} time
   * @returns {{ doing: string, awaited?: Region[] }}
   */
  explain(region, regions, time) {
    const { step, masters, computing, last } = region;
    if (region.published >= this.data.steps) return { doing: "It has finished." };
    if (computing) {
      const loan = masters.includes(computing.peer) ? "" : ", for its master";
      return { doing: `Peer ${computing.peer} is computing step ${computing.step}${loan}.` };
    }
    if (masters.length === 0) return { doing: "It waits for a master." };
    if (masters.every((peer) => this.troubles.whyAway(peer, time)))
      return { doing: "Its master is paused." };
    if (!region.isExact) return { doing: "The steps just after this one were left out." };
    const waited = last ? ` for ${duration(time - last.computed)}` : "";
    if (region.published < step)
      return { doing: `It has waited${waited} for step ${step} to be replicated.` };

    const awaited = this.#awaited(region, regions, time);
    if (awaited.length > 0) {
      /** @type {(isPublished: boolean, reason: string) => string} */
      const those = (isPublished, reason) => {
        const names = awaited
          .filter((it) => it.published >= step === isPublished)
          .map(({ x, y }) => `(${x},${y})`);
        return names.length ? ` Step ${step} of ${names.join(", ")} ${reason}.` : "";
      };
      const reasons =
        those(false, "is not yet published") + those(true, "has not reached its master");
      return { doing: `It has waited${waited}.${reasons}`, awaited };
    }
    const rival = regions.find(
      (other) => other.computing && masters.includes(other.computing.peer),
    );
    if (rival)
      return { doing: `It has waited${waited}. Its master is busy with (${rival.x},${rival.y}).` };
    return { doing: `It has waited${waited}. Its master has yet to begin the next step.` };
  }

  /**
   * The inputs that its master is known to lack: those that are unpublished, the last to come, and
   * those that never came.
   * @param {Region} region
   * @param {Region[]} regions
   * @param {number} time
   */
  #awaited({ index, x, y, step, masters, next }, regions, time) {
    const [master, lastStep, missing] = this.data.missing[index] ?? [-1, -1, []];
    const late = lastStep === step && masters.includes(master) ? [...missing] : [];
    if (next && next.ready > time && masters.includes(next.peer)) late.push(next.lastInput);
    const around = regions.filter(
      (other) => Math.abs(other.x - x) <= 1 && Math.abs(other.y - y) <= 1,
    );
    return around.filter(
      (other) => late.includes(other.index) || (other.published < step && other.isExact),
    );
  }
}
