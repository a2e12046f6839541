// The run's events, unpacked and linked to their causes.

/** In the order of `Kind` in `trace/log/row.rs`. */
const KINDS = /** @type {const} */ ([
  "start",
  "call",
  "timer",
  "send",
  "deliver",
  "drop",
  "observe",
  "compute",
  "life",
  "read",
  "write",
  "sync",
  "lost-write",
  "state",
]);
const NUMBERS_PER_ROW = 9;
/** How many types of message have a colour of their own. */
const COLOURS = 6;

/**
 * @typedef {object} Row
 * @property {number} index its place among the rows that were kept
 * @property {number} serial its place among all rows
 * @property {number} at
 * @property {typeof KINDS[number]} kind
 * @property {number} peer -1 for the test
 * @property {number} other a message's other end
 * @property {Row | undefined} cause
 * @property {boolean} causeLeftOut
 * @property {Row[]} effects
 * @property {string} label
 * @property {string} text
 * @property {number} size a message's bytes, a computation's length, or the number of a life or a state
 * @property {Message} [message]
 *
 * @typedef {object} Message one copy of a message
 * @property {number} from
 * @property {number} to
 * @property {Row} first its send, unless that was left out
 * @property {Row} [landing] its delivery or its drop
 * @property {Type[]} types of the messages that travel in it
 *
 * @typedef {{ path: string, name: string, count: number, colour: string }} Type
 * @typedef {{ path: string, before: string, after: string }} Field
 * @typedef {{ rows: number[], texts: string[], states: number[][], thinned: [number, number][] }} LogData
 */

export class Log {
  #data;

  /** @param {LogData} data */
  constructor(data) {
    this.#data = data;
    this.bySerial = unpack(data);
    this.rows = [...this.bySerial.values()];
    /** The stretches of time of which only a sample was kept. */
    this.thinned = data.thinned;
    /** @type {Map<string, Type>} */
    const types = new Map();
    /** @type {Message[]} */
    this.messages = [];
    for (const row of this.rows) this.#link(row, types);
    this.messages.sort((one, other) => one.first.index - other.first.index);
    this.types = [...types.values()].sort((one, other) => other.count - one.count);
    this.types.forEach((type, rank) => {
      type.name ||= shortName(type.path, this.types);
      type.colour = rank < COLOURS ? `series-${rank}` : "muted";
    });
  }

  /**
   * The state of a handler's peer before it and after it, if that is known.
   * @param {Row} row
   * @returns {Field[] | undefined}
   */
  stateAround(row) {
    const { states, texts } = this.#data;
    const state = row.effects.find((it) => it.kind === "state");
    if (!state) return undefined;
    const table = states[state.size].map((place) => texts[place]);
    return Array.from({ length: table.length / 3 }, (_, place) => {
      const [path, before, after] = table.slice(3 * place, 3 * place + 3);
      return { path, before, after };
    });
  }

  /**
   * @param {Row} row
   * @param {Map<string, Type>} types
   */
  #link(row, types) {
    if (row.kind !== "send" && row.kind !== "deliver" && row.kind !== "drop") return;
    const sent = row.kind === "send" ? undefined : row.cause?.message;
    if (sent && !sent.landing) {
      [sent.landing, row.message] = [row, sent];
      return;
    }
    const first = sent?.first ?? row;
    const inside = [...new Set(first.label.split(" + "))].map((path) => {
      // `Propose(Add(1))` is a `Propose`, where `Data { body: Hello }` is a `Hello`.
      const name =
        path.includes("::") && first.text.startsWith(path.replace("::", "(")) ? path : "";
      const type = types.get(path) ?? { path, name, count: 0, colour: "" };
      types.set(path, type);
      type.count += 1;
      return type;
    });
    row.message =
      row.kind === "send"
        ? { from: row.peer, to: row.other, first, types: inside }
        : { from: row.other, to: row.peer, first, landing: row, types: inside };
    this.messages.push(row.message);
  }
}

/** @param {LogData} data */
function unpack({ rows: numbers, texts }) {
  /** @type {Map<number, Row>} */
  const rows = new Map();
  let [serial, at] = [0, 0];
  for (let start = 0; start < numbers.length; start += NUMBERS_PER_ROW) {
    const fields = numbers.slice(start, start + NUMBERS_PER_ROW);
    const [skip, wait, kind, peer, other, back, label, text, size] = fields;
    serial += skip;
    at += wait;
    const cause = rows.get(serial - back);
    /** @type {Row} */
    const row = {
      index: rows.size,
      serial,
      at,
      kind: KINDS[kind],
      peer: peer - 1,
      other: other - 1,
      cause,
      causeLeftOut: back > 0 && !cause,
      effects: [],
      label: texts[label],
      text: texts[text],
      size,
    };
    cause?.effects.push(row);
    rows.set(serial, row);
  }
  return rows;
}

/**
 * As little of the end of a path as tells it from the others.
 * @param {string} path
 * @param {Type[]} types
 */
function shortName(path, types) {
  const parts = path.split("::");
  for (let count = 1; count < parts.length; count += 1) {
    const name = parts.slice(-count).join("::");
    if (!types.some((it) => it.path !== path && `::${it.path}`.endsWith(`::${name}`))) return name;
  }
  return path || "message";
}

/** @param {Message} message */
export function nameOf({ types }) {
  return types.map((type) => type.name).join(" + ");
}

/** @param {Row} row */
export function isHandler({ kind }) {
  return kind === "start" || kind === "call" || kind === "timer" || kind === "deliver";
}

/**
 * The handlers that led to a row, the nearest first.
 * @param {Row} row
 * @param {number} most
 */
export function causesOf(row, most) {
  const causes = [];
  let oldest = row;
  while (oldest.cause && causes.length < most) {
    const effect = oldest;
    oldest = oldest.cause;
    // A timer that sets itself again would crowd out all that came before it.
    const repeats =
      oldest.kind === "timer" && effect.kind === "timer" && oldest.text === effect.text;
    if (isHandler(oldest) && !repeats) causes.push(oldest);
  }
  return { causes, oldest };
}
