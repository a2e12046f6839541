// Numbers, times and events in words. All times are nanoseconds.

import { nameOf } from "sandtable/log.js";

/** @import { Row } from "sandtable/log.js" */

/** @param {number} peer */
export function peerName(peer) {
  return peer < 0 ? "the test" : `peer ${peer}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A time on the run's clock.
 * @param {number} time
 */
export function instant(time, decimals = 6) {
  return `${(time / 1e9).toFixed(decimals)} s`;
}

/**
 * A length of time, to three figures or to the second.
 * @param {number} length
 */
export function duration(length) {
  const power = [9, 6, 3].findIndex((power) => length >= 10 ** power);
  const amount = power < 0 ? length : length / 10 ** (9 - 3 * power);
  const figures = amount >= 100 ? Math.round(amount) : Number(amount.toPrecision(3));
  return `${figures.toLocaleString("en")} ${["s", "ms", "µs"][power] ?? "ns"}`;
}

/**
 * Round times for an axis, each with its label.
 * @param {number} from
 * @param {number} to
 * @param {number} most
 * @returns {[number, string][]}
 */
export function ticks(from, to, most) {
  const least = Math.max(1, (to - from) / Math.max(1, most));
  const power = 10 ** Math.floor(Math.log10(least));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const decimals = Math.max(0, 9 - Math.floor(Math.log10(gap) + 1e-9));
  const first = Math.ceil(Math.max(0, from) / gap);
  return Array.from({ length: Math.max(0, Math.floor(to / gap) - first + 1) }, (_, index) => {
    const time = (first + index) * gap;
    return [time, instant(time, decimals)];
  });
}

/**
 * The verb of a write. Its size is a `Written`.
 * @param {Row} row
 */
function writing({ size, text }) {
  const change = text ? "writes" : "removes";
  return [change, change, "creates", `renames \`${text}\` to`, "removes"][size];
}

/** @param {Row} row */
export function describe(row) {
  const [peer, other] = [peerName(row.peer), peerName(row.other)];
  const type = row.message && nameOf(row.message);
  switch (row.kind) {
    case "start":
      return `${peer} ${row.size > 0 ? "restarts" : "starts"}`;
    case "call":
      if (row.label === "live") return `${peer} reports`;
      return `${peer} is ${row.label === "leave" ? "told to leave" : "called by the test"}`;
    case "timer":
      return `${peer}'s timer ${row.text === "()" ? "" : `${row.label} `}fires`;
    case "send":
      return `${peer} sends ${type} to ${other}`;
    case "deliver":
      return `${peer} gets ${type} from ${other}`;
    case "drop":
      return `${peer} never gets ${type} from ${other}`;
    case "observe":
      return `${peer} observes ${row.label}`;
    case "compute":
      return `${peer} computes for ${duration(row.size)}`;
    case "read":
      return `${peer} reads \`${row.label}\` from its disk`;
    case "write":
      return `${peer} ${writing(row)} \`${row.label}\``;
    case "sync":
      return `${peer} syncs ${row.label ? `\`${row.label}\`` : "its disk"}`;
    case "lost-write":
      return [
        `${peer} loses its unsynced write of \`${row.label}\``,
        `${peer}'s unsynced write of \`${row.label}\` is torn`,
        `a bit of ${peer}'s \`${row.label}\` flips`,
        `${peer} loses a change to the name \`${row.label}\``,
      ][row.size];
    case "state":
      return `${peer}'s state`;
    case "life":
      return row.label === "wiped" ? `${peer}'s disk is wiped` : `${peer} has ${row.label}`;
  }
}
