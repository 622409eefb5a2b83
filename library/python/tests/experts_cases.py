"""What `accelerate` must do to tiny models with experts, on the GPU and with the stand-in alike."""

import copy
from unittest import mock

import accelerate_cases
import torch
from accelerate_cases import counting, quantized, stored_bytes
from torch import nn
from transformers.integrations import finegrained_fp8, moe

import kernel_ladder as kl
from kernel_ladder import references
from kernel_ladder.accelerate_experts import sort_by_expert
from kernel_ladder.references import dequantize, relative_error

# Two layers of three plain products, two grouped ones and two norms; then a norm and the head.
FUSED = {"linear": 7, "grouped_gemm": 4, "rmsnorm": 5}


def smallest_margin(model, run):
    """How near the run comes to choosing another expert for any token, as a gap between logits."""
    margins, model = [], copy.deepcopy(model)

    def note(router, _input, output):
        ranked = output[0].sort(descending=True).values
        margins.append((ranked[:, router.top_k - 1] - ranked[:, router.top_k]).min().item())

    for layer in model.model.layers:
        if hasattr(layer.mlp, "gate"):
            layer.mlp.gate.register_forward_hook(note)
    run(model)
    return min(margins)


class Cases(accelerate_cases.Cases):
    def moe_pair(self, family="qwen3_moe", **options):
        """Also draws tokens whose experts no rounding error can change."""
        stock, ours = self.pair(family, **options)
        while smallest_margin(stock, self.logits) < 0.01:
            self.tokens.random_(1, 99)
        return stock, ours

    def patched(self, patch):
        patch.start()
        self.addCleanup(patch.stop)

    def fp8_experts(self, config, **options):
        """As `from_pretrained` makes them, which wraps the class's `forward` each time."""
        stock = finegrained_fp8.FP8Experts
        self.patched(mock.patch.multiple(stock, __init__=stock.__init__, forward=stock.forward))
        interface = finegrained_fp8.ALL_FP8_EXPERTS_FUNCTIONS
        wrapped = moe.use_experts_implementation(stock, experts_interface=interface)
        return wrapped(config, **{"block_size": (128, 128), **options})

    def test_each_family_with_experts_is_swapped_whole_and_computes_the_same(self):
        mixed = {"linear": 7, "gated_linear": 1, "grouped_gemm": 2, "rmsnorm": 9}
        for family, options, calls in (
            ("qwen3_moe", {"norm_topk_prob": True}, {**FUSED, "rmsnorm": 9}),
            ("qwen3_moe", {"norm_topk_prob": False, "mlp_only_layers": [0]}, mixed),
            ("mixtral", {"sliding_window": 4, "hidden_act": "gelu_new"}, FUSED),
        ):
            with self.subTest(family, **options):
                stock, ours = self.moe_pair(family, **options)
                self.assertEqual(self.report.left_alone, {})
                self.assert_agree(ours, stock, calls)
                self.assertTrue(torch.equal(self.logits(ours), self.logits(ours)))
                self.assertEqual(stored_bytes(ours), stored_bytes(stock))
                torch.testing.assert_close(ours.state_dict(), stock.state_dict(), rtol=0, atol=0)

    def test_the_experts_alone_take_any_routing(self):
        models = self.pair("qwen3_moe")
        stock, ours = (model.model.layers[0].mlp.experts for model in models)
        x, shares = (torch.rand(3, width, device=self.device).half() for width in (128, 2))
        # Expert parallelism marks another GPU's expert with the number of experts.
        for chosen in ([[7, 7]] * 3, [[0, 5], [5, 0], [2, 1]], [[8, 1], [8, 8], [3, 8]]):
            arguments = (x, torch.tensor(chosen, device=self.device), shares)
            self.assert_close(ours(*arguments), stock(*arguments))
        self.assertEqual(ours(*(one[:0] for one in arguments)).shape, (0, 128))

    def test_the_sort_tells_any_number_of_experts_apart(self):
        for experts in (255, 256, 300):
            chosen = torch.tensor([[experts, 0], [experts - 1, 0]], device=self.device)
            token_of_row, ends, row_of_choice = sort_by_expert(chosen, experts)
            self.assertEqual(token_of_row.tolist(), [0, 1, 1, 0])
            self.assertEqual(ends.tolist(), [2] * (experts - 1) + [3])
            self.assertEqual(row_of_choice.tolist(), [[3, 0], [2, 1]])

    def test_router_logits_are_recorded_and_the_experts_stay_ours(self):
        stock, ours = self.moe_pair()
        with counting() as counts:
            got, expected = (
                one(self.tokens[1:], output_router_logits=True) for one in (ours, stock)
            )
        self.assertEqual(counts["grouped_gemm"], 4)
        self.assert_close(torch.stack(got.router_logits), torch.stack(expected.router_logits))

    def test_the_experts_run_the_stock_code_when_they_must(self):
        def other_kernels(model):
            own = {"own": lambda _experts, x, *_: x}
            self.patched(mock.patch.dict(moe.ALL_EXPERTS_FUNCTIONS._local_mapping, own))
            model.set_experts_implementation("own")

        def activate(model):
            model.model.layers[0].mlp.experts.act_fn = nn.ReLU()

        def jitter(model):
            model.train().model.layers[0].mlp.jitter_noise = 0.5

        plain = self.stock("mixtral", num_hidden_layers=1, num_local_experts=2)
        for change, grouped in ((other_kernels, 0), (activate, 0), (jitter, 2)):
            with self.subTest(change.__name__), counting() as counts:
                answers, models = [], [copy.deepcopy(plain) for _ in range(2)]
                kl.accelerate(models[0])
                for model in models:
                    change(model)
                    torch.manual_seed(1)
                    answers.append(model(self.tokens).logits)
                self.assert_close(*answers)
                self.assertEqual(counts["grouped_gemm"], grouped)
        kl.accelerate(plain)
        with torch.enable_grad(), counting() as counts:
            plain(self.tokens, labels=self.tokens).loss.backward()
        self.assertEqual(counts, {})
        self.assertTrue(plain.model.layers[0].mlp.experts.down_proj.grad.any())

    def test_fp8_experts(self):
        for dtype, scales in ((torch.bfloat16, torch.float32), (torch.float16, torch.bfloat16)):
            model = self.stock("qwen3_moe", dtype, num_hidden_layers=1)
            block, experts = model.model.layers[0].mlp, self.fp8_experts(model.config)
            weights = []
            for name, old in block.experts.named_parameters():
                values, scale = map(torch.stack, zip(*(quantized(one, 128) for one in old)))
                setattr(experts, name, nn.Parameter(values))
                setattr(experts, f"{name}_scale_inv", nn.Parameter(scale.to(scales)))
                weights.append(dequantize(values, scale, 128))
            block.experts = experts
            self.assertEqual(kl.accelerate(model).left_alone, {})
            with counting() as counts:
                self.assertTrue(model(self.tokens).logits.isfinite().all())
            self.assertEqual((counts["grouped_gemm_fp8"], counts["quantize_fp8"]), (2, 2))

            x, shares = (torch.randn(9, width, device=self.device).to(dtype) for width in (128, 3))
            chosen = torch.rand(9, 8, device=self.device).topk(3).indices
            gate_up, down = (stack[chosen] for stack in weights)
            inner = references.gate(torch.einsum("tenk,tk->ten", gate_up, x.double()))
            expected = torch.einsum("tenk,tek,te->tn", down, inner, shares.double())
            # Each rounding to FP8 adds about 2.7%, and x's reaches both the gate and up.
            self.assertLess(relative_error(experts(x, chosen, shares), expected), 0.06)

    def test_unknown_experts_are_left_alone(self):
        def reason(module):
            return kl.accelerate(module).left_alone[""]

        experts = self.stock("mixtral", num_hidden_layers=1).model.layers[0].mlp.experts
        for name, expected in (("forward", "forward has been"), ("_apply_gate", "gate has been")):
            with mock.patch.object(type(experts), name, lambda *_: None):
                self.assertIn(expected, reason(experts))
        config = copy.deepcopy(experts.config)
        self.assertIn("static", reason(self.fp8_experts(config, activation_scheme="static")))
        config.intermediate_size = 192
        self.assertIn("share a block", reason(self.fp8_experts(config)))
        config.swiglu_limit = 7.0
        self.assertIn("clamped", reason(self.fp8_experts(config)))

    def test_a_block_of_experts_compiles_into_one_graph(self):
        models = self.pair("mixtral", num_hidden_layers=1)
        stock, ours = (model.model.layers[0].mlp for model in models)
        graphs = []

        def backend(graph, inputs):
            graphs.append(str(graph.graph))
            return torch._dynamo.lookup_backend(self.compiler)(graph, inputs)

        x = torch.randn(2, 9, 128, device=self.device).half()
        self.assert_close(torch.compile(ours, fullgraph=True, backend=backend)(x), stock(x))
        self.assertEqual([graph.count("kernel_ladder.grouped_gemm") for graph in graphs], [2])
