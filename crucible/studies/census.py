"""Do two arms search alike, and if so which is faster? Needs no games."""

from collections.abc import Iterable

from crucible.books.shelf import Book
from crucible.play.engine import Launch
from crucible.play.record import MATE, MAX_CP, NO_SCORE
from crucible.play.rules import Rules
from crucible.play.searches import Answer, at_depth
from crucible.scheduler import Lane
from crucible.stats.speed import speed_ratio
from crucible.store.codec import decode
from crucible.store.studies import State, Study
from crucible.studies.census_records import CensusProgress, CensusRequest, Example, Search
from crucible.studies.lab import Lab
from crucible.workers.census_tasks import ChooseDepth, Compare, Entries, Scanned, Skip, TimeBoth

_EXAMPLES_OF_A_KIND = 5
_DEPTH_TRIALS = 8
_MAX_TIMEOUTS = 6
_TIMED_POSITIONS = 300
_SAMPLE_SECONDS = 0.35
_SAMPLE_POSITIONS = 12
# Samples are judged in fixed rounds, so that how fast they arrive cannot sway when the timing stops.
_ROUND, _MAX_SAMPLES = 24, 120
_TIGHT_ENOUGH = 0.005


class Census:
    def __init__(self, study: Study) -> None:
        self.request = decode(CensusRequest, study.request)
        self.progress = decode(CensusProgress, study.progress)

    def advance(self, lab: Lab) -> tuple[State, str]:
        request, progress = self.request, self.progress
        lab.lane = Lane.EXPERIMENT if request.is_scheduled else Lane.MANUAL
        suite, launches = lab.site.shelf.open(request.suite), lab.launches(request.arms, request.rules)
        progress.binaries = tuple(launch.binary for launch in launches)
        progress.options = tuple(tuple((name, value or "") for name, value in each.options) for each in launches)
        if progress.depth is None:
            spread = _entries(suite, range(0, suite.size, max(1, suite.size // _DEPTH_TRIALS)))
            progress.depth = request.depth or lab.result(ChooseDepth(launches[1], spread, request.rules))
            progress.chunk = min(50, max(4, suite.size // (4 * lab.site.cores)))
        rules = at_depth(request.rules, progress.depth)
        self._scan(lab, suite, launches, rules)
        progress.search = self._search()
        if not progress.compared:
            return State.FAILED, "No position could be compared, so this census shows nothing."
        if progress.search == Search.SAME:
            if request.arms[0].all_options == request.arms[1].all_options:
                progress.is_identical = lab.are_identical(request.arms, rules)
            if request.measures_speed:
                self._time(lab, suite, launches, rules)
        return State.FINISHED, ""

    def _scan(self, lab: Lab, suite: Book, launches: tuple[Launch, Launch], rules: Rules) -> None:
        progress = self.progress
        while progress.scanned < suite.size:
            if progress.skipped.get(Skip.TIMEOUT, 0) >= _MAX_TIMEOUTS:
                self._skip(Skip.NOT_REACHED, suite.size - progress.scanned)
                progress.scanned = suite.size
                return
            starts = range(progress.scanned, suite.size, progress.chunk)[: 2 * lab.site.cores]
            chunks = [_entries(suite, range(n, min(n + progress.chunk, suite.size))) for n in starts]
            for scanned in lab.first_of([Compare(launches, rules, chunk) for chunk in chunks]):
                self._count(scanned)
                progress.scanned += 1

    def _count(self, scanned: Scanned) -> None:
        progress = self.progress
        if scanned.skip:
            self._skip(scanned.skip, 1)
            if scanned.detail:
                self._keep(Example(scanned.line, scanned.skip, scanned.detail, scanned.commands))
            return
        dev, base = scanned.answers
        progress.compared += 1
        progress.lacks_nodes |= dev.nodes is None or base.nodes is None
        if len(progress.timed) < _TIMED_POSITIONS:
            progress.timed.append((progress.scanned, round(base.seconds, 5)))
        if dev != base:
            progress.mismatched += 1
            for part in progress.differing:
                progress.differing[part] += getattr(dev, part) != getattr(base, part)
        if dev != base and scanned.commands:
            self._keep(Example(scanned.line, "mismatch", f"dev {_said(dev)}; base {_said(base)}", scanned.commands))

    def _skip(self, reason: Skip, positions: int) -> None:
        self.progress.skipped[reason] = self.progress.skipped.get(reason, 0) + positions

    def _keep(self, example: Example) -> None:
        if sum(each.what == example.what for each in self.progress.examples) < _EXAMPLES_OF_A_KIND:
            self.progress.examples.append(example)

    def _search(self) -> Search:
        progress = self.progress
        if Skip.NON_DETERMINISTIC in progress.skipped:
            # A random engine repeats itself now and then, so none of its differences can be trusted.
            self._skip(Skip.NON_DETERMINISTIC, progress.mismatched)
            progress.compared -= progress.mismatched
            progress.mismatched, progress.differing = 0, dict.fromkeys(progress.differing, 0)
            progress.examples = [each for each in progress.examples if each.what != "mismatch"]
            return Search.NON_DETERMINISTIC
        if progress.mismatched:
            return Search.CHANGED
        has_faults = Skip.CRASH in progress.skipped or Skip.TIMEOUT in progress.skipped
        return Search.INCOMPLETE if has_faults or not progress.compared else Search.SAME

    def _time(self, lab: Lab, suite: Book, launches: tuple[Launch, Launch], rules: Rules) -> None:
        progress, samples = self.progress, self.progress.speed_samples
        mean_seconds = sum(seconds for _, seconds in progress.timed) / len(progress.timed)
        # An even number, so that each arm goes first as often as the other.
        size = 2 * max(1, min(_SAMPLE_POSITIONS // 2, round(_SAMPLE_SECONDS / 2 / max(mean_seconds, 1e-5))))
        while len(samples) < _MAX_SAMPLES:
            tasks = []
            for sample in range(len(samples), min(len(samples) + 2 * lab.site.cores, _MAX_SAMPLES)):
                places = (progress.timed[n % len(progress.timed)][0] for n in range(sample * size, (sample + 1) * size))
                tasks.append(TimeBoth(launches, rules, sample, _entries(suite, places)))
            samples.append(lab.first_of(tasks))
            if len(samples) % _ROUND == 0:
                progress.speed = ratio, low, high = speed_ratio(samples)
                if high - low <= 2 * _TIGHT_ENOUGH * ratio:
                    return


def _entries(suite: Book, places: Iterable[int]) -> Entries:
    return tuple(map(suite.entry, places))


def _said(answer: Answer) -> str:
    score = f"cp {answer.score}"
    if answer.score == NO_SCORE:
        score = "no score"
    elif abs(answer.score) > MAX_CP:
        score = f"mate {'-' * (answer.score < 0)}{MATE - abs(answer.score)}"
    return f"{answer.move}, {score}, {'no count of' if answer.nodes is None else answer.nodes} nodes"
