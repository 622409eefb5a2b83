"""What the operators must do, on the GPU and with the stand-in alike."""

import contextlib
import itertools
from unittest import mock

import stand_in
import torch
from torch.nn import functional

import kernel_ladder as kl
from kernel_ladder import binding, eager, plans, references
from kernel_ladder.references import column_major, relative_error

ROUNDING = {torch.float16: 2**-11, torch.bfloat16: 2**-8}
ALL_ROUNDING = {**ROUNDING, torch.float32: 2**-20}
ACTIVATIONS = ("silu", "gelu_tanh")
IN_PLACE = (kl.rmsnorm_, kl.add_rmsnorm_residual_)


def in_padding(tensor):
    """The same values, one element into rows that are otherwise NaN."""
    wide = tensor.new_full((*tensor.shape[:-1], tensor.shape[-1] + 3), torch.nan)
    return wide[..., 1:-2].copy_(tensor)


def every_other(tensor):
    return tensor.new_full((*tensor.shape, 2), torch.nan)[..., 0].copy_(tensor)


def reversed_order(tensor):
    order = list(reversed(range(tensor.dim())))
    return tensor.permute(order).contiguous().permute(order)


LAYOUTS = (torch.clone, in_padding, every_other, reversed_order)


def as_tuple(answer):
    return answer if isinstance(answer, tuple) else (answer,)


def copies(arguments):
    """A function that works in place needs its own arguments for each call."""
    return [one.clone() if isinstance(one, torch.Tensor) else one for one in arguments]


@contextlib.contextmanager
def submitted(run=True):
    """Gives a list of the request and the addresses of each call that reaches the binding."""
    calls, original = [], binding.ladder_submit

    def spy(*arguments):
        calls.append(stand_in.decode(*arguments))
        return original(*arguments) if run else 0

    with mock.patch.object(binding, "ladder_submit", spy):
        yield calls


def long_path():
    return mock.patch.object(eager, "dispatch", wraps=eager.dispatch)


def allclose_in_any_type(first, second, original=torch.allclose, **options):
    return original(first.double(), second.double(), **options)


