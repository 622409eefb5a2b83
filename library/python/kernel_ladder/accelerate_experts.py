"""The forward passes that `accelerate` swaps into a mixture-of-experts block.

Every shape here depends only on the number of tokens, and nothing is read back from the GPU. So the
host never waits, and one captured graph serves any routing. No sum uses atomics, so the same input
gives the same bits.
"""

from __future__ import annotations

from typing import Any, ClassVar, Optional

import torch
from torch import Tensor
from torch.nn import functional

import kernel_ladder as kl
from kernel_ladder.accelerate_modules import (
    Swapped,
    activation_of,
    can_bypass,
    can_fuse,
    is_watched,
)
from kernel_ladder.accelerate_products import Norm, is_plain, kernels_take, normalize

# The values of `experts_implementation` that transformers picks by itself. Any other is the user's
# choice of another library's kernels, which may also have rearranged the weights.
BUILT_IN = (None, "eager", "grouped_mm", "batched_mm")

Stack = tuple[Tensor, Optional[Tensor]]  # All experts' weights, and their FP8 scales.
ExpertsOperands = tuple[Stack, Stack, str]  # Gate above up, down, and the activation.


def sort_by_expert(chosen: Tensor, experts: int) -> tuple[Tensor, Tensor, Tensor]:
    """Gives each of the [tokens, top-k] choices a row, so that each expert's rows lie together.

    Returns each row's token, each expert's end, and each choice's row.
    """
    # A radix sort takes fewer passes over narrower keys.
    dtype, device = torch.uint8 if experts < 256 else torch.int32, chosen.device
    keys, choice_of_row = chosen.flatten().to(dtype).sort(stable=True)
    names = torch.arange(experts, dtype=dtype, device=device)
    ends = torch.searchsorted(keys, names, right=True, out_int32=True)
    rows = torch.arange(keys.shape[0], device=device)
    row_of_choice = torch.empty_like(rows).scatter_(0, choice_of_row, rows)
    return choice_of_row // chosen.shape[1], ends, row_of_choice.view(chosen.shape)


def project_groups(
    rows: Tensor, stack: Stack, ends: Tensor, activation: str | None, pdl: bool
) -> Tensor:
    weights, scales = stack
    if scales is None:
        return kl.grouped_gemm(rows, weights, ends, activation=activation, pdl=pdl)
    a, a_scales = kl.quantize_fp8(rows, pdl=pdl)
    return kl.grouped_gemm_fp8(
        a, weights, a_scales, scales.float(), ends, activation=activation, pdl=pdl
    )


class Experts(Swapped):
    activation_name: ClassVar[str] = "act_fn"
    config: Any

    def stack_of(self, name: str, dtype: torch.dtype) -> Stack | None:
        weights: Any = self._parameters.get(name)
        scales = self._parameters.get(f"{name}_scale_inv")
        usable = is_plain(weights, dtype if scales is None else torch.float8_e4m3fn)
        return (weights, scales) if usable else None

    def operands(self, dtype: torch.dtype) -> ExpertsOperands | None:
        function: Any = self._modules.get(self.activation_name)
        activation = activation_of(function)
        gate_up, down = self.stack_of("gate_up_proj", dtype), self.stack_of("down_proj", dtype)
        if activation is None or gate_up is None or down is None or is_watched(function):
            return None
        if self.config._experts_implementation not in BUILT_IN:
            return None
        return gate_up, down, activation

    def fused(self, x: Tensor, operands: ExpertsOperands, chosen: Tensor, shares: Tensor) -> Tensor:
        """Each token's sum of its chosen experts' results, weighted by their shares."""
        gate_up, down, activation = operands
        token_of_row, ends, row_of_choice = sort_by_expert(chosen, gate_up[0].shape[0])
        rows = project_groups(x[token_of_row], gate_up, ends, activation, self.ladder_pdl)
        rows = project_groups(rows, down, ends, None, self.ladder_pdl)
        # One kernel gathers each token's rows, weights them and sums them in fp32.
        return functional.embedding_bag(
            row_of_choice, rows.to(x.dtype), mode="sum", per_sample_weights=shares.to(x.dtype)
        )

    def forward(self, hidden_states: Tensor, top_k_index: Tensor, top_k_weights: Tensor) -> Tensor:
        if kernels_take(hidden_states) and (operands := self.operands(hidden_states.dtype)):
            return self.fused(hidden_states, operands, top_k_index, top_k_weights)
        stock: Tensor = super().forward(hidden_states, top_k_index, top_k_weights)
        return stock


class Router(Swapped):
    """Its own `forward` stays the stock one. Only a block that bypasses it calls `choose`."""

    top_k: int

    def renormalizes(self) -> bool:
        """Whether the chosen experts' shares are scaled to add up to 1."""
        return True

    def choose(self, x: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's experts, in no particular order, and their shares."""
        # Softmax keeps the logits' order, so the choice need not wait for it. A softmax of the
        # chosen logits alone then equals the renormalised one.
        logits = kl.linear(x, weight, pdl=self.ladder_pdl)
        largest, chosen = logits.topk(self.top_k, sorted=False)
        if self.renormalizes():
            return chosen, largest.softmax(-1)
        return chosen, logits.softmax(-1).gather(-1, chosen)


class Qwen3Router(Router):
    norm_topk_prob: bool

    def renormalizes(self) -> bool:
        return self.norm_topk_prob


BlockOperands = tuple[Tensor, ExpertsOperands]  # The first is the router's weight.


class MoeBlock(Swapped):
    """It has an MLP's `operands` and `fused`, so a decoder layer takes either."""

    def operands(self, dtype: torch.dtype) -> BlockOperands | None:
        router, experts = self._modules["gate"], self._modules["experts"]
        if not (can_bypass(router) and can_bypass(experts)):
            return None
        weight, found = router._parameters.get("weight"), experts.operands(dtype)
        return (weight, found) if found and is_plain(weight, dtype) else None

    def fused(
        self,
        x: Tensor,
        operands: BlockOperands,
        norm: Norm | None = None,
        residual: Tensor | None = None,
    ) -> Tensor:
        tokens = (x if norm is None else normalize(x, norm, self.ladder_pdl)).flatten(0, -2)
        routing = self._modules["gate"].choose(tokens, operands[0])
        out: Tensor = self._modules["experts"].fused(tokens, operands[1], *routing).view(x.shape)
        return out if residual is None else out.add_(residual)

    def forward(self, hidden_states: Tensor) -> Tensor:
        if can_fuse(hidden_states) and (operands := self.operands(hidden_states.dtype)):
            return self.fused(hidden_states, operands)
        stock: Tensor = super().forward(hidden_states)
        return stock


class MixtralMoeBlock(MoeBlock):
    jitter_noise: float

    def operands(self, dtype: torch.dtype) -> BlockOperands | None:
        return None if self.training and self.jitter_noise > 0 else super().operands(dtype)
