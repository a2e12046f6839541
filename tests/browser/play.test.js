// Plays NetWorld in each browser. Every step waits for what the page shows, and none for a time.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, test } from "node:test";

import { BROWSERS, SANDTABLE, drawn, launch } from "./support.js";

async function play(context, name, ...settings) {
  const folder = mkdtempSync(join(tmpdir(), "sandtable-play-"));
  const [replay, flags] = [join(folder, "game.json"), settings.flatMap((it) => ["--set", it])];
  const game = spawn(SANDTABLE, ["play", "--save", replay, ...flags]);
  const ended = once(game, "close");
  const address = String(await once(game.stdout, "data")).trim();
  game.stdout.resume();
  const browser = await launch(name);
  context.after(async () => {
    game.kill();
    await Promise.all([browser.close(), ended]);
    rmSync(folder, { recursive: true });
  });
  const page = await browser.newPage({ viewport: { width: 1280, height: 760 } });
  page.setDefaultTimeout(180_000);
  const complaints = [];
  page.on("console", (it) => it.type() === "error" && complaints.push(it.text()));
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("request", (it) => it.url().startsWith(address) || complaints.push(it.url()));
  await page.goto(address);
  return { page, complaints, ended, replay };
}

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const reach = (page, place) => page.locator("#place", { hasText: place }).waitFor();

