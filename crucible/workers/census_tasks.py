"""The work of a census. Entries are a suite's lines, with their numbers."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from crucible.books.parse import FINISHED, parse_entry
from crucible.matches.tally import ARMS
from crucible.play import searches
from crucible.play.engine import Launch
from crucible.play.record import Ending, Opening
from crucible.play.rules import Rules
from crucible.play.searches import Answer, NoAnswer
from crucible.play.table import Table
from crucible.source.builds import is_native

Entries = tuple[tuple[int, str], ...]
_Answers = tuple[Answer | NoAnswer, ...]
_CONFIRMED_IN_A_BATCH = 2


class Skip(StrEnum):
    FINISHED = "finished"
    UNREADABLE = "unreadable"
    TIMEOUT = "timeout"
    CRASH = "crash"
    NON_DETERMINISTIC = "non_deterministic"
    NOT_REACHED = "not_reached"


@dataclass(frozen=True)
class Scanned:
    """One line of a suite: dev's and base's answers, or why there are none."""

    line: int
    answers: tuple[Answer, ...] = ()
    skip: Skip | None = None
    detail: str = ""
    commands: tuple[str, ...] = ()


@dataclass(frozen=True)
class ChooseDepth:
    launch: Launch
    entries: Entries
    rules: Rules

    def run(self, table: Table) -> int:
        return searches.choose_depth(self.launch, list(_read(self.entries, self.rules)[0].values()), self.rules)


@dataclass(frozen=True)
class Compare:
    launches: tuple[Launch, Launch]
    rules: Rules
    entries: Entries

    def run(self, table: Table) -> list[Scanned]:
        openings, scanned = _read(self.entries, self.rules)
        found = self._sweep(openings)
        confirmed, unstable = [], None
        for n in (n for n in found if _differ(found[n])):
            # A difference counts only if each arm repeats itself in a new process. One that merely keeps
            # something past ucinewgame does so the second time.
            for _ in range(2):
                before, found[n] = found[n], self._sweep({n: openings[n]})[n]
                if found[n] == before:
                    break
            else:
                arms = (arm for arm, a, b in zip(ARMS, before, found[n], strict=True) if a != b)
                unstable = f"{' and '.join(arms)} gave different answers to the same commands"
                found[n] = ()
                break
            confirmed += [n] * _differ(found[n])
            if len(confirmed) == _CONFIRMED_IN_A_BATCH:
                break
        for n, opening in openings.items():
            commands = tuple(searches.search_command(opening, self.rules).decode().splitlines())
            if unstable and found.get(n) == ():
                scanned[n] = Scanned(self.entries[n][0], (), Skip.NON_DETERMINISTIC, unstable, commands)
            else:
                scanned[n] = _outcome(self.entries[n][0], found.get(n), commands, n in confirmed)
        return [scanned[n] for n in range(len(self.entries))]

    def _sweep(self, openings: dict[int, Opening]) -> dict[int, _Answers]:
        dev = searches.sweep(self.launches[0], list(openings.values()), self.rules)
        base = searches.sweep(self.launches[1], list(openings.values())[: len(dev)], self.rules)
        return dict(zip(openings, zip(dev, base, strict=False), strict=False))


@dataclass(frozen=True)
class TimeBoth:
    """Gives base's time over dev's. Each sample has new processes, whose luck with memory is part of the noise."""

    launches: tuple[Launch, Launch]
    rules: Rules
    sample: int
    entries: Entries

    def run(self, table: Table) -> float:
        order = -1 if self.sample % 2 else 1
        openings = list(_read(self.entries, self.rules)[0].values())
        with ExitStack() as stack:
            launches = [stack.enter_context(_fresh_copy(launch)) for launch in self.launches[::order]]
            dev, base = searches.time_in_turns(launches, openings, self.rules)[::order]
        return base / dev


def _read(entries: Entries, rules: Rules) -> tuple[dict[int, Opening], dict[int, Scanned]]:
    openings, skipped = {}, {}
    for n, (line, entry) in enumerate(entries):
        try:
            openings[n] = parse_entry(entry, rules.chess960)[0]
        except ValueError as error:
            skipped[n] = Scanned(line, (), Skip.FINISHED if str(error) == FINISHED else Skip.UNREADABLE, str(error))
    return openings, skipped


def _differ(pair: _Answers) -> bool:
    return all(isinstance(each, Answer) for each in pair) and pair[0] != pair[1]


def _outcome(line: int, pair: _Answers | None, commands: tuple[str, ...], is_confirmed: bool) -> Scanned:
    if pair is None:
        return Scanned(line, skip=Skip.NOT_REACHED)
    for arm, each in zip(ARMS, pair, strict=True):
        if isinstance(each, NoAnswer):
            skip = Skip.TIMEOUT if each.kind == Ending.HANG else Skip.CRASH
            return Scanned(line, (), skip, f"{arm}: {each.detail}", commands)
    return Scanned(line, tuple(each for each in pair if isinstance(each, Answer)), commands=commands * is_confirmed)


@contextmanager
def _fresh_copy(launch: Launch) -> Iterator[Launch]:
    """A file keeps its place in memory while it is cached, so any luck in that would be the same in each sample."""
    binary = Path(launch.binary)
    if not is_native(binary):
        yield launch
        return
    copy = shutil.copy(binary, binary.with_name(f".{secrets.token_hex(4)}"))
    try:
        yield replace(launch, binary=str(copy))
    finally:
        Path(copy).unlink()
