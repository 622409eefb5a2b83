"""The swapped layer and the program's modes, with the stand-in for the kernels. Needs no GPU."""

import needs

needs.packages("torch", "transformers")

import unittest
from importlib import import_module
from unittest import mock

import accelerate_stand_in
import layer_cases
import torch
from accelerate_stand_in import cpu_as_gpu
from torch.nn.attention import SDPBackend

from llama_layer import (
    decode,
    measure_decode,
    measure_experts,
    measure_generate,
    measure_moe,
    model,
    options,
    results,
    timer,
)

TINY_MOE = {"hidden_size": 128, "num_attention_heads": 4, "head_dim": 32, "num_experts": 16}
TINY_MOE.update(moe_intermediate_size=32, vocab_size=99, num_hidden_layers=2)


def load_tests(loader, tests, _pattern):
    tests.addTests(loader.loadTestsFromModule(accelerate_stand_in))
    return tests


class WithStandIn(layer_cases.Cases, unittest.TestCase):
    def run(self, result=None):
        with cpu_as_gpu():
            return super().run(result)


class Modes(unittest.TestCase):
    """Each mode's own check, on tiny models. No time that is measured here means anything."""

    def measure(self, *flags):
        tiny = (128, 256, 4, 2)
        families = {
            name: (family, (*tiny, 32, 32064 if family == "phi3" else 99))
            for name, (family, _) in measure_generate.MODELS.items()
        }

        def sample_us(calls, *_):
            for call in calls:
                call(1)
            return [[100.0 / (1 + place)] * 2 for place in range(len(calls))]

        for patch in (
            mock.patch.multiple(torch.cuda, synchronize=lambda: None, get_device_name=lambda: "-"),
            mock.patch.object(model, "DEVICE", torch.device("cpu")),
            mock.patch.dict(model.LLAMA_3_1_8B, zip(model.LLAMA_3_1_8B, tiny)),
            mock.patch.multiple(measure_generate, MODELS=families, LAYERS=1, NEW_TOKENS=1),
            mock.patch.multiple(measure_decode, LAYERS=2, VOCABULARY=99, CACHED_TOKENS=3),
            mock.patch.object(decode, "ATTENTION", SDPBackend.MATH),
            mock.patch.multiple(timer, ROUNDS=2, sample_us=sample_us, l2_bytes=lambda: 2**16),
            mock.patch.multiple(measure_experts, LAYERS=[(4, 2, 136, 256)], TOKENS=[16]),
            mock.patch.dict(measure_moe.QWEN3_30B_A3B, TINY_MOE),
            mock.patch.object(measure_moe, "STEPS", [(2, 3, 1), (1, 5, 5)]),
        ):
            patch.start()
        self.addCleanup(mock.patch.stopall)
        chosen = options.parse(flags)
        torch.manual_seed(1)
        with cpu_as_gpu(), torch.inference_mode(), torch.compiler.set_stance("force_eager"):
            found = list(import_module(f"llama_layer.measure_{chosen.mode}").measure(chosen))
        self.assertEqual([one["detail"] for one in found if not one["passed"]], [])
        return found

    def test_the_steps_end_with_accelerate(self):
        (result,) = self.measure("--steps", "--shape", "8", "--pdl")
        self.assertEqual(result["steps"][-1], ("+ fused epilogues", result["time_us"]))

    def test_host(self):
        found = self.measure("--host")
        self.assertEqual([one["baseline"] for one in found], [*["F.linear"] * 2, "F.rms_norm"])

    def test_generate(self):
        found = self.measure("--generate")
        self.assertEqual([results.as_text(one).count("tokens/s") for one in found], [2] * 6)

    def test_experts_are_timed_against_the_baseline_with_the_same_routing(self):
        found = self.measure("--experts")
        self.assertEqual(
            [(one["kernel"], one["dtype"], one["time_us"], one["baseline_us"]) for one in found],
            [
                ("uniform routing", "bf16", 100, 50),
                ("uniform routing", "e4m3fn", 100 / 3, 50),
                ("skewed routing", "bf16", 25, 20),
            ],
        )
        self.assertLess(found[0]["baseline_error"], measure_experts.LIMIT)

    @mock.patch.object(model, "DEVICE", torch.device("cpu"))
    def test_the_routings_are_what_the_page_says(self):
        self.assertEqual(measure_experts.uniform_ends(3, 3, 5).tolist(), [5, 10, 15])
        for experts, hot in ((128, 8), (8, 1)):
            rows = measure_experts.skewed_ends(experts, 8192).diff(prepend=torch.zeros(1))
            self.assertEqual((rows.sum(), rows.topk(hot).values.sum()), (8192, 4096))

    def test_moe_takes_the_fastest_stock_experts_that_can_run(self):
        found = self.measure("--moe")
        graphs = [(one["implementation"], one["baseline_us"]) for one in found[1::2]]
        self.assertEqual(graphs, [("batched_mm", 100 / 3), ("grouped_mm", 50)])
        self.assertEqual([results.as_text(one).count("tokens/s") for one in found], [2] * 4)

    def test_decode(self):
        (result,) = self.measure("--decode", "--shape", "5")
        self.assertEqual((result["unfused_us"], result["baseline_us"]), (100, 50))
        self.assertIn("150000.0 tokens/s", results.as_text(result))
        layer = 128 * (256 + 128 + 3 * 256 + 2) + 2 * 5 * 2 * 3 * 32
        self.assertEqual(result["bytes"], 2 * (2 * layer + 128 + 99 * 128))
