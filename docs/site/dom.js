// These helpers make and find elements for all of the site's scripts.
"use strict";

/** @typedef {Node|string} Child */

/**
 * Makes an element. A child that is a string becomes text, and is never read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string|number>} attributes
 * @param {Child[]} children
 */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @param {string} id This names an element that header.html has. */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
