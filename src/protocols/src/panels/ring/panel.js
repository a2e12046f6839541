// The ring's card: its peers, with a lookup's route or a group's tree.

import { Canvas } from "sandtable/canvas.js";
import { fill, html, iconButton, legend } from "sandtable/dom.js";
import { RingPainter } from "sandtable/ring/draw.js";
import { arrivalOf, hex, latestRoute, startOf, treeAt } from "sandtable/ring/model.js";
import { counted, duration } from "sandtable/words.js";

/** @import { Page } from "sandtable/page.js" */
/** @import { Change, RingData, Route } from "sandtable/ring/model.js" */

/**
 * @typedef {object} Subject what is drawn over the peers
 * @property {Set<number>} involved
 * @property {Set<number>} members
 * @property {number[]} roots
 * @property {string[]} words a heading, and lines below it
 */

const LOOKUPS = "lookups";
const MOST_PEERS_NAMED = 48;

/**
 * @param {Page} page
 * @param {RingData} data
 */
export default function mount(page, data) {
  const ids = new Map(data.peers.map(([peer, id]) => [peer, id]));
  const names = new Map(data.names);
  const trees = new Map(
    data.trees.map((tree) => [names.get(tree[0]) ?? `group ${hex(tree[0])}`, tree]),
  );
  const routes = data.routes.toSorted((one, other) => startOf(one) - startOf(other));
  const choices = [...trees.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  if (routes.length > 0) choices.unshift(LOOKUPS);

  const { tools, body } = page.card("Ring");
  const [canvas, status] = [
    new Canvas("The peers in order of their ids"),
    html("div", { class: "status" }),
  ];
  const options = choices.map((name) =>
    html("option", { value: name }, name === LOOKUPS ? name : `tree of ${name}`),
  );
  const menu = html(
    "select",
    { "aria-label": "What the ring shows", hidden: choices.length < 2 && "" },
    ...options,
  );
  menu.addEventListener("change", () => {
    page.focus = menu.value;
    page.redraw();
  });
  // Lookups overlap, so one that was stepped to stays until the clock leaves it.
  let pinned = -1;
  const shownRoute = () => {
    const [stops, { now }] = [routes[pinned]?.[1], page.clock];
    return stops && stops[0][1] <= now && now <= stops[stops.length - 1][1]
      ? pinned
      : latestRoute(routes, now);
  };
  /** @param {1 | -1} direction */
  const step = (direction) => {
    let next = shownRoute() + direction;
    // In a big run, the diagram has the messages of only some.
    while (routes[next] && !arrivalOf(routes[next], page.log)) next += direction;
    if (!routes[next]) return;
    const [[, stops], arrival] = [routes[next], arrivalOf(routes[next], page.log)];
    [pinned, page.focus, page.selected] = [next, LOOKUPS, arrival];
    page.hidden.clear();
    if (page.peers) page.showPeers(stops.map(([peer]) => peer));
    page.frame(stops[0][1], stops[stops.length - 1][1]);
  };
  if (routes.length > 0) {
    tools.append(iconButton("Previous lookup", "M10 3 5 8l5 5", () => step(-1)));
    tools.append(iconButton("Next lookup", "M6 3l5 5-5 5", () => step(1)));
  }
  tools.append(menu);
  body.append(canvas.box, html("div", { class: "sidebar" }, status, key(data)));

  page.onDraw(() => {
    if (!canvas.begin()) return;
    if (choices.includes(page.focus)) menu.value = page.focus;
    const [painter, tree] = [new RingPainter(canvas, ids), trees.get(menu.value)];
    data.names.forEach(([key]) => painter.tick(key));
    const subject = tree
      ? drawTree(painter, page, menu.value, tree)
      : drawRoute(painter, page, routes[shownRoute()]);
    const present = drawPeers(painter, page, data, subject);
    const [heading, ...lines] = subject.words;
    fill(status, [
      html("h3", {}, `${counted(present, "peer")} up on the ring`),
      html("p", { class: "headline" }, heading),
      ...lines.map((line) => html("p", {}, line)),
    ]);
  });
}

/**
 * @param {RingPainter} painter
 * @param {Page} page
 * @param {string} name
 * @param {[number, Change[]]} tree
 * @returns {Subject}
 */
function drawTree(painter, { troubles, clock }, name, [group, changes]) {
  const { parents, members, roots } = treeAt(changes, troubles, clock.now);
  let orphans = 0;
  for (const [child, parent] of parents) {
    const isBroken = troubles.whyAway(parent, clock.now) !== undefined;
    orphans += Number(isBroken);
    const width = parents.size > 30 ? 1.2 : 2;
    painter.link(parent, child, { colour: isBroken ? "bad" : "accent", width, isDashed: isBroken });
  }
  painter.target(group);
  const involved = new Set([...members, ...parents.keys(), ...roots]);
  // As in the report, a forwarder is any peer with children.
  const forwarders = [...new Set(parents.values())].filter(
    (it) => !troubles.hasLeft(it, clock.now),
  );
  const words = [
    name,
    `${counted(members.size, "member")}, ${counted(forwarders.length, "forwarder")}`,
  ];
  if (roots.length > 0)
    words.push(`Rooted at ${roots.map((peer) => `peer ${peer}`).join(" and ")}`);
  if (orphans > 0) words.push(`${counted(orphans, "peer")} with a parent that is away`);
  if (!name.includes(hex(group))) words.push(`Key ${hex(group)}`);
  return { involved, members, roots, words };
}

/**
 * @param {RingPainter} painter
 * @param {Page} page
 * @param {Route | undefined} route
 * @returns {Subject}
 */
function drawRoute(painter, { clock }, route) {
  if (!route) return { involved: new Set(), members: new Set(), roots: [], words: [] };
  const [key, stops] = route;
  stops.slice(1).forEach(([peer, at], hop) => {
    painter.link(stops[hop][0], peer, { colour: "accent", width: 2.6, isDashed: at > clock.now });
  });
  painter.target(key);
  const [peers, [owner, end]] = [stops.map(([peer]) => peer), stops[stops.length - 1]];
  const words = [
    `key ${hex(key)}`,
    `${counted(stops.length - 1, "hop")} in ${duration(end - stops[0][1])}`,
    ...peers.map((peer) => `peer ${peer} at ${hex(painter.ids.get(peer) ?? 0)}`),
  ];
  return { involved: new Set(peers), members: new Set([peers[0], owner]), roots: [owner], words };
}

/**
 * Gives how many are up, which a paused peer is.
 * @param {RingPainter} painter
 * @param {Page} page
 * @param {RingData} data
 * @param {Subject} subject
 */
function drawPeers(painter, { troubles, clock }, data, { involved, members, roots }) {
  const cutOff = troubles.cutOff(clock.now);
  const peers = data.peers
    .filter(([, , joined]) => joined <= clock.now)
    .map(([peer, id]) => ({
      peer,
      id,
      isAway: troubles.whyAway(peer, clock.now) !== undefined,
      isCutOff: cutOff.has(peer),
      isInvolved: involved.has(peer),
      isMember: members.has(peer),
      isRoot: roots.includes(peer),
    }));
  /** @param {typeof peers[number]} it */
  const rank = (it) => 3 * Number(it.isRoot) + 2 * Number(it.isAway) + Number(it.isInvolved);
  peers.sort((one, other) => rank(one) - rank(other)).forEach((it) => painter.peer(it.id, it));
  const named = peers
    .reverse()
    .filter((it) => rank(it) > 0 || data.peers.length <= MOST_PEERS_NAMED);
  named.forEach((it) => painter.label(it.peer, it.id, rank(it) > 0));
  return peers.filter((it) => !troubles.hasLeft(it.peer, clock.now)).length;
}

/** @param {RingData} data */
function key({ trees, names }) {
  /** @type {Parameters<typeof legend>[0]} */
  const entries = trees.length
    ? [
        ["●", "accent", "member"],
        ["○", "accent", "no member"],
        ["◎", "ink", "root"],
      ]
    : [
        ["●", "accent", "first and last"],
        ["○", "accent", "on the way"],
        ["◎", "ink", "owner"],
      ];
  entries.push(["▲", "bad", "its key"], ["✕", "bad", "away"], ["▮", "warn", "cut off"]);
  if (names.length > 0) entries.push(["|", "muted", "other keys"]);
  return legend(entries);
}
