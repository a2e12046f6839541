// Each comment with its vector clock, and how the others stand to the latest.

import { lanesPicture } from "sandtable/notebook/lanes.js";

/** @import { Key, Note, Notebook } from "sandtable/notebook/lanes.js" */

/** @type {Key} */
const KEY = [
  ["◉", "ink", "the latest comment"],
  ["●", "series-0", "before it"],
  ["■", "series-1", "concurrent"],
  ["○", "series-2", "after it"],
  ["→", "muted", "shown there"],
];

/** @param {[number, number]} name */
const spell = ([author, number]) => String.fromCharCode(97 + author) + number;
/** @type {(one: Note, other: Note) => boolean} */
const precedes = (one, other) =>
  one.value.vector.every(
    (/** @type {number} */ count, /** @type {number} */ peer) => count <= other.value.vector[peer],
  );

/** @type {(page: import("sandtable/page.js").Page, data: Notebook) => void} */
export default function mount(page, { notes }) {
  const posts = notes.filter(({ name }) => name === "Posted");
  const byName = new Map(posts.map((post) => [spell(post.value.name), post]));
  lanesPicture(page, "What is concurrent", KEY, notes.at(-1)?.at, 1, (lanes) => {
    const { canvas } = lanes;
    const latest = posts.findLast(({ at }) => at <= lanes.now) ?? posts[0];
    if (!latest) return ["Nobody has posted."];
    for (const { at, peer, value } of notes.filter(({ name }) => name === "Shown")) {
      const post = byName.get(spell(value));
      if (!post || post.peer === peer) continue;
      const message = { from: post.peer, to: peer, sent: post.at, arrived: at, body: null };
      lanes.arrow(message, post === latest ? "ink" : "faint", post === latest ? 2 : 1);
    }
    const concurrent = posts.filter((it) => !precedes(it, latest) && !precedes(latest, it));
    for (const post of posts) {
      const [x, y] = lanes.at(post.at, post.peer);
      const colour = post === latest ? "ink" : precedes(post, latest) ? "series-0" : "series-2";
      if (concurrent.includes(post))
        canvas.fill("series-1", (pen) => pen.rect(x - 6, y - 6, 12, 12));
      else canvas.dot(colour, [x, y], 6);
      if (post === latest) canvas.stroke("ink", 2, (pen) => pen.arc(x, y, 9, 0, 7));
      else if (precedes(latest, post)) canvas.dot("card", [x, y], 3.5);
      const { name, vector } = post.value;
      const side = (name[1] % 2 ? -1.2 : 1.2) * canvas.em;
      canvas.text(
        `${spell(name)} [${vector}]`,
        [Math.max(x, lanes.left + 1.8 * canvas.em), y + side],
        {
          align: "center",
          halo: true,
          bold: post === latest,
        },
      );
    }
    const { name, vector, lamport } = latest.value;
    const others = concurrent.map(({ value }) => `${spell(value.name)} (Lamport ${value.lamport})`);
    return [
      `${spell(name)}: vector [${vector}], Lamport ${lamport}`,
      `Concurrent with ${others.join(", ") || "nothing"}`,
    ];
  });
}
