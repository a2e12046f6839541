// The page, as a reader uses it.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";

// One process has them all, so that each page is written once and each browser starts once.
import "./figures.js";
import "./projector.js";
import "./story.js";
import { drawn, lesson, run, write } from "./support.js";
import { tabs, viewing } from "./viewing.js";

const skirmish = run("skirmish");

viewing("it plays, pauses, and stops at the end", skirmish, async ({ page, now, press, click }) => {
  assert.equal(await now(), 0);
  await click("Play or pause");
  await page.waitForFunction(
    () => parseFloat(document.querySelector("[role=timer]").textContent) > 0.1,
  );
  await press("Space");
  const paused = await now();
  await page.waitForTimeout(200);
  assert.equal(await now(), paused);

  await press("End");
  const end = await now();
  await press("Shift+ArrowLeft");
  assert.ok((await now()) < end);
  await press("Space");
  await page.waitForFunction(
    (end) => parseFloat(document.querySelector("[role=timer]").textContent) === end,
    end,
  );
  await page.waitForTimeout(200);
  assert.equal(await now(), end);
});

viewing("scrubbing moves every view", skirmish, async ({ page, now, press, text, picture }) => {
  const views = async () => [
    await text(".diagram .tick"),
    ...(await Promise.all(["Map", "Ring", "Compute and idle time"].map(picture))),
  ];
  const before = await views();
  const { x, y, width, height } = await page.getByRole("slider").boundingBox();
  await page.mouse.move(x + 10, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + height / 2, { steps: 3 });
  await page.mouse.up();
  const middle = await now();
  (await views()).forEach((view, index) => assert.notEqual(view, before[index]));
  await press("End");
  assert.ok(Math.abs(middle / (await now()) - 0.5) < 0.01);
  assert.match(await text("[aria-label=Map]"), /step 24 of 24.*region 0,0 has finished/);
});

viewing(
  "the arrow keys step through events and back",
  skirmish,
  async ({ now, press, text }) => {
    const seen = [];
    for (let step = 0; step < 4; step += 1) {
      await press("ArrowRight");
      seen.push([await now(), await text(".inspector .body")]);
    }
    assert.equal(new Set(seen.map(String)).size, 4);
    assert.ok(seen[0][0] >= 2 && seen[3][0] >= seen[0][0]);
    await press("ArrowLeft");
    assert.deepEqual([await now(), await text(".inspector .body")], seen[2]);
  },
  { seconds: 2 },
);

viewing(
  "the diagram filters by peer and by type",
  skirmish,
  async ({ page, texts, click }) => {
    const filter = page.getByLabel("Peers", { exact: true });
    const others = async (pattern) =>
      (await texts(".message title")).filter((title) => !pattern.test(title));
    assert.notDeepEqual(await others(/peer [125]\b/), []);
    await filter.fill("1-2, 5");
    assert.deepEqual(await texts(".lane-name"), ["peer 1", "peer 2", "peer 5", "others"]);
    assert.deepEqual(await others(/peer [125]\b/), []);
    await filter.fill("one");
    assert.equal(await filter.getAttribute("aria-invalid"), "true");
    await filter.fill("");

    assert.notDeepEqual(await others(/ Ack /), []);
    await click("all or none");
    assert.deepEqual(await texts(".message"), []);
    await click("Ack");
    assert.notDeepEqual(await texts(".message"), []);
    assert.deepEqual(await others(/ Ack /), []);
  },
  { seconds: 0.7 },
);

