"""Figures as people read them."""

import math
import shutil
import sys
import textwrap
from dataclasses import dataclass


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"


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


@dataclass(frozen=True)
class Table:
    """For any front to lay out."""

    title: str
    header: list[str]
    body: list[list[str]]

    def text(self) -> str:
        return table(self.header, [[one_line(cell) for cell in row] for row in self.body])


def fitted_table(header: list[str], body: list[list[str]], leading: int) -> str:
    """A table, unless the terminal is too narrow: then each row's later cells go under its leading ones."""
    text, width = table(header, body), shutil.get_terminal_size().columns
    if not sys.stdout.isatty() or max(map(len, text.splitlines())) <= width:
        return text
    lines = []
    for row in body:
        lines += ["", "#" + "  ".join(row[:leading])]
        cells = [f"{name}: {cell}" for name, cell in zip(header[leading:], row[leading:], strict=True) if cell]
        for n, cell in enumerate(cells):
            if n and len(lines[-1]) + 3 + len(cell) <= width:
                lines[-1] += f"   {cell}"
            else:
                lines += textwrap.wrap(cell, width, initial_indent="    ", subsequent_indent="    ")
    return "\n".join(lines[1:])
