"""The work of a census. Entries are a suite's lines, with their numbers."""

from dataclasses import dataclass
from enum import StrEnum

from crucible.books.parse import FINISHED, parse_entry
from crucible.play import searches
from crucible.play.engine import Launch
from crucible.play.record import Ending, Opening
from crucible.play.rules import Rules
from crucible.play.searches import Answer, NoAnswer
from crucible.play.table import Table

Entries = tuple[tuple[int, str], ...]
_Answers = tuple[Answer | NoAnswer, ...]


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
        differing = [n for n, pair in found.items() if pair[0] != pair[1] and _are_answers(pair)]
        # A difference counts only if each arm repeats itself in a new process, after other positions.
        again = self._sweep({n: openings[n] for n in reversed(differing)})
        unstable: dict[int, str] = {}
        for n in (n for n in differing if again.get(n) != found[n]):
            if unstable:
                unstable[n] = next(iter(unstable.values()))
                continue
            # An engine that only keeps something across ucinewgame is steady in a process of its own.
            found[n], repeat = (self._sweep({n: openings[n]})[n] for _ in range(2))
            if arms := [arm for arm, a, b in zip(("dev", "base"), found[n], repeat, strict=True) if a != b]:
                unstable[n] = f"{' and '.join(arms)} gave different answers to the same commands"
        for n, opening in openings.items():
            commands = tuple(searches.search_command(opening, self.rules).decode().splitlines())
            scanned[n] = _outcome(self.entries[n][0], found.get(n), unstable.get(n), commands)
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
        dev, base = searches.time_in_turns(self.launches[::order], openings, self.rules)[::order]
        return base / dev


def _read(entries: Entries, rules: Rules) -> tuple[dict[int, Opening], dict[int, Scanned]]:
    openings, skipped = {}, {}
    for n, (line, entry) in enumerate(entries):
        try:
            openings[n] = parse_entry(entry, rules.chess960)[0]
        except ValueError as error:
            skipped[n] = Scanned(line, (), Skip.FINISHED if str(error) == FINISHED else Skip.UNREADABLE, str(error))
    return openings, skipped


def _are_answers(pair: _Answers) -> bool:
    return all(isinstance(each, Answer) for each in pair)


def _outcome(line: int, pair: _Answers | None, unstable: str | None, commands: tuple[str, ...]) -> Scanned:
    if pair is None:
        return Scanned(line, skip=Skip.NOT_REACHED)
    for arm, each in zip(("dev", "base"), pair, strict=True):
        if isinstance(each, NoAnswer):
            skip = Skip.TIMEOUT if each.kind == Ending.HANG else Skip.CRASH
            return Scanned(line, (), skip, f"{arm}: {each.detail}", commands)
    if unstable:
        return Scanned(line, (), Skip.NON_DETERMINISTIC, unstable, commands)
    return Scanned(line, tuple(each for each in pair if isinstance(each, Answer)), commands=commands)
