// The parts of the lab's side. Each is made afresh from the server's answer.

import { button, html } from "sandtable/dom.js";

/**
 * @typedef {(request: unknown) => void} Act
 *
 * @typedef {object} Pending
 * @property {object} slot
 * @property {number} due
 * @property {string} words
 * @property {boolean} is_open
 * @property {boolean} is_normal
 * @property {boolean} is_on_network
 * @property {boolean} is_overtaken
 *
 * @typedef {object} Branch
 * @property {string} outcome
 * @property {string | null} failure
 * @property {string} fingerprint
 * @property {number} faults
 * @property {[number, string][]} moves each with its step
 * @property {boolean} meets_challenge
 *
 * @typedef {object} Comparison
 * @property {number[]} branches
 * @property {string[]} shared
 * @property {string[][]} lines
 * @property {boolean} is_cut_short
 * @property {[number, string, string | null][]} states
 *
 * @typedef {object} View
 * @property {string} title
 * @property {{ task: string, breaks: string, moves: number } | null} challenge
 * @property {string[]} verbs
 * @property {Branch[]} branches
 * @property {number} current
 * @property {number} step
 * @property {number} steps
 * @property {number} now
 * @property {{ pending: Pending[], unlisted: number, can_crash: boolean[], clickers: number } | null} glimpse
 * @property {string[]} latest
 * @property {[number, string][]} states
 * @property {string[]} faults
 * @property {Comparison} [comparison]
 * @property {{ file: string, command: string, test: string | null }} [saved]
 */

/** What the reader has chosen, which outlives each redrawing. */
export const settings = { peer: 0, player: 0, millis: 500 };

/** @param {number} time */
const seconds = (time) => `${(time / 1e9).toFixed(3)} s`;
/** @type {(count: number, thing: string) => string} */
const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;
/** @param {number} number */
const nameOf = (number) => (number === 0 ? "Original" : `Branch ${number}`);

/**
 * @param {string} title
 * @param {import("sandtable/dom.js").Child[]} children
 */
function card(title, ...children) {
  return html("section", { "aria-label": title }, html("h2", {}, title), ...children);
}

/**
 * The server puts code between backticks.
 * @param {string} words
 */
function prose(words) {
  return words.split("`").map((part, place) => (place % 2 ? html("code", {}, part) : part));
}

/** @param {Branch} branch */
function verdict({ outcome }) {
  return html("span", { class: `verdict ${outcome === "pass" ? "good" : "bad"}` }, outcome);
}

/**
 * @param {keyof typeof settings} name
 * @param {string} label
 * @param {number} most
 * @param {() => void} [changed]
 */
function number(name, label, most, changed) {
  const input = html("input", { type: "number", min: 0, max: most, "aria-label": label });
  input.value = String((settings[name] = Math.min(settings[name], most)));
  input.addEventListener("input", () => {
    settings[name] = Math.max(0, Math.min(most, Math.round(Number(input.value))));
    changed?.();
  });
  return input;
}

/** @param {View} view */
export function challenge({ challenge, branches, current }) {
  if (!challenge) return undefined;
  const { moves, meets_challenge: isMet } = branches[current];
  const used = `${moves.length} of ${counted(challenge.moves, "move")}`;
  const status = isMet
    ? `Challenge met, with ${counted(moves.length, "move")}.`
    : `Not met yet; ${used} made.${moves.length >= challenge.moves ? " Go back, and try another." : ""}`;
  return html(
    "div",
    { class: isMet ? "challenge met" : "challenge" },
    html("p", {}, ...prose(challenge.task)),
    html("p", { role: "status" }, status),
  );
}

/** @param {View} view */
export function position({ step, steps, now, branches, current }) {
  const where = `After ${step - 1} of ${counted(steps - 1, "step")}, at ${seconds(now)}. It will end as:`;
  return html(
    "div",
    { class: "row position" },
    html("span", { class: "aside" }, where),
    verdict(branches[current]),
  );
}

/** @type {(view: View, act: Act) => HTMLElement} */
export function pending({ glimpse, verbs, step, latest }, act) {
  const last = html(
    "p",
    { class: "aside" },
    latest.length > 0 && `Last: ${latest.at(-1)?.replace(/^\S+\s+/, "")}`,
  );
  if (!glimpse)
    return card("What can come next", last, html("p", {}, "No step is left in which to move."));
  /** @param {Pending} event */
  const rank = (event) => (event.is_normal ? 0 : event.is_overtaken ? 2 : 1);
  const inOrder = glimpse.pending.toSorted((one, other) => rank(one) - rank(other));
  const items = inOrder.map(
    ({ slot, due, words, is_open, is_normal, is_on_network, is_overtaken }) => {
      /** @type {(verb: string, label: string, request: () => unknown) => HTMLElement | false} */
      const offer = (verb, label, request) =>
        is_open &&
        verbs.includes(verb) &&
        (is_on_network || verb === "next") &&
        button({}, () => act(request()), label);
      return html(
        "li",
        { class: is_normal ? "normal" : !is_open && "later" },
        html("p", {}, ...prose(words)),
        html(
          "div",
          { class: "row" },
          html("time", {}, seconds(due)),
          offer("next", "Next", () => (is_normal ? { go: step + 1 } : { move: { take: slot } })),
          offer("drop", "Drop", () => ({ move: { lose: slot } })),
          offer("delay", "Delay", () => ({
            move: { delay: { slot, millis: Math.max(1, settings.millis) } },
          })),
          offer("repeat", "Repeat", () => ({ move: { repeat: slot } })),
          html(
            "span",
            { class: "aside" },
            is_normal
              ? "Step takes this"
              : is_open
                ? is_overtaken && "overtaken"
                : "must wait its turn",
          ),
        ),
      );
    },
  );
  const more =
    glimpse.unlisted > 0 && html("li", { class: "later" }, `and ${glimpse.unlisted} later ones`);
  return card("What can come next", last, html("ul", { class: "pending" }, ...items, more));
}

