// This script searches the index that docs/tools/site/search.py writes. The section that teaches a
// term comes first, then the glossary's entry, and then the other sections and the code.
"use strict";

/**
 * @typedef {{href: string, title: string, where: string, text?: string}} Entry
 * @typedef {Entry & {text: string, bold: string[]}} Section
 * @typedef {Entry & {names: string[], aliases: string[], lesson: string}} Term
 * @typedef {{sections: Section[], terms: Term[], symbols: Entry[]}} Index
 */

const MOST_HITS = 30;
/** These are the most points that each kind of match can give. */
const POINTS = {
  teaches: 400,
  glossary: 200,
  title: 40,
  symbol: 30,
  bold: 20,
  mentions: 10
};

/** @type {Index|undefined} */
let searchIndex;
/** @type {Map<string, string>} */
const knownStems = new Map();

/**
 * Reduces a word to what its forms share, so that "quantising" finds "quantization".
 * @param {string} word
 */
const stemOf = (word) => word.replace(/is(?=ation|ing|e[ds]?$)/, "iz")
                           .replace(/(?<=..[^s])s$/, "")
                           .replace(/(?<=....)(ation|ing|ed|e)$/, "");

/**
 * Returns the text's stems with a space on both sides of each, so "split-K" equals "split_k".
 * @param {string} text
 */
function stems(text) {
  const words = () => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const found = knownStems.get(text) ?? ` ${words().map(stemOf).join(" ")} `;
  knownStems.set(text, found);
  return found;
}

/**
 * Says whether two texts are the same term, as "warp group" and "warpgroups" are.
 * @param {string} a
 * @param {string} b
 */
const sameTerm = (a, b) => stems(a).replaceAll(" ", "") === stems(b).replaceAll(" ", "");

/**
 * Counts a phrase in a text. Its last word may be unfinished, unless `whole` is set.
 * @param {string} text
 * @param {string} phrase
 */
function mentions(text, phrase, whole = false) {
  return stems(text).split(whole ? stems(phrase) : stems(phrase).trimEnd()).length - 1;
}

/**
 * Scores an entry by its own words, among which every word of the query must be.
 * @param {Entry & {bold?: string[]}} entry
 * @param {string} query
 */
function pointsFor({title, where, text, bold}, query) {
  const all = stems(title) + stems(text ?? "") + (text ? stems(where) : "");
  if (!stems(query).trim().split(" ").every((word) => all.includes(` ${word}`))) return 0;
  if (text === undefined) {
    // A name in the code outranks the prose only if the query is spelt as code, and not as a word.
    if (title === query && /_|.[A-Z][a-z]|\.[ch]/.test(query)) return POINTS.symbol;
    return sameTerm(title, query) ? 2 : 1;
  }
  const inTitle = sameTerm(title, query) ? 1 : Math.min(mentions(title, query), 1) / 2;
  const isBold = bold?.some((phrase) => sameTerm(phrase, query));
  const count = mentions(text, query) + mentions(text, query, true);
  return 2 + POINTS.title * inTitle + (isBold ? POINTS.bold : 0) +
    POINTS.mentions * count / (count + 4);
}

/**
 * Returns the section of a term's lesson that teaches it. That is the one that the glossary links
 * to, or else the first whose title ends in the term, or else the first that has it in bold, or
 * else the one that uses it most.
 * @param {Section[]} sections
 * @param {Term} term
 * @param {string} query
 */
function teacherOf(sections, term, query) {
  const own =
    sections.filter(({href}) => href === term.lesson || href.startsWith(`${term.lesson}#`));
  const isUsed = (/** @type {string} */ name) => own.some(({text}) => mentions(text, name, true));
  const asked = term.names.filter((name) => sameTerm(name, query) && isUsed(name));
  const names = asked.length ? asked : term.names;
  const isName = (/** @type {string} */ text) => names.some((name) => sameTerm(name, text));
  const uses = (/** @type {string} */ text) =>
    names.reduce((sum, name) => sum + mentions(text, name, true), 0);
  const endsInName = (/** @type {string} */ title) =>
    names.some((name) => stems(title).endsWith(stems(name)));
  return own.slice(1).find(({title}) => endsInName(title)) ??
    own.find(({bold}) => bold.some(isName)) ?? own.sort((a, b) => uses(b.text) - uses(a.text))[0];
}

