// The story of a failure, and the inside of a peer.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

import { PROJECTOR, SANDTABLE, run } from "./support.js";
import { viewing } from "./viewing.js";

const words = (text) => text.replaceAll(/\s+/g, "");

for (const [name, scenario, safeguard] of [
  ["a violation", "lesson-1", "apply-in-order"],
  ["a stall", "lesson-8", "keep-offering"],
]) {
  const setting = `disable=[${safeguard}]`;
  const { stdout } = spawnSync(SANDTABLE, ["run", scenario, "--set", setting], {
    encoding: "utf8",
  });
  const told = stdout.slice(stdout.indexOf("The story"), stdout.indexOf("With every safeguard"));
  viewing(
    `the story of ${name} is the terminal's, and opens where it shows`,
    () => run(scenario, setting),
    async ({ page, text, texts, click, now }) => {
      assert.ok(told.includes(safeguard));
      assert.equal(words(await text(".story .body")), words(told));
      await click("Jump to it");
      // A stall shows in the state at its time, which the panels must have as the banner does.
      if (name === "a stall") {
        assert.ok((await text(".failure")).includes(`fails at ${(await now()).toFixed(6)} s`));
        await page.locator(".story .evidence button").click();
      }
      const marked = (await texts(".story .evidence")).at(-1);
      assert.ok((await texts(".story .current")).includes(marked));
      assert.ok(Math.abs((await now()) - parseFloat(marked.slice(1))) < 0.001);
    },
    { viewport: PROJECTOR },
  );
}

viewing(
  "a line of the story selects its event, with the state before and after",
  () => run("lesson-1", "disable=[apply-in-order]"),
  async ({ page, text, texts }) => {
    await page.locator(".story button", { hasText: "proposed: " }).last().click();
    assert.match(await text(".inspector .headline"), /timer fires/);
    const [[before], [after]] = [await texts(".state del"), await texts(".state ins")];
    assert.equal(Number(after), Number(before) + 1);
    assert.ok((await texts(".state th")).includes("history"));
  },
);
