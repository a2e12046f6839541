// The ring's trees and routes at a time.

import { causesOf, isHandler } from "sandtable/log.js";
import { countUpTo } from "sandtable/search.js";

/** @import { Log } from "sandtable/log.js" */
/** @import { Troubles } from "sandtable/troubles.js" */

/**
 * Keys are their first 32 bits.
 * @typedef {[time: number, peer: number, parentOrMembership: number | null | boolean]} Change
 * @typedef {[key: number, stops: [peer: number, time: number][]]} Route
 *
 * @typedef {object} RingData
 * @property {[peer: number, id: number, joined: number][]} peers
 * @property {[key: number, name: string][]} names
 * @property {[group: number, changes: Change[]][]} trees
 * @property {Route[]} routes
 */

/** @param {number} key */
export function hex(key) {
  return `${key.toString(16).padStart(8, "0")}…`;
}

/**
 * @param {Change[]} changes
 * @param {Troubles} troubles
 * @param {number} time
 */
export function treeAt(changes, troubles, time) {
  /** @type {Map<number, number>} */
  const parents = new Map();
  /** @type {Set<number>} */
  const members = new Set();
  for (const [at, peer, change] of changes) {
    if (at > time) break;
    if (troubles.hasForgotten(peer, at, time)) continue;
    if (change === true) members.add(peer);
    else if (change === false) members.delete(peer);
    else if (change === null) parents.delete(peer);
    else parents.set(peer, change);
  }
  const tops = [...new Set(parents.values())].filter((peer) => !parents.has(peer));
  return { parents, members, roots: tops.filter((peer) => !troubles.whyAway(peer, time)) };
}

/** @param {Route} route */
export function startOf([, stops]) {
  return stops[0][1];
}

/**
 * The handler at which a route ended, if the log has it and the messages of every hop.
 * @param {Route} route
 * @param {Log} log
 */
export function arrivalOf([, stops], { rows }) {
  const [before, upTo] = [-0.5, 0].map((by) =>
    countUpTo(rows, stops[stops.length - 1][1] + by, (row) => row.at),
  );
  return rows.slice(before, upTo).find((row) => {
    if (!isHandler(row) || row.peer !== stops[stops.length - 1][0]) return false;
    const chain = [row, ...causesOf(row, Infinity).causes];
    return stops
      .slice(1)
      .every(([peer, at]) => chain.some((it) => it.peer === peer && it.at === at));
  });
}

/**
 * The place of the last route to begin by a time, or -1.
 * @param {Route[]} routes in order of beginning
 * @param {number} time
 */
export function latestRoute(routes, time) {
  return countUpTo(routes, time, startOf) - 1;
}
