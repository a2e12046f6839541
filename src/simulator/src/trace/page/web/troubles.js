// Faults, and the times when peers were away.

import { addTo } from "sandtable/search.js";

/**
 * @typedef {object} Fault
 * @property {string} verb
 * @property {number} from
 * @property {number | null} to
 * @property {number | null} recovered when the panels had recovered from it, if any knows
 * @property {number[]} peers
 * @property {number} count
 *
 * @typedef {[peer: number, from: number, to: number | null, why: string]} OutageData
 * @typedef {{ from: number, to: number, why: string }} Outage
 */

/** The faults that last, and that leave their peers running. */
const SPELLS = ["partition", "hold", "loss", "delay", "slow", "clock"];
/** The share of the run that counts as a fault's aftermath, when no recovery is known. */
const AFTERMATH = 0.03;

export class Troubles {
  /** @type {Map<number, Outage[]>} */
  #outages = new Map();

  /**
   * @param {Fault[]} faults
   * @param {OutageData[]} outages
   */
  constructor(faults, outages) {
    this.faults = faults;
    this.spells = faults.filter(({ verb }) => SPELLS.includes(verb));
    for (const [peer, from, to, why] of outages) {
      addTo(this.#outages, peer, { from, to: to ?? Infinity, why });
    }
  }

  /**
   * The stretches from a fault to the recovery, joined where they overlap.
   * @param {number} end the run's
   */
  aftermaths(end) {
    /** @type {[from: number, to: number][]} */
    const stretches = [];
    for (const { from, recovered } of this.faults) {
      const [last, to] = [stretches.at(-1), Math.min(recovered ?? from + AFTERMATH * end, end)];
      if (last && from <= last[1]) last[1] = Math.max(last[1], to);
      else if (from < to) stretches.push([from, to]);
    }
    return stretches;
  }

  /** @param {number} peer */
  outagesOf(peer) {
    return this.#outages.get(peer) ?? [];
  }

  /**
   * "crashed", "left" or "paused", or nothing if the peer runs.
   * @param {number} peer
   * @param {number} time
   */
  whyAway(peer, time) {
    return this.outagesOf(peer).find(({ from, to }) => from <= time && time < to)?.why;
  }

  /**
   * Whether a peer is down, by a crash or by leaving.
   * @param {number} peer
   * @param {number} time
   */
  hasLeft(peer, time) {
    return (this.whyAway(peer, time) ?? "paused") !== "paused";
  }

  /**
   * Whether a peer has lost its memory between two times.
   * @param {number} peer
   * @param {number} since
   * @param {number} time
   */
  hasForgotten(peer, since, time) {
    return this.outagesOf(peer).some(
      (it) => it.why !== "paused" && since <= it.from && it.from <= time,
    );
  }

  /**
   * The peers that a partition or a hold names at a time.
   * @param {number} time
   */
  cutOff(time) {
    const cuts = this.spells.filter(({ verb }) => verb === "partition" || verb === "hold");
    const inForce = cuts.filter(({ from, to }) => from <= time && time < (to ?? Infinity));
    return new Set(inForce.flatMap(({ peers }) => peers));
  }
}

/** @param {Fault} fault */
export function describeFault({ verb, peers, count }) {
  if (count > 4) return `${verb} of ${count} peers`;
  return `${verb} of ${count === 1 ? "peer" : "peers"} ${peers.join(", ")}`;
}