/**
 * Returns the terms that have the query as their name, or else as their name elsewhere. An exact
 * spelling decides between those, so "CTA" is a block and ".cta" a scope.
 * @param {Term[]} terms
 * @param {string} query
 */
function termsMeantBy(terms, query) {
  const isSame = (/** @type {string} */ name) => sameTerm(name, query);
  const isExact = (/** @type {string} */ name) => name.toLowerCase() === query.toLowerCase();
  const named = terms.filter(({names}) => names.some(isSame));
  if (named.length) return named;
  const spelt = terms.filter(({aliases}) => aliases.some(isExact));
  return spelt.length ? spelt : terms.filter(({aliases}) => aliases.some(isSame));
}

/**
 * Returns the entries that match, the best first, each with the phrases to show in its text.
 * @param {Index} index
 * @param {string} query
 */
function hitsFor({sections, terms, symbols}, query) {
  if (!stems(query).trim()) return [];
  const points = new Map([...sections, ...terms, ...symbols].map((e) => [e, pointsFor(e, query)]));
  const meant = termsMeantBy(terms, query);
  for (const term of meant) {
    points.set(term, POINTS.glossary);
    points.set(teacherOf(sections, term, query), POINTS.teaches + pointsFor(term, query));
  }
  const hits = [...points].filter(([, score]) => score > 0).sort((a, b) => b[1] - a[1]);
  const sought = [query, ...meant.flatMap(({names}) => names), ...query.split(/\s+/)];
  return hits.map(([entry]) => ({entry, sought}));
}

/**
 * Shows the text around the first of the phrases that it has.
 * @param {string} text
 * @param {string[]} phrases
 */
function excerpt(text, phrases) {
  for (const phrase of phrases.filter((one) => stems(one).trim())) {
    const words = stems(phrase).trim().split(" ").map((stem) => stem.replace(/iz$/, "i[sz]"));
    const found = new RegExp(`(?<![a-z])${words.join("[a-z]*[^a-z]{1,2}")}[a-z]*`, "i").exec(text);
    if (!found) continue;
    const [at, end] = [found.index, found.index + found[0].length];
    const before = at > 60 ? `…${text.slice(at - 60, at).replace(/^\S*/, "")}` : text.slice(0, at);
    const after =
      text.length > end + 90 ? text.slice(end, end + 90).replace(/\S*$/, "…") : text.slice(end);
    return element("span", {}, before, element("mark", {}, found[0]), after);
  }
  return element("span", {}, text.slice(0, 140));
}

const queryField = /** @type {HTMLInputElement} */ (byId("query"));
const hitList = byId("found");

function search() {
  const query = queryField.value.trim();
  hitList.hidden = !query || !searchIndex;
  if (!query || !searchIndex) return;
  const links = hitsFor(searchIndex, query).slice(0, MOST_HITS).map(({entry, sought}) => {
    const heading = [element("b", {}, entry.title), element("small", {}, entry.where)];
    return element("a", {href: entry.href}, ...heading, excerpt(entry.text ?? "", sought));
  });
  hitList.replaceChildren(...(links.length ? links : [element("p", {}, "Nothing was found.")]));
  hitList.scrollTop = 0;
}

/**
 * The script search-index.js calls this when it has loaded.
 * @param {Index} index
 */
function receiveIndex(index) {
  searchIndex = index;
  search();
}

/** @param {KeyboardEvent} event */
function onSearchKey(event) {
  const stops = [queryField, ...hitList.querySelectorAll("a")];
  const at = stops.findIndex((stop) => stop === event.target);
  const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
  if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    queryField.select();
  } else if (at < 0 || hitList.hidden) {
    return;
  } else if (step) {
    event.preventDefault();
    stops[at + step]?.focus();
  } else if (event.key === "Escape") {
    queryField.focus();
    hitList.hidden = true;
  } else if (event.key === "Enter" && at === 0) {
    stops[1]?.click();
  }
}

const loadIndex = () => document.head.append(element("script", {src: "search-index.js"}));
queryField.addEventListener("focus", loadIndex, {once: true});
queryField.oninput = search;
document.addEventListener("keydown", onSearchKey);
document.addEventListener("click", (event) => {
  if (event.target === queryField) return search();
  hitList.hidden = true;
});
