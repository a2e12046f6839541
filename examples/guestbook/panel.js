// The guestbook as it stands at the clock's time.

import { fill, html } from "sandtable/dom.js";

/**
 * @param {import("sandtable/page.js").Page} page
 * @param {[time: number, greeting: string][]} entries
 */
export default function mount(page, entries) {
  const { body } = page.card("Guestbook");
  page.onDraw(() => {
    const signed = entries.filter(([time]) => time <= page.clock.now);
    fill(body, [html("ol", {}, ...signed.map(([, greeting]) => html("li", {}, greeting)))]);
  });
}
