"""What `accelerate` must do to tiny models, on the GPU and with the stand-in alike."""

import contextlib
import copy
import io
import tempfile
from collections import Counter
from unittest import mock

import torch
from torch import nn
from torch.nn.utils import parametrize, prune
from transformers import AutoConfig, AutoModelForCausalLM, StaticCache
from transformers.integrations.finegrained_fp8 import FP8Linear
from transformers.models.llama import modeling_llama

import kernel_ladder as kl
from kernel_ladder.references import dequantize, relative_error

FAMILIES = ("llama", "mistral", "qwen2", "qwen3", "gemma2", "phi3", "qwen3_moe", "mixtral")
SIZES = {
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "num_hidden_layers": 2,
    "vocab_size": 99,
    "pad_token_id": 0,
    "bos_token_id": None,
    "eos_token_id": None,
}
EXPERTS = {
    "qwen3_moe": {"num_experts": 8, "num_experts_per_tok": 3, "moe_intermediate_size": 128},
    "mixtral": {"num_local_experts": 4, "num_experts_per_tok": 2},
}
FUNCTIONS = [name for name in kl.__all__ if name != "accelerate"]
# Two layers of four products, one of them gated, and two norms; then the last norm and the head.
FUSED = {"linear": 7, "gated_linear": 2, "rmsnorm": 5}


@contextlib.contextmanager
def counting():
    """Counts the calls of the package's functions."""
    counts = Counter()

    def counted(name, function):
        return lambda *args, **options: counts.update([name]) or function(*args, **options)

    with mock.patch.multiple(kl, **{name: counted(name, getattr(kl, name)) for name in FUNCTIONS}):
        yield counts


def stored_bytes(model):
    storages = [weight.untyped_storage() for weight in model.parameters()]
    return sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values())


def quantized(values, rows):
    """The values in FP8, and a scale for each block of `rows`×128 of them."""
    blocks = values.float().unflatten(1, (-1, 128)).unflatten(0, (-1, rows))
    largest = blocks.abs().amax((1, 3), keepdim=True).clamp(min=1e-4)
    scales = (largest / 440).bfloat16().float()  # Exact in either type, with room for the rounding.
    return (blocks / scales).reshape(values.shape).to(torch.float8_e4m3fn), scales[:, 0, :, 0]


def simulated_fp8(layer, x):
    """Stands for FP8Linear's forward, which downloads its kernels."""
    rows = dequantize(*quantized(x.flatten(0, -2), 1)).view(x.shape)
    product = rows @ dequantize(layer.weight, layer.weight_scale_inv, 128).t()
    return (product if layer.bias is None else product + layer.bias).to(x.dtype)


class Doubled(nn.Module):
    def forward(self, weight):
        return 2 * weight


class Adapter(nn.Module):
    """Has the form of a LoRA layer."""

    def __init__(self, base_layer):
        super().__init__()
        self.base_layer = base_layer

    def forward(self, x):
        return 2 * self.base_layer(x)


