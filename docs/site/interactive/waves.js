// The figure of chapters 07 and 23 cuts a shape that the reader types into tiles and waves.
"use strict";

/** @typedef {[m: number, n: number, k: number]} Shape */

/**
 * Reads "M×N×K", with ×, x, * or spaces between the sizes. One size, as in "4096³", is a cube.
 * @param {string} text
 * @returns {Shape}
 */
function parseShape(text) {
  const cube = /^\s*(\d+)\s*(³|\^3)?\s*$/.exec(text);
  const sizes =
    cube ? [cube[1], cube[1], cube[1]] : text.trim().replace(/\s+/g, " ").split(/ ?[×x*] ?| /i);
  if (sizes.length !== 3) throw new InputError("Type the shape as M×N×K, such as 1024x4096x512.");
  const [m, n, k] = sizes.map((size, at) => parseWhole(size, "MNK"[at], 1, 2 ** 31 - 1));
  return [m, n, k];
}

/**
 * Works out the waves of a kernel that runs one block on each SM at a time.
 * @param {Shape} shape
 * @param {number[]} tile
 * @param {number} sms
 */
function scheduleOf([m, n, k], [tileM, tileN], sms) {
  const tiles = tileCount(m, n, tileM, tileN);
  const waves = Math.ceil(tiles / sms);
  // Chapter 23 gives these rates: 2048 multiply-adds a clock, and 1750 clocks a microsecond.
  const microseconds = waves * Math.ceil(k / 64) * tileM * tileN * 64 / 2048 / 1750;
  const [inside, busy] = [m * n / (tiles * tileM * tileN), tiles / (waves * sms)];
  return {tiles, waves, inLastWave: tiles - (waves - 1) * sms, inside, busy, microseconds};
}

/** @typedef {(wave: number) => string} WaveColour */

/**
 * Draws C's tiles, or those in its bottom right corner if there are too many to see.
 * @param {Shape} shape
 * @param {number[]} tile
 * @param {number} sms
 * @param {WaveColour} colourOf
 */
function drawTiles([m, n], [tileM, tileN], sms, colourOf) {
  const [rows, cols] = [Math.ceil(m / tileM), Math.ceil(n / tileN)];
  const [shownRows, shownCols] = [Math.min(rows, 48), Math.min(cols, 48)];
  const cells = upTo(shownRows * shownCols).map((at) => {
    const top = (rows - shownRows + Math.floor(at / shownCols)) * tileM;
    const left = (cols - shownCols + at % shownCols) * tileN;
    const wave = Math.floor(tileIndex(n, tileM, tileN, [top, left]) / sms);
    const [width, height] = [Math.min((n - left) / tileN, 1), Math.min((m - top) / tileM, 1)];
    const style = `width: ${100 * width}%; height: ${100 * height}%`;
    return box("red", element("div", {"class": colourOf(wave), style}));
  });
  const tiles = grid(shownCols, cells, "tiles");
  tiles.style.setProperty("--ratio", String(shownCols * tileN / (shownRows * tileM)));
  const part =
    cells.length < rows * cols ? `, and the last ${shownRows}×${shownCols} are shown` : "";
  const size = `C has ${counted(rows, "row")} and ${counted(cols, "column")} of tiles${part}.`;
  return [
    tiles,
    box("legend", `${size} Each has its wave's colour, and is red where it hangs over the edge.`)
  ];
}

/**
 * Draws a bar for each wave, but leaves out the middle of a long run.
 * @param {{waves: number, inLastWave: number}} schedule
 * @param {number} sms
 * @param {WaveColour} colourOf
 */
function drawWaves({waves, inLastWave}, sms, colourOf) {
  const drawWave = (/** @type {number} */ wave) => {
    const blocks = wave === waves - 1 ? inLastWave : sms;
    const name = wave === waves - 1 && waves > 8 ? "last" : String(wave + 1);
    return labelledRow(name, bar(blocks / sms, colourOf(wave)), `${blocks}/${sms}`);
  };
  const legend = box("legend", "Each bar is a wave, with one block on each SM. Grey SMs are idle.");
  if (waves <= 8) return [...upTo(waves).map(drawWave), legend];
  const gap = box("note", `${withCommas(waves - 4)} more full waves`);
  return [...upTo(3).map(drawWave), gap, drawWave(waves - 1), legend];
}

/** @param {number} microseconds */
function duration(microseconds) {
  const rounded = (/** @type {number} */ time) => withCommas(Number(time.toPrecision(3)));
  if (microseconds < 1e3) return `${rounded(microseconds)} µs`;
  if (microseconds < 1e6) return `${rounded(microseconds / 1e3)} ms`;
  return `${rounded(microseconds / 1e6)} s`;
}

/**
 * @param {{hint: string, shapes: string[], tiles: number[][], showsTime: boolean}} lesson
 * @returns {Figure}
 */
function wavesFigure({hint, shapes, tiles, showsTime}) {
  const shapeField = textField("Shape, M×N×K", shapes[0]);
  const tileMenu = menu("Block tile", tiles.map((tile) => [tile.join("×"), tile]));
  const smField = numberField("SMs", {value: 132, least: 1, most: 1024, sliderEnd: 200});
  return {
    title: "Tiles and waves",
    hint,
    controls: [shapeField, tileMenu, smField],
    buttons: shapes.map((shape) => button(shape, () => shapeField.set(shape))),
    draw() {
      const [shape, tile, sms] = [parseShape(shapeField.read()), tileMenu.read(), smField.read()];
      const schedule = scheduleOf(shape, tile, sms);
      const {waves, inLastWave, inside, busy} = schedule;
      /** @type {WaveColour} */
      const colourOf = (wave) => {
        if (wave === waves - 1 && inLastWave < sms) return "orange";
        return wave % 2 ? "blue" : "green";
      };
      return {
        counts: {
          "Tiles": schedule.tiles,
          "Waves": waves,
          "Useful work": percent(inside * busy),
          ...(showsTime ? {"Time, if compute-bound": duration(schedule.microseconds)} : {}),
        },
        verdict: `The last wave has a block for ${inLastWave} of ${counted(sms, "SM")}. ` +
          `The SMs are busy for ${percent(busy)} of the time, ` +
          `and ${percent(inside)} of the tiles' area is in C.`,
        picture: [...drawWaves(schedule, sms, colourOf), ...drawTiles(shape, tile, sms, colourOf)],
      };
    },
  };
}

addFigure(
  "07-waves",
  () => wavesFigure({
    hint:
      "At 1024³, shrink the tile until nearly every SM has a block. Then type a shape of your " +
      "own: with tiles of 128×128, compare 1536×1408×1024 with 1537×1408×1024.",
    shapes: ["1024×1024×1024", "4096×4096×4096", "64×4096×4096"],
    tiles: [[128, 128], [128, 256], [128, 64], [64, 64], [32, 64], [32, 32]],
    showsTime: false,
  }));

addFigure(
  "23-quantization",
  () => wavesFigure({
    hint:
      "Type any shape, and look for the tile that wastes least. At 1536×3072 the loss is in the " +
      "last wave, and at 5632×384 it is also over the edge of C. " +
      "The time is that of the formula below.",
    shapes: ["1536×3072×4096", "5632×384×4096", "256×1024×16384", "1280×2048×8192"],
    tiles: [[128, 256], [128, 192], [128, 128], [128, 64], [64, 64]],
    showsTime: true,
  }));
