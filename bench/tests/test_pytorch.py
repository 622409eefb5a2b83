"""Recording chapter 22's results."""

from bench import pytorch, record, results
from bench.program import BenchError
from bench.tests.scratch import SQUARE, InScratch, benchmark, layer, output


class Recording(InScratch):
    def program(self, lines, status, modes=pytorch.MODES):
        path = self.root / "bin" / "22_pytorch"
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            "#!/bin/sh\n" + "".join(f"echo '{x}'\n" for x in lines) + f"exit {status}\n"
        )
        path.chmod(0o755)
        return pytorch.run(path, self.root, modes)

    def test_only_right_results_are_recorded_and_other_runs_keep_them(self):
        self.assertEqual(self.program([layer(128), layer(16), layer(1, passed=False)], 1), 1)
        record.merge(output(benchmark(f"02_b/{SQUARE}", 40)), self.root)
        self.assertEqual(self.times(), [400, 40])
        self.assertEqual(list(results.load(self.file).pytorch), ["layer/bf16/128", "layer/bf16/16"])

    def test_without_pytorch_the_file_stays_as_it_was(self):
        before = self.file.read_text()
        self.assertEqual(self.program([], 77), 77)
        self.assertEqual(self.file.read_text(), before)

    def test_a_record_has_the_commit_of_the_build(self):
        results.write_atomically(self.root / "bench" / "commit.txt", "abc-modified\n")
        self.program([layer(1)], 0)
        self.assertEqual(results.load(self.file).pytorch["layer/bf16/1"]["commit"], "abc-modified")

    def test_only_the_modes_that_are_named_run(self):
        self.program([layer(1, mode="host", kernel="'$2'")], 0, ["host", "decode"])
        names = ["host/bf16/--decode/1", "host/bf16/--host/1"]
        self.assertEqual(sorted(results.load(self.file).pytorch), names)
        with self.assertRaisesRegex(BenchError, "no mode .*fast.*: use steps, "):
            self.program([], 0, ["fast"])
