// The frames that each player has shown: which are final, which guessed, and which played again.

import { picture } from "sandtable/notebook/lanes.js";

/** @import { Key, Notebook } from "sandtable/notebook/lanes.js" */

/** @type {Key} */
const KEY = [
  ["■", "series-0", "final"],
  ["□", "series-1", "shown on a guess"],
  ["↺", "bad", "played again, so many times"],
];
const MOST_PLAYERS = 8;

/** @type {(page: import("sandtable/page.js").Page, data: Notebook) => void} */
export default function mount(page, { notes }) {
  picture(page, "The frames", KEY, (canvas) => {
    const past = notes.filter(({ at }) => at <= page.clock.now);
    const players = Array.from({ length: Math.min(page.run.peers, MOST_PLAYERS) }, (_, peer) => {
      /** @param {string} name */
      const own = (name) =>
        past.filter((it) => it.peer === peer && it.name === name).map((it) => it.value);
      const final = own("Played").at(-1)?.frame ?? 0;
      return {
        final,
        shown: Math.max(final, own("Guessed").at(-1)?.frame ?? 0),
        rollbacks: own("RolledBack"),
      };
    });
    const { em, width, height } = canvas;
    const [left, gap, size] = [4 * em, height / players.length, 1.8 * em];
    const first = Math.max(
      1,
      ...players.map(({ shown }) => shown + 1 - Math.floor((width - left) / size)),
    );
    players.forEach(({ final, shown, rollbacks }, peer) => {
      const y = (peer + 0.4) * gap;
      canvas.text(`peer ${peer}`, [0, y], { bold: true });
      for (let frame = first; frame <= shown; frame += 1) {
        const x = left + (frame - first + 0.5) * size;
        /** @param {CanvasRenderingContext2D} pen */
        const box = (pen) =>
          pen.roundRect(x - size / 2 + 2, y - size / 2 + 2, size - 4, size - 4, 4);
        if (frame <= final) canvas.fill("series-0", box);
        else canvas.stroke("series-1", 2, box);
        canvas.text(String(frame % 100), [x, y], {
          colour: frame <= final ? "card" : "ink",
          align: "center",
        });
        const again = rollbacks.filter(
          (it) => it.frame <= frame && frame < it.frame + it.frames,
        ).length;
        if (again > 0)
          canvas.text(`↺${again}`, [x, y + 0.8 * size], { colour: "bad", align: "center" });
      }
    });
    const lines = players.map(
      ({ final, shown }, peer) => `Peer ${peer} shows frame ${shown}, and is sure of ${final}.`,
    );
    return [
      players.some((it) => it.shown > it.final) ? "Ahead of the inputs" : "Nothing is guessed",
      ...lines,
    ];
  });
}
