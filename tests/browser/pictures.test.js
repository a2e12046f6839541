// Each later lesson's picture tells its idea, at a moment that shows it.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { PROJECTOR, launch, newTab, open, run } from "./support.js";

const browser = await launch();
const tab = await newTab(browser);
after(() => browser.close());

for (const [number, seconds, words] of [
  [11, 0.3, /vector \[\d,\d,\d\], Lamport \d.*Concurrent with [abc]\d/],
  [12, 0.9, /Peer 1 is 30.0 ms slow, and claims ±40.0 ms.*Peer 2 is 0.0 ms/],
  [13, 0.4, /2 peers think that they hold the lock.*token 1.*token 3/],
  [14, 1.2, /Peers 1 and 3 lead at once/],
  [15, 0.9, /Snapshot 0 holds 3000/],
  [16, 0.5, /In doubt: peer 2$/],
  [17, 1.9, /Term 2 was won by peer 1.*longest log has 5 entries/],
  [18, 0.5, /Ahead of the inputs.*Peer 0 shows frame 25/],
]) {
  test(`the picture of lesson ${number}`, async () => {
    await open(tab, run(`lesson-${number}`), { seconds, viewport: PROJECTOR });
    assert.match(await tab.page.locator(".panels .status").first().textContent(), words);
    assert.deepEqual(tab.complaints, []);
  });
}
