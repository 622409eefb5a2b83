// Chapter 09's first figure shows where a tile's chunks are kept, and which of them share banks.
"use strict";

addFigure("09-swizzle", () => {
  const [chunks, chunkBytes] = [8, 16];
  /** @type {[string, (row: number, chunk: number) => number][]} */
  const layouts = [
    ["plain", (row, chunk) => row * chunks + chunk],
    ["padded", (row, chunk) => row * (chunks + 1) + chunk],
    ["swizzled", (row, chunk) => row * chunks + swizzleChunk(row, chunk)],
  ];
  const layout = menu("The tile is", layouts);
  const access = menu("Eight lanes", [["load a column", true], ["store a row", false]]);
  const which = numberField("Column or row", {value: 0, least: 0, most: chunks - 1});
  return {
    title: "Plain, padded and swizzled",
    hint: "These are eight rows of a tile, as they lie in shared memory. ldmatrix loads a column " +
      "of chunks. Find the layouts in which every column and every row takes one wavefront, and " +
      "see what each costs in bytes.",
    controls: [layout, access, which],
    buttons: [],
    draw() {
      const [placeOf, index] = [layout.read(), which.read()];
      const wanted =
        upTo(chunks).map((lane) => access.read() ? placeOf(lane, index) : placeOf(index, lane));
      const wavefronts =
        wavefrontsOf(wanted.map((place) => place * chunkBytes), chunkBytes, chunks);
      const {counts, picture} = viewOfWavefronts(wavefronts);
      const lastRow = upTo(chunks).map((chunk) => placeOf(chunks - 1, chunk));
      const places = Math.ceil(Math.max(...lastRow) / chunks) * chunks;
      const cells = upTo(places).map(() => box("note", "pad"));
      for (const row of upTo(chunks)) {
        for (const chunk of upTo(chunks)) {
          const colour = wavefronts.length > 1 ? "red" : "green";
          const place = placeOf(row, chunk);
          cells[place] = box(wanted.includes(place) ? colour : "", `${row},${chunk}`);
        }
      }
      const different = new Set(wanted.map((place) => place % chunks)).size;
      return {
        counts: {...counts, "Bytes in the tile": places * chunkBytes},
        verdict:
          `The eight chunks lie in ${different} of the 8 places, each of which is four banks.`,
        picture: [
          bankNumbers(),
          labelledRow("", grid(chunks, cells, "tall")),
          box("legend",
              "Each cell is a chunk of 16 bytes, and shows its row and its number in that row."),
          ...picture,
        ],
      };
    },
  };
});
