"""The figures' JavaScript gives the answers of the project's C++."""

import json
from pathlib import Path

from bench.results import ROOT
from docs.tools.figures.layouts import read_layouts, read_tables
from docs.tools.tests.browser.session import SiteTest

COUNTERS = [str(ROOT / f"common/emulator/counters/{name}.cpp") for name in ("traffic", "resources")]
# The oracle never runs ptxas. fmt turns constexpr off under nvcc, and then does not compile.
FLAGS = ['-DLADDER_PTXAS=""', "-DFMT_USE_CONSTEXPR=1", "-lfmt"]
# This tries every order of the moves, and returns the ways in which the pipeline can end.
ENDINGS = """design => {
  const [seen, endings, histories] = [new Set(), new Set(), [[]]];
  for (const history of histories) {
    const model = new PipelineModel(design);
    history.forEach((actor) => model.moves()[actor].run());
    if (seen.size === seen.add(JSON.stringify(model)).size) continue;
    if (model.hasRaced) endings.add("race");
    if (model.isDeadlocked()) endings.add("deadlock");
    if (model.isFinished()) endings.add("finished");
    model.moves().forEach(({run}, actor) => run && histories.push([...history, actor]));
  }
  return [...endings].sort();
}"""


class Numbers(SiteTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        oracle = Path(__file__).with_name("oracle.cpp")
        cls.tables = read_layouts() | read_tables(oracle, *COUNTERS, *FLAGS)
        cls.page.goto(f"{cls.base}chapter-02-coalescing.html")

    def agree(self, rows, inputs, function):
        """Each row has this many arguments of the function, and then its results."""
        self.assertGreaterEqual(len(rows), 32)
        script = f"rows => JSON.stringify(JSON.parse(rows).map((row) => ({function})(...row)))"
        answers = self.page.evaluate(script, json.dumps([row[:inputs] for row in rows]))
        for row, answer in zip(rows, json.loads(answers)):
            self.assertEqual(answer, row[inputs:], f"{function} of {row[:inputs]}")

    def test_sectors_and_wavefronts_are_the_emulators(self):
        self.agree(
            [row[:-1] for row in self.tables["load"]],
            33,
            """(bytes, ...addresses) => [
              blocksTouched(addresses, SECTOR_BYTES).length,
              wavefrontsOf(addresses, bytes).length,
              wavefrontsOf(addresses, bytes).filter((one) => one.isConflict).length]""",
        )

    def test_the_wavefronts_of_an_ldmatrix_are_the_emulators(self):
        rows = [row[1:33] + row[-1:] for row in self.tables["load"] if row[0] == 16]
        self.agree(rows, 32, "(...addresses) => [wavefrontsOf(addresses, 16, 8).length]")

    def test_the_swizzle_is_the_kernels(self):
        rows = [
            [row, at % 8, place] for at, (row, place) in enumerate(self.tables["swizzle_chunk"])
        ]
        self.agree(rows, 2, "(row, chunk) => [swizzleChunk(row, chunk)]")

    def test_the_fragments_are_the_kernels(self):
        for name, function in (
            ("square_row", "squareRow"),
            ("square_row_transposed", "squareRowTransposed"),
        ):
            self.agree([[lane, *at] for lane, at in enumerate(self.tables[name])], 1, function)
        rows = [[*at, *divmod(i, 4)] for i, at in enumerate(self.tables["fragment_position"])]
        self.agree(rows, 2, "(row, col) => Object.values(holdersOf('acc')[row][col])")

    def test_the_operands_are_in_the_units_that_the_emulators_mma_reads(self):
        # common/emulator/instructions/tensor_core.hpp describes them: 8 by 8, down and then across.
        for operand, height in (("a", 16), ("b", 8)):
            rows = [
                [row, k, row % 8 * 4 + k % 8 // 2, row // 8 + k // 8 * (height // 8)]
                for row in range(height)
                for k in range(16)
            ]
            self.agree(rows, 2, f"(row, k) => Object.values(holdersOf('{operand}')[row][k])")

    def test_the_pipeline_state_is_the_kernels(self):
        self.agree(self.tables["pipeline"], 2, "(...row) => Object.values(pipelineState(...row))")

    def test_in_any_order_the_pipeline_ends_as_the_lesson_says(self):
        right = {"stages": 4, "kTiles": 10, "emptyArrivals": 8, "releasesEarly": False}
        for change, endings in (
            ({}, ["finished"]),
            ({"stages": 2}, ["finished"]),
            ({"stages": 1}, ["deadlock"]),
            ({"releasesEarly": True}, ["finished", "race"]),
            ({"emptyArrivals": 9, "kTiles": 4}, ["finished"]),
            ({"emptyArrivals": 9, "kTiles": 5}, ["deadlock"]),
        ):
            self.assertEqual(self.page.evaluate(ENDINGS, right | change), endings, change)

    def test_tiles_and_waves_are_the_kernels(self):
        self.agree(
            [[*row, -(-row[6] // 132), (row[6] - 1) % 132 + 1] for row in self.tables["tiles"]],
            6,
            """(m, n, tileM, tileN, ...corner) => {
              const {tiles, waves, inLastWave} = scheduleOf([m, n, 1], [tileM, tileN], 132);
              return [tiles, tileIndex(n, tileM, tileN, corner), waves, inLastWave];
            }""",
        )

    def test_occupancy_is_the_emulators_and_each_limit_is_nvidias(self):
        limits = "Object.values(blockLimits(...block))"
        self.agree(self.tables["occupancy"], 3, f"(...block) => [Math.min(...{limits})]")
        self.agree(self.tables["block_limits"], 3, f"(...block) => {limits}")
