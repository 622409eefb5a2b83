"""The harness's timing protocol (docs/method.md), for work that PyTorch queues."""

from __future__ import annotations

import random
import statistics
import time
from collections.abc import Callable, Sequence

import torch

SAMPLE_US = 1000
MAX_CALLS = 512
SPIN_CYCLES = 2_000_000  # Five times the harness's: Python takes longer to queue a replay.
HEAT_SECONDS = 0.3
REST_SECONDS = 0.01
ROUNDS, SUSTAINED_ROUNDS = 11, 100

Call = Callable[[int], object]  # Is told its place in a sample, so that it can rotate its inputs.


def l2_bytes() -> int:
    return int(torch.cuda.get_device_properties(torch.cuda.current_device()).L2_cache_size)


def capture(call: Call, count: int, keep: int = 1) -> torch.cuda.CUDAGraph:
    """The last `keep` results stay alive, so that outputs rotate as inputs do."""
    graph = torch.cuda.CUDAGraph()
    results: list[object] = [None] * keep
    with torch.cuda.graph(graph):
        for place in range(count):
            results[place % keep] = None
            results[place % keep] = call(place)
    return graph


def replay_us(graph: torch.cuda.CUDAGraph, sustained: bool = False) -> float:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    # Keep the GPU busy while the host queues the rest, so that the host's delay is not timed.
    if sustained:
        graph.replay()
    else:
        torch.cuda._sleep(SPIN_CYCLES)
    start.record()
    graph.replay()
    stop.record()
    stop.synchronize()
    return 1e3 * float(start.elapsed_time(stop))


def estimate_us(call: Call) -> float:
    call(0)  # Libraries set themselves up in the first call, which a graph may not hold.
    graph = capture(call, 1)
    return min(replay_us(graph) for _ in range(2))


def sample_us(
    calls: Sequence[Call], seed: int, sustained: bool = False, sets: int = 1
) -> list[list[float]]:
    """For each contender, the time of one call in each round."""
    count = min(max(round(SAMPLE_US / min(map(estimate_us, calls))), 1), MAX_CALLS)
    graphs = [capture(call, count, sets) for call in calls]
    ballast = torch.zeros(2 * l2_bytes() // 4, device="cuda")
    heated = time.monotonic() + HEAT_SECONDS
    while sustained and time.monotonic() < heated:
        for graph in graphs:
            replay_us(graph, sustained)

    samples: list[list[float]] = [[] for _ in calls]
    shuffler = random.Random(seed)
    for _ in range(SUSTAINED_ROUNDS if sustained else ROUNDS):
        for i in shuffler.sample(range(len(calls)), len(calls)):
            if not sustained:
                ballast.sum()  # Empties L2 of what the last sample left.
                time.sleep(REST_SECONDS)
            samples[i].append(replay_us(graphs[i], sustained) / count)
    return samples


def host_us(call: Call, count: int = 50) -> float:
    """How long the host takes to queue a call outside a graph: the best of a few bursts."""
    bursts = []
    for _ in range(5):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for place in range(count):
            call(place)
        bursts.append(1e6 * (time.perf_counter() - start) / count)
    return min(bursts)


def eager_us(call: Call, count: int = 5) -> float:
    """How long a call takes outside a graph, whether the host or the GPU is the slower."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for place in range(count):
        call(place)
    torch.cuda.synchronize()
    return 1e6 * (time.perf_counter() - start) / count


def interleaved(timings: Sequence[Callable[[], float]], seed: int) -> list[list[float]]:
    """For each contender, what its function measured in each round. A first round warms up."""
    samples: list[list[float]] = [[] for _ in timings]
    shuffler = random.Random(seed)
    for _ in range(1 + ROUNDS):
        for i in shuffler.sample(range(len(timings)), len(timings)):
            samples[i].append(timings[i]())
    return [one[1:] for one in samples]


def spread(samples: Sequence[float]) -> float:
    low, middle, high = statistics.quantiles(samples, n=4, method="inclusive")
    return (high - low) / middle
