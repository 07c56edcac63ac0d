"""Did a switch do anything? Games can differ by chance, as under a clock, and then mirrored pairs cannot tell."""

import statistics

from crucible.play.record import Trace
from crucible.store import Store
from crucible.studies.lab import Lab
from crucible.workers.tasks import PlayAlike

_PAIRS_READ = 1000
_EARLY_PLIES = 40
_SIGNIFICANT = 0.001


def was_exercised(lab: Lab, match_id: int) -> bool:
    """Whether arms whose games differed did so by more than chance. Raises Pending."""
    spec = lab.store.matches.get(match_id).spec
    rules = spec.bar.rules
    dev, base = (launch.on_one_thread() for launch in lab.launches((spec.dev, spec.base), rules))
    if lab.result(PlayAlike((base, base), rules)):
        leaves_nothing_to_chance = not rules.limit.is_timed and spec.threads == 1
        if leaves_nothing_to_chance or not lab.result(PlayAlike((dev, base), rules)):
            return True
    return _use_time_differently(lab.store, match_id)


def _use_time_differently(store: Store, match_id: int) -> bool:
    from scipy.stats import ks_2samp

    habits: tuple[list[tuple[float, ...]], ...] = [], []
    for stored in store.matches.games(match_id, range(_PAIRS_READ)):
        trace = Trace.unpack(stored.game.trace)
        white_is_first = (stored.opening.fen.split()[1] == "w") == (len(stored.opening.moves) % 2 == 0)
        for first in (0, 1) if len(trace.depths) >= _EARLY_PLIES else ():
            times, depths = trace.milliseconds[first:_EARLY_PLIES:2], trace.depths[first:_EARLY_PLIES:2]
            is_dev = (white_is_first != first) == stored.dev_is_white
            habits[is_dev].append((statistics.fmean(times), statistics.pstdev(times), statistics.fmean(depths)))
    columns = (zip(*each, strict=True) for each in habits)
    return any(ks_2samp(base, dev, method="asymp").pvalue < _SIGNIFICANT for base, dev in zip(*columns, strict=True))
