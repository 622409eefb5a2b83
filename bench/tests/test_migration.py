"""A file of results that release 0.1.0 wrote must open whole."""

import json

from bench import compare, record, results
from bench.migration import migrate
from bench.tests.scratch import RELEASED, InScratch, benchmark, output

NEW_KEYS = {"operation", "suites", "layer", "waves"}


class Migration(InScratch):
    def assert_intact(self, card):
        stored = json.loads(RELEASED.read_text())
        for section in ("runs", "counters", "pytorch"):
            self.assertLessEqual(stored[section].items(), getattr(card, section).items())
        for name, values in stored["results"].items():
            kept = {key: v for key, v in card.results[name].items() if key not in NEW_KEYS}
            self.assertEqual(kept, values)

    def test_every_value_survives_a_load_and_a_further_run(self):
        card = results.load(RELEASED)
        self.assert_intact(card)
        self.assertIn("0 only in A", compare.compare(compare.read(RELEASED), card))
        path = self.file.with_name(f"{card.slug}.json")
        path.write_bytes(RELEASED.read_bytes())
        run = output(benchmark("02_b/fp32/8x8x8", 1)).replace("Test Card", card.name)
        record.merge(run, self.root)
        self.assert_intact(results.load(path))
        saved = json.loads(path.read_text())
        self.assertEqual(saved["format"], 1)
        self.assertLessEqual(card.results.items(), saved["results"].items())

    def test_a_record_gains_its_operation_suites_and_layer(self):
        records = results.load(RELEASED).results
        for name, wanted in {
            "07_autotuning/fp32/1024x1024x1024": ("gemm", ["square"], None),
            "13_persistent_clusters/fp16/4096x4096x4096": ("gemm", ["square"], None),
            "15_production_shapes/fp16/16x4096x14336": ("gemm", ["decode", "llama"], "down"),
            "15_production_shapes/fp16/3x3584x18944": ("gemm", ["other-models"], None),
            "16_fp8_block_scaling/e4m3fn-quantize/16384x7168": ("quantize", ["large"], None),
            "17_fp8_wgmma/e4m3fn/64x1536x7168": ("fp8", ["decode", "deepseek-tests"], None),
            "18_fp8_layouts/e4m3fnuz-fast/1024x4608x7168": ("fp8", ["deepseek"], None),
            "20_fused_rmsnorm/bf16/64x4096": ("norm", ["norm"], None),
            "21_norm_to_fp8/e4m3fn/8192x6144x4096": ("norm_gemm", ["qkv"], None),
        }.items():
            found = tuple(map(records[name].get, ("operation", "suites", "layer")))
            self.assertEqual(found, wanted, name)

    def test_block_counts_come_from_the_released_note(self):
        tuned = results.load(RELEASED).results["07_autotuning/fp32/1024x1024x1024"]
        self.assertEqual(len(tuned["waves"]), len(tuned["variants"]))
        self.assertEqual(tuned["waves"][tuned["kernel"]], [128, 264])

    def test_a_users_own_chapter_shape_and_note_are_accepted(self):
        mine = {"variants": [["a", "2 stages", 1]]}
        migrate("30_mine/fp16/1024x1024x1024", mine)  # Only fp32's `square` has this shape.
        self.assertEqual(mine, {"variants": mine["variants"], "operation": "gemm", "suites": []})
