"""Describes what users can call: the programs' command lines, and the Python module.

surface.json is what this printed for the last release: python3 surface.py > surface.json, with
LADDER_BIN and PYTHONPATH pointing at that release's build.
"""

import inspect
import json
import re

from common.tests.programs import CHAPTERS, ROOT, run

# The chapters with variants, and a shape at which each lists them on the emulator.
VARIANT_SHAPES = {
    "07_autotuning": "64x64x64",
    "13_persistent_clusters": "64x64x64",
    "14_decode": "64x64x64",
    "15_production_shapes": "200x256x256",
    "17_fp8_wgmma": "64x64x128",
    "20_fused_rmsnorm": "4x64",
}


def commands():
    return re.findall(r"^  ([a-z-]+) ", run(ROOT / "run", "--help").stdout, re.MULTILINE)


def command_line(program):
    """Every word of --help that a user can type: flags, and the names of suites and types."""
    text = run(program, "--help").stdout
    suites = re.search(r"A list of shapes: (.*?)\n\s+--", text, re.DOTALL)
    words = re.findall(r"--[a-z-]+|\b(?:fp32|fp16|bf16|e4m3fn\w*)\b", text)
    return sorted({*words, *re.findall(r"[a-z-]+", suites[1] if suites else "")})


def variants(chapter):
    """A chapter lists its variants when it is asked for one that it lacks."""
    refusal = run(chapter, "--cpu", "--variant", "?", "--shape", VARIANT_SHAPES[chapter])
    return [line.strip() for line in refusal.stderr.splitlines()[1:]]


def emulated_keys():
    """The JSON keys of one shape and of the sweep's cases. runs.jsonl has those of timed runs."""
    runs = (("--shape", "8x8x8"), ("--check", "--small"))
    lines = "".join(run("01_naive", "--cpu", "--json", *flags).stdout for flags in runs)
    return sorted({key for line in lines.splitlines() for key in json.loads(line)})


def functions():
    import kernel_ladder

    return {name: inspect.signature(getattr(kernel_ladder, name)) for name in kernel_ladder.__all__}


def operators():
    """The schema of each of torch.ops.kernel_ladder."""
    import torch

    import kernel_ladder  # noqa: F401

    schemas = torch._C._jit_get_all_schemas()
    return {one.name: one for one in schemas if one.name.startswith("kernel_ladder::")}


def parameters(signature):
    """Each parameter's name, its kind and its default, which is None if it has none."""
    return [
        [one.name, one.kind.name, None if one.default is one.empty else repr(one.default)]
        for one in signature.parameters.values()
    ]


if __name__ == "__main__":
    surface = {
        "commands": commands(),
        "programs": {name: command_line(name) for name in CHAPTERS},
        "variants": {name: variants(name) for name in VARIANT_SHAPES},
        "emulated_keys": emulated_keys(),
        "functions": {name: parameters(one) for name, one in functions().items()},
        "operators": sorted(map(str, operators().values())),
    }
    print(json.dumps(surface, indent=1))
