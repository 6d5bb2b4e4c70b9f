// @ts-check
/* exported element, frameOf */
"use strict";

/**
 * Where a figure's axes end, in its data and as shares of its image.
 * @typedef {{x: [number, number], y: [number, number], across: [number, number], down: [number, number]}} Frame
 */

/**
 * Finds an element that the page is known to have.
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function element(parent, selector, type) {
  const found = parent.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page lacks ${selector}`);
  return found;
}

/**
 * Converts between a figure's data and shares of its image.
 * @param {HTMLElement} image
 */
function frameOf(image) {
  /** @type {Frame} */
  const frame = JSON.parse(image.dataset.frame ?? "");
  /** @type {(from: [number, number], to: [number, number]) => (value: number) => number} */
  const scale = ([a, b], [c, d]) => (value) => c + (d - c) * Math.min(Math.max((value - a) / (b - a), 0), 1);
  return { left: scale(frame.x, frame.across), top: scale(frame.y, frame.down), x: scale(frame.across, frame.x) };
}

/**
 * Shows a pane, if these tabs have it.
 * @param {Element} tabs
 * @param {string} id
 */
function choosePane(tabs, id) {
  const panes = [...tabs.querySelectorAll(":scope > .pane")];
  if (!panes.some((pane) => pane.getAttribute("data-id") === id)) return;
  for (const pane of panes) pane.classList.toggle("away", pane.getAttribute("data-id") !== id);
  for (const button of tabs.querySelectorAll(":scope > .choices > button")) {
    button.setAttribute("aria-pressed", String(button.getAttribute("value") === id));
  }
}

for (const choices of document.querySelectorAll(".choices")) {
  const tabs = /** @type {HTMLElement} */ (choices.parentElement);
  choices.removeAttribute("hidden");
  choosePane(tabs, element(choices, "button", HTMLButtonElement).value);
  for (const button of choices.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      const before = button.getBoundingClientRect().top;
      for (const other of document.querySelectorAll(`.tabs[data-set="${tabs.dataset.set}"]`)) choosePane(other, button.value);
      // Panes further up change height: keep the button under the pointer.
      window.scrollBy(0, button.getBoundingClientRect().top - before);
    });
  }
}

const sectionWatcher = new IntersectionObserver((entries) => {
  for (const entry of entries) {
    document.querySelector(`nav a[href="#${entry.target.id}"]`)?.classList.toggle("here", entry.isIntersecting);
  }
}, { rootMargin: "-15% 0px -84% 0px" });
for (const section of document.querySelectorAll("section")) sectionWatcher.observe(section);

window.addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details.printed:not([open])");
  const toggle = () => { for (const fold of closed) fold.toggleAttribute("open"); };
  toggle();
  window.addEventListener("afterprint", toggle, { once: true });
});
