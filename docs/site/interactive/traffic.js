// These functions say what one request of a warp costs. They follow the rules of
// common/emulator/counters/traffic.cpp. A request is a byte address for each lane.
"use strict";

const WARP_SIZE = 32;
const SECTOR_BYTES = 32;
const LINE_BYTES = 128;
const BANKS = 32;
const WORD_BYTES = 4;

/**
 * Returns the numbers of the different blocks of this size that the addresses are in.
 * @param {number[]} addresses
 * @param {number} size
 */
const blocksTouched =
  (addresses, size) => [...new Set(addresses.map((at) => Math.floor(at / size)))];

/**
 * Returns the lowest lane that reads each word, by the word's number.
 * @param {number[]} addresses
 * @param {number} bytes
 * @param {number[]} lanes
 */
function readersByWord(addresses, bytes, lanes) {
  /** @type {Map<number, number>} */
  const readers = new Map();
  for (const lane of lanes) {
    for (const part of upTo(bytes / WORD_BYTES)) {
      const word = addresses[lane] / WORD_BYTES + part;
      if (!readers.has(word)) readers.set(word, lane);
    }
  }
  return readers;
}

/**
 * Returns how many lanes of a shared load go in one group. Lanes that read in pairs double it.
 * @param {number[]} addresses
 * @param {number} bytes
 */
function groupSize(addresses, bytes) {
  const inPairs = [1, 2].some((bit) => addresses.every((at, lane) => at === addresses[lane ^ bit]));
  return Math.min(BANKS * WORD_BYTES / bytes * (inPairs ? 2 : 1), WARP_SIZE);
}

/**
 * A Wavefront has the lane that each of its banks serves. It is a conflict unless it is the first
 * of its group.
 * @typedef {{lanes: Map<number, number>, isConflict: boolean}} Wavefront
 */

/**
 * Returns the wavefronts of a shared load, whose lanes go in groups of `size`.
 * @param {number[]} addresses
 * @param {number} bytes
 */
function wavefrontsOf(addresses, bytes, size = groupSize(addresses, bytes)) {
  return upTo(addresses.length / size).flatMap((group) => {
    /** @type {Wavefront[]} */
    const wavefronts = [];
    const lanes = upTo(size).map((lane) => group * size + lane);
    for (const [word, lane] of readersByWord(addresses, bytes, lanes)) {
      const bank = word % BANKS;
      const free = wavefronts.find((one) => !one.lanes.has(bank));
      if (free) {
        free.lanes.set(bank, lane);
      } else {
        wavefronts.push({lanes: new Map([[bank, lane]]), isConflict: wavefronts.length > 0});
      }
    }
    return wavefronts;
  });
}