class Cases:
    device = "cpu"
    compiler = "aot_eager"
    architecture = 90

    def setUp(self):
        torch.manual_seed(1)

    def need(self, oldest, newest=None):
        if not oldest <= self.architecture <= (newest or self.architecture):
            self.skipTest(f"needs sm_{oldest}")

    def normal(self, *shape, dtype=torch.bfloat16):
        return torch.randn(shape, device=self.device).to(dtype)

    def fp8(self, m, n, k, contest=False):
        return references.fp8_operands(m, n, k, contest, self.device)

    def grouped_fp8(self, a, b):
        (a, a_scale), (b, b_scale) = kl.quantize_fp8(a), kl.quantize_fp8(b, (128, 128))
        return a, b, a_scale, b_scale

    def assert_rounded(self, got, reference, dtype, slack=1e-3):
        self.assertEqual(got.dtype, dtype)
        torch.testing.assert_close(got.double(), reference, rtol=ALL_ROUNDING[dtype], atol=slack)

    def assert_same(self, got, expected):
        self.assertEqual(len(as_tuple(got)), len(as_tuple(expected)))
        for one, other in zip(as_tuple(got), as_tuple(expected)):
            self.assertEqual(one.dtype, other.dtype)
            torch.testing.assert_close(one.float(), other.float(), rtol=0, atol=0)

    def calls(self, rows=24):
        """Each function that this GPU can run, with arguments for it."""
        x, weights = self.normal(rows, 256), self.normal(136, 256)
        norm = (x, self.normal(rows, 256), self.normal(256))
        yield kl.gemm, (x, weights)
        yield kl.add_rmsnorm, norm
        yield kl.add_rmsnorm_residual, norm
        yield kl.linear, (x, weights, self.normal(136))
        yield kl.gated_linear, (x, weights, "gelu_tanh")
        yield kl.rmsnorm, norm[1:]
        yield kl.rmsnorm_, tuple(copies(norm[1:]))
        yield kl.add_rmsnorm_residual_, tuple(copies(norm))
        experts = self.normal(3, 136, 256)
        offs = torch.randint(rows + 1, (3,), dtype=torch.int32, device=self.device).sort().values
        if self.architecture >= 80:
            yield kl.grouped_gemm, (x, experts, offs)
        if self.architecture >= 89:
            yield kl.grouped_gemm_fp8, (*self.grouped_fp8(x, experts), offs)
            yield kl.rmsnorm_quantize_fp8, norm[1:]
            yield kl.add_rmsnorm_quantize_fp8, norm
            yield kl.linear_fp8, (*self.fp8(rows, 136, 256), self.normal(136))
            yield kl.gated_linear_fp8, tuple(self.fp8(rows, 512, 256))
            yield kl.quantize_fp8, (x, (1, 128))
            yield kl.quantize_fp8, (x, (128, 128))
            yield kl.gemm_fp8, tuple(self.fp8(rows, 136, 256))
        if self.architecture == 90:
            yield kl.gemm_fp8, tuple(self.fp8(rows, 136, 256, contest=True))

    def test_gemm_is_linear_at_any_shape(self):
        shapes = [(256,), (1, 1), (16, 4096), (2, 3, 5, 264), (300, 37), (0, 8), (2, 0, 8), (3, 0)]
        for dtype, shape, n in itertools.product(ALL_ROUNDING, shapes, (0, 1, 136, 257)):
            with self.subTest(dtype=dtype, shape=shape, n=n):
                a, b = self.normal(*shape, dtype=dtype), self.normal(n, shape[-1], dtype=dtype)
                self.assert_rounded(kl.gemm(a, b), references.gemm(a, b), dtype, slack=5e-3)

    def test_gemm_takes_any_layout_of_each_tensor(self):
        a, b = self.normal(2, 9, 72), self.normal(40, 72)
        for layouts in itertools.product(LAYOUTS, repeat=3):
            with self.subTest(layouts=[layout.__name__ for layout in layouts]):
                out = layouts[2](self.normal(2, 9, 40))
                self.assertIs(kl.gemm(layouts[0](a), layouts[1](b), out), out)
                self.assert_rounded(out, references.gemm(a, b), a.dtype)

    def test_an_input_is_copied_only_if_no_stride_describes_it(self):
        x = self.normal(8, 16, 32)
        for a, copied in ((x[:, -1], False), (x[:, :8], True), (x[..., :8], False)):
            with submitted() as calls:
                kl.gemm(a, self.normal(4, a.shape[-1]))
            _, addresses = calls[-1]
            self.assertEqual(addresses[0] != a.data_ptr(), copied)

    def test_gemm_reads_weights_stored_as_k_by_n_without_a_copy(self):
        shapes = ((1, 512, 1024), (16, 264, 264), (300, 520, 136), (5, 37, 41), (0, 8, 8))
        for dtype, (m, n, k) in itertools.product(ALL_ROUNDING, shapes):
            a, whole = self.normal(m, k, dtype=dtype), self.normal(k, n + 8, dtype=dtype)
            for w in (whole[:, :n].contiguous(), whole[:, 8:], whole[:, 1 : n + 1]):
                with self.subTest(dtype=dtype, shape=(m, n, k), offset=w.storage_offset()):
                    with submitted() as calls:
                        self.assert_rounded(kl.gemm(a, w.t()), a.double() @ w.double(), dtype, 5e-3)
                    request, addresses = calls[-1]
                    self.assertEqual(addresses[1], w.data_ptr())
                    self.assertTrue(request.operands[1].column_major)

    def test_gemm_takes_a_row_that_is_repeated(self):
        a, b = self.normal(64).expand(5, 64), self.normal(8, 1).expand(8, 64)
        self.assert_rounded(kl.gemm(a, b), references.gemm(a, b), a.dtype)

    def test_out_leaves_its_surroundings_alone_and_counts_as_changed(self):
        whole = self.normal(4, 6, 48).fill_(7)
        out, before = whole[:, :5, 8:40], whole._version
        kl.gemm(self.normal(4, 5, 16).fill_(1), self.normal(32, 16).fill_(1), out=out)
        self.assertEqual((out.unique().tolist(), int((whole == 16).sum())), ([16], out.numel()))
        self.assertGreater(whole._version, before)

    def test_an_out_that_overlaps_itself_is_refused_and_untouched(self):
        a, b, x = self.normal(32, 16), self.normal(64, 16), self.normal(4096)
        before = x.clone()
        for strides in ((1, 8), (8, 1), (1, 31), (3, 2), (0, 1)):
            with self.subTest(strides), self.assertRaisesRegex(ValueError, "separate"):
                kl.gemm(a, b, out=x.as_strided((32, 64), strides))
        with self.assertRaisesRegex(ValueError, "separate"):
            kl.gemm(a.view(2, 16, 16), b, out=x.as_strided((2, 16, 64), (512, 64, 1)))
        self.assert_same(x, before)

    def test_an_out_whose_dimensions_interleave_without_meeting_is_taken(self):
        a, b = self.normal(3, 16), self.normal(2, 16)
        out = self.normal(8).as_strided((3, 2), (2, 3))
        self.assert_rounded(kl.gemm(a, b, out), references.gemm(a, b), a.dtype)

    def test_out_may_lie_between_the_rows_of_an_input(self):
        x = self.normal(32, 128)
        expected = references.gemm(x[5:6, :64], x[:, :64])
        self.assert_rounded(kl.gemm(x[5:6, :64], x[:, :64], x[5:6, 64:96]), expected, x.dtype)

    def test_scales_may_be_bf16_or_fp16(self):
        self.need(89)
        a, b, *scales = self.fp8(9, 136, 256)
        for dtype in ROUNDING:
            narrow = [scale.to(dtype) for scale in scales]
            wide = [scale.float() for scale in narrow]
            self.assert_same(kl.gemm_fp8(a, b, wide[0], narrow[1]), kl.gemm_fp8(a, b, *wide))
            self.assert_same(kl.gemm_fp8(a, b, *narrow), kl.gemm_fp8(a, b, *wide))

    def test_an_infinity_stays_visible_through_quantize_and_gemm_fp8(self):
        self.need(89)
        for value in (torch.inf, -torch.inf):
            x, weights = self.normal(4, 256).fill_(1), self.normal(256, 256).fill_(1)
            x[1, 0] = weights[200, 130] = value
            (a, a_scale), (b, b_scale) = kl.quantize_fp8(x), kl.quantize_fp8(weights, (128, 128))
            out = kl.gemm_fp8(a, b, a_scale, b_scale)
            self.assertFalse(out[1].isfinite().any() or out[:, 200].isfinite().any())
            self.assertEqual(out[[0, 2, 3], :128].unique().tolist(), [256])

    def test_gemm_fp8_takes_hoppers_form(self):
        self.need(89)
        for m, n, k in ((64, 576, 1024), (1, 1, 1), (130, 257, 200), (0, 8, 128), (4, 8, 0)):
            with self.subTest(shape=(m, n, k)):
                operands = self.fp8(m, n, k)
                expected = references.gemm_fp8(*operands)
                self.assert_rounded(kl.gemm_fp8(*operands), expected, torch.bfloat16, k**0.5 / 64)

    def test_the_contests_form_meets_the_contests_tolerance_by_default(self):
        self.need(90, 90)
        for m, n, k in ((64, 576, 7168), (1, 130, 256), (97, 1, 129), (0, 8, 128), (4, 8, 0)):
            with self.subTest(shape=(m, n, k)):
                operands = self.fp8(m, n, k, contest=True)
                out = kl.gemm_fp8(*operands, out=self.normal(m, n))
                self.assert_rounded(out, references.gemm_fp8(*operands), torch.bfloat16)

    def test_gemm_fp8_takes_any_layout_in_either_precision(self):
        self.need(90, 90)
        layouts = itertools.product(LAYOUTS, repeat=2)
        for contest, precise, (left, right) in itertools.product((0, 1), (False, True), layouts):
            with self.subTest(contest=contest, precise=precise, a=left.__name__, b=right.__name__):
                a, b, a_scale, b_scale = (t.contiguous() for t in self.fp8(9, 130, 256, contest))
                out = right(self.normal(9, 130))
                kl.gemm_fp8(left(a), right(b), right(a_scale), left(b_scale), out, precise=precise)
                expected = references.gemm_fp8(a, b, a_scale, b_scale)
                self.assert_rounded(out, expected, torch.bfloat16, 1e-3 if precise else 0.25)

    def test_the_default_precision_follows_the_form(self):
        hopper, contest = self.fp8(8, 8, 256), self.fp8(8, 8, 256, contest=True)
        for operands, keywords, columns_and_precise in (
            (hopper, {}, (False, False)),
            (hopper, {"precise": True}, (True, True)),
            (list(map(column_major, hopper)), {}, (True, True)),
            (contest, {}, (True, True)),
            (contest, {"precise": False}, (True, False)),
        ):
            with submitted(run=False) as calls:
                kl.gemm_fp8(*operands, **keywords)
            request, addresses = calls[-1]
            chosen = (request.operands[0].column_major, request.precise)
            self.assertEqual(chosen, columns_and_precise)
            if not keywords:  # Both forms reach the kernel without a copy.
                self.assertEqual(addresses[:4], [t.data_ptr() for t in operands])

    def test_square_scales_are_not_read_transposed(self):
        self.need(89)
        ones = torch.ones(256, 256, device=self.device).to(torch.float8_e4m3fn)
        a_scale = torch.tensor([[1.0, 2], [4, 8]], device=self.device)
        for layout in LAYOUTS:
            out = kl.gemm_fp8(ones[:2], ones, layout(a_scale), layout(a_scale + 1))
            self.assertEqual((out[:, ::128] / 128).tolist(), [[8, 23], [32, 92]])

    def test_quantize_is_within_half_a_step_and_uses_the_whole_range(self):
        self.need(89)
        shapes = {1: [(300,), (2, 5, 256), (1, 1), (0, 128), (3, 0)], 128: [(130, 300), (0, 5)]}
        for dtype, rows, layout in itertools.product(ROUNDING, shapes, LAYOUTS):
            for shape in shapes[rows]:
                with self.subTest(dtype=dtype, rows=rows, shape=shape, layout=layout.__name__):
                    x = self.normal(*shape, dtype=dtype)
                    values, scales = kl.quantize_fp8(layout(x), block=(rows, 128))
                    got = references.dequantize(values, scales, rows)
                    torch.testing.assert_close(got, x.double(), rtol=2**-4, atol=2e-5)
                    self.assertGreaterEqual((values.float().abs() == 448).sum(), scales.numel())

    def test_what_quantize_gives_is_what_gemm_fp8_takes(self):
        self.need(89)
        x, weights = self.normal(2, 7, 512), self.normal(200, 512)
        (a, a_scale), (b, b_scale) = kl.quantize_fp8(x), kl.quantize_fp8(weights, (128, 128))
        out = kl.gemm_fp8(a, b, a_scale, b_scale)
        self.assertLess(relative_error(out, references.gemm(x, weights)), 0.05)

    def test_the_norm_takes_any_shape_and_layout(self):
        shapes = [(46,), (3, 1), (2, 7, 4096), (0, 64), (3, 0)]
        for dtype, shape, layout in itertools.product(ALL_ROUNDING, shapes, LAYOUTS):
            with self.subTest(dtype=dtype, shape=shape, layout=layout.__name__):
                x, r, weight = (self.normal(*s, dtype=dtype) for s in (shape, shape, shape[-1:]))
                inputs = [layout(one) for one in (x, r, weight)]
                out, total = kl.add_rmsnorm_residual(*inputs, eps=0.5)
                self.assert_rounded(out, references.add_rmsnorm(x, r, weight, 0.5), dtype, 1e-5)
                self.assert_same((kl.add_rmsnorm(*inputs, 0.5), total), (out, x + r))
                self.assert_same(tuple(inputs), (x, r, weight))
                alone = kl.rmsnorm(inputs[0], layout(weight[None]), 0.5)
                self.assert_rounded(alone, references.rmsnorm(x, weight, 0.5), dtype, 1e-5)

    def test_the_weight_offset_is_added_in_fp32(self):
        # In bf16, 1 + weight would be 1.
        x, r, weight = self.normal(5, 256), self.normal(5, 256), self.normal(256).fill_(2**-9)
        one, two, offset = (x, weight), (x, r, weight), {"weight_offset": 1}
        alone = references.rmsnorm(*one, **offset)
        added = references.add_rmsnorm(*two, **offset)
        for got, expected in (
            (kl.rmsnorm(*one, **offset), alone),
            (kl.rmsnorm_(*copies(one), **offset), alone),
            (kl.add_rmsnorm(*two, **offset), added),
            (kl.add_rmsnorm_residual(*two, **offset)[0], added),
            (kl.add_rmsnorm_residual_(*copies(two), **offset)[0], added),
        ):
            self.assert_rounded(got, expected, x.dtype, 1e-5)

    def test_the_norms_work_in_place_in_any_layout(self):
        for dtype, first, second in itertools.product(ALL_ROUNDING, LAYOUTS, LAYOUTS[1:3]):
            with self.subTest(dtype=dtype, hidden=first.__name__, residual=second.__name__):
                x, r, weight = (
                    self.normal(*s, dtype=dtype) for s in ((2, 3, 72), (2, 3, 72), [72])
                )
                hidden, residual, alone = first(x.clone()), second(r), first(x.clone())
                got = kl.add_rmsnorm_residual_(hidden, residual, weight)
                self.assertTrue(got[0] is hidden and got[1] is residual)
                self.assert_rounded(hidden, references.add_rmsnorm(x, r, weight), dtype, 1e-5)
                self.assert_same(residual, x + r)
                self.assertIs(kl.rmsnorm_(alone, weight), alone)
                self.assert_rounded(alone, references.rmsnorm(x, weight), dtype, 1e-5)

    def test_an_in_place_norm_refuses_overlaps_and_takes_interleaved_tensors(self):
        whole, weight = self.normal(6, 32), self.normal(16)
        before, even, odd = whole.clone(), whole[:, ::2], whole[:, 1::2]
        for call in (
            lambda: kl.rmsnorm_(whole[0, :16].expand(3, 16), weight),
            lambda: kl.rmsnorm_(even, even[0]),
            lambda: kl.add_rmsnorm_residual_(even, even, weight),
            lambda: kl.add_rmsnorm_residual_(even[:5], even[1:], weight),
            lambda: kl.add_rmsnorm_residual_(even, odd[0].expand(6, 16), weight),
        ):
            with self.assertRaisesRegex(ValueError, "separate"):
                call()
        self.assert_same(whole, before)
        expected = kl.add_rmsnorm_residual(even, odd, weight)
        self.assert_same(kl.add_rmsnorm_residual_(even, odd, weight), expected)

    def test_the_fused_quantisers_are_within_half_a_step_of_the_norm(self):
        self.need(89)
        for dtype, shape in itertools.product(ROUNDING, [(300,), (2, 5, 256), (3, 46), (0, 128)]):
            with self.subTest(dtype=dtype, shape=shape):
                x, r, weight = (self.normal(*s, dtype=dtype) for s in (shape, shape, shape[-1:]))
                alone = kl.rmsnorm_quantize_fp8(x, weight, 0.5, weight_offset=1)
                *added, total = kl.add_rmsnorm_quantize_fp8(x, r, weight, 0.5, weight_offset=1)
                self.assert_same(total, x + r)
                for got, expected in (
                    (alone, references.rmsnorm(x, weight, 0.5, 1)),
                    (added, references.add_rmsnorm(x, r, weight, 0.5, 1)),
                ):
                    got = references.dequantize(*got)
                    torch.testing.assert_close(got, expected, rtol=2**-4, atol=1e-4)

    def test_linear_is_pytorchs_at_any_shape(self):
        for dtype, (x_shape, weight_shape, bias_shapes) in itertools.product(
            ALL_ROUNDING,
            (
                ((40,), (24, 40), [(), (1,), (24,), (1, 24)]),
                ((3, 40), (24, 40), [(), (1,), (24,), (1, 24), (3, 1), (3, 24)]),
                ((2, 3, 37), (5, 37), [(5,), (3, 5), (2, 1, 5), (2, 3, 5)]),
                ((300, 264), (520, 264), [(520,), (300, 520)]),
                ((40,), (40,), [()]),
                ((3, 40), (40,), []),
                ((2, 3, 40), (40,), [(), (2, 3)]),
                ((3, 0), (24, 0), [(24,)]),
                ((0, 40), (24, 40), [(24,)]),
                ((3, 40), (0, 40), [(0,)]),
            ),
        ):
            x, weight = self.normal(*x_shape, dtype=dtype), self.normal(*weight_shape, dtype=dtype)
            for bias_shape in (None, *bias_shapes):
                with self.subTest(dtype=dtype, x=x_shape, weight=weight_shape, bias=bias_shape):
                    bias = None if bias_shape is None else self.normal(*bias_shape, dtype=dtype)
                    # Each version of PyTorch takes only some of these biases.
                    product = functional.linear(x.double(), weight.double())
                    expected = references.add(product, bias).reshape(product.shape)
                    self.assert_rounded(kl.linear(x, weight, bias), expected, dtype)
                    residual = self.normal(*expected.shape, dtype=dtype)
                    got = kl.linear(x, weight, bias, residual=residual)
                    self.assert_rounded(got, expected + residual.double(), dtype)

    def test_linear_and_gated_linear_take_any_layout(self):
        for dtype, first, second in itertools.product(ALL_ROUNDING, LAYOUTS, LAYOUTS):
            with self.subTest(dtype=dtype, layouts=(first.__name__, second.__name__)):
                shapes = ((2, 9, 72), (80, 72), (80,), (2, 9, 80))
                x, weight, bias, residual = (self.normal(*s, dtype=dtype) for s in shapes)
                operands, out = (first(x), second(weight)), first(torch.zeros_like(residual))
                got = kl.linear(*operands, first(bias), residual=second(residual), out=out)
                self.assertIs(got, out)
                self.assert_rounded(out, references.linear(x, weight, bias, residual), dtype)
                out = out[..., :40]
                self.assertIs(kl.gated_linear(*operands, out=out), out)
                self.assert_rounded(out, references.gated_linear(x, weight), dtype)

    def test_gated_linear_at_any_shape(self):
        shapes = (((256,), 64), ((2, 8, 264), 136), ((300, 37), 257), ((0, 8), 4), ((3, 0), 4))
        for dtype, gate, (shape, n) in itertools.product(ALL_ROUNDING, ACTIVATIONS, shapes):
            with self.subTest(dtype=dtype, activation=gate, shape=shape):
                x, weight = self.normal(*shape, dtype=dtype), self.normal(2 * n, shape[-1]) / 8
                operands = (x, weight.to(dtype), gate)
                expected = references.gated_linear(*operands)
                self.assert_rounded(kl.gated_linear(*operands), expected, dtype)

    def test_autocast_converts_what_it_does_for_pytorchs_linear(self):
        x, weight, bias = (self.normal(*s, dtype=torch.float32) for s in ((4, 16), (8, 16), [8]))
        half = [one.half() for one in (x, weight, bias)]
        torch.compiler.reset()
        compiled = torch.compile(kl.linear, fullgraph=True, backend="aot_eager")
        self.assertEqual(kl.linear(x, weight, bias).dtype, torch.float32)
        with torch.autocast(self.device, torch.float16):
            got = (kl.linear(x, weight, bias), compiled(x, weight, bias))
            gated = kl.gated_linear(half[0], weight)
            self.assertEqual(got[0].dtype, functional.linear(x, weight, bias).dtype)
            self.assertEqual(kl.gemm(x, weight).dtype, torch.float32)
        self.assert_same(got, (kl.linear(*half),) * 2)
        self.assert_same(gated, kl.gated_linear(*half[:2]))

    def test_the_fp8_products_take_an_epilogue_and_either_output_type(self):
        self.need(89)
        shapes = ((9, 512, 256), (130, 256, 200), (0, 256, 128), (4, 256, 0))
        for dtype, (m, n, k) in itertools.product(ROUNDING, shapes):
            with self.subTest(dtype=dtype, shape=(m, n, k)):
                a, b, a_scale, b_scale = self.fp8(m, n, k)
                operands, options = (a, b, a_scale, b_scale / 16), {"out_dtype": dtype, "pdl": True}
                bias, residual = self.normal(n, dtype=dtype), self.normal(m, n, dtype=dtype)
                product, slack = references.gemm_fp8(*operands), k**0.5 / 1024 + 1e-3
                self.assert_rounded(kl.gemm_fp8(*operands, **options), product, dtype, slack)
                got = kl.gemm_fp8(*operands, torch.empty_like(residual))
                self.assert_rounded(got, product, dtype, slack)
                got = kl.linear_fp8(
                    a, column_major(b), *operands[2:], bias, residual=residual, **options
                )
                self.assert_rounded(got, references.add(product, bias, residual), dtype, slack)
                for gate in ACTIVATIONS:
                    got = kl.gated_linear_fp8(*operands, gate, **options)
                    # The error of each half is multiplied by the other half.
                    largest = product.abs().max().item() if m > 0 else 0
                    expected = references.gate(product, gate)
                    self.assert_rounded(got, expected, dtype, slack * (1 + largest))

    def test_a_repeated_call_takes_the_short_path_and_gives_the_same_bits(self):
        modes = (torch.no_grad, torch.inference_mode, torch.enable_grad)
        for (function, first), (_, second) in zip(list(self.calls()), self.calls()):
            with mock.patch.object(plans, "known", {}):
                expected = function(*copies(second))
            function(*first)
            for mode in modes:
                with self.subTest(function.__name__, mode=mode.__name__), mode():
                    arguments = copies(second)
                    if mode is not torch.enable_grad and isinstance(arguments[1], torch.Tensor):
                        arguments[1] = torch.nn.Parameter(arguments[1])
                    with long_path() as dispatch:
                        got = function(*arguments)
                    dispatch.assert_not_called()
                    self.assert_same(got, expected)
                    strides = [[t.stride() for t in as_tuple(one)] for one in (got, expected)]
                    self.assertEqual(*strides)

    def test_the_short_path_counts_what_it_writes_as_changed(self):
        x, r, weight, out = (self.normal(*s) for s in ((8, 8), (8, 8), [8], (8, 8)))
        for _ in range(2):
            before = [one._version for one in (x, r, weight, out)]
            with long_path() as dispatch:
                kl.add_rmsnorm_residual_(x, r, weight)
                kl.linear(x, r, weight, out=out)
            changed = [one._version > old for one, old in zip((x, r, weight, out), before)]
            self.assertEqual(changed, [True, True, False, True])
        dispatch.assert_not_called()

    def test_a_plan_made_for_one_tensor_twice_serves_two(self):
        x, y, weight = self.normal(8, 8), self.normal(8, 8), self.normal(8, 8)
        with mock.patch.object(plans, "known", {}), long_path() as dispatch:
            kl.linear(x, weight, residual=x)
            got = kl.linear(x, weight, residual=y)
        dispatch.assert_called_once()
        self.assert_rounded(got, references.linear(x, weight, None, y), x.dtype)

    # opcheck looks for changed inputs with torch.allclose, which does not know FP8.
    @mock.patch("torch.allclose", allclose_in_any_type)
    def test_opcheck(self):
        for function, arguments in self.calls():
            name = function.__name__
            with self.subTest(name):
                torch.library.opcheck(getattr(torch.ops.kernel_ladder, name).default, arguments)
                if writer := getattr(torch.ops.kernel_ladder, f"{name}_out", None):
                    tensors = [one for one in arguments if isinstance(one, torch.Tensor)]
                    absent = [None] if function is kl.linear else []
                    torch.library.opcheck(writer.default, (*tensors, *absent, function(*arguments)))

    def test_all_compile_into_one_graph_that_serves_any_number_of_rows(self):
        functions = [function for function, _ in self.calls()]

        def everything(arguments, out):
            kl.gemm(*arguments[0], out=out[:, 8:])
            return [function(*own) for function, own in zip(functions, arguments)]

        torch.compiler.reset()
        compiled = torch.compile(everything, fullgraph=True, dynamic=True, backend=self.compiler)
        for rows in (24, 40):
            arguments, out = [own for _, own in self.calls(rows)], self.normal(rows, 144)
            with torch.compiler.set_stance("default" if rows == 24 else "fail_on_recompile"):
                answers = compiled(list(map(copies, arguments)), out)
            self.assert_same(out[:, 8:], answers[0])
            for got, expected in zip(answers, everything(arguments, out)):
                self.assert_same(got, expected)

    @mock.patch("torch._dynamo.config.capture_dynamic_output_shape_ops", True)  # For PyTorch 2.8.
    def test_a_number_of_rows_that_depends_on_the_data_compiles(self):
        weights, scale = self.normal(136, 256), self.normal(256)

        def of_chosen_rows(x, mask, other_mask):
            rows = x[mask]
            out = kl.gemm(rows, weights, out=x.new_empty(rows.shape[0], 136))
            # The compiler cannot know that the second mask chooses as many rows as the first.
            return out, kl.add_rmsnorm(rows, x[other_mask], scale)

        torch.compiler.reset()
        compiled = torch.compile(of_chosen_rows, fullgraph=True, backend=self.compiler)
        x = self.normal(24, 256)
        for mask in (x[:, 0] > 0, x[:, 0] > 100):
            arguments = (x, mask, mask.flip(0))
            self.assert_same(compiled(*arguments), of_chosen_rows(*arguments))

    def test_a_gradient_is_an_error(self):
        for function, arguments in self.calls():
            place = 2 if arguments[0].element_size() == 1 else 0
            with self.subTest(function.__name__):
                arguments = list(arguments)
                arguments[place] = arguments[place].clone().requires_grad_()
                with torch.no_grad():  # This leaves a plan, which the next call must not use.
                    function(*arguments)
                answer = None if function in IN_PLACE else as_tuple(function(*arguments))[-1]
                with self.assertRaisesRegex(RuntimeError, "for inference"):
                    function(*arguments) if answer is None else answer.sum().backward()

    def test_a_gradient_is_an_error_with_out_and_in_forward_mode(self):
        a, weights, out = (
            self.normal(8, 8),
            torch.nn.Parameter(self.normal(8, 8)),
            self.normal(8, 8),
        )
        with self.assertRaisesRegex(RuntimeError, "b requires a gradient.*for inference"):
            kl.gemm(a, weights, out=out)
        with self.assertRaisesRegex(RuntimeError, "a has a forward-mode tangent"):
            torch.func.jvp(lambda x: kl.gemm(x, a), (a,), (a,))
        with torch.no_grad():
            self.assert_same(kl.gemm(a, weights, out=out), kl.gemm(a, weights))

    def test_a_gradient_is_an_error_when_compiled(self):
        torch.compiler.reset()
        compiled = torch.compile(kl.gemm, fullgraph=True, backend="aot_eager")
        with self.assertRaisesRegex(RuntimeError, "for inference"):
            compiled(self.normal(8, 8), torch.nn.Parameter(self.normal(8, 8)))
