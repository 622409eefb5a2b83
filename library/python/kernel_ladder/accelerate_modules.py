"""The forward passes that `accelerate` swaps in.

Each class here is mixed into a subclass of a stock class, so a swapped module keeps its parameters,
its name and its stock `forward`. A fused pass bypasses the module's children. It therefore first
gathers their operands, and if a child has since been hooked, wrapped or moved, it leaves the call
to the stock `forward`, which calls each child in turn.
"""

# ruff: noqa: ANN401  (transformers has no types that we could name without importing it)
from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.compiler import is_compiling
from torch.nn.modules import module as all_modules

import kernel_ladder as kl
from kernel_ladder.accelerate_products import (
    Norm,
    Product,
    is_plain,
    kernels_take,
    normalize,
    product_of,
    project,
    project_gated,
    stacked_product_of,
)
from kernel_ladder.accelerate_weights import stack
from kernel_ladder.shapes import SCALE_BLOCK

ACTIVATIONS = {
    ("torch.nn.modules.activation", "SiLU"): "silu",
    ("transformers.activations", "SiLUActivation"): "silu",
    ("transformers.activations", "GELUTanh"): "gelu_tanh",
    ("transformers.activations", "NewGELUActivation"): "gelu_tanh",
}


class Swapped(nn.Module):
    """What all swapped modules share."""

    source: ClassVar[ModuleType]  # The Python module that defines the stock class.
    stacks: ClassVar[tuple[str, ...]] = ()  # The children that share an input, and so a product.
    ladder_pdl: bool
    _modules: dict[str, Any]

    def stack_weights(self) -> None:
        if len(self.stacks) > 1 and all(is_swapped(self._modules[name]) for name in self.stacks):
            stack([self._modules[name] for name in self.stacks])

    # `.to()` and `deepcopy` give each parameter a storage of its own, so both must stack again.
    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Swapped:
        nn.Module._apply(self, fn, recurse)
        self.stack_weights()
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        nn.Module.__setstate__(self, state)
        self.stack_weights()

    def __reduce_ex__(self, _protocol: object) -> tuple[Any, ...]:
        """pickle finds a class by its name, which here is the stock class's."""
        return blank, type(self).__bases__, nn.Module.__getstate__(self)

    def products(self, last: str, dtype: torch.dtype) -> tuple[Product, Product] | None:
        """The operands of the stacked children and of the child `last`."""
        children = self._modules
        first = [children[name] for name in self.stacks]
        if not (all(map(can_bypass, first)) and can_bypass(children[last])):
            return None
        inner, outer = stacked_product_of(first, dtype), product_of(children[last], dtype)
        return None if inner is None or outer is None else (inner, outer)


CLASSES: dict[tuple[type, type], type[Swapped]] = {}


def swapped_class(mixin: type[Swapped], stock: type[nn.Module]) -> type[Swapped]:
    """It has the stock class's name, because transformers finds layers by their classes' names."""
    if (mixin, stock) not in CLASSES:
        members = {"source": import_module(stock.__module__)}
        CLASSES[mixin, stock] = type(stock.__name__, (mixin, stock), members)
    return CLASSES[mixin, stock]


def blank(mixin: type[Swapped], stock: type[nn.Module]) -> Swapped:
    return object.__new__(swapped_class(mixin, stock))


def is_swapped(module: nn.Module) -> bool:
    """False for a subclass of a swapped class, such as `torch.nn.utils.parametrize` makes."""
    return "source" in type(module).__dict__ and isinstance(module, Swapped)


def is_watched(module: nn.Module) -> bool:
    state = module.__dict__
    return bool(state["_forward_hooks"] or state["_forward_pre_hooks"] or "forward" in state)


def can_bypass(module: nn.Module) -> bool:
    return is_swapped(module) and not is_watched(module)


def can_fuse(x: Tensor) -> bool:
    """`torch.compile` cannot trace the test of where weights lie, and fuses much by itself."""
    return (
        not is_compiling()
        and kernels_take(x)
        and not (all_modules._global_forward_hooks or all_modules._global_forward_pre_hooks)
    )


class Linear(Swapped):
    def forward(self, input: Tensor) -> Tensor:
        if kernels_take(input) and (product := product_of(self, input.dtype)):
            return project(input, product, self.ladder_pdl)
        stock: Tensor = super().forward(input)
        return stock


class RMSNorm(Swapped):
    eps_name: ClassVar[str] = "variance_epsilon"
    weight_offset: ClassVar[float] = 0.0

    def operands(self, dtype: torch.dtype) -> Norm | None:
        weight: Any = self._parameters.get("weight")
        if not is_plain(weight, dtype):
            return None
        return weight, getattr(self, self.eps_name), self.weight_offset

    def forward(self, hidden_states: Tensor) -> Tensor:
        if kernels_take(hidden_states) and (norm := self.operands(hidden_states.dtype)):
            return normalize(hidden_states, norm, self.ladder_pdl)
        stock: Tensor = super().forward(hidden_states)
        return stock


