"""Counts small launches of the chapters and of counter_probes.cu, on the emulator or with ncu.

After changing one of those kernels, run this module on an H100 to record what ncu counts.
"""

import csv
import json
import subprocess
import tempfile
from pathlib import Path

from common.tests.programs import BIN, WITH_TWINS, run

RECORDED = Path(__file__).with_name("counted_on_h100.json")
METRICS = {
    "global_load_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "global_load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "global_store_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    "global_store_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "shared_load_wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    "shared_store_wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
}
PROBES = [str(BIN.parent / "tests" / "counter_probes")]
GEMMS = [name for name in WITH_TWINS if name < "11"]
VARIANT = {"07_autotuning": ["--variant", "block=128x128x8 warp=64x64 thread=16x8 stages=2"]}
COMMANDS = [
    PROBES,
    *(
        [chapter, "--once", "--json", "--shape", shape, *VARIANT.get(chapter, [])]
        for chapter in GEMMS
        for shape in ("128x256x128", "100x72x40")
    ),
    *(["19_rmsnorm", "--once", "--json", "--shape", shape] for shape in ("8x4096", "5x1000")),
]


def named(command, output, launches):
    """Gives each launch's counts a name: the probe's own, or the chapter's and the shape."""
    if command == PROBES:
        names = output.splitlines()
    else:
        names = [f"{command[0]}, {command[4]}, launch {i + 1}" for i in range(len(launches))]
    assert len(names) == len(launches) > 0, command
    return dict(zip(names, launches))


def on_emulator(command, scratch):
    counters = Path(scratch) / "counters.json"
    counters.write_text("")
    flags = [] if command == PROBES else ["--counters-json", counters]
    process = run(f"{command[0]}.cpu", *command[1:], *flags, KERNEL_LADDER_COUNTERS_JSON=counters)
    assert process.returncode == 0, process.stderr
    launches = map(json.loads, counters.read_text().splitlines())
    return named(command, process.stdout, [[one[key] for key in METRICS] for one in launches])


def with_ncu(command, scratch):
    log = Path(scratch) / "report.csv"
    ncu = ["ncu", "--kernel-name=regex:_kernel", "--csv", "--print-units=base", f"--log-file={log}"]
    ncu += [f"--metrics={','.join(METRICS.values())}", BIN / command[0], *command[1:]]
    output = subprocess.run(ncu, stdout=subprocess.PIPE, text=True, check=True).stdout
    launches = {}
    for row in csv.DictReader(line for line in log.read_text().splitlines() if line[:1] == '"'):
        value = int(row["Metric Value"].replace(",", ""))
        launches.setdefault(row["ID"], {})[row["Metric Name"]] = value
    counts = [[launch[metric] for metric in METRICS.values()] for launch in launches.values()]
    return named(command, output, counts)


def least_of_three(command, scratch):
    """ncu also counts the wavefronts that are replayed when two units want a bank at once. That
    varies from run to run, and only ever adds. A probe has one warp, and no such contention."""
    runs = [with_ncu(command, scratch) for _ in range(1 if command == PROBES else 3)]
    return {name: list(map(min, zip(*(one[name] for one in runs)))) for name in runs[0]}


def count(counter):
    """Each launch's counts, in the order of METRICS."""
    with tempfile.TemporaryDirectory() as scratch:
        return {name: counts for one in COMMANDS for name, counts in counter(one, scratch).items()}


if __name__ == "__main__":
    rows = (f" {json.dumps(name)}: {counts}" for name, counts in count(least_of_three).items())
    RECORDED.write_text("{\n" + ",\n".join(rows) + "\n}\n")
