// Chapter 02's figure shows the sectors and lines that a warp touches, as its stride changes.
"use strict";

/**
 * Draws one cache line as its four sectors.
 * @param {number} line
 * @param {Map<number, number>} readers These are the lanes that read each word.
 */
function drawLine(line, readers) {
  const perSector = SECTOR_BYTES / WORD_BYTES;
  const sectors = upTo(LINE_BYTES / SECTOR_BYTES).map((sector) => {
    const words =
      upTo(perSector).map((at) => line * LINE_BYTES / WORD_BYTES + sector * perSector + at);
    const isFetched = words.some((word) => readers.has(word));
    const cells = words.map((word) => laneCell(readers, word, "blue", isFetched ? "orange" : ""));
    return grid(perSector, cells, isFetched ? "outlined" : "");
  });
  return labelledRow(String(line), grid(sectors.length, sectors, "spaced"));
}

addFigure("02-sectors", () => {
  const stride =
    numberField("Stride, in elements", {value: 1, least: 0, most: 65536, sliderEnd: 40});
  const offset = numberField("Offset, in elements", {value: 0, least: 0, most: 32});
  const width = accessWidthMenu();
  const example = (/** @type {string} */ label, /** @type {number} */ apart) =>
    button(label, () => {
      stride.set(apart);
      offset.set(0);
      width.set(WORD_BYTES);
    });
  return {
    title: "From lanes to sectors",
    hint:
      "Lane i reads x[offset + stride × i]. Raise the stride, and find where the sectors stop " +
      "growing and where the lines do. Then go back to 1, and move the offset.",
    controls: [stride, offset, width],
    buttons: [
      example("Chapter 01's A: a row for each lane", 4096),
      example("Chapter 02's A: a broadcast", 0),
      example("Chapter 02's B: 32 neighbours", 1),
    ],
    draw() {
      const [lanes, bytes] = [upTo(WARP_SIZE), width.read()];
      const addresses = lanes.map((lane) => (offset.read() + stride.read() * lane) * bytes);
      const sectors = blocksTouched(addresses, SECTOR_BYTES).length;
      const lines = blocksTouched(addresses, LINE_BYTES);
      const readers = readersByWord(addresses, bytes, lanes);
      const [wanted, fetched] = [readers.size * WORD_BYTES, sectors * SECTOR_BYTES];
      const kind = ["A broadcast. ", "Coalesced. "][stride.read()] ?? "";
      return {
        counts: {
          "Sectors": sectors,
          "Cache lines": lines.length,
          "Bytes used": percent(wanted / fetched)
        },
        verdict: `${kind}The warp wants ${wanted} bytes, and ${fetched} are fetched.`,
        picture: [
          labelledRow("line",
                      grid(4, upTo(4).map((sector) => box("note", `sector ${sector}`)), "spaced")),
          ...lines.map((line) => drawLine(line, readers)),
          box(
            "legend",
            "Each cell is a float. Blue ones are wanted, by the lane shown. Orange " +
              "ones are fetched with them and not used. Lines that no lane touches are left out."),
        ],
      };
    },
  };
});
