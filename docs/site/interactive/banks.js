// Chapter 03's figure shows the wavefronts of a load from a tile that is plain, padded or swizzled.
"use strict";

/**
 * Shows the counts of a shared load, and draws a row of the banks for each of its wavefronts.
 * @param {Wavefront[]} wavefronts
 */
function viewOfWavefronts(wavefronts) {
  const conflicts = wavefronts.filter(({isConflict}) => isConflict).length;
  const rows = wavefronts.map(({lanes, isConflict}, number) => {
    const cells = upTo(BANKS).map((bank) => laneCell(lanes, bank, isConflict ? "red" : "green"));
    return labelledRow(String(number + 1), grid(BANKS, cells));
  });
  const legend = "Each row is a wavefront, and shows the first lane that each bank serves in it. " +
    "Red ones are there only because of a bank conflict.";
  return {
    counts: {"Wavefronts": wavefronts.length, "Bank conflicts": conflicts},
    picture: [bankNumbers(), ...rows, box("legend", legend)],
  };
}

const bankNumbers = () =>
  labelledRow("bank", grid(8, upTo(8).map((chunk) => box("note start", String(4 * chunk)))));

addFigure("03-banks", () => {
  const rowBytes = BANKS * WORD_BYTES;
  /** @type {Record<string, (lane: number) => Position>} */
  const patterns = {
    row: (lane) => [0, lane],
    broadcast: () => [0, 0],
    column: (lane) => [lane, 0],
    pairs: (lane) => [0, lane >> 1],
  };
  const pattern = menu("The warp goes", [
    ["down a column", patterns.column],
    ["along a row", patterns.row],
    ["to one address", patterns.broadcast],
    ["along, in pairs", patterns.pairs],
  ]);
  const width = accessWidthMenu();
  const padding = numberField("Padding, in floats", {value: 0, least: 0, most: 32, sliderEnd: 8});
  const swizzle = menu("Swizzle", [["none", false], ["column XOR row", true]]);
  /** @type {(label: string, chosen: (lane: number) => Position) => HTMLElement} */
  const example = (label, chosen) => button(label, () => {
    pattern.set(chosen);
    width.set(WORD_BYTES);
    padding.set(0);
    swizzle.set(false);
  });
  return {
    title: "From lanes to banks",
    hint:
      "A warp loads from a tile of 32×32 floats. Compare the three loads on the buttons. Then " +
      "cure the column's conflicts: pad each row with 1, 2 or 3 unused floats, or reorder each row " +
      "with a swizzle, which chapter 09 explains.",
    controls: [pattern, width, padding, swizzle],
    buttons: [
      example("A row: b[k][lane]", patterns.row),
      example("A broadcast: a[row][k]", patterns.broadcast),
      example("A column: b[lane][k]", patterns.column),
    ],
    draw() {
      const [bytes, stride] = [width.read(), rowBytes + padding.read() * WORD_BYTES];
      const perRow = rowBytes / bytes;
      const addresses = upTo(WARP_SIZE).map(pattern.read()).map(([firstRow, along]) => {
        // A warp's vectors are longer than a row, and go on in the next.
        const [row, col] = [firstRow + Math.floor(along / perRow), along % perRow];
        return row * stride + (swizzle.read() ? swizzleChunk(row, col, perRow) : col) * bytes;
      });
      if (addresses.some((address) => address % bytes !== 0)) {
        throw new InputError(`Misaligned address: a vector must start on a multiple of ${bytes} ` +
          `bytes, so the padding must be a multiple of ${bytes / WORD_BYTES} floats.`);
      }
      const {counts, picture} = viewOfWavefronts(wavefrontsOf(addresses, bytes));
      const size = groupSize(addresses, bytes);
      const groups = WARP_SIZE / size;
      return {
        counts: {...counts, "Bytes in the tile": 32 * stride},
        verdict: `The lanes go in ${counted(groups, "group")} of ${size}. A group's busiest bank ` +
          `has ${counted(counts.Wavefronts / groups, "word")} to deliver.`,
        picture,
      };
    },
  };
});
