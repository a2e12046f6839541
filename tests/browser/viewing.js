// Makes a test of a page, for each browser. It also demands a silent console and no request.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";

import { BROWSERS, drawn, launch, newTab, open, reportOf } from "./support.js";

const browsers = await Promise.all(BROWSERS.map(launch));
after(() => Promise.all(browsers.map((browser) => browser.close())));
export const tabs = await Promise.all(browsers.map(newTab));

/** Gives `body` the page at a path, or at what a function gives, and helpers that wait for it. */
export function viewing(name, source, body, options) {
  const inTab = async (tab) => {
    const path = typeof source === "function" ? source() : source;
    const { page, complaints } = tab;
    await open(tab, path, options);
    const texts = (selector) => drawn(page).then(() => page.locator(selector).allTextContents());
    const text = async (selector) => (await texts(selector)).join("\n");
    await body({
      page,
      path,
      complaints,
      texts,
      text,
      report: () => reportOf(path),
      now: async () => parseFloat(await text("[role=timer]")),
      press: (key) => page.keyboard.press(key),
      click: (name) => page.getByRole("button", { name, exact: true }).first().click(),
      seek: (seconds) =>
        page.evaluate((seconds) => {
          location.hash = `t=${seconds}`;
          return new Promise((done) => addEventListener("hashchange", () => done()));
        }, seconds),
      picture: (card) =>
        drawn(page).then(() =>
          page.locator(`[aria-label="${card}"] canvas`).evaluate((it) => it.toDataURL()),
        ),
      /** What each canvas of a card writes when it is next drawn, and in how many pixels. */
      written: (card) => page.evaluate(writtenOn, card),
    });
    assert.deepEqual(complaints, []);
  };
  describe(name, { concurrency: true }, () => {
    tabs.forEach((tab, place) => test(BROWSERS[place], () => inTab(tab)));
  });
}

/** Runs in the page. */
async function writtenOn(card) {
  const [{ prototype }, written] = [CanvasRenderingContext2D, []];
  const { fillText } = prototype;
  const frame = () => new Promise((done) => requestAnimationFrame(done));
  await frame().then(frame);
  prototype.fillText = function (text, ...place) {
    const pixels = parseFloat(/[\d.]+px/.exec(this.font));
    if (!card || this.canvas.closest(`[aria-label="${card}"]`)) written.push({ text, pixels });
    fillText.call(this, text, ...place);
  };
  // A key that selects nothing has every view drawn again.
  dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  await frame().then(frame);
  prototype.fillText = fillText;
  return written;
}
