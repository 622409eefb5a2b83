"""Which classes `accelerate` knows exactly, and why it leaves a module alone.

Classes are recognised by their full names, so transformers is never imported here.
"""

from __future__ import annotations

import inspect
import sys

import torch
from torch import nn

from kernel_ladder import accelerate_experts as moe
from kernel_ladder import accelerate_modules as ours
from kernel_ladder.accelerate_modules import Swapped, is_swapped
from kernel_ladder.shapes import SCALE_BLOCK

FP8_LINEAR = "transformers.integrations.finegrained_fp8.FP8Linear"
FP8_EXPERTS = "transformers.integrations.finegrained_fp8.FP8Experts"
EXPERTS_WRAPPER = "transformers.integrations.moe"
FOLDERS = {"Qwen3Moe": "qwen3_moe"}  # Any other family's folder is its name in lower case.
PARTS = ("RMSNorm", "MLP", "Attention", "DecoderLayer", "Experts", "TopKRouter", "SparseMoeBlock")
FAMILIES: dict[str, tuple[type[Swapped], ...]] = {
    "Llama": (ours.RMSNorm, ours.MLP, ours.Attention, ours.DecoderLayer),
    "Mistral": (ours.RMSNorm, ours.MLP, ours.MistralAttention, ours.DecoderLayer),
    "Qwen2": (ours.RMSNorm, ours.MLP, ours.Qwen2Attention, ours.DecoderLayer),
    "Qwen3": (ours.RMSNorm, ours.MLP, ours.Qwen3Attention, ours.DecoderLayer),
    "Gemma2": (ours.GemmaRMSNorm, ours.MLP, ours.GemmaAttention, ours.GemmaDecoderLayer),
    "Phi3": (ours.RMSNorm, ours.PhiMLP, ours.PhiAttention, ours.PhiDecoderLayer),
    "Qwen3Moe": (
        *(ours.RMSNorm, ours.MLP, ours.Qwen3Attention, ours.DecoderLayer),
        *(moe.Experts, moe.Qwen3Router, moe.MoeBlock),
    ),
    "Mixtral": (
        *(ours.RMSNorm, ours.MLP, ours.MistralAttention, ours.DecoderLayer),
        *(moe.Experts, moe.Router, moe.MixtralMoeBlock),
    ),
}
MIXINS: dict[str, type[Swapped]] = {
    "torch.nn.modules.linear.Linear": ours.Linear,
    FP8_LINEAR: ours.Linear,
    FP8_EXPERTS: moe.Experts,
    **{
        f"transformers.models.{folder}.modeling_{folder}.{family}{part}": mixin
        for family, mixins in FAMILIES.items()
        for folder in [FOLDERS.get(family, family.lower())]
        for part, mixin in zip(PARTS, mixins)
    },
}

# Every argument, attribute and function that the stock forward passes use in transformers 5.17.
# A version that uses any other may compute something that ours do not.
VOCABULARY = {
    ours.RMSNorm: """x hidden_states dtype to torch float32 float pow mean rsqrt variance_epsilon
        weight _norm type_as""",
    ours.MLP: """x hidden_states gate_proj up_proj gate_up_proj down_proj act_fn activation_fn
        chunk""",
    ours.Attention: """hidden_states position_embeddings attention_mask past_key_values shape
        head_dim q_proj k_proj v_proj qkv_proj o_proj q_norm k_norm view transpose reshape
        contiguous apply_rotary_pos_emb update layer_idx ALL_ATTENTION_FUNCTIONS get_interface
        config _attn_implementation eager_attention_forward training attention_dropout scaling
        getattr sliding_window attn_logit_softcapping num_attention_heads num_key_value_heads""",
    ours.DecoderLayer: """hidden_states position_embeddings attention_mask past_key_values
        position_ids use_cache self_attn mlp input_layernorm post_attention_layernorm
        pre_feedforward_layernorm post_feedforward_layernorm resid_attn_dropout
        resid_mlp_dropout""",
    moe.Experts: """hidden_states top_k_index top_k_weights torch nn functional zeros_like float32
        no_grad one_hot num_experts permute greater sum nonzero view where linear gate_up_proj
        up_proj down_proj chunk act_fn _apply_gate has_gate index_add_ to dtype activation_scheme
        gate_up_proj_scale_inv up_proj_scale_inv down_proj_scale_inv gate_up_proj_activation_scale
        down_proj_activation_scale""",
    moe.Router: """hidden_states reshape hidden_dim F linear weight torch nn functional softmax
        float topk top_k norm_topk_prob sum to dtype""",
    moe.MoeBlock: """hidden_states shape view reshape gate experts training jitter_noise torch
        empty_like uniform_""",
}


