// This is the frame that all interactive figures share, and the parts that they draw with.
"use strict";

/**
 * A View is what a figure shows for one input: its counts by name, a sentence, and a picture.
 * @typedef {{counts: Record<string, string|number>, verdict: string, picture: Child[]}} View
 * @typedef {object} Figure
 * @property {string} title
 * @property {string} hint This says what to try.
 * @property {boolean} [needsStill] The still picture explains this figure, and so stays above it.
 * @property {{node: HTMLElement}[]} controls
 * @property {HTMLElement[]} buttons
 * @property {() => View} draw
 */

/**
 * @param {string} classes
 * @param {Child[]} children
 */
const box = (classes, ...children) => element("div", {"class": classes}, ...children);

/** @param {number} count */
const upTo = (count) => [...Array(count).keys()];

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Rounds to a percentage, but never up to all or down to none.
 * @param {number} fraction
 */
function percent(fraction) {
  if (fraction > 0 && fraction < 0.005) return "<1%";
  return `${Math.min(Math.round(100 * fraction), fraction < 1 ? 99 : 100)}%`;
}

/**
 * Lays out cells of equal width, with this many in each row.
 * @param {number} columns
 * @param {Child[]} cells
 */
function grid(columns, cells, classes = "") {
  const style = `grid-template-columns: repeat(${columns}, minmax(0, 1fr))`;
  return element("div", {"class": `cells ${classes}`, style}, ...cells);
}

/**
 * Draws a row of the picture between two labels.
 * @param {string} before
 * @param {Child} middle
 */
const labelledRow = (before, middle, after = "") =>
  box("row", box("note", before), middle, box("note", after));

/**
 * Draws a bar that is filled as far as `fraction`.
 * @param {number} fraction
 * @param {string} colour
 */
const bar = (fraction, colour) =>
  box("bar", element("div", {"class": colour, style: `width: ${100 * fraction}%`}));

/**
 * Puts a figure in the place of the still picture, which moves to a fold at its foot.
 * @param {Element} place
 * @param {Figure} figure
 */
function mount(place, {title, hint, needsStill, controls, buttons, draw}) {
  const result = element("div", {"class": "result", role: "status"});
  const canvas = element("div", {"class": "picture"});
  if (needsStill) place.before(...place.children);
  const fold =
    element("details", {}, element("summary", {}, "The still picture"), ...place.children);
  const redraw = () => {
    try {
      const {counts, verdict, picture} = draw();
      const items = Object.entries(counts).map(([name, count]) => {
        const text = typeof count === "number" ? withCommas(count) : count;
        return element("div", {}, element("dt", {}, name), element("dd", {}, text));
      });
      result.replaceChildren(element("dl", {}, ...items), box("verdict", verdict));
      canvas.replaceChildren(...picture);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      result.replaceChildren(box("problem", error.message));
      canvas.replaceChildren();
    }
  };
  place.append(element("figcaption", {}, element("b", {}, title), hint),
               box("controls", ...controls.map(({node}) => node)), box("buttons", ...buttons),
               result, canvas, needsStill ? "" : fold);
  place.classList.add("interactive");
  place.addEventListener("input", redraw);
  redraw();
}

/**
 * Adds a figure for the still picture of this name, if the page has that picture. It waits until
 * all the figures' scripts have run, so their order does not matter.
 * @param {string} name
 * @param {() => Figure} make
 */
function addFigure(name, make) {
  document.addEventListener("DOMContentLoaded", () => {
    for (const place of document.querySelectorAll(`[data-interactive="${name}"]`))
      mount(place, make());
  });
}

/**
 * Draws one of a row's 32 words, with the lane that reads it if it is the first word of that
 * lane's. A narrow screen has no room for a number in each of several neighbours.
 * @param {Map<number, number>} lanes These are the lanes that read each word.
 * @param {number} word
 * @param {string} colour
 */
function laneCell(lanes, word, colour, unreadColour = "") {
  const lane = lanes.get(word);
  if (lane === undefined) return box(unreadColour);
  const isCrowded = lanes.has(word - 1) && word % 4 !== 0;
  const label = lanes.get(word - 1) === lane ? "" : String(lane);
  return box(colour, element("span", isCrowded ? {"class": "crowded"} : {}, label));
}
