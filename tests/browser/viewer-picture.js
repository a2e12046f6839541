// Makes the README's picture: see "Working on the page" in docs/viewer.md.
// It needs pngquant, which cuts the colours to 256 and the file to a third.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

import { drawn, launch, newTab, open, run } from "./support.js";

const CRASH = 300;

const path = run(
  "battle",
  `fault=[{at=${CRASH}s,do=crash,master_of=[3,4],for=150s}]`,
  "network.latency=10ms..60ms",
);
const browser = await launch();
const tab = await newTab(browser);
const { page } = tab;
await open(tab, path, {
  seconds: CRASH + 1,
  viewport: { width: 1600, height: 960 },
});
await page.getByLabel("What the ring shows").selectOption("region 3,4");
await page
  .locator(".message.deliver.past", { hasText: "gets Forward::State" })
  .last()
  .locator(".head")
  .click({ force: true });
await page.mouse.move(0, 0);
await drawn(page);
const input = await page.screenshot();
await browser.close();
writeFileSync("docs/viewer.png", execFileSync("pngquant", ["--nofs", "--strip", "-"], { input }));
