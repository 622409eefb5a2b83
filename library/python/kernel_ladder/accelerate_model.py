"""`accelerate`, which swaps the kernels into a Hugging Face model, and its report."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from torch import nn

from kernel_ladder.accelerate_families import choose
from kernel_ladder.accelerate_modules import Swapped, is_swapped, swapped_class

# A module that is left alone is reported if its class's name says that it might have been swapped.
OF_INTEREST = re.compile("Linear|Norm|MLP|Attention|Layer|Block|Experts|Router|Conv1D")


@dataclass
class Report:
    """What `accelerate` did. The keys are modules' names, as `named_modules` gives them."""

    swapped: dict[str, str] = field(default_factory=dict)  # The name of each one's class.
    left_alone: dict[str, str] = field(default_factory=dict)  # Its class's name, and the reason.
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = []
        for title, entries in (("Swapped", self.swapped), ("Left alone", self.left_alone)):
            lines.append(f"{title}:" if entries else f"{title}: nothing")
            lines += [f"  {count} × {text}" for text, count in Counter(entries.values()).items()]
        return "\n".join(lines + self.notes)


def swap(module: nn.Module, name: str, pdl: bool, report: Report) -> None:
    kind = type(module).__name__
    if "base_layer" in module._modules:
        report.left_alone[name] = f"{kind}: it is an adapter, such as LoRA's"
        return
    for child_name, child in module.named_children():
        swap(child, f"{name}.{child_name}" if name else child_name, pdl, report)
    if not is_swapped(module):
        choice = choose(module)
        if not isinstance(choice, str):
            module.__class__ = swapped_class(choice, type(module))
        elif any(OF_INTEREST.search(base.__name__) for base in type(module).__mro__):
            report.left_alone[name] = f"{kind}: {choice}"
    if is_swapped(module) and isinstance(module, Swapped):
        module.ladder_pdl = pdl
        module.stack_weights()
        report.swapped[name] = kind


def accelerate(model: nn.Module, *, pdl: bool = True) -> Report:
    """Swaps our kernels into a model, in place, and says what it swapped and what it left alone.

    It knows `nn.Linear`, transformers' block-scaled `FP8Linear` and `FP8Experts`, and the norms,
    MLPs, experts, attention and decoder layers of Llama, Mistral, Qwen2, Qwen3, Gemma2, Phi3,
    Qwen3-MoE and Mixtral. Parameters keep their names and values. The kernels run on fp16 and bf16
    inputs on a GPU while gradients are off, as they are in `generate`. Any other call runs the
    stock code, so the model can still be trained.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"expected model to be a torch.nn.Module, but got {type(model).__name__}")
    report = Report()
    swap(model, "", pdl, report)
    owners = [model.get_submodule(name)._parameters for name in report.swapped]
    weights = [owner.get(name) for owner in owners for name in ("weight", "down_proj")]
    if any(weight is not None and not weight.is_cuda for weight in weights):
        report.notes.append(
            "Weights that are not on a GPU run the stock code until they are moved."
        )
    if any(weight is not None and weight.element_size() > 2 for weight in weights):
        report.notes.append("fp32 weights run the stock code until they are cast to fp16 or bf16.")
    return report
