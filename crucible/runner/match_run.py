"""A match in play: deals its pairs out, and stores them in the order in which they were dealt."""

import logging
import math
from collections import Counter
from collections.abc import Iterable

from crucible.books.deck import Deck
from crucible.errors import CrucibleError, Killed, attempts_for
from crucible.matches import referee
from crucible.matches.pace import guess_pair_seconds
from crucible.matches.tally import Conclusion, dev_points
from crucible.play.engine import Launch
from crucible.play.options import Options
from crucible.play.record import Draw, Pair
from crucible.stats.forecast import remaining_pairs
from crucible.stats.spsa import Spsa
from crucible.studies.lab import Site
from crucible.workers.interface import Lost, TroubleElsewhere
from crucible.workers.tasks import Order, Played, PlayPairs

log = logging.getLogger(__name__)

_MAX_BATCH = 64
# Bounds the pairs that wait in memory behind a slow one.
_MAX_AHEAD = 16_384


class MatchRun:
    def __init__(self, site: Site, match_id: int) -> None:
        self._store = site.store
        match = site.store.matches.get(match_id)
        self.id, self.spec, self.tally, self.started = match.id, match.spec, match.tally, match.started
        self.budget = 0
        """In pairs."""
        self.wake_at = math.inf
        """The pairs at which its studies want to look at it."""
        bar = match.spec.bar
        seed = match.spec.seed or match.identity
        book = site.shelf.open(bar.book)
        self._deck = Deck(book, bar.book_name, seed, chess960=bar.rules.chess960, laps=match.spec.may_replay_openings)
        self._deck.resume(site.store.matches.dealt(match_id))
        self._upcoming = self._deck.draw()
        self._dealt = match.tally.pairs
        self._draws: dict[int, Draw] = {}
        self._returned: list[int] = []
        self._finished: dict[int, Pair] = {}
        self._troubles: Counter[int] = Counter()
        self._losses: Counter[int] = Counter()
        self.barred, self._spares = match.barred, site.store.spares.numbers(match_id)
        self._pair_seconds = guess_pair_seconds(bar.rules)
        self._pairs_left: float | None = None
        self._spsa = match.spec.tuning and Spsa(match.spec.tuning, match.identity)
        self._steer(site.store.matches.points(match_id) if self._spsa else ())
        self._ahead = match.spec.tuning.lag if match.spec.tuning else _MAX_AHEAD

    @property
    def can_deal(self) -> bool:
        return not self.tally.conclusion and bool(self._returned or self._room())

    @property
    def pair_seconds(self) -> float | None:
        """Under a node or depth limit, None until a pair has been played."""
        return self.tally.seconds / self.tally.pairs if self.tally.pairs else self._pair_seconds

    @property
    def has_begun(self) -> bool:
        return self._dealt > 0

    @property
    def is_held_up(self) -> bool:
        """Whether cores would stand idle if the pairs that are back were not settled at once."""
        return not self.can_deal or self._dealt - self.tally.pairs > self._ahead // 2

    def pairs_left(self) -> float:
        if self._pairs_left is None:
            sprt, tally = self.spec.bar.sprt, self.tally
            self._pairs_left = remaining_pairs(sprt, tally.pentanomial, tally.llr or 0.0) if sprt else float("inf")
        return max(0.0, min(self._pairs_left, self.budget - self.tally.pairs))

    def deal(self, launches: tuple[Launch, Launch], cores: int, seconds: float) -> tuple[PlayPairs, list[int]]:
        """The next batch, and its pairs' numbers. It is empty if spares were all that there was room for."""
        if not self.started:
            self._store.matches.mark_started(self.id, [launch.options for launch in launches])
            self.started = True
        wanted = seconds / max(self.pair_seconds, 1e-6) if self.pair_seconds else 1
        # Batches shrink towards the end, so that all cores finish together.
        size = max(1, int(min(wanted, _MAX_BATCH, self._room() / cores)))
        numbers, self._returned = self._returned[:size], self._returned[size:]
        while len(numbers) < size and self._upcoming and self._room():
            number, self._draws[self._dealt] = self._dealt, self._upcoming
            if number in self._spares and (spare := self._store.spares.get(self.id, number)):
                self._finished[number] = spare
            else:
                numbers.append(number)
            self._dealt += 1
            self._upcoming = self._deck.draw()
        expected = len(numbers) * self.pair_seconds if self.pair_seconds else math.inf
        patience = 2.0 ** min(20, max((self._losses[number] for number in numbers), default=0))
        return PlayPairs(launches, self.spec.bar.rules, tuple(map(self._order, numbers)), expected, patience), numbers

    def give_back(self, numbers: list[int]) -> None:
        self._returned = sorted(self._returned + numbers)

    def receive(self, numbers: list[int], played: Played) -> None:
        """Raises CrucibleError when the same pair has been in trouble too often."""
        self._finished.update(zip(numbers, played.pairs, strict=False))
        if played.pairs:
            self._pair_seconds = played.pairs[-1].seconds
        unplayed = numbers[len(played.pairs) :]
        self.give_back(unplayed)
        if isinstance(played.trouble, Lost):
            self._losses.update(unplayed)
        elif played.trouble:
            # A dead worker does not use up the pair's excuse for bad luck.
            tries = self._losses if isinstance(played.trouble, Killed) else self._troubles
            tries[unplayed[0]] += 1
            if tries[unplayed[0]] >= attempts_for(played.trouble) and not isinstance(played.trouble, TroubleElsewhere):
                raise CrucibleError(f"A pair could not be played in {tries[unplayed[0]]} attempts. {played.trouble}")
            log.warning("A pair is not scored, and will be played again. %s", played.trouble)

    def settle(self) -> bool:
        """Score and store the pairs that are next in order. Return whether there were any, or it ended."""
        tally = self.tally
        if tally.conclusion:
            return False
        ready: list[tuple[Draw, Pair]] = []
        while (number := tally.pairs + len(ready)) in self._finished and number < self.budget:
            ready.append((self._draws.pop(number), self._finished.pop(number)))
        admitted = referee.admit(tally, [pair for _, pair in ready], self.spec.bar.sprt)
        if admitted:
            tally.laps = self._deck.lap_of(ready[admitted - 1][0])
        if not tally.conclusion and self._upcoming is None and tally.pairs == self._dealt < self.budget:
            self.tally = referee.closed(tally, Conclusion.END_OF_BOOK)
        elif not admitted:
            return False
        self._store.matches.add_pairs(self.id, ready[:admitted], self.tally, self.barred)
        self._steer(dev_points(pair) for _, pair in ready[:admitted])
        self._pairs_left = None
        return True

    def _order(self, number: int) -> Order:
        draw = self._draws[number]
        options: list[Options] = [(), ()]
        if spsa := self._spsa:
            parameters = spsa.tuning.parameters
            options = [
                tuple((p.name, p.text(v)) for p, v in zip(parameters, side, strict=True)) for side in spsa.trial(number)
            ]
        play_out, is_first = referee.plays_out(number, self.tally), not self._troubles[number]
        return Order(draw.opening, play_out, is_first, (options[0], options[1]), self._deck.lap_of(draw))

    def _steer(self, results: Iterable[int]) -> None:
        if self._spsa:
            for points in results:
                self._spsa.observe(points)

    def _room(self) -> int:
        return max(0, min(self.budget, self.tally.pairs + self._ahead) - self._dealt) if self._upcoming else 0
