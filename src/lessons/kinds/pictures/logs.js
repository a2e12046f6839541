// Each server's log as it is now: a box for each entry, with its term.

import { picture, series } from "sandtable/notebook/lanes.js";

/** @import { Key, Notebook } from "sandtable/notebook/lanes.js" */

/** @type {Key} */
const KEY = [
  ["■", "muted", "an entry, with its term, that this server knows to be committed"],
  ["□", "muted", "one that it does not"],
];

/** @type {(page: import("sandtable/page.js").Page, data: Notebook) => void} */
export default function mount(page, { notes }) {
  const servers = page.run.peers - 1;
  picture(page, "The logs", KEY, (canvas) => {
    const { now } = page.clock;
    const past = notes.filter(({ at }) => at <= now);
    const logs = Array.from({ length: servers }, (_, peer) => {
      const text = past.findLast((it) => it.peer === peer && it.name === "raft/log")?.value ?? "";
      return [...text.matchAll(/term: (\d+)/g)].map(([, term]) => Number(term));
    });
    const elected = past.filter(({ name }) => name === "Elected");
    const { em, width, height } = canvas;
    const [left, gap] = [6.5 * em, height / servers];
    const size = Math.min(2.2 * em, 0.8 * gap);
    const longest = Math.max(...logs.map((log) => log.length));
    const first = Math.max(0, longest - Math.floor((width - left) / size));
    logs.forEach((log, peer) => {
      const y = (peer + 0.5) * gap;
      const won = elected.findLast((it) => it.peer === peer);
      const aside = page.troubles.whyAway(peer, now) || (won ? `won term ${won.value.term}` : "");
      canvas.text(`peer ${peer}`, [0, y - 0.5 * em], { bold: true });
      canvas.text(aside, [0, y + 0.5 * em], { colour: "muted" });
      const committed = past.filter((it) => it.peer === peer && it.name === "Committed");
      log.slice(first).forEach((term, place) => {
        const isCommitted = committed.some(
          ({ value }) => value.place === first + place && value.term === term,
        );
        /** @param {CanvasRenderingContext2D} pen */
        const box = (pen) =>
          pen.roundRect(left + place * size + 2, y - size / 2 + 2, size - 4, size - 4, 4);
        if (isCommitted) canvas.fill(series(term - 1), box);
        canvas.stroke(series(term - 1), 2, box);
        canvas.text(String(term), [left + (place + 0.5) * size, y], {
          colour: isCommitted ? "card" : "ink",
          align: "center",
          bold: true,
        });
      });
    });
    const last = elected.at(-1);
    const rivals = elected.filter((it) => it.value.term === last?.value.term).map((it) => it.peer);
    const headline = last
      ? `Term ${last.value.term} was won by peer ${rivals.join(" and by peer ")}`
      : "Nobody is elected yet";
    return [
      headline,
      `The longest log has ${longest} ${longest === 1 ? "entry" : "entries"}.`,
      first > 0 ? `The first ${first} entries are left out.` : "",
    ];
  });
}
