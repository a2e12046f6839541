// Tabs for cards that have no room to stand side by side. `layout.css` says when that is.

import { button, html } from "sandtable/dom.js";

/**
 * Gives the row of buttons, and puts the first card in front.
 * @param {Element[]} cards
 */
export function tabs(cards) {
  /** @param {number} front */
  const show = (front) =>
    cards.forEach((card, place) => {
      card.classList.toggle("behind", place !== front);
      buttons[place].setAttribute("aria-pressed", String(place === front));
    });
  const buttons = cards.map((card, place) =>
    button({}, () => show(place), card.getAttribute("aria-label")),
  );
  show(0);
  return html("nav", { class: "tabs" }, ...buttons);
}
