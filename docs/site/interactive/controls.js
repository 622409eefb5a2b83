// These are the fields, menus and buttons from which the interactive figures take their input.
"use strict";

/**
 * A Control's `read` throws an InputError if the reader has typed something that it cannot use.
 * @template T
 * @typedef {{node: HTMLElement, read: () => T, set: (value: T) => void}} Control
 */

/** An InputError's message is shown to the reader, in place of the figure's numbers. */
class InputError extends Error {}

/** @param {number} number */
const withCommas = (number) => number.toLocaleString("en-US");

/**
 * Returns the whole number that the text spells, which must be from `least` to `most`.
 * @param {string} text
 * @param {string} name
 * @param {number} least
 * @param {number} most
 */
function parseWhole(text, name, least, most) {
  const number = /^\d+$/.test(text.trim()) ? Number(text) : NaN;
  if (number >= least && number <= most) return number;
  throw new InputError(`${name} must be a whole number from ${least} to ${most}.`);
}

/**
 * @param {string} label
 * @param {string} value
 * @returns {Control<string>}
 */
function textField(label, value) {
  const input = element("input", {type: "text", value, autocomplete: "off", spellcheck: "false"});
  return {
    node: element("label", {}, element("span", {}, label), input),
    read: () => input.value,
    set: (text) => input.value = text,
  };
}

/**
 * Makes a field for a whole number, with a slider for the part of its range that is of interest.
 * @param {string} label
 * @param {{value: number, least: number, most: number, sliderEnd?: number}} range
 * @returns {Control<number>}
 */
function numberField(label, {value, least, most, sliderEnd = most}) {
  const named = {"aria-label": label, autocomplete: "off"};
  const slider = element("input", {type: "range", min: least, max: sliderEnd, value, ...named});
  const typed = element("input", {type: "text", inputmode: "numeric", value, ...named});
  slider.oninput = () => typed.value = slider.value;
  typed.oninput = () => slider.value = /^\d+$/.test(typed.value) ? typed.value : slider.value;
  return {
    node: element("div", {"class": "number"}, element("span", {}, label), slider, typed),
    read: () => parseWhole(typed.value, label.split(",")[0], least, most),
    set: (number) => slider.value = typed.value = String(number),
  };
}

/**
 * Makes a menu of these choices, each after its words. The first is chosen at the start.
 * @template T
 * @param {string} label
 * @param {[string, T][]} choices
 * @returns {Control<T>}
 */
function menu(label, choices) {
  const options = choices.map(([words]) => element("option", {}, words));
  const select = element("select", {"aria-label": label, autocomplete: "off"}, ...options);
  return {
    node: element("label", {}, element("span", {}, label), select),
    read: () => choices[select.selectedIndex][1],
    set: (value) => select.selectedIndex = choices.findIndex(([, one]) => one === value),
  };
}

/**
 * Makes a button that runs `action`, and then has its figure drawn again.
 * @param {string} label
 * @param {() => void} action
 */
function button(label, action) {
  const node = element("button", {type: "button"}, label);
  node.onclick = () => {
    action();
    node.dispatchEvent(new Event("input", {bubbles: true}));
  };
  return node;
}

const accessWidthMenu = () =>
  menu("Each lane reads",
       [["4 bytes, a float", 4], ["8 bytes, a float2", 8], ["16 bytes, a float4", 16]]);
