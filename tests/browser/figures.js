// What each panel says at the end of a run is what the report says.

import assert from "node:assert/strict";

import { lesson, run } from "./support.js";
import { viewing } from "./viewing.js";

const AT_THE_END = { seconds: 1e6 };

/** The number that a pattern's group finds in a text. */
function figure(text, pattern) {
  assert.match(text, pattern);
  return Number(pattern.exec(text)[1].replaceAll(",", ""));
}

/** Holds each row of the card of compute to the report's, to the three figures that it shows. */
async function assertCompute(written, { metrics }) {
  const texts = (await written("Compute and idle time")).map(({ text }) => text);
  assert.ok(metrics.per_peer.length > 1);
  for (const { peer, compute_s } of metrics.per_peer) {
    const [amount, unit] = texts[texts.indexOf(`peer ${peer}`) + 1].split(" ");
    const seconds = amount * { s: 1, ms: 1e-3, µs: 1e-6, ns: 1e-9 }[unit];
    assert.ok(Math.abs(seconds - compute_s) <= 0.005 * compute_s, `${seconds} for ${compute_s}`);
  }
}

for (const [number, reason] of [
  [8, /waits for its own step \d+, held by/],
  [10, /which it lent to peer/],
]) {
  viewing(
    `lesson ${number}'s map gives the checker's reason`,
    () => lesson(number),
    async ({ text }) => {
      const [, step, wait] = /stopped at step (\d+) of \d+: ([^;]*)/.exec(await text(".failure p"));
      assert.match(wait, reason);
      assert.equal(await text("[aria-label=Map] .wait"), wait);
      assert.match(await text("[aria-label=Map] .headline"), new RegExp(` at step ${step}$`));
    },
    AT_THE_END,
  );
}

viewing(
  "a battle's steps, peers and compute are the report's",
  () => run("skirmish"),
  async ({ text, written, report }) => {
    const { metrics, peers } = report();
    assert.equal(figure(await text("[aria-label=Map] .tools"), /^step (\d+) of/), metrics.steps);
    assert.equal(figure(await text("[aria-label=Ring] h3"), /(\d+) peers up/), peers.live);
    await assertCompute(written, report());
  },
  AT_THE_END,
);

const oneGroup = () =>
  run(
    "multicast",
    "peers=40",
    "multicast.members=20",
    "multicast.groups=1",
    "fault=[{at=30s,do=crash,peers=[3]}]",
  );
viewing(
  "a tree's peers and forwarders are the report's",
  oneGroup,
  async ({ texts, report }) => {
    const status = (await texts("[aria-label=Ring] .status > *")).join("\n");
    assert.equal(figure(status, /(\d+) peers up/), report().peers.live);
    assert.equal(figure(status, /(\d+) forwarder/), report().metrics.forwarders);
  },
  AT_THE_END,
);

viewing(
  "the users and the tunnels are the report's",
  () => run("tavern"),
  async ({ texts, report }) => {
    const status = (await texts("[aria-label=Players] .status p")).join("\n");
    const { users, removed, most_tunnels } = report().metrics;
    const shown = [/(\d+) users/, /(\d+) removed/, /at most (\d+)/].map((it) => figure(status, it));
    assert.deepEqual(shown, [users, removed, most_tunnels]);
    assert.ok(most_tunnels > 0 && figure(status, /(\d+) tunnel/) <= most_tunnels);
  },
  AT_THE_END,
);

const fewUnits = () => run("interest", "interest.units=[2,2]");
viewing(
  "the work units' imbalance counts idle peers, as the report's does",
  fewUnits,
  async ({ texts, written, report }) => {
    const { metrics, peers } = report();
    const status = (await texts("[aria-label='Work units'] .status p")).join("\n");
    assert.equal(figure(status, /so far: ([\d.]+)/), Number(metrics.imbalance.toFixed(2)));
    assert.ok(peers.total > 4 && figure(status, /([\d.]+) times/) >= peers.total / 4);
    assert.equal(figure(status, /(\d+) isolated/), metrics.isolated_units);
    const bars = (await written("Work units")).filter(({ text }) => text.startsWith("peer"));
    assert.equal(bars.length, peers.total);
    await assertCompute(written, report());
  },
  AT_THE_END,
);

const maze = () => run("networld", "networld.duration=1m");
viewing(
  "the maze's points are the report's",
  maze,
  async ({ texts, report }) => {
    const status = (await texts("[aria-label=Maze] .status p")).join("\n");
    assert.ok(report().metrics.points > 0);
    assert.equal(figure(status, /([\d,]+) points in all/), report().metrics.points);
  },
  AT_THE_END,
);

const fewRumours = () => run("gossip", "peers=30", "gossip.steps=8", "gossip.ttl=2");
viewing(
  "the spread's copies and hops add up to the report's",
  fewRumours,
  async ({ text, click, report }) => {
    const { created, first_copies, delay_hops } = report().metrics;
    let [copies, hops] = [0, 0];
    // Stepping back from the second shows the first at its end.
    await click("Next message");
    await click("Previous message");
    for (let message = 0; message < created; message += 1) {
      assert.equal(figure(await text("[aria-label=Spread] h3"), /message (\d+)/), message);
      copies += figure(await text("[aria-label=Spread] .headline"), /^(\d+) of/);
      const byHop = (await text("[aria-label=Spread] .status .aside")).match(/\d+/g) ?? [];
      hops += byHop.reduce((sum, count, hop) => sum + count * (hop + 1), 0);
      await click("Next message");
    }
    assert.ok(created > 1);
    assert.equal(copies, first_copies);
    assert.ok(Math.abs(hops / copies - delay_hops) < 1e-9, `${hops / copies} for ${delay_hops}`);
  },
);
