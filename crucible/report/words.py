"""Figures as people read them."""

import math


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, size, below in (("s", 1, 90), ("min", 60, 90), ("h", 3600, 48)):
        if seconds / size < below:
            return f"{seconds / size:.1f} h" if unit == "h" and seconds < 36_000 else f"{seconds / size:.0f} {unit}"
    return f"{seconds / 86_400:.1f} days"


def roughly(number: float) -> str:
    """Two significant figures."""
    return f"{round(number, min(0, 1 - int(math.log10(max(number, 1))))):,.0f}"


def one_line(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text).strip()


def rows(pairs: list[tuple[str, str]]) -> str:
    """Labelled rows, with those that have nothing to say left out."""
    width = max(len(label) for label, _ in pairs) + 2
    return "\n".join(label.ljust(width) + text.replace("\n", "\n" + " " * width) for label, text in pairs if text)


def table(header: list[str], body: list[list[str]]) -> str:
    widths = [max(len(row[column]) for row in (header, *body)) for column in range(len(header))]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *body))
