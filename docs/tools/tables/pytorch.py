"""Markdown tables of chapter 22's results."""

from __future__ import annotations

from bench.results import Card, Record
from docs.tools.tables.markdown import code, plain, show_ratio, table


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


def block(card: Card, name: str) -> str:
    return f"On an {plain(card.name)}:\n\n" + {"layer": layer, "operators": operators}[name](card)


def sections(card: Card) -> list[str]:
    if not card.pytorch:
        return []
    runs = {
        f"{plain(r['versions'])} on {plain(r['date'])}, at {code(r['commit'])}"
        for r in card.pytorch.values()
    }
    return [
        "### PyTorch",
        f"Chapter 22, with {'; '.join(sorted(runs))}.",
        "One decoder layer of Llama-3.1-8B in bf16, on one sequence without a KV cache. The "
        "baseline is Hugging Face's layer, not compiled, and both run as CUDA graphs. The last "
        "four columns add one swap after another; the ratio leaves out dependent launch.",
        layer(card),
        "Each operator alone, beside its chapter's figure from another process. The host's time is "
        "what a call costs the CPU outside a graph.",
        operators(card),
    ]
