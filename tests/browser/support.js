// Writes pages with the real binary, and opens them in Chromium.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "sandtable-pages-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
let written = 0;

/** Runs a program whose last argument is the page to write, and gives that page's path. */
export function write(program, ...words) {
  const path = join(folder, `${(written += 1)}.html`);
  const { status, stderr, error } = spawnSync(program, [...words, path], { encoding: "utf8" });
  // A run that fails still writes its page.
  if (status !== 0 && status !== 1) throw error ?? new Error(stderr);
  return path;
}

/** The page of `sandtable run`, with each setting given to `--set`. */
export function run(scenario, ...settings) {
  const flags = settings.flatMap((setting) => ["--set", setting]);
  return write(
    process.env.SANDTABLE ?? "target/release/sandtable",
    "run",
    scenario,
    ...flags,
    "--html",
  );
}

export function launch() {
  const name = process.env.CHROMIUM ?? "chromium";
  const executablePath = execFileSync("which", [name], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu"] });
}

/** Opens a page. `complaints` gathers its errors, dialogs and requests for anything but itself. */
export async function open(browser, path, { seconds = 0, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 }, ...options });
  const [address, complaints] = [pathToFileURL(path).href, []];
  page.on("console", (message) => complaints.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => complaints.push(`error: ${error.stack}`));
  page.on("dialog", (dialog) => complaints.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => {
    const url = request.url();
    if (!url.startsWith(address) && !url.startsWith("data:")) complaints.push(`request: ${url}`);
  });
  await page.goto(`${address}#t=${seconds}`);
  await page.locator(".lane-name").first().waitFor();
  await drawn(page);
  return { page, complaints };
}

/** Waits until the page has drawn what was asked of it. */
export function drawn(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}
