"""The operators with the real kernels."""

import needs

needs.gpu()

import unittest
from concurrent.futures import ThreadPoolExecutor

import cases
import torch

import kernel_ladder as kl
from common.tests.needs_gpu import need_gpu
from kernel_ladder import binding, references


def moved(arguments, device):
    return [one.to(device) if isinstance(one, torch.Tensor) else one for one in arguments]


class OnGpu(cases.Cases, unittest.TestCase):
    device = "cuda"
    compiler = "inductor"
    architecture = int("{}{}".format(*torch.cuda.get_device_capability()))

    def arriving_late(self, arguments):
        """The same arguments, but the first is zero until the current stream is through a wait."""
        late = torch.zeros_like(arguments[0])
        torch.cuda.synchronize()
        torch.cuda._sleep(20_000_000)
        return late.copy_(arguments[0]), *arguments[1:]

    def test_each_runs_on_the_current_stream(self):
        for function, arguments in self.calls():
            with self.subTest(function.__name__):
                expected = function(*arguments)
                with torch.cuda.stream(torch.cuda.Stream()):
                    self.assert_same(function(*self.arriving_late(arguments)), expected)

    def test_a_graph_replays_on_new_values(self):
        for (function, arguments), (_, others) in zip(list(self.calls()), self.calls()):
            with self.subTest(function.__name__):
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    answer = function(*arguments)
                for argument, other in zip(arguments, others):
                    if isinstance(argument, torch.Tensor):
                        argument.copy_(other)
                graph.replay()
                self.assert_same(answer, function(*others))

    def test_gemm_allocates_a_workspace_only_if_it_would_use_one(self):
        self.need(90, 90)
        for k, allocations in ((1024, 0), (1027, 1)):
            a, b, out = self.normal(2048, k), self.normal(2048, k), self.normal(2048, 2048)
            before = torch.cuda.memory_stats()["allocation.all.allocated"]
            kl.gemm(a, b, out)
            after = torch.cuda.memory_stats()["allocation.all.allocated"]
            self.assertEqual(after - before, allocations)
            self.assert_rounded(out, references.gemm(a, b), a.dtype, slack=5e-3)

    def test_gemm_fp8_allocates_a_workspace_only_for_unaligned_rows(self):
        self.need(90, 90)
        for k, allocations in ((1024, 0), (1027, 1)):
            operands, out = self.fp8(200, 264, k), self.normal(200, 264)
            before = torch.cuda.memory_stats()["allocation.all.allocated"]
            kl.gemm_fp8(*operands, out)
            after = torch.cuda.memory_stats()["allocation.all.allocated"]
            self.assertEqual(after - before, allocations)
            self.assert_rounded(out, references.gemm_fp8(*operands), out.dtype, k**0.5 / 64)

    def test_a_graph_keeps_the_workspaces_of_its_products(self):
        # The first product repacks its rows, the second splits K, and the third reads columns.
        operands = [(self.normal(m, k), self.normal(m, k)) for m, k in ((2048, 1027), (256, 65536))]
        operands.append((self.normal(1024, 1027), self.normal(1027, 2049).t()))
        for pdl in (False, True):
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                answers = [kl.gemm(a, b, pdl=pdl) for a, b in operands]
            bystanders = [torch.zeros(2**size, device="cuda") for size in range(18, 24)]
            for a, _ in operands:
                a.normal_()
            graph.replay()
            self.assert_same(tuple(answers), tuple(kl.gemm(a, b) for a, b in operands))
            self.assertFalse(any(one.any() for one in bystanders))

    def test_cpu_tensors_come_back_on_the_cpu(self):
        for function, arguments in self.calls():
            with self.subTest(function.__name__):
                expected = moved(cases.as_tuple(function(*arguments)), "cpu")
                self.assert_same(function(*moved(arguments, "cpu")), tuple(expected))
                if function.__name__.startswith("gemm"):
                    out = cases.every_other(torch.zeros_like(expected[0]))
                    function(*moved(arguments, "cpu"), out=out)
                    self.assert_same(out, expected[0])

    def test_a_new_thread_can_call(self):
        a, b, out = self.normal(16, 256), self.normal(64, 256), self.normal(16, 64)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(kl.gemm, a, b, out).result()
        self.assert_same(out, kl.gemm(a, b))

    def test_the_last_gpu_works_while_the_first_is_current(self):
        need_gpu(count=2)
        last = torch.device("cuda", torch.cuda.device_count() - 1)
        a, b = moved((self.normal(16, 256).fill_(1), self.normal(64, 256).fill_(2)), last)
        out = kl.gemm(a, b)
        self.assertEqual((out.device, out.unique().tolist()), (last, [512]))
        self.assertEqual(torch.cuda.current_device(), 0)

    def test_dependent_launches_wait_for_each_other(self):
        x, weights, scale = self.normal(16, 4096), self.normal(4096, 4096), self.normal(4096)

        def chain(pdl, x=x):
            for _ in range(20):
                x = kl.add_rmsnorm(kl.gemm(x, weights, pdl=pdl), x, scale, pdl=pdl)
            return x

        expected, graph = chain(False), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            got = chain(True)
        graph.replay()
        self.assert_same(got, expected)

    def test_sizes_cross_the_binding_in_64_bits(self):
        side, e4m3 = 2**20, binding.DTYPES.index(torch.float8_e4m3fn)
        view = binding.View(None, side, side, side, True, e4m3)
        status = binding.library.ladder_gemm_fp8(binding.Queue(0), *[view] * 5, False)
        self.assertEqual((status.code, status.wanted_bytes), (binding.OK, 2**42))

    def test_the_binding_takes_no_dtype_for_another(self):
        x = self.normal(8, 8, dtype=torch.float32)
        view = binding.view(x)
        for name, arguments in (
            ("gemm", [view] * 3),
            ("gemm_fp8", [*[view] * 5, False]),
            ("quantize", [*[view] * 3, False]),
            ("add_rmsnorm", [*[view] * 3, 1e-5, view, view]),
        ):
            with self.subTest(name), self.assertRaisesRegex(ValueError, "no kernel takes this"):
                binding.launch(name, x.device, *arguments)

    def test_refusals_that_need_a_gpu(self):
        x = self.normal(8, 8)
        before = x.clone()
        with self.assertRaisesRegex(ValueError, "a on cuda:0, b on cpu"):
            kl.gemm(x, x.cpu())
        with self.assertRaisesRegex(ValueError, "the output overlaps an input"):
            kl.gemm(x, before, out=x)
        with self.assertRaisesRegex(ValueError, r"above 2\^31-1"):
            kl.gemm(x.new_empty(2**31, 0), x.new_empty(0, 0))
        self.assert_same(x, before)