class GemmaRMSNorm(RMSNorm):
    eps_name = "eps"
    weight_offset = 1.0


def norms_of(owner: Swapped, names: tuple[str, ...], dtype: torch.dtype) -> list[Norm] | None:
    modules = [owner._modules[name] for name in names]
    if not all(map(can_bypass, modules)):
        return None
    norms = [module.operands(dtype) for module in modules]
    return None if None in norms else norms


def activation_of(module: object) -> str | None:
    return ACTIVATIONS.get((type(module).__module__, type(module).__name__))


MlpOperands = tuple[Product, Product, str]


class MLP(Swapped):
    stacks: ClassVar[tuple[str, ...]] = ("gate_proj", "up_proj")
    activation_name: ClassVar[str] = "act_fn"

    def operands(self, dtype: torch.dtype) -> MlpOperands | None:
        function = self._modules.get(self.activation_name)
        activation, products = activation_of(function), self.products("down_proj", dtype)
        if function is None or activation is None or products is None or is_watched(function):
            return None
        weight, bias, scales = products[0]
        if bias is not None or (scales is not None and weight.shape[0] % (2 * SCALE_BLOCK)):
            return None
        return (*products, activation)

    def fused(
        self,
        x: Tensor,
        operands: MlpOperands,
        norm: Norm | None = None,
        residual: Tensor | None = None,
    ) -> Tensor:
        gate_up, down, activation = operands
        x = project_gated(x, gate_up, activation, self.ladder_pdl, norm)
        return project(x, down, self.ladder_pdl, None, residual)

    def forward(self, x: Tensor) -> Tensor:
        if can_fuse(x) and (operands := self.operands(x.dtype)):
            return self.fused(x, operands)
        stock: Tensor = super().forward(x)
        return stock


class PhiMLP(MLP):
    stacks = ("gate_up_proj",)
    activation_name = "activation_fn"


