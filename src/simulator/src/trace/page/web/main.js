// Reads the embedded run, and puts the views together.

import { mountDiagram } from "sandtable/diagram/view.js";
import { html } from "sandtable/dom.js";
import { header } from "sandtable/header.js";
import { mountInspector } from "sandtable/inspector.js";
import { Page } from "sandtable/page.js";
import { mountStory } from "sandtable/story.js";
import { tabs } from "sandtable/tabs.js";
import { transport } from "sandtable/transport.js";
import { mountUsage } from "sandtable/usage.js";

/** As `FORMAT` in `mod.rs`. */
const FORMAT = 1;

/**
 * A panel that fails says so in its place, and the rest of the page still works.
 * @param {Page} page
 */
async function mountPanels(page) {
  for (const { name, data } of page.run.panels) {
    try {
      (await import(`sandtable/${name}/panel.js`)).default(page, data);
    } catch (error) {
      console.error(error);
      page.card(name).body.append(html("p", {}, `This panel failed: ${error}`));
    }
  }
}

/** @param {import("sandtable/page.js").Run} run */
async function show(run) {
  const page = new Page(run);
  document.title = `${run.title} · Sandtable`;
  await mountPanels(page);
  mountUsage(page);
  mountDiagram(page);
  mountStory(page);
  mountInspector(page);
  const { panels, events } = page.shelves;
  if (run.panels.length) panels.prepend(tabs([...panels.children]));
  const main = run.panels.length
    ? html("main", {}, panels, events)
    : html("main", { class: "plain" }, events, panels);
  document.body.append(header(page), main, transport(page));

  page.clock.slowIn(page.troubles.aftermaths(run.end));
  const followAddress = () => {
    const seconds = Number(new URLSearchParams(location.hash.slice(1)).get("t"));
    page.clock.set(seconds * 1e9 || 0);
  };
  addEventListener("hashchange", followAddress);
  followAddress();
  // The lab shows this page in a frame, and they tell each other of the time.
  addEventListener("seek", (event) => page.clock.set(/** @type {CustomEvent} */ (event).detail));
  page.clock.listen(() => dispatchEvent(new CustomEvent("time", { detail: page.clock.now })));
}

const run = JSON.parse(document.getElementById("run")?.textContent ?? "{}");
if (run.format === FORMAT) await show(run);
else
  document.body.append(`This page reads format ${FORMAT}, and its data has format ${run.format}.`);
