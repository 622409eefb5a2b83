// Chapter 09's second figure shows which elements of A, B and C each lane holds for an mma.sync.
"use strict";

/** @typedef {{lane: number, register: number}} Holder */

/**
 * Returns the lane and the register that hold each element of an operand, row by row. `ldmatrix`
 * fills register r from the 8×8 matrix whose rows lanes 8r to 8r + 7 name.
 * @param {"a"|"b"|"acc"} operand
 */
function holdersOf(operand) {
  /** @type {Holder[][]} */
  const rows = upTo(operand === "b" ? 8 : 16).map(() => []);
  for (const lane of upTo(WARP_SIZE)) {
    for (const register of upTo(operand === "b" ? 2 : 4)) {
      if (operand === "acc") {
        const [row, col] = fragmentPosition(lane, register);
        rows[row][col] = {lane, register};
        continue;
      }
      const [top, left] = (operand === "a" ? squareRow : squareRowTransposed)(8 * register);
      for (const [row, col] of [fragmentPosition(lane, 0), fragmentPosition(lane, 1)]) {
        rows[top + row][left + col] = {lane, register};
      }
    }
  }
  return rows;
}

addFigure("09-fragments", () => {
  const chosenLane = numberField("Lane", {value: 0, least: 0, most: WARP_SIZE - 1});
  const chosenRegister =
    menu("Follow its register", upTo(4).map((index) => [`acc[${index}]`, index]));
  const legend = "Each cell shows the lane that holds it. The chosen lane's are in colour, and " +
    "show the register. The framed rows make the framed element. The lane gives ldmatrix the " +
    "address of the 16 bytes of A that are underlined in purple.";
  const holders = {a: holdersOf("a"), b: holdersOf("b"), acc: holdersOf("acc")};

  /**
   * Draws an operand, with the chosen lane's elements in colour and a frame round some others.
   * @param {"a"|"b"|"acc"} operand
   * @param {string} title
   * @param {string} colour
   * @param {(row: number, col: number) => boolean} isFramed
   * @param {Position} [named] This is where the 16 bytes start whose address the lane gives.
   */
  function drawOperand(operand, title, colour, isFramed, named) {
    const cells = holders[operand].flatMap((line, row) => line.map(({lane, register}, col) => {
      const isOwn = lane === chosenLane.read();
      const isNamed = named?.[0] === row && named[1] === col - col % 8;
      const classes =
        [isOwn ? colour : "", isFramed(row, col) ? "framed" : "", isNamed ? "named" : ""];
      const cell = box(classes.join(" "), isOwn ? element("b", {}, `r${register}`) : String(lane));
      cell.onclick = () => {
        chosenLane.set(lane);
        if (operand === "acc") chosenRegister.set(register);
        cell.dispatchEvent(new Event("input", {bubbles: true}));
      };
      return cell;
    }));
    const columns = holders[operand][0].length;
    return box(`operand ${operand}`, element("b", {}, title), grid(columns, cells, "pressable"));
  }

  return {
    title: "Who holds what in mma.sync",
    hint: "Move through the lanes, or press a cell. Watch four lanes share each row. Then follow " +
      "one element of the accumulator: most of what it is made from is in other lanes' registers.",
    controls: [chosenLane, chosenRegister],
    buttons: [],
    draw() {
      const [lane, register] = [chosenLane.read(), chosenRegister.read()];
      const [row, col] = fragmentPosition(lane, register);
      const lanesOf = (/** @type {Holder[]} */ line) => `lanes ${line[0].lane} to ${line[15].lane}`;
      const named = squareRow(lane);
      const operands = [
        drawOperand("a", "A, 16×16", "blue", (at) => at === row, named),
        drawOperand("acc", "Accumulator, 16×8", "green", (r, c) => r === row && c === col),
        drawOperand("b", "B, 8×16", "orange", (at) => at === col),
      ];
      return {
        counts: {"Row of C": row, "Column of C": col, "Its ldmatrix row": named[0]},
        verdict: `Lane ${lane}'s acc[${register}] gains the dot product of A's row ${row}, which ` +
          `${lanesOf(holders.a[row])} hold, and B's row ${col}, ` +
          `which ${lanesOf(holders.b[col])} hold.`,
        picture: [box("operands", ...operands, box("legend", legend))],
      };
    },
  };
});
