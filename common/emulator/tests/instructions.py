"""Runs the probes of common/emulator/tests, on the GPU or on the emulator.

After adding or changing a probe, run this module on a Hopper GPU to record its result.
"""

import hashlib
import json
from pathlib import Path

from common.tests.programs import BIN, run

RECORDED = Path(__file__).with_name("recorded_on_hopper.json")
ON_GPU = BIN.parent / "tests" / "instructions"
EMULATED = ON_GPU.with_suffix(".cpu")


def outputs(program):
    """Each probe's name, and its output in hexadecimal."""
    process = run(program)
    assert process.returncode == 0, process.stderr
    return dict(line.split(": ") for line in process.stdout.splitlines())


def tolerance_of(name):
    return float(name.partition(" within ")[2] or 0)


def digests(probes):
    """Of the probes that must agree bit for bit."""
    return {
        name: hashlib.sha256(words.encode()).hexdigest()[:16]
        for name, words in probes.items()
        if not tolerance_of(name)
    }


if __name__ == "__main__":
    RECORDED.write_text(json.dumps(digests(outputs(ON_GPU)), indent=1) + "\n")
