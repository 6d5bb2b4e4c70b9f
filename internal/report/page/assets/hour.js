// @ts-check
// The hour picker of one stay's page. It looks up what drove the score.
"use strict";

/**
 * A driver: its place in the list of features, its value and effect as text, and its bar from −1 to 1.
 * @typedef {[number, string, string, number]} Driver
 * @typedef {{status: string, drivers: Driver[] | null}} Hour
 */

/**
 * @param {string} label
 * @param {Driver} driver
 */
function driverRow(label, [, value, effect, length]) {
  const row = document.createElement("tr");
  row.insertCell().textContent = value === "" ? label : `${label}: ${value}`;
  Object.assign(row.insertCell(), { className: "n", textContent: effect });
  const bar = Object.assign(document.createElement("i"), { className: length > 0 ? "up" : "" });
  bar.style.width = `${50 * Math.abs(length)}%`;
  bar.style.marginLeft = `${50 + 50 * Math.min(length, 0)}%`;
  Object.assign(row.insertCell(), { className: "push" }).append(bar);
  return row;
}

/** @param {HTMLFormElement} form */
function startHourPicker(form) {
  /** @type {{first: number, alerts: number[] | null, features: string[], hours: Hour[]}} */
  const stay = JSON.parse(element(form, "script", HTMLScriptElement).text);
  const slider = element(form, "[name=hour]", HTMLInputElement);
  const previous = element(form, "[name=previous]", HTMLButtonElement);
  const next = element(form, "[name=next]", HTMLButtonElement);
  const image = element(form, "[data-frame]", HTMLElement);
  const cursor = element(image, ".cursor", HTMLElement);
  const frame = frameOf(image);

  /**
   * @param {HTMLButtonElement} button
   * @param {number | undefined} hour
   */
  const aim = (button, hour) => Object.assign(button, { value: String(hour), disabled: hour === undefined });

  /** @param {number} wanted */
  function show(wanted) {
    slider.valueAsNumber = wanted;
    const hour = slider.valueAsNumber; // the slider keeps it within the stay
    const { status, drivers } = stay.hours[hour];
    element(form, "[name=status]", HTMLOutputElement).value = status;
    form.querySelector("tbody")?.replaceChildren(...(drivers ?? []).map((driver) => driverRow(stay.features[driver[0]], driver)));
    cursor.style.left = `${100 * frame.left(hour)}%`;
    aim(previous, stay.alerts?.filter((alert) => alert < hour).at(-1));
    aim(next, stay.alerts?.find((alert) => alert > hour));
  }

  slider.max = String(stay.hours.length - 1);
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  for (const button of [previous, next]) button.addEventListener("click", () => show(Number(button.value)));
  image.addEventListener("click", (event) => {
    const box = image.getBoundingClientRect();
    show(Math.round(frame.x((event.clientX - box.left) / box.width)));
  });
  cursor.hidden = false;
  show(stay.first);
}

for (const form of document.forms) if (form.id === "hour-form") startHourPicker(form);
