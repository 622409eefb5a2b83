// These are the index functions of common/tile, under the same names.
"use strict";

/** @typedef {[row: number, col: number]} Position */
/** @typedef {{stage: number, phase: number}} PipelineState */

/**
 * @param {number} row
 * @param {number} chunk
 */
const swizzleChunk = (row, chunk, chunks = 8) => chunk ^ (row % chunks);

/** @type {(lane: number, index: number) => Position} */
const fragmentPosition =
  (lane, index) => [(lane >> 2) + (index >> 1) * 8, lane % 4 * 2 + index % 2];

/** @type {(lane: number) => Position} */
const squareRow = (lane) => [lane % 16, (lane >> 4) * 8];

/** @type {(lane: number) => Position} */
const squareRowTransposed = (lane) => [(lane >> 4) * 8 + lane % 8, (lane >> 3) % 2 * 8];

/**
 * Returns the PipelineState of a thread that has advanced past this many tiles of K.
 * @type {(tiles: number, stages: number) => PipelineState}
 */
const pipelineState = (tiles, stages) =>
  ({stage: tiles % stages, phase: Math.floor(tiles / stages) % 2});

/** @type {(m: number, n: number, tileM: number, tileN: number) => number} */
const tileCount = (m, n, tileM, tileN) => Math.ceil(m / tileM) * Math.ceil(n / tileN);

/**
 * Returns the number of the tile with this corner, so it undoes `tile_corner`.
 * @type {(n: number, tileM: number, tileN: number, corner: Position) => number}
 */
const tileIndex = (n, tileM, tileN, [row, col]) => row / tileM * Math.ceil(n / tileN) + col / tileN;
