"""`crucible book`."""

import itertools
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crucible.cli.common import DEFAULT_CONFIG, AsJson, Chess960, Concurrency, ConfigPath, print_json
from crucible.errors import InputError

if TYPE_CHECKING:
    from crucible.books.generate import Recipe

_LINES_SHOWN = 50


def book(
    file: Annotated[Path | None, typer.Argument(help="The book to check. Default: the configured one.")] = None,
    chess960: Chess960 = False,
    generate: Annotated[int | None, typer.Option(min=1, metavar="N", help="Make a book of N openings instead.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Where to write it: .epd or .epd.gz.")] = None,
    judge: Annotated[str, typer.Option(metavar="ENGINE", help="The engine that chooses them.")] = "stockfish",
    plies: Annotated[int, typer.Option(min=1, max=40, help="The length of each opening.")] = 10,
    depth: Annotated[int, typer.Option(min=1, max=40, help="How deep the judge looks at each.")] = 8,
    min_cp: Annotated[int, typer.Option(min=0, help="The least advantage for either side.")] = 50,
    max_cp: Annotated[int, typer.Option(min=0, help="The greatest.")] = 120,
    seed: Annotated[int, typer.Option(help="The same seed gives the same book.")] = 1,
    concurrency: Concurrency = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Check an opening book for duplicates and bad lines, or generate one."""
    if generate is None and output is None:
        if file is None and (config != DEFAULT_CONFIG or config.exists()):
            from crucible.config import load_config

            testing = load_config(config).testing
            file, chess960 = testing.opening_book, chess960 or testing.chess960
        return _check(file, chess960, as_json)
    if generate is None or output is None or file or chess960:
        raise InputError(
            "To make a book, give --generate N and --output FILE, with no book to check and no --chess960."
        )
    if output.exists() or not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: {'it exists already' if output.exists() else 'no such folder'}.")
    if min_cp > max_cp:
        raise InputError("--min-cp must not be above --max-cp.")
    from crucible.books.generate import Recipe
    from crucible.studies.duel import find_binary

    # Debian installs engines outside the PATH of root and of services.
    in_games = Path("/usr/games", judge)
    binary = find_binary(str(in_games) if "/" not in judge and not shutil.which(judge) and in_games.exists() else judge)
    _generate(Recipe(Path(binary.path), seed, plies, depth, min_cp, max_cp), generate, output, concurrency)
    return (
        print_json({"book": str(output), "openings": generate})
        if as_json
        else print(f"Wrote {generate:,} openings to {output}.")
    )


def _check(file: Path | None, chess960: bool, as_json: bool) -> None:
    from crucible.books.shelf import book_name, survey_book
    from crucible.report.words import count

    survey, chess960 = survey_book(file, chess960)
    name, skipped = book_name(file, chess960), survey.skipped()
    if as_json:
        print_json(
            {
                "book": name,
                "openings": survey.usable,
                "chess960": chess960,
                "duplicates": [{"line": line, "repeats_line": first} for line, first in survey.duplicates],
                "bad_lines": [{"line": line, "reason": reason} for line, reason in survey.bad],
            }
        )
    else:
        usable = count(survey.usable, "Chess960 opening" if chess960 else "opening")
        print(f"{name}: {usable}, {count(len(survey.duplicates), 'duplicate')}, {count(len(survey.bad), 'bad line')}.")
        more = [f"and {len(skipped) - _LINES_SHOWN:,} more, which --json lists"] * (len(skipped) > _LINES_SHOWN)
        for line in (*skipped[:_LINES_SHOWN], *more):
            print(f"  {line}")
    if not survey.usable:
        raise InputError(f"The book {name} has no opening that can be played.")


def _generate(recipe: "Recipe", size: int, output: Path, concurrency: int | None) -> None:
    import gzip
    from contextlib import closing

    from crucible.books.generate import generate
    from crucible.cli.progress import Progress, Row
    from crucible.workers.cores import slot_count

    found: list[str] = []
    with Progress(sys.stderr) as progress, closing(generate(recipe, slot_count(concurrency, 1))) as openings:
        for epd in itertools.islice(openings, size):
            found.append(epd)
            progress.update(lambda: [Row(output.name, f"{len(found):,} of {size:,} openings")])
    # Sorted lines pack far better, and a match shuffles them anyway.
    text = "".join(f"{epd}\n" for epd in sorted(found)).encode()
    output.write_bytes(gzip.compress(text, mtime=0) if output.suffix == ".gz" else text)
