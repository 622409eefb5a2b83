"""The operators with the real kernels."""

import needs

needs.gpu()

import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import cases
import grouped_cases
import torch

import kernel_ladder as kl
from common.tests.needs_gpu import need_gpu
from kernel_ladder import binding, plans, references


def moved(arguments, device):
    return [one.to(device) if isinstance(one, torch.Tensor) else one for one in arguments]


class OnGpu(grouped_cases.Cases, unittest.TestCase):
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
                expected, arguments = function(*cases.copies(arguments)), cases.copies(arguments)
                with torch.cuda.stream(torch.cuda.Stream()):
                    self.assert_same(function(*self.arriving_late(arguments)), expected)

    def test_a_graph_replays_on_new_values(self):
        for (function, arguments), (_, others) in zip(list(self.calls()), self.calls()):
            with self.subTest(function.__name__):
                expected = function(*cases.copies(others))
                for known in (plans.known, {}):  # The short path, and then the long one.
                    graph = torch.cuda.CUDAGraph()
                    with mock.patch.object(plans, "known", known), torch.cuda.graph(graph):
                        answer = function(*arguments)
                    for argument, other in zip(arguments, others):
                        if isinstance(argument, torch.Tensor):
                            argument.copy_(other)
                    graph.replay()
                    self.assert_same(answer, expected)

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

    def test_one_graph_serves_any_routing(self):
        self.need(89)
        a, b, offs = self.normal(300, 256), self.normal(4, 256, 256) / 16, self.ends([0] * 4)
        fp8, wide = self.grouped_fp8(a, b), offs.long()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            plain = kl.grouped_gemm(a, b, offs, activation="silu", pdl=True)
            scaled = kl.grouped_gemm_fp8(*fp8, wide, pdl=True)
        for ends in ([1, 18, 18, 300], [0, 0, 300, 300], [7, 8, 9, 10]):
            wide.copy_(offs.copy_(self.ends(ends)))
            graph.replay()
            expected = references.gate(references.grouped_gemm(a, b, offs))
            self.assert_rounded(plain, expected, a.dtype)
            self.assert_rounded(scaled, references.grouped_gemm_fp8(*fp8, offs), a.dtype, 2**-6)

    def test_cpu_tensors_come_back_on_the_cpu(self):
        for function, arguments in self.calls():
            with self.subTest(function.__name__):
                expected = moved(cases.as_tuple(function(*cases.copies(arguments))), "cpu")
                self.assert_same(function(*moved(arguments, "cpu")), tuple(expected))
                if function.__name__.startswith("gemm"):
                    out = cases.every_other(torch.zeros_like(expected[0]))
                    function(*moved(arguments, "cpu"), out=out)
                    self.assert_same(out, expected[0])

    def test_a_cpu_tensor_beside_gpu_ones_is_copied_to_their_gpu(self):
        for function, arguments in self.calls():
            places = [i for i, one in enumerate(arguments) if isinstance(one, torch.Tensor)]
            expected = cases.as_tuple(function(*cases.copies(arguments)))
            for place in places if len(places) > 1 else ():
                with self.subTest(function.__name__, place=place):
                    mixed = cases.copies(arguments)
                    mixed[place] = mixed[place].cpu()
                    got = cases.as_tuple(function(*mixed))
                    if function in cases.IN_PLACE:  # Each tensor stays where it was.
                        got = tuple(moved(got, "cuda"))
                    self.assert_same(got, expected)

    def test_a_new_thread_can_call(self):
        a, b, out = self.normal(16, 256), self.normal(64, 256), self.normal(16, 64)
        expected = kl.gemm(a, b)
        for arguments in ((a, b, out), (a, b)):  # The second takes the short path.
            with ThreadPoolExecutor(1) as pool:
                self.assert_same(pool.submit(kl.gemm, *arguments).result(), expected)

    def test_the_last_gpu_works_while_the_first_is_current(self):
        need_gpu(count=2)
        last = torch.device("cuda", torch.cuda.device_count() - 1)
        a, b = moved((self.normal(16, 256).fill_(1), self.normal(64, 256).fill_(2)), last)
        for out in (kl.gemm(a, b), kl.gemm(a, b)):
            self.assertEqual((out.device, out.unique().tolist()), (last, [512]))
        self.assertEqual(torch.cuda.current_device(), 0)
        with self.assertRaisesRegex(ValueError, "one device"):
            kl.gemm(a, b.to("cuda:0"))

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

    def test_dependent_launches_wait_for_each_other_in_fp8(self):
        self.need(89)
        x, scale = self.normal(16, 1024), self.normal(1024)
        up, up_scale = kl.quantize_fp8(self.normal(4096, 1024) / 32, (128, 128))
        down, down_scale = kl.quantize_fp8(self.normal(1024, 2048) / 64, (128, 128))

        def chain(pdl, x=x):
            for _ in range(10):
                a, a_scale = kl.rmsnorm_quantize_fp8(x, scale, pdl=pdl)
                gated = kl.gated_linear_fp8(a, up, a_scale, up_scale, pdl=pdl)
                a, a_scale = kl.quantize_fp8(gated, pdl=pdl)
                x = kl.linear_fp8(a, down, a_scale, down_scale, residual=x, pdl=pdl)
            return x

        expected, graph = chain(False), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            got = chain(True)
        graph.replay()
        self.assert_same(got, expected)

    def test_sizes_cross_the_binding_in_64_bits(self):
        side, e4m3 = 2**20, binding.DTYPES.index(torch.float8_e4m3fn)
        request = binding.Request(function=binding.FUNCTIONS.index("linear_fp8"))
        request.operands[0] = request.operands[1] = binding.Layout(side, side, side, True, e4m3)
        request.operands[6].dtype = binding.DTYPES.index(torch.bfloat16)
        addresses = binding.ADDRESSES[0].pack(0, 0, 0)
        self.assertEqual(binding.ladder_submit(bytes(request), addresses), 2**42)

    def test_the_binding_takes_no_dtype_for_another(self):
        wide, narrow = (self.normal(8, 16, dtype=t) for t in (torch.float32, torch.float8_e4m3fn))
        for name in binding.FUNCTIONS:
            x = narrow if name in ("linear", "rmsnorm") else wide
            with self.subTest(name), self.assertRaisesRegex(ValueError, "no kernel takes this"):
                binding.launch(name, x.device, *[x] * binding.MOST_OPERANDS)

    def test_refusals_that_need_a_gpu(self):
        x = self.normal(8, 8)
        before = x.clone()
        with self.assertRaisesRegex(ValueError, "a on cuda:0, b on meta"):
            kl.gemm(x, x.to("meta"))
        # Each first call leaves a plan, so C++ alone can refuse the second.
        weight = self.normal(8)
        kl.gemm(x, before, out=x.clone())
        with self.assertRaisesRegex(ValueError, "the output overlaps an input"):
            kl.gemm(x, before, out=x)
        kl.linear(before, before, residual=x, out=x.clone())
        with self.assertRaisesRegex(ValueError, "overlap"):
            kl.linear(before, before, residual=x, out=x)
        kl.add_rmsnorm_residual_(x[:4].clone(), x[:4].clone(), weight)
        for residual in (x[:4], x[1:5]):
            with self.assertRaisesRegex(ValueError, "overlap"):
                kl.add_rmsnorm_residual_(x[:4], residual, weight)
        with self.assertRaisesRegex(ValueError, r"above 2\^31-1"):
            kl.gemm(x.new_empty(2**31, 0), x.new_empty(0, 0))
        self.assert_same(x, before)
