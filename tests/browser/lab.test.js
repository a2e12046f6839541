// Works in the lab as a student would, and as the author of a failed test would.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { BROWSERS, PROJECTOR, SANDTABLE, launch } from "./support.js";

/** Opens the address that a program prints, and gives the page and a way to press its buttons. */
async function enter(context, name, program, stream) {
  const ended = once(program, "close");
  const browser = await launch(name);
  context.after(() => (program.kill(), browser.close()));
  let address;
  for await (const line of createInterface({ input: program[stream] }))
    if ((address = line.match(/http:\S+/)?.[0])) break;
  [program.stdout, program.stderr].forEach((it) => it.resume());
  const [page, complaints] = [await browser.newPage({ viewport: PROJECTOR }), []];
  page.on("pageerror", (error) => complaints.push(error.stack));
  await page.goto(address);
  const idle = () => page.locator("aside[aria-busy=false]").waitFor();
  const press = async (label, within = page) => {
    await within.getByRole("button", { name: label, exact: true }).first().click();
    await idle();
  };
  await idle();
  return { page, press, complaints, ended };
}

function lab(context, name, ...words) {
  const folder = mkdtempSync(join(tmpdir(), "sandtable-lab-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const program = spawn(SANDTABLE, ["lab", ...words, "--save", join(folder, "saved.json")]);
  return enter(context, name, program, "stdout");
}

/** Saves the branch, and gives the report of its replay. */
async function replay({ page, press }) {
  await press("Save");
  const file = await page.locator("dialog .file").textContent();
  await press("Close");
  return JSON.parse(spawnSync(SANDTABLE, ["replay", file, "--json"]).stdout);
}

for (const name of BROWSERS) {
  test(`a challenge is met by clicking, after going back, and replays alike (${name})`, async (context) => {
    const session = await lab(context, name, "challenge-14");
    const { page, press, complaints } = session;
    const event = (words) => page.locator(".pending li", { hasText: words });
    const status = page.locator(".challenge [role=status]");

    await press("Drop", event("Election from peer 0 to peer 1"));
    await press("+10");
    assert.match(await status.textContent(), /^Not met yet; 1 of 3/);
    await press("Go back to it");
    for (const route of [
      "Election from peer 0 to peer 2",
      "Election from peer 0 to peer 1",
      "Election from peer 1 to peer 2",
    ])
      await press("Drop", event(route));
    assert.equal(await status.textContent(), "Challenge met, with 3 moves.");

    await press("Compare");
    assert.match(await page.locator("dialog").textContent(), /all lead.*Every check passes/);
    await press("Close");
    const report = await replay(session);
    assert.equal(report.violations[0].invariant, "few-lead-at-once");
    await page
      .frameLocator("iframe")
      .getByText(report.fingerprint)
      .first()
      .waitFor({ state: "attached" });
    assert.deepEqual(complaints, []);
  });
}

test("a click on the battle's map gives an order", async (context) => {
  const session = await lab(context, "chromium", "skirmish", "--set", "battle.players=1");
  const { page } = session;
  const before = await replay(session);
  const viewer = page.frameLocator("iframe");
  await viewer.locator("footer .stage").click({ position: { x: 150, y: 20 } });
  await viewer.locator(".panels canvas").first().click();
  await page.getByRole("button", { name: "Go back to it" }).waitFor();
  const after = await replay(session);
  assert.equal(after.outcome, "pass");
  assert.notEqual(after.metrics.world_hash, before.metrics.world_hash);
});

test("a user's failed test opens in the lab, and passes once its fault is removed", async (context) => {
  const built = execFileSync("cargo", ["test", "--locked", "--no-run", "--message-format=json"], {
    maxBuffer: Infinity,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const artifacts = String(built)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { executable } = artifacts.find((it) => it.executable && it.target.name === "main");
  const [words, env] = [
    ["--exact", "lab::both_hear_a_greeting"],
    { ...process.env, WITH_A_PARTITION: "1" },
  ];
  const failed = spawnSync(executable, words, { env, encoding: "utf8" });
  const [, file] = failed.stdout.match(/Change it by hand\s+SANDTABLE_LAB='?([^'\n]+\.json)/);
  context.after(() => rmSync(file));

  const program = spawn(executable, words, { env: { ...env, SANDTABLE_LAB: file } });
  const { page, press, ended } = await enter(context, "chromium", program, "stderr");
  const verdict = page.locator(".position .verdict");
  assert.equal(await verdict.textContent(), "violation");
  await press("Remove");
  assert.equal(await verdict.textContent(), "pass");
  await page.frameLocator("iframe").locator(".verdict.good").waitFor();
  await page.getByRole("button", { name: "Quit" }).click();
  assert.deepEqual(await ended, [0, null]);
});