/** With SANDTABLE_SHOTS naming a folder, it keeps a picture there. */
async function shoot(page, name) {
  const folder = process.env.SANDTABLE_SHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

/** The picture's mean red, green and blue. */
async function tint(page) {
  await drawn(page);
  return page.locator("#view").evaluate((view) => {
    const { data } = view.getContext("2d").getImageData(0, 0, view.width, view.height);
    const sums = [0, 0, 0, 0];
    data.forEach((value, place) => (sums[place % 4] += value));
    return sums.map((sum) => (4 * sum) / data.length);
  });
}

async function walkOn(page, place) {
  await page.keyboard.down("w");
  await reach(page, place);
  await page.keyboard.up("w");
}

function board(page) {
  return page.locator("#board button").evaluateAll((cells) => {
    return cells.map((cell) => cell.getAttribute("aria-pressed") === "true");
  });
}

/** The shortest way to put a board out, by trying every top row. */
function solve(lights) {
  const ways = [];
  for (let top = 0; top < 32; top += 1) {
    const [lit, presses] = [[...lights], []];
    for (let cell = 0; cell < 25; cell += 1) {
      if (!(cell < 5 ? (top >> cell) & 1 : lit[cell - 5])) continue;
      presses.push(cell);
      for (let other = 0; other < 25; other += 1) {
        const rows = Math.abs(Math.floor(cell / 5) - Math.floor(other / 5));
        if (rows + Math.abs((cell % 5) - (other % 5)) <= 1) lit[other] = !lit[other];
      }
    }
    if (!lit.includes(true)) ways.push(presses);
  }
  return ways.sort((one, other) => one.length - other.length)[0];
}

/** Walks up to the board, and gives where its cells are in the picture. */
async function faceBoard(page) {
  await press(page, "Walk to it");
  await page.locator("#view[data-resting=true]").waitFor();
  const { width, height } = await page.locator("#view").boundingBox();
  // From 3 m, with a focal length of 0.8 heights; the cells are 0.38 m, and the eye is at 1.3 m.
  const scale = (0.8 * height) / 3;
  return (cell) => [
    width / 2 + scale * 0.38 * ((cell % 5) - 2),
    height / 2 + scale * (0.15 + 0.38 * (Math.floor(cell / 5) - 2)),
  ];
}

async function solveAtTheSide(page, news) {
  for (const cell of solve(await board(page)))
    await page.locator("#board button").nth(cell).click();
  await page.locator("#news", { hasText: news }).waitFor();
}

async function crossAndSolve(context, name) {
  // Five peers are all linked. Peer 3 is the player's desktop, and peer 4 a phone.
  const { page, complaints, ended, replay } = await play(
    context,
    name,
    "peers=5",
    "networld.bots=0",
  );
  await reach(page, "Room 3, your own");
  await faceBoard(page);
  const fast = await tint(page);
  await shoot(page, "desktop");

  await press(page, "Go to room 4");
  await reach(page, "Corridor from 3 to 4");
  await shoot(page, "corridor");
  await reach(page, "Room 4");
  const pointOf = await faceBoard(page);
  const slow = await tint(page);
  await shoot(page, "phone");
  assert.ok(slow[0] > 2 * slow[2] && fast[2] > fast[0], `${slow} against ${fast}`);

  await page.locator("#score", { hasText: /^0$/ }).waitFor();
  const presses = solve(await board(page));
  for (const cell of presses) await page.mouse.click(...pointOf(cell));
  await page.locator("#score", { hasText: String(10 * presses.length) }).waitFor();
  await page.locator("#scores", { hasText: "You" }).waitFor();
  await shoot(page, "solved");

  await page.locator("#presses", { hasText: "Presses left" }).waitFor();
  await solveAtTheSide(page, "A room gives you points only once a visit");

  // Any key ends the walk, and this one comes as soon as the corridor does.
  await page.locator("#place").evaluate((place) => {
    const tap = (type) => dispatchEvent(new KeyboardEvent(type, { code: "KeyS" }));
    const watch = new MutationObserver(() => {
      if (!place.textContent.startsWith("Corridor")) return;
      ["keydown", "keyup"].forEach(tap);
      watch.disconnect();
    });
    watch.observe(place, { childList: true });
  });
  await press(page, "Go to room 1");
  await reach(page, "Corridor from 4 to 1");
  await press(page, "Crash peer 1");
  await page.getByRole("button", { name: "Restart 1" }).waitFor();
  await walkOn(page, /^Room/);
  assert.match(await page.locator("#place").textContent(), /^Room [023]/);
  await shoot(page, "diverted");
  assert.deepEqual(complaints, []);

  await press(page, "End the game and save its replay");
  await reach(page, "The game is over");
  assert.equal(await page.locator("button:enabled").count(), 0);
  assert.deepEqual(await ended, [0, null]);
  const report = JSON.parse(execFileSync(SANDTABLE, ["replay", replay, "--json"]));
  assert.equal(report.fingerprint, JSON.parse(readFileSync(replay)).expected.fingerprint);
  assert.equal(report.metrics.solved, 2);
  assert.equal(report.metrics.diverted_share, 0.5);
}

async function cutALink(context, name) {
  const { page, complaints } = await play(context, name, "peers=5");
  await reach(page, "Room 3, your own");
  await press(page, "Cut the link to 0");
  await page.waitForFunction(() => {
    const { width, height } = document.querySelector("#figures");
    const pen = document.querySelector("#figures").getContext("2d");
    return pen.getImageData(0.3 * width, 0.6 * height, 0.4 * width, 1).data.some(Boolean);
  });
  await shoot(page, "company");
  await page.locator("#doors .row", { hasText: /To 0\s*shut/ }).waitFor();
  await press(page, "Mend cuts at 3");
  await page.locator("#doors .row", { hasText: /To 0\s*\d+ ms/ }).waitFor();
  assert.deepEqual(complaints, []);
}

async function tellTheTruth(context) {
  const { page } = await play(context, "chromium", "peers=5", "networld.bots=0");
  await reach(page, "Room 3, your own");
  await solveAtTheSide(page, "Your own room gives you no points");

  await page.locator("#presses", { hasText: "Presses left" }).waitFor();
  const before = await page.locator("#presses").textContent();
  await page.locator("#board button").first().click();
  await page.locator("#presses", { hasNotText: before }).waitFor();
  await page.getByText("Set your own room's puzzle").click();
  for (const cell of [0, 1, 5]) await page.locator("#design button").nth(cell).click();
  await press(page, "Propose it");
  await page.locator("#news", { hasText: "once this round is over" }).waitFor();

  const crash = page.getByRole("button", { name: "Crash peer 0", exact: true });
  await crash.scrollIntoViewIfNeeded();
  const box = await crash.boundingBox();
  await crash.click();
  await page.locator("#doors .row", { hasText: /To 0\s*shut/ }).waitFor();
  assert.deepEqual(await crash.boundingBox(), box);

  await page.route("**/sight", (route) => route.abort());
  await reach(page, "The game does not answer");
  await page.unroute("**/sight");
  await reach(page, "Room 3");

  await page.setViewportSize({ width: 640, height: 600 });
  const parts = ["main", "header", "#total", "footer"].map((it) => page.locator(it).boundingBox());
  const [main, ...boxes] = await Promise.all(parts);
  const areApart = (one, other) => one.x + one.width <= other.x || one.y + one.height <= other.y;
  assert.ok(boxes.every(({ x, width }) => x >= 0 && x + width <= main.width));
  assert.ok(areApart(boxes[0], boxes[1]) && areApart(boxes[1], boxes[2]));
  await shoot(page, "narrow");

  await press(page, "Crash peer 3");
  await reach(page, "Your own peer is down");
  await page.reload();
  await reach(page, "Your own peer is down");
  assert.equal(await page.locator("#score").textContent(), "unknown");
  assert.equal(await page.locator("#puzzle button:enabled, #propose:enabled").count(), 0);
}

// A game runs on the real clock, so they are all played side by side.
describe("NetWorld", { concurrency: true }, () => {
  test("the page says why there are no points, holds still, reconnects and fits", tellTheTruth);
  for (const name of BROWSERS) {
    test(`a player crosses, solves, scores, and is diverted from a crashed peer (${name})`, (context) =>
      crossAndSolve(context, name));
    test(`bots come by, and a cut link shuts its door (${name})`, (context) =>
      cutALink(context, name));
  }
});
