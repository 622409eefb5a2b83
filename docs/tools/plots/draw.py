"""Draws the plots that index.py lists, as SVG."""

from __future__ import annotations

import io
import math
import re

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from bench.results import Card
from docs.tools import selection
from docs.tools.plots.index import Series, label, stamp
from docs.tools.plots.index import series as series_of
from docs.tools.tables.markdown import show_ratio, show_shape
from docs.tools.theme import BLUE, FONT, GREY, INK, MUTED, PAPER, RULE, STRONG, themed

OURS, SECOND, THIRD, FOURTH, _ = STRONG
WIDTH = 6.6  # Inches: narrow enough for the labels to be read on a phone.


def new_figure(height: float, title: str, card: Card) -> Figure:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    figure.suptitle(f"{title}\n{card.name}", fontsize="medium", fontweight="bold")
    return figure


def plain_log_ticks(axes: Axes, ticks: list[int]) -> None:
    axes.set_xscale("log")
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def bars(
    axes: Axes, names: list[str], lengths: list[float], labels: list[str], mark: float
) -> BarContainer:
    """Horizontal bars from the top down, and a line at the baseline's `mark`."""
    longest = max(mark, *lengths)
    drawn = axes.barh(range(len(names)), lengths, 0.72, color=OURS, tick_label=names, zorder=2)
    for place, (length, text) in enumerate(zip(lengths, labels)):
        start = mark if 0 < mark - length < 0.14 * longest else length  # Labels avoid the line.
        axes.annotate(text, (start, place), (4, 0), textcoords="offset points", va="center")
    axes.axvline(mark, color=SECOND, linewidth=1.5, zorder=2.5)
    axes.set(xlim=(0, 1.16 * longest), ylim=(len(names) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    axes.grid(False)
    return drawn


def ladder(card: Card, series: Series) -> Figure:
    rungs = {dtype: selection.rungs(rows) for dtype, rows in series.items()}
    counts = [len(some) for some in rungs.values()]
    figure = new_figure(
        2 + 0.2 * sum(counts), "4096³: speed, and its ratio to cuBLAS's (the line)", card
    )
    panels = figure.add_gridspec(len(series), 1, height_ratios=counts)
    for index, (dtype, some) in enumerate(rungs.items()):
        axes = figure.add_subplot(panels[index], xlabel=f"{dtype}, TFLOP/s")
        names = [label(rung.name) for rung in some]
        speeds = [rung.row.tflops for rung in some]
        ratios = [show_ratio(rung.row.ratio()) for rung in some]
        drawn = bars(axes, names, speeds, ratios, speeds[-1] / some[-1].row.ratio())
        for rung, bar, name in zip(some, drawn, axes.get_yticklabels()):
            if rung.is_step:
                bar.set_color(BLUE)
                name.set_color(MUTED)
    return figure


def label_points(axes: Axes, points: list[tuple[str, float, float]]) -> None:
    """Puts each label at the nearest place that no point or earlier label has taken."""
    taken = [tuple(axes.transData.transform(point[1:])) for point in points]
    spots = [
        (radius, turn * math.pi / 4) for radius in (20, 34, 50) for turn in (0, 4, 7, 5, 6, 1, 3)
    ]
    for (text, x, y), (left, top) in zip(points, list(taken)):
        for radius, angle in spots:
            dx, dy = radius * math.cos(angle), radius * math.sin(angle)
            if all(abs(left + dx - u) > 15 or abs(top + dy - v) > 11 for u, v in taken):
                break
        taken.append((left + dx, top + dy))
        leader = {"arrowstyle": "-", "color": MUTED, "shrinkA": 0, "shrinkB": 3}
        axes.annotate(
            text,
            (x, y),
            (dx, dy),
            textcoords="offset points",
            arrowprops=leader,
            ha="center",
            va="center",
            fontsize="small",
            bbox={"pad": 0, "color": PAPER},
        )


def roofline(card: Card, series: Series) -> Figure:
    figure = new_figure(6, "Each chapter under the best rates that any kernel reached", card)
    axes = figure.add_subplot(xscale="log", yscale="log")
    times = ("time_us", "baseline_us")
    rates = [row.gbps(time) / 1e3 for row in series["all"] for time in times]
    bandwidth = max(rates + [selection.read_tbps(row) for row in selection.read_rows(card)])
    placed = {
        row.chapter: (row.values["flops"] / row.values["bytes"], row.tflops)
        for row in series["points"]
    }
    left, right = 0.2, 3 * max(1000, *(x for x, _ in placed.values()))
    for roof, colour in (("fp32", OURS), ("fp16", SECOND), ("FP8", THIRD)):
        if points := [
            placed[row.chapter] for row in series["points"] if selection.roof_of(row) == roof
        ]:
            peak = max(
                r.tflops / min(1, r.ratio()) for r in series["all"] if selection.roof_of(r) == roof
            )
            axes.plot([peak / bandwidth, right], [peak, peak], color=colour, linewidth=1)
            axes.plot(
                *zip(*points), "o", color=colour, zorder=3, label=f"{roof}: {peak:,.0f} TFLOP/s"
            )
            ridge = peak / bandwidth
    slope = f"memory: {bandwidth:.1f} TB/s"
    axes.plot([left, ridge], [left * bandwidth, ridge * bandwidth], color=MUTED, label=slope)
    axes.set(xlim=(left, right), xlabel="FLOPs for each byte that memory moved", ylabel="TFLOP/s")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.legend(loc="upper left")
    figure.draw_without_rendering()  # Settles the layout, which label_points measures.
    label_points(axes, [(chapter[:2], x, y) for chapter, (x, y) in placed.items()])
    return figure


def llama(card: Card, series: Series) -> Figure:
    figure = new_figure(6.4, "Llama-3.1-8B's layers: speed over default cuBLAS's", card)
    floor = selection.floor_ratio(card)
    lowest = min(0.95, *(row.ratio() for rows in series.values() for row in rows))
    for index, (name, rows) in enumerate(series.items()):
        axes = figure.add_subplot(2, 2, index + 1)
        m = [row.shape[0] for row in rows]
        best = [row.ratio("baseline_us", "best_baseline_us") for row in rows]
        axes.plot(m, [row.ratio() for row in rows], color=OURS, label="chapter 15", zorder=3)
        axes.plot(m, best, color=SECOND, linewidth=1, label="best of cuBLASLt")
        axes.plot(m, [floor(row) for row in rows], ":", color=MUTED, label="the floor")
        axes.axhline(1, color=INK, linewidth=0.8)
        plain_log_ticks(axes, [1, 16, 256, 8192])
        axes.set(title=name, xlabel="M", ylim=(lowest - 0.03, 1.6))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def fp8(card: Card, series: Series) -> Figure:
    rows = [row for suite in series.values() for row in suite]
    figure = new_figure(1.4 + 0.23 * len(rows), "Chapter 17 at each FP8 shape", card)
    axes = figure.add_subplot(xlabel="speed over cuBLASLt's (the line)")
    ratios = [row.ratio() for row in rows]
    names = [show_shape(row.shape) for row in rows]
    bars(axes, names, ratios, [show_ratio(ratio) for ratio in ratios], 1)
    return figure


def norm(card: Card, series: Series) -> Figure:
    figure = new_figure(4.2, "Add and RMSNorm, 4096 wide, in bf16", card)
    axes = figure.add_subplot(xlabel="rows", ylabel="GB/s of the bytes that the job needs")
    for (name, rows), colour in zip(reversed(series.items()), (OURS, FOURTH)):
        speeds = [row.gbps() for row in rows]
        axes.plot([r.shape[0] for r in rows], speeds, ".-", color=colour, label=f"chapter {name}")
    rows = list(series.values())[-1]
    floor = [row.gbps("baseline_us") for row in rows]
    axes.plot([r.shape[0] for r in rows], floor, ":", color=SECOND, label="a plain add: the floor")
    plain_log_ticks(axes, [1, 16, 256, 4096, 16384])
    axes.set_ylim(bottom=0)
    axes.legend(loc="upper left")
    return figure


def draw(card: Card, name: str) -> str:
    plots = {plot.__name__: plot for plot in (ladder, roofline, llama, fp8, norm)}
    text = io.StringIO()
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rc("svg", hashsalt="kernel-ladder", fonttype="none")
        mpl.rc("font", size=11.5)
        mpl.rc("text", color=INK)
        mpl.rc("figure", facecolor=PAPER, dpi=72)
        mpl.rc("figure.constrained_layout", w_pad=0.1, h_pad=0.07)
        mpl.rc(
            "axes", facecolor=PAPER, edgecolor=RULE, labelcolor=INK, grid=True, titlesize="medium"
        )
        mpl.rc("axes.spines", top=False, right=False)
        mpl.rc("grid", color=GREY)
        mpl.rc("legend", frameon=False)
        for ticks in ("xtick", "ytick"):
            mpl.rc(ticks, color=RULE, labelcolor=INK)
        figure = plots[name](card, series_of(card, name))
        figure.savefig(text, format="svg", metadata={"Date": None})
    # matplotlib lays the text out in its own font, which few readers have. Ours are narrower.
    svg = re.sub(r"'DejaVu Sans'[^;\"]*", FONT, text.getvalue())
    return themed(svg) + stamp(card, name)
