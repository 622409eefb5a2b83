// The figure of "Finding a bottleneck" shows what limits the blocks on one SM of an H100.
"use strict";

const SM_WARPS = 64;

/**
 * Returns how many blocks each of an SM's resources has room for. It follows `occupancy_of` in
 * common/emulator/counters/resources.cpp.
 * @param {number} threads
 * @param {number} registers
 * @param {number} sharedBytes
 */
function blockLimits(threads, registers, sharedBytes) {
  /** @type {(size: number, step: number) => number} */
  const roundUp = (size, step) => Math.ceil(size / step) * step;
  const warps = Math.ceil(threads / WARP_SIZE);
  // A warp gets all its registers from one of the SM's four quarters.
  const warpsInQuarter = Math.floor(65536 / 4 / (roundUp(registers, 8) * WARP_SIZE));
  return {
    "threads": Math.floor(SM_WARPS / warps),
    "registers": Math.floor(4 * warpsInQuarter / warps),
    "shared memory": Math.floor(228 * 1024 / roundUp(sharedBytes + 1024, 128)),
    "the count of blocks": 32,
  };
}

addFigure("bottleneck-occupancy", () => {
  const fields = [
    numberField("Threads, in a block", {value: 1024, least: 1, most: 1024}),
    numberField("Registers, for a thread", {value: 32, least: 1, most: 255}),
    numberField("Shared memory, in KiB", {value: 8, least: 0, most: 227}),
  ];
  /** @type {(label: string, values: number[]) => HTMLElement} */
  const example = (label, values) =>
    button(label, () => fields.forEach((field, at) => field.set(values[at])));
  return {
    title: "What limits occupancy",
    hint: "Give chapter 03's threads one more register, and see a whole block go. Then take " +
      "chapter 04's block, and find how few registers would let a third one in.",
    controls: fields,
    buttons: [
      example("Chapter 03", [1024, 32, 8]), example("Chapter 04", [256, 128, 8]),
      example("Chapter 12", [384, 168, 193])
    ],
    draw() {
      const [threads, registers, kib] = fields.map((field) => field.read());
      const limits = Object.entries(blockLimits(threads, registers, kib * 1024));
      const blocks = Math.min(...limits.map(([, limit]) => limit));
      const warps = Math.ceil(threads / WARP_SIZE);
      const tightest = limits.filter(([, limit]) => limit === blocks).map(([name]) => name);
      const bars = limits.map(
        ([name, limit]) => labelledRow(
          name, bar(Math.min(limit / 32, 1), limit === blocks ? "orange" : "blue"), String(limit)));
      const places = upTo(SM_WARPS).map((place) => {
        const block = Math.floor(place / warps);
        return block < blocks ? box(block % 2 ? "purple" : "green", String(block)) : box("");
      });
      return {
        counts: {
          "Blocks": blocks,
          "Warps": blocks * warps,
          "Occupancy": percent(blocks * warps / SM_WARPS)
        },
        verdict: blocks ?
          `The limit is set by ${tightest.join(" and by ")}.` :
          "The SM has too few registers for even one such block, so the launch fails.",
        picture: [
          box("limits", ...bars),
          box("legend", "Each bar shows how many blocks one limit allows. The shortest decides."),
          grid(16, places, "tall"),
          box("legend",
              "These are the SM's 64 places for warps, each with the block that fills it."),
        ],
      };
    },
  };
});
