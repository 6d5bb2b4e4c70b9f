// @ts-check
// The threshold explorer. It computes nothing but alerts for a number of beds: all else is looked up.
"use strict";

/**
 * A threshold: its wording, its place on the curve, alerts per bed and shift with their interval,
 * and each further tile's value and interval, divided by "|".
 * @typedef {[string, number | null, number | null, (number | null)[], string]} OperatingPoint
 * @typedef {{name: string, note: string, curve: number, frozen: number, points: OperatingPoint[]}} ExploredSystem
 * @typedef {{name: string, first: number, systems: ExploredSystem[]}} ExploredSite
 */

/** @param {HTMLFormElement} form */
function startExplorer(form) {
  /** @type {{sites: ExploredSite[]}} */
  const { sites } = JSON.parse(element(form, "script", HTMLScriptElement).text);
  const siteList = element(form, "[name=site]", HTMLSelectElement);
  const systemList = element(form, "[name=system]", HTMLSelectElement);
  const slider = element(form, "[name=point]", HTMLInputElement);
  const beds = element(form, "[name=beds]", HTMLInputElement);
  const reset = element(form, "[name=reset]", HTMLButtonElement);
  const curves = [...form.querySelectorAll("figure")];
  const site = () => sites[siteList.selectedIndex];
  const system = () => site().systems[systemList.selectedIndex];

  function show() {
    const [wording, x, y, perBed, others] = system().points[slider.valueAsNumber];
    element(form, "[name=threshold]", HTMLOutputElement).value = wording;
    slider.setAttribute("aria-valuetext", wording);
    element(form, "#explorer-note", HTMLElement).textContent = system().note;

    const [alerts, ...interval] = perBed.map((rate) =>
      rate === null || !beds.validity.valid ? "–" : (rate * beds.valueAsNumber).toFixed(1));
    const texts = [alerts, interval.join(" to "), ...others.split("|")];
    form.querySelectorAll("dd > *").forEach((part, i) => { part.textContent = texts[i]; });

    curves.forEach((curve, i) => { curve.hidden = i !== system().curve; });
    const image = curves[system().curve]?.querySelector("[data-frame]");
    if (image instanceof HTMLElement) {
      const frame = frameOf(image);
      const cursor = element(image, ".cursor", HTMLElement);
      cursor.hidden = x === null || y === null;
      cursor.style.left = `${100 * frame.left(x ?? 0)}%`;
      cursor.style.top = `${100 * frame.top(y ?? 0)}%`;
    }
  }

  function chooseSystem() {
    const { points, frozen } = system();
    slider.max = String(points.length - 1);
    slider.valueAsNumber = frozen < 0 ? Math.floor(points.length / 2) : frozen;
    reset.hidden = frozen < 0;
    show();
  }

  function chooseSite() {
    const kept = site().systems.findIndex(({ name }) => name === systemList.value);
    systemList.replaceChildren(...site().systems.map(({ name }) => new Option(name, name)));
    systemList.selectedIndex = kept < 0 ? site().first : kept;
    chooseSystem();
  }

  siteList.replaceChildren(...sites.map(({ name }) => new Option(name, name)));
  siteList.addEventListener("change", chooseSite);
  systemList.addEventListener("change", chooseSystem);
  reset.addEventListener("click", chooseSystem);
  slider.addEventListener("input", show);
  beds.addEventListener("input", show);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
  chooseSite();
}

for (const form of document.forms) if (form.id === "explorer-form") startExplorer(form);
