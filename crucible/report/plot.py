"""A curve with its interval, drawn in text."""

import itertools
import shutil
from collections.abc import Sequence

_WIDTH, _HEIGHT, _MARGIN = 100, 14, 16


def plot(values: Sequence[tuple[float, float] | None], marks: Sequence[str]) -> str:
    """Each value has a half-width, or is None for a gap. Each mark goes under its value's column."""
    width = max(20, min(_WIDTH, shutil.get_terminal_size((_WIDTH + _MARGIN, 0)).columns - _MARGIN))
    repeat = max(1, min(3, width // len(values)))
    columns = min(len(values) * repeat, width)
    starts = [len(values) * column // columns for column in range(columns + 1)]
    spans = [range(start, max(end, start + 1)) for start, end in itertools.pairwise(starts)]
    shown = [next((values[n] for n in reversed(span) if values[n]), None) for span in spans]
    low = min(value - error for value, error in filter(None, shown))
    step = max(max(value + error for value, error in filter(None, shown)) - low, 1.0) / (_HEIGHT - 1)

    def cell(point: tuple[float, float] | None, row: int) -> str:
        if point is None:
            return " "
        bottom, middle, top = (round((point[0] + side * point[1] - low) / step) for side in (-1, 0, 1))
        return "●" if row == middle else "░" if bottom <= row <= top else " "

    lines = [f"{low + row * step:+z7.0f} ┤{''.join(cell(p, row) for p in shown)}" for row in reversed(range(_HEIGHT))]
    below = "".join(
        max(marks[n] for n in span) if column % repeat == repeat // 2 else " " for column, span in enumerate(spans)
    )
    return "\n".join(line.rstrip() for line in (*lines, f"{'':8}└{'─' * columns}", f"{'':9}{below}"))


def sparkline(values: Sequence[float], least_span: float, width: int = 25) -> str:
    """`least_span` keeps a value that has hardly moved from looking wild."""
    shown = [values[(len(values) - 1) * n // (width - 1)] for n in range(width)] if len(values) > width else values
    middle, span = (min(shown) + max(shown)) / 2, max(max(shown) - min(shown), least_span)
    return "".join("▁▂▃▄▅▆▇█"[round(3.5 + 6.9 * (value - middle) / span)] for value in shown)
