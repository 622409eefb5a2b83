"""The figures of chapters 19 to 22."""

from __future__ import annotations

from collections.abc import Sequence

from docs.tools.figures.drawing import Drawing
from docs.tools.figures.layouts import Layouts
from docs.tools.theme import BLUE, GREEN, GREY, PURPLE, RED, RULE, STRONG

Trip = tuple[str, int, bool]  # A tensor, its bytes for each element, and whether it is avoidable.


def butterfly(_: Layouts) -> Drawing:
    d = Drawing(300)
    values = [3, 1, 4, 1, 5, 9, 2, 6]
    for lane in range(len(values)):
        d.note(138 + 54 * lane, 20, f"lane {lane}")
    for step, distance in enumerate((4, 2, 1, 0)):
        y = 34 + 72 * step
        for lane, value in enumerate(values):
            d.box(116 + 54 * lane, y, 44, 28, BLUE if distance else GREEN, str(value))
            for source in (lane, lane ^ distance) if distance else ():
                ink = STRONG[1] if lane == 0 else RULE if source == lane else STRONG[0]
                d.line((138 + 54 * source, y + 28), (138 + 54 * lane, y + 72), ink=ink)
        if distance:
            d.note(104, y + 50, f"add lane ^ {distance}", "end")
            values = [value + values[lane ^ distance] for lane, value in enumerate(values)]
    return d


def kernel(d: Drawing, y: int, name: str, reads: Sequence[Trip], writes: Sequence[Trip]) -> int:
    """Draws a kernel between its reads and its writes. Returns the bytes moved for each element."""
    box = d.box(216, y, 128, 36, PURPLE, name)
    d.arrow((196, y + 18), box.at(0, 0.5))
    d.arrow(box.at(1, 0.5), (364, y + 18))
    for trips, x, fill in (
        (reads, 196 - 44 * sum(t[1] for t in reads), BLUE),
        (writes, 364, GREEN),
    ):
        for tensor, size, avoidable in trips:
            d.box(x, y, 44 * size, 36, RED if avoidable else fill, tensor)
            x += 44 * size
    return sum(size for _, size, _ in (*reads, *writes))


INPUTS = [("hidden", 2, False), ("residual", 2, False)]
OUT = ("out", 2, False)


def separate_kernels(d: Drawing) -> None:
    x = ("x", 2, True)
    total = kernel(d, 40, "add", INPUTS, [x]) + kernel(d, 84, "normalise", [x, x], [OUT])
    d.title(20, 22, f"Two kernels: {total} bytes for each element")


def wasted_bytes(_: Layouts) -> Drawing:
    d = Drawing(170)
    separate_kernels(d)
    d.note(280, 146, "Reads on the left, writes on the right. The job does not need the red ones.")
    return d


def fused(_: Layouts) -> Drawing:
    d = Drawing(320)
    separate_kernels(d)
    total = kernel(d, 168, "x in registers", INPUTS, [OUT])
    d.title(20, 150, f"One kernel: {total} bytes")
    total = kernel(d, 252, "x in registers", INPUTS, [OUT, ("new\nresidual", 2, False)])
    d.title(20, 234, f"Its serving form: {total} bytes")
    return d


def fused_with_quantiser(_: Layouts) -> Drawing:
    d = Drawing(260)
    out, residual, values = ("out", 2, True), ("new\nresidual", 2, False), ("FP8", 1, False)
    total = kernel(d, 40, "add, normalise", INPUTS, [residual, out])
    total += kernel(d, 84, "quantise", [out], [values])
    d.title(20, 22, f"Chapter 20, then chapter 16: {total} bytes for each element")
    total = kernel(d, 168, "all three", INPUTS, [residual, values])
    d.title(20, 150, f"One kernel: {total} bytes")
    d.note(280, 234, "Reads on the left, writes on the right. The scales add 1/32 of a byte.")
    return d


def llama_layer(_: Layouts) -> Drawing:
    d = Drawing(344)
    rows = (
        (
            ("RMSNorm", GREEN),
            ("q, k, v\nGEMM", BLUE),
            ("rotary,\nattention", GREY),
            ("o\nGEMM", BLUE),
        ),
        (
            ("add,\nRMSNorm", GREEN),
            ("gate, up\nGEMM", BLUE),
            ("SiLU,\nmultiply", GREY),
            ("down\nGEMM", BLUE),
        ),
    )
    for y, steps in zip((50, 170), rows):
        boxes = [d.box(52 + 124 * i, y, 100, 52, f, name) for i, (name, f) in enumerate(steps)]
        for source, target in zip(boxes, boxes[1:]):
            d.arrow(source.at(1, 0.5), target.at(0, 0.5))
    d.arrow((12, 76), (52, 76))
    d.arrow((474, 102), (474, 136), (126, 136), (126, 170))
    d.box(424, 250, 100, 32, GREY, "add")
    d.arrow((474, 222), (474, 250))
    d.arrow((524, 266), (552, 266))
    d.arrow((28, 76), (28, 196), (52, 196), ink=STRONG[1])
    d.arrow((102, 222), (102, 266), (424, 266), ink=STRONG[1])
    d.text(36, 136, "residual", "start", STRONG[1], 14)
    d.text(260, 254, "new residual", "middle", STRONG[1], 14)
    d.title(24, 24, "A Llama decoder layer")
    for x, fill, name in (
        (52, BLUE, "chapter 15"),
        (220, GREEN, "chapter 20"),
        (388, GREY, "PyTorch"),
    ):
        d.box(x, 306, 20, 20, fill)
        d.note(x + 28, 316, name, "start")
    return d


FIGURES = {
    "19-butterfly": butterfly,
    "19-bytes": wasted_bytes,
    "20-bytes": fused,
    "21-bytes": fused_with_quantiser,
    "22-layer": llama_layer,
}
