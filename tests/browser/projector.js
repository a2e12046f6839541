// The page on a projector of 1280 by 720, as a class sees it.

import assert from "node:assert/strict";
import { statSync } from "node:fs";

import { PROJECTOR, drawn, lesson, run } from "./support.js";
import { viewing } from "./viewing.js";

const LEAST_PIXELS = 12.5;
const CRASH = 60;

/** Nothing is small, and all that shows is on the screen. */
async function assertReadable({ page, written }) {
  const small = (await written()).filter(({ pixels }) => pixels < LEAST_PIXELS);
  const flaws = await page.evaluate((least) => {
    const all = [...document.body.querySelectorAll("*")].filter((it) => it.checkVisibility());
    const hasText = (it) => [...it.childNodes].some((node) => node.nodeType === Node.TEXT_NODE);
    const isSmall = (it) => hasText(it) && parseFloat(getComputedStyle(it).fontSize) < least;
    const isCut = (it) => {
      const { right, bottom } = it.getBoundingClientRect();
      const spills = it.scrollWidth > it.clientWidth + 1 || it.scrollHeight > it.clientHeight + 1;
      const [title, tool] = ["h2", ".tools > :not(:empty)"].map((part) =>
        it.querySelector(part)?.getBoundingClientRect(),
      );
      const overlaps = it.matches(".card") && tool?.width > 0 && tool.left < title.right;
      return overlaps || right > innerWidth || bottom > innerHeight || spills;
    };
    const boxes = all.filter((it) => it.matches("main, footer, .card, .sidebar, .failures"));
    return [...all.filter(isSmall), ...boxes.filter(isCut)].map((it) => it.cloneNode().outerHTML);
  }, LEAST_PIXELS);
  assert.deepEqual([small, flaws], [[], []]);
}

for (const [name, source] of [
  ["no panel", () => lesson(5)],
  ["a world", () => lesson(8)],
  ["players", () => run("tavern")],
]) {
  viewing(
    `a page with ${name} is readable on a projector`,
    source,
    async (view) => {
      await assertReadable(view);
      for (const tab of (await view.texts(".tabs button")).slice(1)) {
        await view.click(tab);
        assert.ok(await view.page.locator(`.card[aria-label="${tab}"]`).isVisible());
        await assertReadable(view);
      }
    },
    { viewport: PROJECTOR, seconds: 1e6 },
  );
}

const battle = () => run("battle", `fault=[{at=${CRASH}s,do=crash,master_of=[3,4]}]`);
viewing(
  "a class can follow the takeover in the paper's battle",
  battle,
  async (view) => {
    const { page, path, text, texts, press, seek, now, written } = view;
    assert.ok(statSync(path).size < 10e6);
    assert.match(
      await text(".left-out"),
      /The diagram has [\d,]+ of [\d,]+ events.*The map has positions/,
    );
    assert.match(await text(".caveat"), /sample/);
    assert.notDeepEqual(await texts(".message"), []);
    await assertReadable(view);
    // Each of the 64 regions has its master and its step, and each axis its numbers.
    const labels = (await written("Map")).filter(({ text }) => /^\d+$/.test(text));
    assert.equal(labels.length, 2 * 64 + 2 * 8);

    const { masters, hues, recovered } = await page.evaluate(async () => {
      const { panels, faults } = JSON.parse(document.getElementById("run").textContent);
      const { chooseTints } = await import("sandtable/map/tints.js");
      const { masters } = panels[0].data;
      return { masters, hues: [...chooseTints(panels[0].data)], recovered: faults[0].recovered };
    });
    const [tints, first] = [new Map(hues), masters.map(([[, peer]]) => peer)];
    first.forEach((peer, index) => {
      for (const other of [first[index - 8], index % 8 > 0 ? first[index - 1] : undefined]) {
        if (other !== peer) assert.notDeepEqual(tints.get(other), tints.get(peer));
      }
    });

    const takeover = masters[3 * 8 + 4].findLast(([, , taken]) => taken)[0] / 1e9;
    assert.ok(CRASH < takeover && takeover < recovered / 1e9);
    await seek(takeover);
    assert.doesNotMatch(await text(".caveat"), /sample/);
    const pace = await text(".speed.slowed");
    const seconds = parseFloat(pace) / (pace.includes("ms") ? 1000 : 1);
    assert.ok((takeover - CRASH) / seconds > 3, pace);

    // At full speed one frame is longer than the way to the crash, and must not leap over it.
    await seek(CRASH - 0.01);
    assert.equal(await text(".speed"), "16 s a second");
    const began = Date.now();
    await press("Space");
    await page.locator(".speed.slowed").waitFor();
    await drawn(page);
    await press("Space");
    assert.ok((await now()) - CRASH <= (seconds * (Date.now() - began)) / 1000);

    await press("End");
    assert.match(await text("[aria-label=Map]"), /step 500 of 500/);
  },
  { viewport: PROJECTOR, seconds: 100 },
);
