// Places the peers round a message's creator: a circle for each hop, and a sector for each branch.

/**
 * @typedef {object} Message
 * @property {number} number
 * @property {number} origin
 * @property {number} created
 * @property {number} peers
 * @property {[peer: number, from: number, at: number, hops: number][]} receipts
 *
 * @typedef {object} Place
 * @property {number} peer
 * @property {Place | undefined} parent who sent the first copy
 * @property {number} at when it came, or Infinity
 * @property {number} hops
 * @property {number} turn the share of a whole turn, clockwise from the top
 * @property {number} reach the share of the radius
 *
 * @typedef {{ places: Map<number, Place>, depth: number, circles: number }} Layout
 */

/** More peers that a message missed than this are only counted. */
const MOST_MISSED = 2000;

/** @param {Message} message */
export function endOf({ created, receipts }) {
  return receipts.at(-1)?.[2] ?? created;
}

/**
 * The messages that can be shown one after another, each from start to end.
 * @param {Message[]} messages
 */
export function oneAtATime(messages) {
  let free = -1;
  return messages.filter((message) => {
    if (message.created <= free) return false;
    // The finished picture stays for a while.
    free = endOf(message) + (endOf(message) - message.created) / 2;
    return true;
  });
}

/**
 * @param {Message} message
 * @returns {Layout}
 */
export function layOut({ origin, created, peers, receipts }) {
  /** @type {Map<number, Place>} */
  const places = new Map();
  /** @type {(peer: number, parent: Place | undefined, at: number, hops: number) => void} */
  const add = (peer, parent, at, hops) => {
    if (!places.has(peer)) places.set(peer, { peer, parent, at, hops, turn: 0, reach: 1 });
  };
  add(origin, undefined, created, 0);
  for (const [peer, from, at, hops] of receipts) add(peer, places.get(from), at, hops);
  const reached = [...places.values()];
  const depth = reached.reduce((most, it) => Math.max(most, it.hops), 0);
  const circles = depth + Number(reached.length < peers);

  // A parent comes before its children, so one pass each way shares out the sectors.
  /** @type {Map<Place | undefined, number>} */
  const leaves = new Map();
  /** @type {Map<Place | undefined, number>} where each sector's next child begins */
  const free = new Map();
  for (const place of reached.toReversed()) {
    const own = leaves.get(place) ?? 1;
    leaves.set(place, own).set(place.parent, (leaves.get(place.parent) ?? 0) + own);
  }
  for (const place of reached) {
    const start = free.get(place.parent) ?? 0;
    const width = (leaves.get(place) ?? 1) / (leaves.get(undefined) ?? 1);
    free.set(place.parent, start + width).set(place, start);
    [place.turn, place.reach] = [start + width / 2, place.hops / Math.max(1, circles)];
  }

  const missed = peers - reached.length <= MOST_MISSED ? [...Array(peers).keys()] : [];
  missed
    .filter((peer) => !places.has(peer))
    .forEach((peer, index, all) => {
      const turn = (index + 0.5) / all.length;
      places.set(peer, { peer, parent: undefined, at: Infinity, hops: circles, turn, reach: 1 });
    });
  return { places, depth, circles };
}