viewing(
  "a click on a message shows its content and causes",
  skirmish,
  async ({ page, text, texts, click, now }) => {
    await click("all or none");
    await click("Holding");
    await drawn(page);
    // The last arrow lies on top, and the middle of its box is on it.
    const arrow = page.locator(".message.deliver.past").last();
    const [title, box] = [
      await arrow.locator("title").textContent(),
      await arrow.locator(".shaft").boundingBox(),
    ];
    await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
    assert.equal(await text(".inspector .headline"), title);
    assert.match(await text(".content"), /Holding \{ region: \d,\d, step/);
    const [, receiver, sender] = /(peer \d) gets Holding from (peer \d)/.exec(title);
    assert.equal((await texts(".causes span"))[0], `${sender} gets Copy from ${receiver}`);

    const arrival = await now();
    await page.locator(".causes button").first().click();
    assert.match(await text(".content"), /Copy/);
    assert.ok((await now()) < arrival);
  },
  { seconds: 3 },
);

viewing(
  "it jumps to the violation",
  () => run("skirmish", "disable=[wait-for-neighbours]"),
  async ({ text, texts, now, click }) => {
    const [, at, peer] = /world-matches-reference fails at ([\d.]+) s.*? on (peer \d)/.exec(
      await text(".failure p"),
    );
    await click("Jump to it");
    assert.equal(await now(), Number(at));
    assert.match(await text(".inspector .headline"), new RegExp(`^${peer}'s timer .*Computed`));
    assert.match(await text(".effects"), /observes Computed/);
    assert.ok((await texts(".causes li")).length > 3);
  },
);

const stall = () => run("skirmish", "disable=[ask-for-missing]", "network.loss=0.05");
viewing("a stalled region says what it waits for", stall, async ({ page, text, press }) => {
  await press("End");
  assert.match(await text(".verdict"), /stalled/);
  const wait = await text("[aria-label=Map] .wait");
  assert.match(wait, /^region \d,\d on peer \d waits for step \d+ of region \d,\d, held by/);
  assert.ok((await text(".failure p")).includes(`: ${wait}`), wait);

  await page.locator("[aria-label=Map] canvas").click();
  assert.match(await text("[aria-label=Map] .status"), /Pickedregion 1,1/);
  assert.match(await text("[aria-label=Ring] .status"), /region 1,1/);
});

viewing(
  "the wheel zooms the map and the diagram",
  skirmish,
  async ({ page, text, picture }) => {
    for (const [place, view] of [
      ["[aria-label=Map] canvas", () => picture("Map")],
      [".diagram .stage", () => text(".tick")],
    ]) {
      const before = await view();
      await page.locator(place).hover();
      for (let notch = 0; notch < 4; notch += 1) await page.mouse.wheel(0, -100);
      assert.notEqual(await view(), before);
    }
  },
  { seconds: 2 },
);

const lookups = () => run("lookup", "peers=60", "lookup.count=20");
viewing(
  "the ring shows a lookup's route, and the diagram its peers",
  lookups,
  async ({ text, texts, click }) => {
    await click("Next lookup");
    const lines = await texts("[aria-label=Ring] .status p");
    const stops = lines.flatMap((line) => /peer \d+/.exec(line) ?? []);
    assert.match(
      await text("[aria-label=Ring] .status"),
      new RegExp(`60 peers up on the ring.*${stops.length - 1} hops? in`),
    );
    assert.deepEqual((await texts(".lane-name")).sort(), [...stops, "others"].sort());
  },
);

const faults =
  "fault=[{at=30s,do=crash,peers=[3],for=30s},{at=30s,do=partition,peers=[5,6],for=15s}]";
const multicast = () =>
  run("multicast", "peers=12", "multicast.members=12", "multicast.groups=2", faults);
viewing(
  "a crash and a partition show, in both themes",
  multicast,
  async ({ text, texts, click, picture }) => {
    assert.deepEqual(await texts(".fault-name"), ["crash of peer 3", "partition of peers 5, 6"]);
    assert.deepEqual([await texts(".outage"), (await texts(".spell")).length], [["crashed"], 2]);
    assert.match(await text(".message.drop title"), /never gets/);
    assert.match(
      await text("[aria-label=Ring] .status"),
      /11 peers up on the ringgroup 011 members/,
    );
    const light = await picture("Ring");
    await click("Light or dark");
    assert.notEqual(await picture("Ring"), light);
  },
  { seconds: 35 },
);

viewing(
  "work units show with their holders and loads",
  () => run("interest", "interest.movement=crowding", "interest.steps=40"),
  async ({ page, text }) => {
    assert.match(await text("[aria-label='Work units'] .status"), /^Step 29The busiest peer/);
    const canvas = await page.locator("[aria-label='Work units'] canvas").boundingBox();
    assert.ok(canvas && canvas.width > 200);
  },
  { seconds: 2.95 },
);

const guestbook = () => write("target/debug/examples/guestbook");
viewing("markup in names and payloads shows as text", guestbook, async ({ page, text, press }) => {
  await press("v");
  const markup = "</script><!--<script><img src=x onerror=alert(1)><marquee>hi</marquee>";
  for (const place of [".notes", ".failure p", ".content", ".story", "[aria-label=Guestbook]"]) {
    assert.ok((await text(place)).includes(markup), place);
  }
  for (const place of ["h1", ".failure strong", ".chips", ".message text"]) {
    assert.match(await text(place), /<marquee>/);
  }
  // A timer's name is cut short in the list, and whole once it is selected.
  assert.ok((await text(".causes")).includes(markup.slice(0, 32)));
  assert.equal(await page.locator("marquee, img").count(), 0);
  await page.locator(".causes button").first().click();
  assert.equal(await text(".content"), JSON.stringify(markup));
  assert.equal(await page.locator("marquee, img").count(), 0);
});

viewing(
  "a gossiped message spreads hop by hop",
  () => run("gossip", "peers=30", "gossip.steps=40"),
  async ({ text, click, press, picture }) => {
    const reached = async () => parseInt(await text("[aria-label=Spread] .headline"));
    assert.equal(await reached(), 0);
    await click("Next message");
    assert.match(await text("[aria-label=Spread]"), /message 1, from peer.*29 of 29 other peers/);
    const whole = await picture("Spread");
    await press("Shift+ArrowLeft");
    assert.ok((await reached()) < 29);
    assert.notEqual(await picture("Spread"), whole);
  },
);

viewing(
  "the maze fills with players and scores",
  () => run("networld", "networld.duration=1m"),
  async ({ text, press, picture }) => {
    const empty = await picture("Maze");
    assert.match(await text("[aria-label=Maze]"), /0 players/);
    await press("End");
    assert.match(await text("[aria-label=Maze]"), /16 players.*peer \d+: \d+ points/);
    assert.notEqual(await picture("Maze"), empty);
  },
);

viewing(
  "players walk, change tier and use tunnels",
  () => run("tavern", "mmo.duration=20s"),
  async ({ text, press, picture }) => {
    assert.match(await text("[aria-label=Players]"), /mode p2p0 users, 0 removed/);
    const empty = await picture("Players");
    await press("End");
    assert.match(await text("[aria-label=Players]"), /[1-9]\d* gossip.*[1-9]\d* tunnel/);
    assert.notEqual(await picture("Players"), empty);
  },
);

viewing("its policy forbids fetching", skirmish, async ({ page, complaints }) => {
  const refused = page.evaluate(
    () =>
      new Promise((done) => {
        document.addEventListener("securitypolicyviolation", (event) =>
          done(event.effectiveDirective),
        );
        fetch("data:,nothing").then(
          () => done("allowed"),
          () => {},
        );
      }),
  );
  assert.equal(await refused, "connect-src");
  await drawn(page);
  assert.match(complaints.splice(0).join(), /Content.Security.Policy/);
});

viewing(
  "the default lookups are each drawn whole",
  () => run("lookup"),
  async ({ texts, click }) => {
    for (let step = 0; step < 3; step += 1) {
      await click("Next lookup");
      const lines = await texts("[aria-label=Ring] .status p");
      const stops = lines.flatMap((line) => /peer \d+/.exec(line) ?? []);
      const arrows = await texts(".message.chain title");
      assert.ok(stops.length > 1);
      stops.slice(1).forEach((peer, hop) => {
        const arrow = new RegExp(`^${peer} gets .* from ${stops[hop]}$`);
        assert.ok(
          arrows.some((title) => arrow.test(title)),
          `${arrow} in ${arrows}`,
        );
      });
    }
  },
);

viewing(
  "messages in flight reach the violation",
  () => lesson(5),
  async ({ page, texts }) => {
    assert.notDeepEqual(await texts(".message.unfinished"), []);
    const ends = await page
      .locator(".violation, .unfinished .shaft")
      .evaluateAll((paths) => paths.map((it) => it.getPointAtLength(it.getTotalLength()).x));
    assert.ok(Math.max(...ends) - Math.min(...ends) < 0.5, String(ends));
  },
);

viewing(
  "a message goes by the name that it was sent as",
  () => lesson(1),
  async ({ texts }) => {
    const names = new Set(await texts(".message text"));
    assert.deepEqual([...names].sort(), ["Apply", "Propose::Add", "Propose::Double"]);
  },
);

for (const number of [2, 4]) {
  viewing(
    `lesson ${number}'s group has one name`,
    () => lesson(number),
    async ({ text }) => {
      assert.equal(await text("[aria-label=Ring] .headline"), "group 0");
      assert.match(await text(".failure p"), /in group 0\b/);
    },
  );
}

viewing(
  "keys work after a menu, and so does a new address",
  skirmish,
  async ({ page, now, press, seek, text }) => {
    const menu = page.getByLabel("What the ring shows");
    await menu.focus();
    await menu.selectOption("region 1,1");
    await press("End");
    const end = await now();
    assert.ok(end > 3);
    await press("ArrowLeft");
    assert.ok((await now()) < end);
    await press("Home");
    assert.equal(await now(), 0);
    await press("Space");
    await page.waitForFunction(() =>
      parseFloat(document.querySelector("[role=timer]").textContent),
    );
    await seek(2.5);
    assert.equal(await now(), 2.5);
    assert.equal(await menu.inputValue(), "region 1,1");
    assert.deepEqual([await text("h1"), await page.title()], ["skirmish", "skirmish · Sandtable"]);
  },
);

test("data of another format is refused", async () => {
  const path = `${skirmish}.other.html`;
  writeFileSync(path, readFileSync(skirmish, "utf8").replace('{"format":1,', '{"format":99,'));
  for (const { page } of tabs) {
    await page.goto(`file://${path}`);
    assert.match(
      await page.getByText("This page reads").innerText(),
      /format 1, and its data has format 99/,
    );
  }
});
