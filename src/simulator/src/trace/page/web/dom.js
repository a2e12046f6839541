// Builds elements. Text only ever becomes a text node, so nothing from a run is read as markup.

/** @typedef {Record<string, string | number | false | undefined>} Attributes */
/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  return fill(element, children);
}

/**
 * Replaces an element's children, passing over those that are false or missing.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  element.replaceChildren();
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Attributes} attributes
 * @param {() => void} onClick
 * @param {Child[]} children
 */
export function button(attributes, onClick, ...children) {
  const element = html("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", (event) => {
    // After a click with the mouse, the space bar should play rather than click again.
    if (event.detail > 0) element.blur();
    onClick();
  });
  return element;
}

/**
 * A button that shows an outline drawn in a box of 16 by 16.
 * @param {string} label
 * @param {string} outline
 * @param {() => void} onClick
 */
export function iconButton(label, outline, onClick) {
  const icon = svg("svg", { viewBox: "0 0 16 16", class: "icon" }, svg("path", { d: outline }));
  return button({ "aria-label": label, title: label, class: "square" }, onClick, icon);
}

/**
 * A legend.
 * @param {[string, string, string][]} entries each a symbol, its colour's name, and its meaning
 */
export function legend(entries) {
  const items = entries.map(([symbol, colour, meaning]) =>
    html("li", {}, html("b", { style: `color: var(--${colour})` }, symbol), meaning),
  );
  return html("ul", { class: "legend" }, ...items);
}
