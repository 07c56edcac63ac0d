"""Simultaneous perturbation stochastic approximation (Spall 1998), on Fishtest's and OpenBench's schedule.

Each pair of games is one iteration. The values are a function of the pairs' results alone, so they
need no storing, and come out the same on any number of cores and after any interruption.
"""

import math
import random
from collections import deque
from dataclasses import dataclass

ALPHA, GAMMA, A_RATIO = 0.602, 0.101, 0.1


@dataclass(frozen=True)
class Parameter:
    name: str
    is_float: bool
    start: float
    low: float
    high: float
    c_end: float
    r_end: float

    def clip(self, value: float) -> float:
        return self.low if value < self.low else self.high if value > self.high else value

    def settled(self, value: float) -> float:
        return float(f"{value:.6g}") if self.is_float else round(value)

    def text(self, value: float) -> str:
        return f"{self.settled(value):.12f}".rstrip("0").rstrip(".")


@dataclass(frozen=True)
class Tuning:
    parameters: tuple[Parameter, ...]
    pairs: int
    lag: int
    """A pair is played with the values as they stood this many pairs before it, so that many can be in play."""


class Spsa:
    def __init__(self, tuning: Tuning, seed: str) -> None:
        self.tuning, self._seed = tuning, seed
        self.observed = 0
        self._recent = deque([[each.start for each in tuning.parameters]], maxlen=tuning.lag + 1)

    @property
    def values(self) -> list[float]:
        return self._recent[-1]

    def trial(self, number: int) -> tuple[list[float], list[float]]:
        """The values for dev and for base in a pair that is less than `lag` ahead of the results."""
        centre = self._recent[max(0, number + 1 - self.tuning.lag) - self.observed - 1]
        chance, steps = self._steps(number)
        sides: tuple[list[float], list[float]] = [], []
        for parameter, value, step in zip(self.tuning.parameters, centre, steps, strict=True):
            # Rounding by chance lets a whole number's fraction count.
            rounding = chance.random()
            for side, tried in zip(sides, (value + step, value - step), strict=True):
                side.append(parameter.clip(tried if parameter.is_float else math.floor(tried + rounding)))
        return sides

    def observe(self, dev_points: int) -> None:
        """Take the next pair's result, as dev's half points."""
        pairs, wins_less_losses = self.tuning.pairs, dev_points - 2
        values = self.values
        if wins_less_losses:
            decay = ((A_RATIO * pairs + pairs) / (A_RATIO * pairs + self.observed + 1)) ** ALPHA
            values = [
                each.clip(value + each.r_end * each.c_end**2 * decay * wins_less_losses / step)
                for each, value, step in zip(self.tuning.parameters, values, self._steps(self.observed)[1], strict=True)
            ]
        self._recent.append(values)
        self.observed += 1

    def _steps(self, number: int) -> tuple[random.Random, list[float]]:
        # `random()` is the one method whose stream Python promises to keep.
        chance, spread = random.Random(f"{self._seed}/{number}"), (self.tuning.pairs / (number + 1)) ** GAMMA
        return chance, [
            math.copysign(max(each.c_end * spread, 0.0 if each.is_float else 0.5), chance.random() - 0.5)
            for each in self.tuning.parameters
        ]
