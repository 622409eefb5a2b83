"""The operators' Python, with the stand-in for the kernels, and every refusal. Needs no GPU."""

import needs

needs.packages("torch")

import itertools
import unittest
from unittest import mock

import cases
import stand_in
import torch

import kernel_ladder as kl
from kernel_ladder import binding
from kernel_ladder.aliasing import overlaps_itself
from kernel_ladder.references import fp8_operands


def ones(*shape, dtype=torch.bfloat16, device="cpu"):
    return torch.ones(shape, dtype=dtype, device=device)


class WithStandIn(cases.Cases, unittest.TestCase):
    def setUp(self):
        super().setUp()
        patch = stand_in.installed()
        patch.start()
        self.addCleanup(patch.stop)


class Refusals(unittest.TestCase):
    def test_a_wrong_type_says_what_was_expected_and_what_came(self):
        x, (a, b, a_scale, b_scale) = ones(4, 8), fp8_operands(4, 8, 256, False, "cpu")
        for call, message in (
            (lambda: kl.gemm(x.float(), x), "a to be torch.float16 or torch.bfloat16, .*float32"),
            (lambda: kl.gemm(x, x.half()), "b to be torch.bfloat16, but got torch.float16"),
            (lambda: kl.gemm(x, x, ones(4, 4).float()), "out to be torch.bfloat16, .*float32"),
            (lambda: kl.gemm([[1.0]], x), "a to be a tensor, but got list"),
            (lambda: kl.gemm_fp8(x, x, a_scale, b_scale), "a to be torch.float8_e4m3fn or"),
            (lambda: kl.gemm_fp8(a, b.view(torch.float8_e4m3fnuz), a_scale, b_scale), "b .*fnuz"),
            (lambda: kl.gemm_fp8(a, b, a_scale.double(), b_scale), "a_scale .*float32, .*float64"),
            (lambda: kl.quantize_fp8(x.half()), "x to be torch.bfloat16, but got torch.float16"),
            (lambda: kl.quantize_fp8(x, 128), "block to be .*, but got 128"),
            (lambda: kl.add_rmsnorm(x, x, x[0].float()), "weight to be torch.bfloat16"),
            (lambda: kl.add_rmsnorm(x, None, x[0]), "residual to be a tensor, but got NoneType"),
        ):
            with self.subTest(message), self.assertRaisesRegex(TypeError, message):
                call()

    def test_a_wrong_shape_or_device_says_what_was_expected_and_what_came(self):
        x, (a, b, a_scale, b_scale) = ones(4, 8), fp8_operands(4, 8, 256, False, "cpu")
        elsewhere = ones(4, 8, device="meta")
        for call, message in (
            (lambda: kl.gemm(x, x.t()), r"agree in K, but got \[4, 8\] and \[8, 4\]"),
            (lambda: kl.gemm(x, x[None]), r"b to have shape \[N, K\], but got \[1, 4, 8\]"),
            (lambda: kl.gemm(ones(), x), r"a to have shape \[\.\.\., K\], but got \[\]"),
            (lambda: kl.gemm(x, x, ones(4, 5)), r"out to have shape \[4, 4\], but got \[4, 5\]"),
            (lambda: kl.gemm(x, x, ones(4).expand(4, 4)), r"separate, but got strides \(0, 1\)"),
            (lambda: kl.gemm(x, elsewhere), "one device, but got a on cpu, b on meta"),
            (lambda: kl.gemm(x, x, elsewhere[:, :4]), "one device, but got a on cpu, out on meta"),
            (lambda: kl.gemm_fp8(a, b, a_scale.t(), b_scale), r"a_scale .*\[4, 2\], .*\[2, 4\]"),
            (lambda: kl.gemm_fp8(a, b, a_scale, b_scale.t()), r"b_scale .*\[1, 2\], .*\[2, 1\]"),
            (lambda: kl.quantize_fp8(x, (1, 64)), r"block to be .*, but got \(1, 64\)"),
            (lambda: kl.quantize_fp8(x[None], (128, 128)), r"x to have shape \[N, K\]"),
            (lambda: kl.add_rmsnorm(x, x[:1], x[0]), r"residual .*\[4, 8\], but got \[1, 8\]"),
            (lambda: kl.add_rmsnorm(x, x, x[0, :4]), r"weight .*\[8\], but got \[4\]"),
            (lambda: kl.add_rmsnorm_residual(x, x, x[0], -1.0), "eps .*, but got -1.0"),
            (lambda: kl.add_rmsnorm(x, x, x[0], torch.nan), "eps .*, but got nan"),
        ):
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                call()

    def test_cpu_tensors_without_a_gpu_say_so(self):
        no_gpu = mock.patch("torch.cuda.is_available", return_value=False)
        with no_gpu, self.assertRaisesRegex(RuntimeError, "PyTorch finds none"):
            kl.gemm(ones(4, 8), ones(4, 8))


class Aliasing(unittest.TestCase):
    def test_every_small_layout_gets_the_exact_answer(self):
        for shape in ((2, 3, 4), (3, 1, 3), (5, 2, 0)):
            for strides in itertools.product(range(10), repeat=3):
                offsets = torch.arange(100).as_strided(shape, strides).flatten().tolist()
                expected = len(set(offsets)) < len(offsets)
                self.assertEqual(overlaps_itself(shape, strides), expected, (shape, strides))


class Binding(unittest.TestCase):
    def test_a_call_is_repeated_only_if_it_wants_a_workspace(self):
        def lent_to_calls(wanted):
            lent = []

            def ladder_gemm(queue):
                lent.append((queue.workspace is not None, queue.workspace_bytes))
                return binding.Status(binding.OK, b"", 0 if queue.workspace else wanted)

            with mock.patch.object(binding.library, "ladder_gemm", ladder_gemm):
                binding.launch("gemm", torch.device("cpu", 0))
            return lent

        with mock.patch("torch.cuda.current_stream", return_value=mock.Mock(cuda_stream=0)):
            self.assertEqual(lent_to_calls(0), [(False, 0)])
            self.assertEqual(lent_to_calls(48), [(False, 0), (True, 48)])

    def test_a_status_comes_back_with_its_message(self):
        view = binding.view(ones(4, 8))
        status = binding.library.ladder_gemm(binding.Queue(9999), view, view, view)
        self.assertNotIn(status.code, (binding.OK, binding.REFUSED))
        self.assertRegex(status.message.decode(), "device|driver")

    def test_our_cuda_runtime_is_hidden_from_pytorchs(self):
        self.assertTrue(hasattr(binding.library, "ladder_gemm"))
        self.assertFalse(hasattr(binding.library, "cudaMalloc"))
