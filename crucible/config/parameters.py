"""OpenBench's SPSA lines: name, int or float, value, min, max, c_end, r_end."""

import csv
import math
from pathlib import Path

from crucible.config.load import read_text
from crucible.errors import InputError
from crucible.stats.spsa import Parameter

MAX_PARAMETERS = 2000
_LARGEST = 1e15
_FIELDS = "name, int or float, value, min, max, c_end, r_end"


def read_parameters(path: Path) -> tuple[Parameter, ...]:
    """Raises InputError, naming the line."""
    found: dict[str, Parameter] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        line = line.lstrip("\ufeff").strip()
        if not line.strip(",; \t") or line.startswith(("#", "//", "```")):
            continue
        try:
            parameter = parse_parameter(line)
            if parameter and parameter.name.casefold() in found:
                raise ValueError(f"{parameter.name} is given twice")
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
        if parameter:
            found[parameter.name.casefold()] = parameter
        if len(found) > MAX_PARAMETERS:
            raise InputError(f"{path} has more than {MAX_PARAMETERS:,} parameters, which is the limit.")
    if not found:
        raise InputError(f"{path} has no parameters. Write one on each line: {_FIELDS}")
    return tuple(found.values())


def parse_parameter(line: str) -> Parameter | None:
    """None for a row of headings. Raises ValueError."""
    # Spreadsheets part their cells with tabs or semicolons.
    line = line.partition(" #")[0].rstrip(",; \t")
    delimiter = next((mark for mark in ";\t" if line.count(mark) == 6 != line.count(",")), ",")
    cells = [
        " ".join(cell.split()) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    ]
    if len(cells) != 7:
        raise ValueError(f"it needs 7 fields, parted by commas ({_FIELDS}), and has {len(cells)}")
    name, kind, *texts = cells
    if name.lower() == "name" and kind.lower() not in ("int", "float"):
        return None
    if not name or not name.isprintable():
        raise ValueError(f"the name {name[:40]!r} is empty, or has a character that is invisible")
    if kind.lower() not in ("int", "float"):
        raise ValueError(f"the second field must be int or float, not {kind[:20]!r}")
    parameter = Parameter(name, kind.lower() == "float", *map(_number, texts))
    if not parameter.low < parameter.high:
        raise ValueError("min must be less than max")
    if not parameter.low <= parameter.start <= parameter.high:
        raise ValueError("the value must lie between min and max")
    if not (parameter.c_end > 1 / _LARGEST and parameter.r_end > 0):
        raise ValueError("c_end and r_end must be above zero")
    if not parameter.is_float and any(each % 1 for each in (parameter.start, parameter.low, parameter.high)):
        raise ValueError("an int's value, min and max must be whole numbers")
    return parameter


def _number(text: str) -> float:
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not abs(value) < _LARGEST:
        raise ValueError(f"{text[:20]!r} is not a number that an option can take")
    return value