/** @type {(view: View, act: Act) => HTMLElement | undefined} */
export function peers({ glimpse, verbs }, act) {
  const isTimed = verbs.includes("delay") || verbs.includes("cut");
  const hasPeers = verbs.includes("crash") || verbs.includes("cut");
  if (!glimpse || !(isTimed || hasPeers)) return undefined;
  /** @type {(verb: string, label: string, then: string) => HTMLButtonElement | false} */
  const crash = (verb, label, then) =>
    verbs.includes(verb) &&
    button({}, () => act({ move: { crash: { peer: settings.peer, then } } }), label);
  const crashes = [
    crash("crash", "Crash", "restarts"),
    crash("crash-for-good", "For good", "never"),
  ];
  const enable = () =>
    crashes.forEach((it) => it && (it.disabled = !glimpse.can_crash[settings.peer]));
  const peer = number("peer", "Peer", glimpse.can_crash.length - 1, enable);
  const cut = () =>
    act({ move: { cut: { peer: settings.peer, millis: Math.max(1, settings.millis) } } });
  enable();
  return card(
    "Other moves",
    hasPeers &&
      html(
        "div",
        { class: "row" },
        "Peer",
        peer,
        ...crashes,
        verbs.includes("cut") && button({}, cut, "Cut off"),
      ),
    isTimed &&
      html(
        "div",
        { class: "row" },
        `A delay ${verbs.includes("cut") ? "or a cut " : ""}lasts`,
        number("millis", "Milliseconds", 3_600_000),
        "ms",
      ),
    glimpse.clickers > 0 &&
      html(
        "div",
        { class: "row" },
        "A click on the map is an order of player",
        number("player", "Player", glimpse.clickers - 1),
      ),
  );
}

/** @type {(view: View, act: Act) => HTMLElement} */
export function branches({ branches, current }, act) {
  const items = branches.map((branch, number) => {
    const isCurrent = number === current;
    const moves = branch.moves.map(([step, words]) =>
      html(
        "div",
        { class: "row" },
        html("p", {}, ...prose(words)),
        button({}, () => act({ go: step }), "Go back to it"),
      ),
    );
    return html(
      "li",
      {},
      html(
        "div",
        { class: "row" },
        button(
          { "aria-pressed": String(isCurrent) },
          () => act({ switch: number }),
          nameOf(number),
        ),
        verdict(branch),
        html(
          "span",
          { class: "aside" },
          `${counted(moves.length, "move")}, ${counted(branch.faults, "fault")}`,
        ),
        !isCurrent && button({}, () => act({ compare: number }), "Compare"),
      ),
      ...(isCurrent ? moves : []),
    );
  });
  return card("Branches", html("ul", {}, ...items));
}

/** @type {(view: View, act: Act) => HTMLElement | false} */
export function faults({ faults }, act) {
  const items = faults.map((words, place) =>
    html(
      "li",
      { class: "row" },
      html("p", {}, words),
      button({}, () => act({ remove: place }), "Remove"),
    ),
  );
  return items.length > 0 && card("Faults", html("ul", {}, ...items));
}

/** @param {View} view */
export function states({ states }) {
  const items = states.map(([peer, state]) =>
    html("li", {}, `peer ${peer} `, html("code", {}, state)),
  );
  return items.length > 0 && card("The peers now", html("ul", {}, ...items));
}

/**
 * A dialog's title, and its content.
 * @param {View} view
 */
export function comparison({ comparison, branches }) {
  if (!comparison) return undefined;
  const { shared, lines, states, is_cut_short: isCutShort } = comparison;
  /** @type {(tag: "td" | "th", cells: import("sandtable/dom.js").Child[][]) => HTMLElement} */
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, ...cell)));
  /** @param {string} text */
  const across = (text) => html("tr", {}, html("td", { colspan: 2 }, text));
  const length = Math.max(...lines.map((it) => it.length));
  const table = html(
    "table",
    {},
    row(
      "th",
      comparison.branches.map((number) => [`${nameOf(number)} `, verdict(branches[number])]),
    ),
    row(
      "td",
      comparison.branches.map((number) => prose(branches[number].failure ?? "Every check passes.")),
    ),
    ...states.map(([peer, ...ends]) =>
      row(
        "td",
        ends.map((end) => [`peer ${peer} ends as `, html("code", {}, end ?? "nothing")]),
      ),
    ),
    ...shared.map(across),
    length === 0 &&
      across(isCutShort ? "They are alike as far as the lab compares them." : "They are alike."),
    ...Array.from({ length }, (_, place) =>
      row(
        "td",
        lines.map((it) => [it[place]]),
      ),
    ),
  );
  return ["Where the branches part", table];
}

/** @param {View} view */
export function saved({ saved }) {
  if (!saved) return undefined;
  return [
    "Saved",
    html(
      "p",
      {},
      "The branch is in ",
      html("code", { class: "file" }, saved.file),
      ". Run it again with:",
    ),
    html("pre", {}, saved.command),
    html("p", {}, saved.test ? "Or keep it as a test:" : "It is too large to paste into a test."),
    saved.test && html("pre", { class: "test" }, saved.test),
  ];
}
