"""Which matches a timeline plays next: a pure decision, from coarse to fine.

Neighbours alone would pile up error along the line, so longer links hold it in place. All budgets double
from round to round, so that a rough whole picture comes first.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crucible.scheduler import Lane

FIRST_ROUND_PAIRS = 8
# A link's share of each round's games, by its span. Errors in long links reach more commits.
_WEIGHTS = {128: 4.0, 32: 4.0, 8: 2.0}
_TAG_WEIGHT = 2.0
_INSIDE_A_BLOCK = 0.5
_RECENT_COMMITS = 32


@dataclass(frozen=True)
class Point:
    """A commit that can play, as far as is known."""

    depth: int
    is_tagged: bool = False
    keeps_bench: bool = False
    is_identical: bool = False
    """To the point before it."""


@dataclass(frozen=True)
class Played:
    pairs: int = 0
    is_over: bool = False
    shows_a_difference: bool = False


@dataclass(frozen=True)
class Step:
    base: int
    dev: int
    pairs: int
    lane: Lane

    @property
    def is_between_neighbours(self) -> bool:
        return self.dev == self.base + 1


def next_round(
    points: Sequence[Point], played: Mapping[tuple[int, int], Played], neighbour_pairs: int, long_pairs: int
) -> list[Step]:
    """The unfinished steps of the earliest unfinished round, most telling first. Empty when all is done.

    The last two arguments are the most that one link of each kind may play.
    """
    links = [
        (base, dev, weight, neighbour_pairs if dev == base + 1 else long_pairs)
        for (base, dev), weight in _links(points, played).items()
    ]
    links = [
        link for link in links if not (so_far := played.get(link[:2], Played())).is_over and so_far.pairs < link[3]
    ]
    budget = FIRST_ROUND_PAIRS
    while links:
        steps = [
            Step(base, dev, pairs, _lane(points, base, dev))
            for base, dev, weight, most in links
            if budget * weight >= FIRST_ROUND_PAIRS
            and (pairs := min(most, int(budget * weight))) > played.get((base, dev), Played()).pairs
        ]
        if steps:
            return sorted(steps, key=lambda step: (min(step.lane, Lane.RECENT), step.base - step.dev, -step.dev))
        budget *= 2
    return []


def _links(points: Sequence[Point], played: Mapping[tuple[int, int], Played]) -> dict[tuple[int, int], float]:
    last = len(points) - 1
    weights = {(n - 1, n): 1.0 for n in range(1, last + 1) if not points[n].is_identical}
    changes = list(itertools.accumulate(int(n > 0 and not point.is_identical) for n, point in enumerate(points)))

    def add(stops: Sequence[int], weight: float) -> None:
        for base, dev in itertools.pairwise(stops):
            # Across one real change, a long link would only repeat the neighbours' match.
            if changes[dev] - changes[base] > 1:
                weights[base, dev] = max(weight, weights.get((base, dev), 0.0))

    for start, end in _blocks(points):
        add((start, end), 1.0)
        # A run that keeps its bench is tried as one block first. Its parts lag, unless the block differs.
        if (start, end) in weights and end > start + 1 and not played.get((start, end), Played()).shows_a_difference:
            weights.update({(n - 1, n): _INSIDE_A_BLOCK for n in range(start + 1, end + 1) if (n - 1, n) in weights})
    for span, weight in _WEIGHTS.items():
        anchors = [n for n in range(1, last) if points[n].depth // span > points[n - 1].depth // span]
        add([0, *anchors, last] if last > 0 else [], weight)
    add([n for n, point in enumerate(points) if point.is_tagged], _TAG_WEIGHT)
    return weights


def _blocks(points: Sequence[Point]) -> list[tuple[int, int]]:
    starts = [n for n, point in enumerate(points) if n == 0 or not (point.keeps_bench or point.is_identical)]
    return [(start, following - 1) for start, following in itertools.pairwise([*starts, len(points)])]


def _lane(points: Sequence[Point], base: int, dev: int) -> Lane:
    if dev == len(points) - 1:
        return Lane.MAIN_HEAD
    if points[dev].is_tagged and (points[base].is_tagged or dev == base + 1):
        return Lane.TAGS
    return Lane.RECENT if dev >= len(points) - _RECENT_COMMITS else Lane.BACKFILL