class Cases:
    device = "cpu"
    compiler = "eager"

    def setUp(self):
        torch.manual_seed(1)
        self.tokens = torch.randint(1, 99, (2, 9), device=self.device)
        self.mask = torch.ones_like(self.tokens)
        self.mask[0, :2] = 0
        self.addCleanup(torch.set_grad_enabled, torch.is_grad_enabled())
        torch.set_grad_enabled(False)

    def stock(self, family="llama", dtype=torch.float16, attention="sdpa", **options):
        config = AutoConfig.for_model(family, **{**SIZES, **EXPERTS.get(family, {}), **options})
        model = AutoModelForCausalLM.from_config(config, attn_implementation=attention)
        for weight in model.parameters():
            deviation = weight.shape[-1] ** -0.5 if weight.dim() >= 2 else 0.25
            weight.add_(deviation * torch.randn_like(weight))
        return model.to(self.device, dtype).eval()

    def pair(self, *arguments, **options):
        stock = self.stock(*arguments, **options)
        ours = copy.deepcopy(stock)
        self.report = kl.accelerate(ours)
        return stock, ours

    def logits(self, model):
        """Of a padded prompt, and of one more token from the cache."""
        first = model(self.tokens[:, :-1], attention_mask=self.mask[:, :-1], use_cache=True)
        cache = first.past_key_values
        last = model(self.tokens[:, -1:], attention_mask=self.mask, past_key_values=cache)
        return torch.cat((first.logits, last.logits), 1)[:, 2:]

    def assert_close(self, got, expected):
        """Two models in fp16 differ by a few dozen roundings of 2⁻¹¹."""
        self.assertLess(relative_error(got, expected), 4e-3)

    def assert_agree(self, ours, stock, calls=None):
        with counting() as counts:
            got = self.logits(ours)
        self.assert_close(got, self.logits(stock))
        if calls is not None:
            self.assertEqual(counts, {name: 2 * count for name, count in calls.items()})

    def test_each_family_is_swapped_whole_and_computes_the_same(self):
        window = {"sliding_window": 4}
        qwen = {**window, "use_sliding_window": True, "max_window_layers": 1}
        gemma = {**window, "attn_logit_softcapping": 0.5, "attention": "eager"}
        for family, options, calls in (
            ("llama", {"attention_bias": True, "tie_word_embeddings": True}, FUSED),
            ("llama", {"hidden_act": "gelu_new", "head_dim": 48}, FUSED),
            ("mistral", window, FUSED),
            ("qwen2", qwen, FUSED),
            ("qwen3", qwen, {**FUSED, "rmsnorm": 9}),
            ("gemma2", gemma, {**FUSED, "rmsnorm": 7, "add_rmsnorm_residual": 2}),
            ("phi3", window, FUSED),
            ("phi3", {"partial_rotary_factor": 0.5}, FUSED),
        ):
            with self.subTest(family, **options):
                stock, ours = self.pair(family, **options)
                self.assertEqual(self.report.left_alone, {})
                self.assert_agree(ours, stock, calls)
                self.assertEqual(stored_bytes(ours), stored_bytes(stock))
                torch.testing.assert_close(ours.state_dict(), stock.state_dict(), rtol=0, atol=0)

    def test_the_attention_function_gets_the_stock_options(self):
        """Only FlashAttention reads the window from them, so no other result would show a loss."""
        seen = []

        def attend(_module, q, _k, _v, _mask, **options):
            seen.append({name: value for name, value in options.items() if name != "position_ids"})
            return q.transpose(1, 2), None

        functions = modeling_llama.ALL_ATTENTION_FUNCTIONS
        for family in FAMILIES:
            options = {"sliding_window": 4, "use_sliding_window": True, "max_window_layers": 1}
            with self.subTest(family), mock.patch.object(functions, "get_interface") as find:
                find.return_value = attend
                seen.clear()
                for model in self.pair(family, attention_dropout=0.5, **options):
                    model.train()(self.tokens)
                self.assertEqual((len(seen), seen[2:]), (4, seen[:2]))

    def test_bf16_is_as_close_to_fp32_as_the_stock_model(self):
        stock, ours = self.pair("qwen3", torch.bfloat16)
        exact = self.logits(copy.deepcopy(stock).float())
        errors = [relative_error(self.logits(model), exact) for model in (ours, stock)]
        self.assertLess(errors[0], 1.25 * errors[1])

    def test_fp8_checkpoints(self):
        fp8 = {"linear_fp8": 6, "gated_linear_fp8": 2, "rmsnorm_quantize_fp8": 4, "quantize_fp8": 4}
        for family, head_dim, dtype, scales in (
            ("qwen3", 64, torch.bfloat16, torch.bfloat16),
            ("qwen2", 64, torch.float16, torch.float32),
        ):
            stock = self.stock(family, dtype, head_dim=head_dim)
            exact = copy.deepcopy(stock).float()
            for name, old in list(stock.model.named_modules()):
                if isinstance(old, nn.Linear):
                    new = FP8Linear(old.in_features, old.out_features, block_size=(128, 128))
                    values, scale = quantized(old.weight, 128)
                    new.weight, new.bias = nn.Parameter(values), old.bias
                    new.weight_scale_inv = nn.Parameter(scale.to(scales))
                    stock.model.set_submodule(name, new)
                    exact.model.get_submodule(name).weight.copy_(dequantize(values, scale, 128))
            ours = copy.deepcopy(stock)
            with self.subTest(family):
                self.assertEqual(kl.accelerate(ours).left_alone, {})
                self.assertEqual(stored_bytes(ours), stored_bytes(stock))
                with counting() as counts:
                    error = relative_error(self.logits(ours), self.logits(exact))
                with mock.patch.object(FP8Linear, "forward", simulated_fp8):
                    allowed = 1.25 * relative_error(self.logits(stock), self.logits(exact))
                self.assertLess(error, allowed)
                self.assertEqual({name: counts[name] // 2 for name in fp8}, fp8)

    def test_weights_never_go_stale(self):
        _, ours = self.pair("qwen2")
        self.logits(ours)
        other = self.stock("qwen2")
        ours.load_state_dict(other.state_dict())
        self.assert_agree(ours, other, FUSED)
        for model in (ours, other):
            model.model.layers[0].self_attn.k_proj.weight.mul_(2)
            model.model.layers[0].self_attn.v_proj.bias = None
            up = model.model.layers[1].mlp.up_proj.weight
            up.data = -up.data
        self.assert_agree(ours, other)
        _, ours = self.pair("qwen2")
        other = self.stock("qwen2")
        ours.load_state_dict(copy.deepcopy(other.state_dict()), assign=True)
        self.assert_agree(ours, other)
        self.assertEqual(kl.accelerate(ours), self.report)
        self.assert_agree(ours, other, FUSED)

    def test_a_model_can_be_moved_copied_and_saved(self):
        stock = self.stock(tie_word_embeddings=True)
        ours = copy.deepcopy(stock).to("cpu", torch.float32)
        with torch.inference_mode():
            self.assertEqual(len(kl.accelerate(ours).notes), 2)
        with counting() as counts:
            ours(self.tokens.cpu())
        self.assertEqual(counts, {})
        ours.to(self.device).half()
        file = io.BytesIO()
        torch.save(ours, file)
        file.seek(0)
        for model in (ours, copy.deepcopy(ours), torch.load(file, weights_only=False)):
            self.assert_agree(model, stock, FUSED)
            self.assertIs(model.lm_head.weight, model.model.embed_tokens.weight)
            self.assertEqual(stored_bytes(model), stored_bytes(stock))
        with tempfile.TemporaryDirectory() as folder:
            ours.save_pretrained(folder)
            loaded = AutoModelForCausalLM.from_pretrained(folder).to(self.device)
            torch.testing.assert_close(loaded.state_dict(), stock.state_dict(), rtol=0, atol=0)

    def test_hidden_states_and_attentions_are_recorded(self):
        stock, ours = self.pair(attention="eager")
        options = {"output_hidden_states": True, "output_attentions": True}
        got, expected = ours(self.tokens, **options), stock(self.tokens, **options)
        for name in ("hidden_states", "attentions"):
            self.assert_close(torch.stack(got[name]), torch.stack(expected[name]))
        self.assertEqual(kl.accelerate(stock).left_alone, {})

    def test_gradients_are_the_stock_ones(self):
        models = self.pair(attention="eager")
        with torch.enable_grad(), counting() as counts:
            for model in models:
                model(self.tokens, labels=self.tokens).loss.backward()
        self.assertEqual(counts, {})
        for expected, got in zip(*(model.parameters() for model in models)):
            self.assert_close(got.grad, expected.grad)

    def test_what_is_changed_before_or_after_is_honoured(self):
        def adapt(layer):
            layer.self_attn.v_proj = Adapter(layer.self_attn.v_proj)

        def patch(layer):
            layer.mlp.up_proj.forward = lambda x: x.repeat(1, 1, 2)

        def hook(name):
            return lambda layer: layer.get_submodule(name).register_forward_hook(
                lambda _module, _input, output: 2 * output
            )

        def double(layer):
            parametrize.register_parametrization(layer.mlp.gate_proj, "weight", Doubled())

        def thin(layer):
            prune.l1_unstructured(layer.self_attn.o_proj, "weight", 0.5)

        def activate(layer):
            layer.mlp.act_fn = nn.ReLU()

        plain = self.stock()
        for change, name, reason in (
            (adapt, "self_attn.v_proj", "adapter"),
            (patch, "mlp.up_proj", "patched"),
            (hook("input_layernorm"), "input_layernorm", "hooks"),
            (hook("mlp"), "mlp", "hooks"),
            (double, "mlp.gate_proj", "subclass of Linear"),
            (thin, "self_attn.o_proj", "hooks"),
            (activate, "mlp", "ReLU"),
        ):
            with self.subTest(name, reason=reason):
                stock, before, after = (copy.deepcopy(plain) for _ in range(3))
                kl.accelerate(after)
                for model in (stock, before, after):
                    change(model.model.layers[0])
                report = kl.accelerate(before)
                self.assertIn(reason, report.left_alone[f"model.layers.0.{name}"])
                self.assertIn("model.layers.1", report.swapped)
                self.assert_agree(before, stock)
                self.assert_agree(after, stock)

    def test_other_families_and_mlp_biases_get_only_what_is_known(self):
        stock, ours = self.pair("granite", residual_multiplier=0.25)
        self.assertEqual(set(self.report.swapped.values()), {"Linear"})
        self.assertIn("2 × GraniteDecoderLayer: its class is not known", str(self.report))
        self.assert_agree(ours, stock, {"linear": 15})
        stock, ours = self.pair(mlp_bias=True)
        self.assertIn("biases", self.report.left_alone["model.layers.0.mlp"])
        self.assert_agree(ours, stock, {"linear": 11, "rmsnorm": 5})

    def test_unknown_code_and_weights_are_left_alone(self):
        class Quantized(torch.Tensor):
            pass

        def reason(module):
            return kl.accelerate(module).left_alone[""]

        odd = nn.Linear(4, 4)
        odd.weight = nn.Parameter(odd.weight.data.as_subclass(Quantized))
        self.assertIn("is a Quantized", reason(odd))
        self.assertIn("meta device", reason(nn.Linear(4, 4, device="meta")))
        self.assertIn("not 128×128", reason(FP8Linear(128, 128)))
        static = FP8Linear(128, 128, block_size=(128, 128), activation_scheme="static")
        self.assertIn("static scale", reason(static))
        norm = modeling_llama.LlamaRMSNorm
        with mock.patch.object(norm, "forward", lambda self, x: x):
            self.assertIn("patched", reason(norm(4)))
        later = eval("lambda self, x: self.multiplier * x", vars(modeling_llama))
        with mock.patch.object(norm, "forward", later):
            self.assertIn("uses multiplier", reason(norm(4)))
        with mock.patch.object(modeling_llama, "apply_rotary_pos_emb", lambda *_: None):
            self.assertIn("rotary", reason(self.stock().model.layers[0].self_attn))
        with self.assertRaisesRegex(TypeError, "model to be a torch.nn.Module, but got str"):
            kl.accelerate("gpt2")

    def test_generate_picks_tokens_that_the_stock_model_would(self):
        stock, ours = self.pair()
        options = {"max_new_tokens": 3, "output_logits": True, "return_dict_in_generate": True}
        with counting() as counts:
            made = ours.generate(self.tokens, do_sample=False, **options)
        self.assertEqual(counts, {name: 3 * count for name, count in FUSED.items()})
        self.assert_close(torch.stack(made.logits, 1), stock(made.sequences).logits[:, -4:-1])

    def static_cache(self, model):
        """A cache that holds all but the last token."""
        cache = StaticCache(model.config, max_cache_len=16)
        model(self.tokens[:, :-1], past_key_values=cache)
        return cache

    def test_torch_compile_with_a_static_cache(self):
        stock, ours = self.pair(num_hidden_layers=1)
        compiled = torch.compile(ours, fullgraph=True, backend=self.compiler)
        got = compiled(self.tokens[:, -1:], past_key_values=self.static_cache(ours)).logits
        self.assert_close(got, stock(self.tokens).logits[:, -1:])
