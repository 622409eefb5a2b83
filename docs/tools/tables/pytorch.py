"""Markdown tables of chapter 22's results."""

from __future__ import annotations

from bench.results import Card, Record
from docs.tools.selection import read_rows, read_tbps
from docs.tools.tables.markdown import NOT_MEASURED, code, plain, show_ratio, table


def records(card: Card, kind: str) -> dict[str, Record]:
    prefix = f"{kind}/"
    found = sorted(name for name in card.pytorch if name.startswith(prefix))
    return {name.removeprefix(prefix): card.pytorch[name] for name in found}


def by_tokens(card: Card) -> list[tuple[int, Record]]:
    layers = records(card, "layer/bf16")
    return [(tokens, layers[str(tokens)]) for tokens in sorted(map(int, layers))]


def layer(card: Card) -> str:
    """The layer's time for each count of tokens, and its speed-up after each swap of a kernel."""
    layers = by_tokens(card)
    steps = [name for name, _ in layers[0][1]["steps"]] if layers else []

    def cells(tokens: int, record: Record) -> list[str]:
        stock, ours, times = record["baseline_us"], record["time_us"], dict(record["steps"])
        whole = [str(tokens), f"{stock:,.1f}", f"{ours:,.1f}", f"**{show_ratio(stock / ours)}**"]
        return whole + [show_ratio(stock / times[name]) if name in times else "" for name in steps]

    titles = (name.capitalize() for name in steps)
    header = ["Tokens", "Stock, µs", "Ours, µs", "Ratio", *map(plain, titles)]
    return table(header, (cells(*one) for one in layers), 0)


def operators(card: Card) -> str:
    def cells(name: str, record: Record) -> list[str]:
        chapter, dtype, shape = name.split("/")
        ours, theirs = record["time_us"], card.results.get(name, {}).get("time_us")
        beside = [f"{theirs:,.1f}", f"{ours / theirs - 1:+.1%}"] if theirs else ["", ""]
        names = [code(record["kernel"]), *map(plain, (chapter[:2], dtype, shape.replace("x", "×")))]
        return [*names, f"{ours:,.1f}", *beside, f"{record['host_us']:.0f}"]

    header = ["Operator", "Chapter", "Type", "Shape", "Time, µs", "Chapter's, µs", "Difference"]
    rows = (cells(*one) for one in records(card, "operator").items())
    return table([*header, "Host, µs"], rows, 4)


def host(card: Card) -> str:
    def cells(record: Record) -> list[str]:
        theirs, ours = record["baseline_us"], record["time_us"]
        return [plain(record["kernel"]), f"{theirs:.1f}", f"{ours:.1f}", f"**{ours / theirs:.2f}**"]

    header = ["Call", "PyTorch's, µs", "Ours, µs", "Our time over PyTorch's"]
    return table(header, map(cells, records(card, "host/bf16").values()))


def generate(card: Card) -> str:
    def cells(record: Record) -> list[str]:
        stock, ours = record["baseline_us"], record["time_us"]
        rates = [f"{1e6 / time_us:,.0f}" for time_us in (stock, ours)]
        return [plain(record["kernel"]), *rates, f"**{show_ratio(stock / ours)}**"]

    header = ["Sizes of", "Stock, tokens/s", "Accelerated, tokens/s", "Ratio"]
    return table(header, map(cells, records(card, "generate/bf16").values()))


def decode(card: Card) -> str:
    """The floor is the time to read the weights and the cache at the card's measured bandwidth."""
    tbps = max(map(read_tbps, read_rows(card)), default=0)
    steps = records(card, "decode/bf16")
    batches = {int(name.rpartition("/")[2].partition("x")[0]): steps[name] for name in steps}

    def cells(batch: int, record: Record) -> list[str]:
        stock, tuned, ours = record["unfused_us"], record["baseline_us"], record["time_us"]
        rates = [f"{1e6 * batch / time_us:,.0f}" for time_us in (stock, tuned, ours)]
        ratios = [show_ratio(stock / ours), f"**{show_ratio(tuned / ours)}**"]
        floor = f"{record['bytes'] / tbps / 1e6 / ours:.0%}" if tbps else ""
        return [str(batch), *rates, f"{ours:,.0f}", *ratios, floor]

    header = ["Batch", "Stock, tokens/s", "Tuned, tokens/s", "Ours, tokens/s", "Ours, µs"]
    header += ["Against stock", "Against tuned", "Floor's share of our time"]
    return table(header, (cells(batch, batches[batch]) for batch in sorted(batches)), 0)


TABLES = {
    make.__name__: (make, caption)
    for make, caption in (
        (
            decode,
            "A whole decode step of Llama-3.1-8B in bf16, with 1024 cached tokens, as one CUDA "
            "graph. Stock is Hugging Face's layers. Tuned merges q, k, v and gate, up, compiles "
            "the norms, the rotation and SwiGLU with `torch.compile`, and uses cuDNN's attention. "
            "Ours has the same rotation and attention. The floor is the time to read the weights "
            "and the cache at the card's measured bandwidth.",
        ),
        (
            generate,
            "Eager `generate()` at batch 1 in bf16, before and after `accelerate`. The models are "
            "cut to four layers and have random weights. The host's speed limits both.",
        ),
        (
            host,
            "What a call for one token costs the host outside a graph, beside `F.linear` and "
            "`F.rms_norm`. Below 1, ours is cheaper.",
        ),
        (
            layer,
            "One decoder layer of Llama-3.1-8B in bf16, on one sequence without a KV cache. The "
            "baseline is Hugging Face's layer, not compiled, and both run as CUDA graphs. The "
            "columns after the ratio add one swap after another; the ratio leaves out dependent "
            "launch.",
        ),
        (
            operators,
            "Each operator alone, beside its chapter's figure from another process. The host's "
            "time is what a call costs the CPU outside a graph.",
        ),
    )
}


def block(card: Card, name: str) -> str:
    text = TABLES[name][0](card)
    return text if text == NOT_MEASURED else f"On an {plain(card.name)}:\n\n{text}"


def sections(card: Card) -> list[str]:
    if not card.pytorch:
        return []
    runs = {
        f"{plain(r['versions'])} on {plain(r['date'])}, at {code(r['commit'])}"
        for r in card.pytorch.values()
    }
    parts = ["### PyTorch", f"Chapter 22, with {'; '.join(sorted(runs))}."]
    for make, caption in TABLES.values():
        if (text := make(card)) != NOT_MEASURED:
            parts += [caption, text]
    return parts
