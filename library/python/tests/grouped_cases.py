"""What the grouped products must do, on the GPU and with the stand-in alike."""

import itertools
import warnings

import cases
import torch
from cases import ACTIVATIONS, LAYOUTS, ROUNDING

import kernel_ladder as kl
from kernel_ladder import references
from kernel_ladder.references import relative_error

# Rows, and ends: uneven groups, empty ones, one with every row, rows past the last, and no groups.
ROUTINGS = (
    (300, [1, 18, 18, 300]),
    (70, [0, 0, 70, 70]),
    (40, [3, 9, 20]),
    (5, [0, 0]),
    (5, []),
    (0, [0, 0]),
)


class Cases(cases.Cases):
    def ends(self, values, dtype=torch.int32):
        return torch.tensor(values, dtype=dtype, device=self.device)

    def test_grouped_gemm_at_any_shape_and_routing(self):
        self.need(80)
        sizes = ((136, 264), (5, 37), (8, 0), (0, 8))
        for dtype, (m, ends), (n, k) in itertools.product(ROUNDING, ROUTINGS, sizes):
            with self.subTest(dtype=dtype, ends=ends, shape=(m, n, k)):
                a, offs = self.normal(m, k, dtype=dtype), self.ends(ends)
                b = self.normal(len(ends), 2 * n, k, dtype=dtype) / 8
                product = references.grouped_gemm(a, b, offs)
                self.assert_rounded(kl.grouped_gemm(a, b, offs), product, dtype)
                for gate in ACTIVATIONS:
                    got = kl.grouped_gemm(a, b, offs, activation=gate)
                    self.assert_rounded(got, references.gate(product, gate), dtype)

    def test_grouped_gemm_is_pytorchs_grouped_mm_of_the_transposed_weights(self):
        self.need(90, 90)
        a, b, offs = self.normal(300, 64), self.normal(4, 64, 64), self.ends([1, 18, 18, 300])
        theirs = torch._grouped_mm(a, b.transpose(1, 2), offs)
        torch.testing.assert_close(kl.grouped_gemm(a, b, offs), theirs)

    def test_ends_that_fall_or_pass_the_matrix_give_what_is_documented(self):
        self.need(80)
        a, b = self.normal(6, 16).fill_(1), self.normal(4, 8, 16).fill_(1 / 16).cumsum(0)
        for ends, dtype, expected in (
            ([-3, 3, 1, 5], torch.int32, [2, 2, 2, 4, 4, 0]),
            ([2, 2**31 - 1, 3, 4], torch.int32, [1, 1, 2, 2, 2, 2]),
            ([3 - 2**32, 1, 2**32 + 2, 0], torch.int64, [2, 3, 3, 3, 3, 3]),
        ):
            out = kl.grouped_gemm(a, b, self.ends(ends, dtype), torch.full_like(a[:, :8], 9))
            self.assertEqual(out[:, 0].tolist(), expected)

    def test_offsets_may_be_int64_strided_or_on_the_cpu(self):
        self.need(80)
        a, b, counts = self.normal(20, 32), self.normal(3, 8, 32), self.ends([4, 0, 16])
        expected = kl.grouped_gemm(a, b, counts.cumsum(0, dtype=torch.int32))
        strided = self.ends([[4, 0], [4, 0], [20, 0]])[:, 0]
        # Each is given twice, because a plan must not take it for a packed int32 vector.
        for offs in 2 * (counts.cumsum(0), strided, strided.cpu(), counts.cumsum(0).cpu()):
            self.assert_same(kl.grouped_gemm(a, b, offs), expected)

    def test_slices_of_the_weights_are_read_without_a_copy(self):
        self.need(80)
        a, offs, whole = self.normal(20, 32), self.ends([4, 9, 20]), self.normal(6, 24, 40)
        one = whole[:1, :, :32].expand(3, -1, -1)
        for b in (whole[::2, :, :32], whole[3:, 8:, 8:], whole[:3, ::2, 1:33], one):
            with self.subTest(strides=b.stride()), cases.submitted() as calls:
                got = kl.grouped_gemm(a, b, offs)
                self.assert_rounded(got, references.grouped_gemm(a, b, offs), a.dtype)
                self.assertEqual(calls[-1][1][1], b.data_ptr())

    def test_weights_that_are_not_dense_along_k_are_copied_with_a_warning(self):
        self.need(80)
        a, b, offs = self.normal(20, 32), self.normal(3, 32, 32).mT, self.ends([4, 9, 20])
        with self.assertWarnsRegex(UserWarning, r"_grouped_mm takes, pass b.transpose\(1, 2\)"):
            got = kl.grouped_gemm(a, b, offs)
        self.assert_rounded(got, references.grouped_gemm(a, b, offs), a.dtype)

    def test_the_grouped_products_take_any_layout(self):
        self.need(89)
        a, b, offs = self.normal(20, 256), self.normal(3, 136, 256) / 16, self.ends([4, 9, 18])
        fp8 = self.grouped_fp8(a, b)
        for first, second in itertools.product(LAYOUTS, repeat=2):
            with self.subTest(a=first.__name__, b=second.__name__), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                out = second(self.normal(20, 136))
                self.assertIs(kl.grouped_gemm(first(a), second(b), offs, out), out)
                self.assert_rounded(out, references.grouped_gemm(a, b, offs), a.dtype)
                given = [layout(one) for layout, one in zip((first, second, second, first), fp8)]
                self.assertIs(kl.grouped_gemm_fp8(*given, offs, out.zero_()), out)
                self.assert_rounded(out, references.grouped_gemm_fp8(*fp8, offs), a.dtype, 2**-6)

    def test_grouped_gemm_fp8_at_any_shape_and_routing(self):
        self.need(89)
        for (m, ends), (n, k) in itertools.product(ROUTINGS, ((256, 256), (130, 200), (256, 0))):
            with self.subTest(ends=ends, shape=(m, n, k)):
                a, b = self.normal(m, k), self.normal(len(ends), n, k) / 16
                operands = (*self.grouped_fp8(a, b), self.ends(ends))
                product, slack = references.grouped_gemm_fp8(*operands), k**0.5 / 1024 + 1e-3
                self.assert_rounded(kl.grouped_gemm_fp8(*operands), product, a.dtype, slack)
                # The error of each half is multiplied by the other half.
                slack *= 1 + (product.abs().max().item() if m > 0 else 0)
                for gate in ACTIVATIONS if n % 256 == 0 else ():
                    got = kl.grouped_gemm_fp8(*operands, activation=gate)
                    self.assert_rounded(got, references.gate(product, gate), a.dtype, slack)

    def test_each_expert_is_quantised_as_it_would_be_alone(self):
        self.need(89)
        a, offs = self.normal(20, 200), self.ends([4, 9, 20])
        for n in (256, 130, 130):  # The second call with 130 would use a plan, if there were one.
            b = self.normal(3, n, 200) * self.ends([1, 256, 1 / 256], a.dtype)[:, None, None]
            whole = kl.quantize_fp8(b, (128, 128))
            for expert, weights in enumerate(b):
                alone = kl.quantize_fp8(weights, (128, 128))
                self.assert_same(tuple(part[expert] for part in whole), alone)
            got = kl.grouped_gemm_fp8(*self.grouped_fp8(a, b), offs)
            self.assertLess(relative_error(got[9:], references.gemm(a[9:], b[2])), 0.05)

    def test_the_grouped_scales_may_be_bf16(self):
        self.need(89)
        a, b, *scales = self.grouped_fp8(self.normal(20, 256), self.normal(3, 136, 256))
        narrow, offs = [scale.bfloat16() for scale in scales], self.ends([4, 9, 20])
        expected = kl.grouped_gemm_fp8(a, b, *(scale.float() for scale in narrow), offs)
        self.assert_same(kl.grouped_gemm_fp8(a, b, *narrow, offs), expected)