def full_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def is_experts_wrapper(function: object) -> bool:
    """transformers wraps the `forward` of experts in one that looks up `experts_implementation`."""
    return getattr(function, "__globals__", {}).get("__name__") == EXPERTS_WRAPPER


def fault_in_class(stock: type[nn.Module], mixin: type[Swapped]) -> str | None:
    """Another library may have patched the class, or this version of it may differ from ours."""
    source = sys.modules[stock.__module__]
    forward = inspect.unwrap(stock.forward, stop=lambda one: not is_experts_wrapper(one))
    code = getattr(forward, "__code__", None)
    if code is None or getattr(forward, "__globals__", None) is not vars(source):
        return "its class's forward has been patched"
    if issubclass(mixin, ours.Attention):
        rotation = inspect.unwrap(source.apply_rotary_pos_emb)
        if rotation.__module__.partition(".")[0] not in ("transformers", "kernels"):
            return "its rotary embedding has been patched"
    used = {*code.co_names, *code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]}
    for kind, words in VOCABULARY.items():
        if issubclass(mixin, kind) and (unknown := used - set(words.split())):
            return f"this version's forward uses {', '.join(sorted(unknown))}"
    return None


def fault_in_state(module: nn.Module) -> str | None:
    # transformers adds hooks of its own to record hidden states, and those keep working.
    hooks = (*module._forward_hooks.values(), *module._forward_pre_hooks.values())
    if any(not getattr(hook, "__module__", "").startswith("transformers.") for hook in hooks):
        return "it has hooks"
    if "forward" in vars(module):
        return "its forward has been patched, as offloading and device maps do"
    for name, parameter in module.named_parameters(recurse=False):
        if parameter.is_meta:
            return f"its {name} is on the meta device"
        if type(parameter) is not nn.Parameter:
            return f"its {name} is a {type(parameter).__name__}"
    return None


def fault_in_fp8(layer: nn.Module, name: str = "weight") -> str | None:
    block = getattr(layer, "block_size", None)
    if tuple(block or ()) != (SCALE_BLOCK, SCALE_BLOCK):
        return f"its scales are for blocks of {block}, not 128×128"
    if getattr(layer, "activation_scheme", None) != "dynamic":
        return "its activations have a static scale"
    weight, scales = layer.get_parameter(name), layer.get_parameter(f"{name}_scale_inv")
    if weight.dtype != torch.float8_e4m3fn:
        return f"its {name} is {weight.dtype}"
    if scales.dtype not in (torch.float32, torch.bfloat16, torch.float16):
        return f"its scales are {scales.dtype}"
    return None


def fault_in_experts(experts: nn.Module) -> str | None:
    if not getattr(experts, "has_gate", False):
        return "it has no gate"
    if not getattr(experts._apply_gate, "__module__", "").startswith("transformers.integrations."):
        return "its gate has been patched"
    if full_name(type(experts)) != FP8_EXPERTS:
        return None
    if any(getattr(experts, name, None) is not None for name in ("swiglu_alpha", "limit")):
        return "its gate is clamped"
    if experts.get_parameter("gate_up_proj").shape[1] % (2 * SCALE_BLOCK):
        return "its gate and up weights share a block of scales"
    return fault_in_fp8(experts, "gate_up_proj") or fault_in_fp8(experts, "down_proj")


def fault_in_children(module: nn.Module, mixin: type[Swapped]) -> str | None:
    children = dict(module.named_children())
    if issubclass(mixin, (ours.MLP, moe.Experts)):
        function = children.pop(mixin.activation_name, None)
        if ours.activation_of(function) is None:
            return f"its activation, {type(function).__name__}, is neither SiLU nor tanh GELU"
        if any(getattr(children[name], "bias", None) is not None for name in mixin.stacks):
            return "its gate and up have biases, which the gated product does not add"
    for name, child in children.items():
        if not is_swapped(child) and type(child) is not nn.Dropout:
            return f"its {name} was left alone"
    return None


def choose(module: nn.Module) -> type[Swapped] | str:
    """What to mix into a module whose children have had their turn, or the reason not to."""
    stock = type(module)
    mixin = MIXINS.get(full_name(stock))
    if mixin is None:
        bases = [base.__name__ for base in stock.__mro__ if full_name(base) in MIXINS]
        return f"it is a subclass of {bases[0]}" if bases else "its class is not known"
    fault = fault_in_class(stock, mixin) or fault_in_state(module)
    if fault is None and full_name(stock) == FP8_LINEAR:
        fault = fault_in_fp8(module)
    if fault is None and mixin is moe.Experts:
        fault = fault_in_experts(module)
    return fault or fault_in_children(module, mixin) or mixin
