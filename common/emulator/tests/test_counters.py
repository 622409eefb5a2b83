"""The emulator's counts against those that Nsight Compute recorded on an H100. It needs no GPU."""

import json
import re
import tempfile
import unittest
from pathlib import Path

from common.emulator.tests import counters
from common.tests.programs import run


class Counters(unittest.TestCase):
    def test_each_count_is_within_two_percent_of_the_recorded_one(self):
        recorded = json.loads(counters.RECORDED.read_text())
        emulated = counters.count(counters.on_emulator)
        self.assertEqual(list(emulated), list(recorded))
        for name, counts in recorded.items():
            for metric, theirs, ours in zip(counters.METRICS, counts, emulated[name]):
                with self.subTest(name, metric=metric):
                    self.assertAlmostEqual(ours, theirs, delta=0.02 * theirs)

    def test_a_default_run_tells_the_story_of_its_chapter(self):
        stories = {
            "01_naive": r"(?s)loads 16.5 sectors a request.*kernel.cu:\d+: its global loads take",
            "02_coalescing": r"(?s)loads 2.5 sectors a request.*no line wastes much",
            "08_tensor_cores": r"its shared loads take 32.0 wavefronts a request where 4.0 would",
            "09_swizzling": r"(?s)of which 0 are bank conflicts.*registers \d+ a thread",
        }
        for chapter, story in stories.items():
            self.assertRegex(run(chapter, "--cpu").stdout, story)

    def test_the_table_and_the_json_agree_and_the_lines_add_up(self):
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "counters.json"
            path.write_text("from an earlier run\n")
            flags = ("--shape", "32x32x32", "--json", "--counters", "--counters-json", path)
            process = run("03_shared_memory", *flags)
            (launch,) = map(json.loads, path.read_text().splitlines())
        self.assertTrue(json.loads(process.stdout)["passed"])
        self.assertEqual((launch["kernel"], launch["flops"]), ("gemm_kernel", 2 * 32**3))
        total = re.search(r"^  total(.*)", process.stderr, re.MULTILINE)[1].split()
        self.assertEqual(total[:4], [str(launch[key]) for key in list(counters.METRICS)[:4]])
        for key in counters.METRICS:
            self.assertEqual(sum(line[key] for line in launch["lines"]), launch[key])

    def launch_of(self, chapter, shape):
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "counters.json"
            run(chapter, "--shape", shape, "--counters-json", path)
            return json.loads(path.read_text())

    def test_flops_overlap_a_load_only_in_a_kernel_that_loads_ahead(self):
        plain = self.launch_of("09_swizzling", "128x128x512")
        pipelined = self.launch_of("10_async_copies", "128x128x512")
        self.assertEqual(plain["overlapped_flops"], 0)
        # K is 32 steps of mma. The last tile has four, and is waited for one step before them.
        self.assertEqual(pipelined["overlapped_flops"], pipelined["flops"] * 27 // 32)

    def test_the_busiest_of_four_sms_takes_two_of_five_blocks(self):
        launch = self.launch_of("03_shared_memory", "32x160x32")
        self.assertEqual((launch["grid"][0], launch["busiest_sm_flops"]), (5, 2 * 2 * 32**3))

    def test_a_specialised_producer_does_no_arithmetic(self):
        self.assertGreater(self.launch_of("11_tma_wgmma", "128x128x64")["producer_flops"], 0)
        launch = self.launch_of("12_warp_specialization", "128x128x64")
        self.assertEqual(launch["producer_flops"], 0)
        flops = {name: counts.get("flops", 0) for name, counts in launch["opcodes"].items()}
        self.assertEqual(sum(flops.values()), launch["flops"])
        self.assertRegex(max(flops, key=flops.get), r"^wgmma\.mma_async")

    def test_a_file_that_cannot_be_written_is_refused(self):
        process = run("01_naive", "--counters-json", "/no/such/folder/counters.json")
        self.assertEqual(process.returncode, 2)
        self.assertIn("cannot write /no/such/folder", process.stderr)
