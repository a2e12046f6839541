// The map's card: the picture, and in words what one region is doing.

import { Canvas } from "sandtable/canvas.js";
import { fill, html, legend } from "sandtable/dom.js";
import { MapPainter } from "sandtable/map/draw.js";
import { Film } from "sandtable/map/film.js";
import { Regions } from "sandtable/map/regions.js";
import { chooseTints } from "sandtable/map/tints.js";
import { clamp } from "sandtable/search.js";
import { instant } from "sandtable/words.js";

/** @import { MapData, Region } from "sandtable/map/regions.js" */
/** @import { Page } from "sandtable/page.js" */

/** @param {Region} region */
const nameOf = ({ x, y }) => `region ${x},${y}`;

/**
 * @param {Page} page
 * @param {MapData} data
 */
export default function mount(page, data) {
  const [film, history] = [new Film(data.frames, data.wraps), new Regions(data, page.troubles)];
  const { root, tools, body } = page.card("Map");
  root.classList.add("wide");
  const canvas = new Canvas("The world's regions and entities");
  const [summary, status] = [html("span", { class: "aside" }), html("div", { class: "status" })];
  tools.append(summary);
  body.append(canvas.box, html("div", { class: "sidebar" }, status, key(film, data)));

  const [spacing, tints] = [film.spacing(), chooseTints(data)];
  /** @type {import("sandtable/map/draw.js").Lens} */
  let lens = { zoom: 1, centre: [0.5, 0.5] };
  canvas.element.title = "Click to follow a region; turn the wheel to zoom";
  canvas.element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const factor = 1.25 ** clamp(-event.deltaY / 50, -1, 1);
      lens = new MapPainter(canvas, data, lens).zoomed(lens, factor, canvas.pointOf(event));
      page.redraw();
    },
    { passive: false },
  );
  canvas.element.style.cursor = "pointer";
  canvas.element.addEventListener("click", (event) => {
    const [painter, point] = [new MapPainter(canvas, data, lens), canvas.pointOf(event)];
    const region = history.at(page.clock.now)[painter.indexAt(point)];
    // The lab makes an order of it.
    if (region) dispatchEvent(new CustomEvent("point", { detail: painter.sharesAt(point) }));
    page.focus = region && nameOf(region) !== page.focus ? nameOf(region) : "";
    page.redraw();
  });

  page.onDraw(() => {
    if (!canvas.begin()) return;
    const { now } = page.clock;
    const [regions, painter] = [history.at(now), new MapPainter(canvas, data, lens)];
    const slowest = regions.reduce((one, other) => (other.step < one.step ? other : one));
    const newest = regions.reduce((step, region) => Math.max(step, region.step), 0);
    const picked = regions.find((region) => nameOf(region) === page.focus);
    const wait = history.wait(picked ?? slowest, now);

    /** @type {(share: number, count: number) => number} */
    const line = (share, count) => Math.min(count - 1, Math.floor(share * count));
    regions.forEach((region) => painter.ground(region, now, tints));
    const entities = film.entities(
      newest,
      ({ x, y }) => regions[line(x, data.columns) * data.rows + line(y, data.rows)].step,
    );
    painter.entities(entities, spacing);
    regions.forEach((region) => painter.label(region));
    regions.forEach((region) => painter.handovers(region, regions));
    const views = new Map(
      data.cameras.filter(([at]) => at <= now).map(([, peer, view]) => [peer, view]),
    );
    views.forEach((view, peer) => page.troubles.whyAway(peer, now) || painter.camera(peer, view));
    if (typeof wait?.blamed === "number") painter.outline(regions[wait.blamed], "bad", [5, 3]);
    if (picked || !page.clock.isPlaying) painter.outline(picked ?? slowest, "ink");
    painter.axes();

    const oldest = slowest.step;
    summary.textContent = `${oldest === newest ? `step ${newest}` : `steps ${oldest} to ${newest}`} of ${data.steps}`;
    fill(status, describe(picked ?? slowest, wait, picked !== undefined));
  });
}

/**
 * @param {Region} region
 * @param {ReturnType<Regions["wait"]>} wait
 * @param {boolean} isPicked
 */
function describe(region, wait, isPicked) {
  const { step, computing, last } = region;
  const left = (last?.handovers ?? []).reduce((sum, [, count]) => sum + count, 0);
  return [
    html("h3", {}, isPicked ? "Picked" : "Furthest behind"),
    html("p", { class: "headline" }, `${nameOf(region)} at step ${step}`),
    html("p", { class: "wait" }, wait?.sentence ?? "Its waits here were brief, and were left out."),
    html(
      "p",
      { class: "aside" },
      wait && `Since ${instant(wait.since, 3)}. `,
      computing && `Peer ${computing.peer} is computing step ${computing.step}. `,
      left > 0 && `Step ${step} handed over ${left}.`,
    ),
  ];
}

/**
 * @param {Film} film
 * @param {MapData} data
 */
function key(film, { cameras, legend: names }) {
  const teams = [...new Set([...names.keys(), ...film.teams()])].sort();
  /** @type {Parameters<typeof legend>[0]} */
  const entries = teams.map((team) => [
    "●▲■◆"[team],
    `team-${team}`,
    names[team] ?? (teams.length > 1 ? `team ${team}` : "entity"),
  ]);
  entries.push(
    ["◤", "ink", "master"],
    ["◢", "ink", "step"],
    ["▬", "ink", "computing"],
    ["➔", "ink", "handover"],
  );
  entries.push(["▨", "muted", "no master"], ["⬚", "bad", "waited for"]);
  if (cameras.length > 0) entries.push(["▢", "series-5", "a peer's camera"]);
  return legend(entries);
}
