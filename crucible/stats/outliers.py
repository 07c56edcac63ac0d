"""Which workers' results or time losses differ from the others' by more than chance?"""

from collections.abc import Mapping, Sequence

SIGNIFICANCE = 0.001
_LEAST_EXPECTED = 5


def odd_results(pentanomials: Mapping[str, Sequence[int]], trusted: str) -> dict[str, float]:
    """The workers that stand out, each with its p-value. The worst is set aside before the rest are judged."""
    left, flagged = {name: counts for name, counts in pentanomials.items() if sum(counts)}, {}
    while len(left) > 1:
        total = [sum(column) for column in zip(*left.values(), strict=True)]
        chances = {
            name: _chi_squared(counts, [everyone - own for everyone, own in zip(total, counts, strict=True)])
            for name, counts in left.items()
            if name != trusted
        }
        # Two workers stand out from each other equally. The one with fewer pairs is the cheaper to doubt.
        worst = min(chances, key=lambda name: (float(f"{chances[name]:.6g}"), sum(left[name])))
        if chances[worst] * len(left) >= SIGNIFICANCE:
            break
        flagged[worst] = chances[worst]
        del left[worst]
    return flagged


def odd_time_losses(counts: Mapping[str, tuple[int, int]]) -> dict[str, float]:
    """Like `odd_results`, from each worker's time losses and games. Only too many is odd.

    The exact form of the test, since the chi-squared approximation fails on so few events.
    """
    losses, games = (sum(column) for column in zip(*counts.values(), strict=True))
    if not losses or len(counts) < 2:
        return {}
    from scipy.special import bdtrc

    chances = {name: float(bdtrc(own - 1, losses, played / games)) for name, (own, played) in counts.items() if own}
    return {name: chance for name, chance in chances.items() if chance * len(counts) < SIGNIFICANCE}


def _chi_squared(own: Sequence[int], others: Sequence[int]) -> float:
    """Pearson's test that two rows of counts share one distribution. Thin columns join their neighbours."""
    from scipy.special import chdtrc

    share = sum(own) / (sum(own) + sum(others))
    columns = [[0, 0]]
    for mine, theirs in zip(own, others, strict=True):
        if columns[-1][1] * min(share, 1 - share) >= _LEAST_EXPECTED:
            columns.append([0, 0])
        columns[-1] = [columns[-1][0] + mine, columns[-1][1] + mine + theirs]
    if len(columns) > 1 and columns[-1][1] * min(share, 1 - share) < _LEAST_EXPECTED:
        columns[-2:] = [[a + b for a, b in zip(*columns[-2:], strict=True)]]
    if len(columns) < 2:
        return 1.0
    statistic = sum((mine - share * both) ** 2 / (both * share * (1 - share)) for mine, both in columns)
    return float(chdtrc(len(columns) - 1, statistic))
