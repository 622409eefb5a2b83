"""Collects a few Nsight Compute counters for each chapter, at its default shape."""

from __future__ import annotations

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import results
from bench.json_text import JsonText
from bench.program import BenchError, run_program
from bench.results import ROOT, Record

# Every chapter is profiled without flags. These are profiled again in each of the given modes.
EXTRA_MODES = {"18_fp8_layouts": ["fast"], "21_norm_to_fp8": ["quantize"]}
# Nsight Compute's stall reasons, each with what the stalled warps are waiting for.
STALLS = {
    "long_scoreboard": "global memory",
    "short_scoreboard": "shared memory",
    "barrier": "a barrier",
    "mio_throttle": "shared memory's queue",
    "lg_throttle": "L1's queue",
    "math_pipe_throttle": "a busy arithmetic unit",
    "gmma": "wgmma",
    "wait": "the last instruction",
    "not_selected": "their turn",
    "dispatch_stall": "dispatch",
    "no_instruction": "instructions",
    "branch_resolving": "a branch",
    "membar": "a fence",
    "sleeping": "a wake-up",
    "drain": "their last stores",
    "imc_miss": "constants",
}
PEAK = "avg.pct_of_peak_sustained_elapsed"
METRICS = {
    "time_ns": "gpu__time_duration.sum",
    "registers": "launch__registers_per_thread",
    "occupancy": "sm__warps_active.avg.pct_of_peak_sustained_active",
    "instructions": "smsp__inst_executed.sum",
    "load_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "shared_load_passes": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    "shared_store_passes": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
    "load_conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum",
    "store_conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum",
    "l1": f"l1tex__throughput.{PEAK}",
    "fma": f"sm__pipe_fma_cycles_active.{PEAK}",
    "tensor": f"sm__pipe_tensor_cycles_active.{PEAK}",
    "dram": f"gpu__dram_throughput.{PEAK}",
    "dram_bytes": "dram__bytes_read.sum",
    "dram_written": "dram__bytes_write.sum",
    "l2_sectors": "lts__t_sectors_srcunit_tex_op_read.sum",
    **{name: f"smsp__average_warps_issue_stalled_{name}_per_issue_active.ratio" for name in STALLS},
}
UNSUPPORTED = 77


def parse_report(text: str) -> list[dict[str, float]]:
    """Each launch's counters in ncu's CSV, under our names. One that this GPU lacks is left out."""
    names = {metric: name for name, metric in METRICS.items()}
    launches: dict[str, dict[str, float]] = {}
    for row in csv.DictReader(line for line in text.splitlines() if line.startswith('"')):
        if row["Metric Name"] in names and row["Metric Value"][:1].isdigit():
            launch = launches.setdefault(row["ID"], {})
            launch[names[row["Metric Name"]]] = float(row["Metric Value"].replace(",", ""))
    return list(launches.values())


def combine(launches: list[dict[str, float]]) -> Record:
    """The counters of one call's kernels together: counts add up, and time weights the rates."""
    if len(launches) == 1:
        return dict(launches[0])
    total: Record = {"launches": launches}
    time = sum(launch["time_ns"] for launch in launches)
    for name in (name for name in METRICS if all(name in launch for launch in launches)):
        if METRICS[name].endswith(".sum"):
            total[name] = sum(launch[name] for launch in launches)
        elif name == "registers":
            total[name] = max(launch[name] for launch in launches)
        else:
            total[name] = round(sum(one[name] * one["time_ns"] for one in launches) / time, 2)
    return total


def profile(program: str, flags: list[str]) -> Record | None:
    """The chapter's JSON line with its counters added, or None if this GPU cannot run it."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch) / "report.csv"
        log.touch()
        command = ["ncu", "--clock-control=none", "--kernel-name=regex:_kernel", "--csv"]
        command += ["--print-units=base", f"--metrics={','.join(METRICS.values())}"]
        command += [f"--log-file={log}", program, "--once", "--device", "0", "--json", *flags]
        process = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        report = log.read_text(encoding="utf-8")
    if process.returncode == UNSUPPORTED:
        return None
    launches = parse_report(report)
    if process.returncode != 0 or not launches:
        raise BenchError(f"ncu could not profile {program}:\n{report}")
    for _, run in JsonText(f"the output of {program}", process.stdout).objects():
        return {**run, "counters": combine(launches)}
    raise BenchError(f"{program} printed no result")


def modes(chapter: str, root: Path = ROOT) -> list[str]:
    """The modes to profile a chapter in. The empty one is the chapter without flags."""
    if not any((root / "chapters" / chapter).glob("*.cu")):
        return []  # It has no kernel of its own.
    return ["", *EXTRA_MODES.get(chapter, [])]


def main(programs: list[str]) -> int:
    """Profiles each program, and saves its counters at once so that a later failure keeps them."""
    results.load_all()  # A damaged file should stop us before the profiling.
    statuses = set()
    for program, mode in ((path, mode) for path in programs for mode in modes(Path(path).name)):
        flags = [f"--{mode}"] if mode else []
        name = " ".join([Path(program).name, *flags])
        print(f"Profiling {name}", file=sys.stderr)
        try:
            found = profile(program, flags)
        except BenchError as error:
            print(f"profile: {error}", file=sys.stderr)
            statuses.add(1)
            continue
        if found is not None:
            statuses.add(0)
            with results.updating(found["device"]) as card:
                run = {"shape": found["shape"], "kernel": found["kernel"]}
                card.counters[name] = {**run, **found["counters"]}
    return max(statuses, default=UNSUPPORTED)


if __name__ == "__main__":
    run_program("profile", lambda: main(sys.argv[1:]), failure=1)
