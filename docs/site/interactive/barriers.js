// This is a model of chapter 12's producer, consumers and mbarriers, which moves one step at a
// time.
"use strict";

const STAGE_KIB = 48;
const CONSUMERS = 2;
const WARPGROUP_WARPS = 4;

/** An Mbarrier's phase ends when it has had all its arrivals, and all the bytes that it expects. */
class Mbarrier {
  /** @param {number} arrivals */
  constructor(arrivals) {
    this.arrivals = arrivals;
    this.arrived = 0;
    this.expectedKib = 0;
    this.phase = 0;
  }

  /**
   * Counts some arrivals. A positive `kib` is expected from now on, and a negative one has landed.
   * @param {number} arrivals
   */
  update(arrivals, kib = 0) {
    this.arrived += arrivals;
    this.expectedKib += kib;
    if (this.arrived < this.arrivals || this.expectedKib > 0) return;
    this.arrived -= this.arrivals;
    this.phase += 1;
  }

  /**
   * Says whether a wait for this parity returns, which it does unless that phase is the current
   * one.
   * @param {number} parity
   */
  hasPassed(parity) {
    return this.phase % 2 !== parity;
  }
}

/**
 * A Move is what the producer, TMA or a consumer would do next. It has `run` only if it can go on.
 * @typedef {{says: string, run?: () => string}} Move
 * @typedef {{stages: number, kTiles: number, emptyArrivals: number, releasesEarly: boolean}} Design
 */

class PipelineModel {
  /** @param {Design} design */
  constructor(design) {
    this.design = design;
    this.full = upTo(design.stages).map(() => new Mbarrier(1));
    this.empty = upTo(design.stages).map(() => new Mbarrier(design.emptyArrivals));
    /** These count the tiles whose loads have started, and those whose loads have landed. */
    this.started = 0;
    this.landed = 0;
    /** These count each consumer's tiles. Its epilogue counts as one more. */
    this.queued = upTo(CONSUMERS).fill(0);
    this.hasRaced = false;
  }

  /** Returns the next move of the producer, of TMA and of each consumer, in that order. */
  moves() {
    return [this.produce(), this.land(), ...upTo(CONSUMERS).map((one) => this.consume(one))];
  }

  isFinished() {
    return this.queued.every((tiles) => tiles > this.design.kTiles);
  }

  isDeadlocked() {
    return !this.isFinished() && this.moves().every(({run}) => !run);
  }

  /**
   * Says whether some consumer's wgmmas may still be reading this tile.
   * @param {number} tile
   */
  isBeingRead(tile) {
    return tile >= 0 && this.queued.includes(tile + 1);
  }

  /** @returns {Move} */
  produce() {
    const tile = this.started;
    if (tile === this.design.kTiles) return {says: "has loaded every tile"};
    const {stage, phase} = pipelineState(tile, this.design.stages);
    const wait = `empty[${stage}], parity ${phase ^ 1}`;
    if (!this.empty[stage].hasPassed(phase ^ 1)) return {says: `waits on ${wait}`};
    const run = () => {
      const old = tile - this.design.stages;
      this.full[stage].update(1, STAGE_KIB);
      this.started += 1;
      this.hasRaced ||= this.isBeingRead(old);
      if (this.isBeingRead(old)) {
        return `A race: TMA overwrites stage ${stage}, where wgmmas may still read tile ${old}.`;
      }
      return `The producer tells full[${stage}] to expect ${STAGE_KIB} KiB, ` +
        `and starts to load tile ${tile}.`;
    };
    return {says: `can pass ${wait}`, run};
  }

  /** @returns {Move} */
  land() {
    const tile = this.landed;
    if (tile === this.started) return {says: "has no load under way"};
    const {stage} = pipelineState(tile, this.design.stages);
    const run = () => {
      const {phase} = this.full[stage];
      this.full[stage].update(0, -STAGE_KIB);
      this.landed += 1;
      return `Tile ${tile} lands, which ends phase ${phase} of full[${stage}].`;
    };
    return {says: `can land tile ${tile}`, run};
  }

  /**
   * @param {number} consumer
   * @returns {Move}
   */
  consume(consumer) {
    const {stages, kTiles, releasesEarly} = this.design;
    const tile = this.queued[consumer];
    if (tile > kTiles) return {says: "has finished"};
    const {stage, phase} = pipelineState(tile, stages);
    const wait = `full[${stage}], parity ${phase}`;
    if (tile < kTiles && !this.full[stage].hasPassed(phase)) return {says: `waits on ${wait}`};
    const run = () => {
      this.queued[consumer] += 1;
      if (tile === kTiles)
        return `Consumer ${consumer} waits for its last wgmmas, and stores its rows of C.`;
      const queues = `Consumer ${consumer} queues the wgmmas of tile ${tile}`;
      if (tile === 0 && !releasesEarly) return `${queues}. It has no earlier stage to release.`;
      const released = pipelineState(releasesEarly ? tile : tile - 1, stages).stage;
      this.empty[released].update(WARPGROUP_WARPS);
      const waits = releasesEarly ? "" : `, and waits for those of tile ${tile - 1}`;
      return `${queues}${waits}. Its four warps arrive at empty[${released}].`;
    };
    return {says: tile === kTiles ? "can run its epilogue" : `can pass ${wait}`, run};
  }
}
