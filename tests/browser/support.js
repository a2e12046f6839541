// Writes pages with the real binary, and opens them in Chromium and in Firefox.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium, firefox } from "playwright-core";

export const SANDTABLE = process.env.SANDTABLE ?? "target/release/sandtable";
export const BROWSERS = (process.env.BROWSERS ?? "chromium firefox").split(" ");
const DESKTOP = { width: 1600, height: 900 };
export const PROJECTOR = { width: 1280, height: 720 };

const folder = mkdtempSync(join(tmpdir(), "sandtable-pages-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
/** By command, the path that it wrote. By path, what its command printed. */
const [paths, printed] = [new Map(), new Map()];

/** Runs a program whose last argument is a path to write, only once, and gives that path. */
export function write(program, ...words) {
  const command = JSON.stringify([program, words]);
  if (paths.has(command)) return paths.get(command);
  const path = join(folder, `${paths.size}.html`);
  const ran = spawnSync(program, [...words, path], { encoding: "utf8", maxBuffer: Infinity });
  // A run that fails still writes its page.
  if (ran.status !== 0 && ran.status !== 1) throw ran.error ?? new Error(ran.stderr);
  paths.set(command, path);
  printed.set(path, ran.stdout);
  return path;
}

/** The page of `sandtable run`, with each setting given to `--set`. */
export function run(scenario, ...settings) {
  const flags = settings.flatMap((setting) => ["--set", setting]);
  return write(SANDTABLE, "run", scenario, ...flags, "--json", "--html");
}

/** The report of the `run` that wrote a page. */
export function reportOf(path) {
  return JSON.parse(printed.get(path));
}

/** The page of a lesson's smallest failure. */
export function lesson(number) {
  return join(write(SANDTABLE, "lesson", String(number), "--out"), `lesson-${number}.html`);
}

export function launch(name = "chromium") {
  const find = (program) => execFileSync("which", [program], { encoding: "utf8" }).trim();
  if (name === "chromium") {
    const executablePath = find(process.env.CHROMIUM ?? "chromium");
    return chromium.launch({ executablePath, args: ["--disable-gpu"] });
  }
  // This channel drives a stock Firefox, over WebDriver BiDi. From 1.65 on, Playwright opens every
  // page with `emulation.setMediaFeaturesOverride`, which Firefox ESR 153 does not know.
  const executablePath = find(process.env.FIREFOX ?? "firefox-esr");
  return firefox.launch({ channel: "moz-firefox", executablePath });
}

/** Opens a tab. `complaints` gathers its errors, dialogs and requests for anything but a page. */
export async function newTab(browser) {
  const tab = { page: await browser.newPage(), complaints: [], address: "" };
  const { page, complaints } = tab;
  page.on("console", (message) => complaints.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => complaints.push(`error: ${error.stack}`));
  page.on("dialog", (dialog) => complaints.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => {
    const url = request.url();
    if (url.split("#")[0] !== tab.address && !url.startsWith("data:"))
      complaints.push(`request: ${url}`);
  });
  return tab;
}

let loads = 0;

/** Loads a page afresh. That is far quicker in a used tab than in a new one. */
export async function open(tab, path, { seconds = 0, viewport = DESKTOP } = {}) {
  const { page, complaints } = tab;
  // An address that differed only after its `#` would not be loaded again.
  tab.address = `${pathToFileURL(path).href}?${(loads += 1)}`;
  complaints.length = 0;
  await page.setViewportSize(viewport);
  await page.goto(`${tab.address}#t=${seconds}`);
  await page.waitForFunction(() => document.querySelector(".lane-name"));
  await drawn(page);
}

/** Waits until the page has drawn what was asked of it. */
export function drawn(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}