def rotate(heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """heads·cos + rotate_half(heads)·sin in three kernels, where the stock code takes five."""
    rotated = heads * cos.unsqueeze(1)
    low, high = heads.chunk(2, -1)
    rotated_low, rotated_high = rotated.chunk(2, -1)
    sin_low, sin_high = sin.unsqueeze(1).chunk(2, -1)
    rotated_low.addcmul_(high, sin_low, value=-1)
    rotated_high.addcmul_(low, sin_high)
    return rotated


AttentionOperands = tuple[Product, Product, list[Norm]]


class Attention(Swapped):
    stacks: ClassVar[tuple[str, ...]] = ("q_proj", "k_proj", "v_proj")
    norm_names: ClassVar[tuple[str, ...]] = ()
    config: Any
    head_dim: int

    def options(self) -> dict[str, Any]:
        """What the family passes to the attention function besides dropout and scaling."""
        return {}

    def operands(self, dtype: torch.dtype) -> AttentionOperands | None:
        products, norms = self.products("o_proj", dtype), norms_of(self, self.norm_names, dtype)
        return None if products is None or norms is None else (*products, norms)

    def split_and_rotate(
        self, qkv: Tensor, q_heads: int, norms: list[Norm], cos: Tensor, sin: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """q and k lie side by side, so one rotation serves both."""
        heads = qkv.unflatten(-1, (-1, self.head_dim)).transpose(1, 2)
        kv_heads = (heads.shape[1] - q_heads) // 2
        if norms:
            q, k, v = heads.split_with_sizes((q_heads, kv_heads, kv_heads), 1)
            # A copy that the norm made itself would keep it off the short path.
            q, k, pdl = q.contiguous(), k.contiguous(), self.ladder_pdl
            qk = torch.cat((normalize(q, norms[0], pdl), normalize(k, norms[1], pdl)), 1)
        else:
            qk, v = heads.split_with_sizes((q_heads + kv_heads, kv_heads), 1)
        if cos.shape[-1] == self.head_dim:
            q, k = rotate(qk, cos, sin).split_with_sizes((q_heads, kv_heads), 1)
        else:  # Some Phi models rotate only a part of each head.
            q, k = self.source.apply_rotary_pos_emb(qk[:, :q_heads], qk[:, q_heads:], cos, sin)
        return q, k, v

    def fused(
        self,
        x: Tensor,
        operands: AttentionOperands,
        norm: Norm | None,
        residual: Tensor | None,
        /,
        position_embeddings: tuple[Tensor, Tensor],
        attention_mask: Tensor | None = None,
        past_key_values: Any = None,
        **kwargs: Any,
    ) -> tuple[Tensor, Tensor | None]:
        qkv, o, norms = operands
        pdl, source = self.ladder_pdl, self.source
        q_heads = o[0].shape[1] // self.head_dim
        merged = project(x, qkv, pdl, norm)
        q, k, v = self.split_and_rotate(merged, q_heads, norms, *position_embeddings)
        if past_key_values is not None:
            k, v = past_key_values.update(k, v, self.layer_idx)
        attend = source.ALL_ATTENTION_FUNCTIONS.get_interface(
            self.config._attn_implementation, source.eager_attention_forward
        )
        dropout = self.attention_dropout if self.training else 0.0
        kwargs.update(self.options(), dropout=dropout, scaling=self.scaling)
        heads, weights = attend(self, q, k, v, attention_mask, **kwargs)
        return project(heads.flatten(2), o, pdl, None, residual), weights

    def forward(self, hidden_states: Tensor, *args: Any, **kwargs: Any) -> Any:
        if can_fuse(hidden_states) and (operands := self.operands(hidden_states.dtype)):
            return self.fused(hidden_states, operands, None, None, *args, **kwargs)
        return super().forward(hidden_states, *args, **kwargs)


class MistralAttention(Attention):
    def options(self) -> dict[str, Any]:
        return {"sliding_window": getattr(self.config, "sliding_window", None)}


class PhiAttention(MistralAttention):
    stacks = ("qkv_proj",)


class Qwen2Attention(Attention):
    def options(self) -> dict[str, Any]:
        return {"sliding_window": self.sliding_window}


class Qwen3Attention(Qwen2Attention):
    norm_names = ("q_norm", "k_norm")


class GemmaAttention(Attention):
    def options(self) -> dict[str, Any]:
        return {"sliding_window": self.sliding_window, "softcap": self.attn_logit_softcapping}


LayerOperands = tuple[AttentionOperands, MlpOperands, list[Norm]]


class DecoderLayer(Swapped):
    norm_names: ClassVar[tuple[str, ...]] = ("input_layernorm", "post_attention_layernorm")

    def operands(self, dtype: torch.dtype) -> LayerOperands | None:
        attention, mlp = self._modules["self_attn"], self._modules["mlp"]
        if not (can_bypass(attention) and can_bypass(mlp)):
            return None
        found: Any = (
            attention.operands(dtype),
            mlp.operands(dtype),
            norms_of(self, self.norm_names, dtype),
        )
        return None if None in found else found

    def fused(self, x: Tensor, operands: LayerOperands, kwargs: dict[str, Any]) -> Tensor:
        """The epilogues of the o and down products add the residual."""
        attention, mlp, (before_attention, before_mlp) = operands
        x, _ = self._modules["self_attn"].fused(x, attention, before_attention, x, **kwargs)
        out: Tensor = self._modules["mlp"].fused(x, mlp, before_mlp, x)
        return out

    def forward(self, hidden_states: Tensor, *args: Any, **kwargs: Any) -> Any:
        # The families order their other arguments differently, but their models pass them by name.
        if not args and can_fuse(hidden_states) and (found := self.operands(hidden_states.dtype)):
            return self.fused(hidden_states, found, kwargs)
        return super().forward(hidden_states, *args, **kwargs)


class PhiDecoderLayer(DecoderLayer):
    def operands(self, dtype: torch.dtype) -> LayerOperands | None:
        for name in ("resid_attn_dropout", "resid_mlp_dropout"):
            drop = self._modules[name]
            if type(drop) is not nn.Dropout or (drop.training and drop.p) or is_watched(drop):
                return None
        return super().operands(dtype)


class GemmaDecoderLayer(DecoderLayer):
    norm_names = (
        *DecoderLayer.norm_names,
        "pre_feedforward_layernorm",
        "post_feedforward_layernorm",
    )

    def fused(self, x: Tensor, operands: LayerOperands, kwargs: dict[str, Any]) -> Tensor:
        """Gemma normalises each branch before it adds the residual, so no epilogue can add it."""
        attention, mlp, (before_attention, after_attention, before_mlp, after_mlp) = operands
        pdl, (weight, eps, offset) = self.ladder_pdl, before_mlp
        y, _ = self._modules["self_attn"].fused(x, attention, before_attention, None, **kwargs)
        y = normalize(y, after_attention, pdl)
        y, x = kl.add_rmsnorm_residual(y, x, weight, eps, weight_offset=offset, pdl=pdl)
        return normalize(self._modules["mlp"].fused(y, mlp), after_mlp, pdl).add_(x)
