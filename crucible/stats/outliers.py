"""Which workers' results or time losses differ from the others' by more than chance?"""

from collections.abc import Mapping, Sequence

SIGNIFICANCE = 0.001
_LEAST_EXPECTED = 5


def odd_results(pentanomials: Mapping[str, Sequence[int]], trusted: str) -> list[dict[str, float]]:
    """The workers that stand out, with their p-values. The worst is set aside before the rest are judged.

    Several in one group disagree with each other, and the rest have too few pairs to show which is wrong.
    """
    left, groups = {name: counts for name, counts in pentanomials.items() if sum(counts)}, []
    while odd := _standing_out(left, trusted):
        enough = [name for name in odd if not _standing_out({n: c for n, c in left.items() if n != name}, trusted)]
        groups.append({name: odd[name] for name in enough or [min(odd, key=odd.__getitem__)]})
        left = {name: counts for name, counts in left.items() if name not in groups[-1]}
    return groups


def _standing_out(pentanomials: Mapping[str, Sequence[int]], trusted: str) -> dict[str, float]:
    total = [sum(column) for column in zip(*pentanomials.values(), strict=True)]
    chances = {
        name: _chi_squared(counts, [everyone - own for everyone, own in zip(total, counts, strict=True)])
        for name, counts in pentanomials.items()
        if name != trusted and len(pentanomials) > 1
    }
    return {name: chance for name, chance in chances.items() if chance * len(pentanomials) < SIGNIFICANCE}


def odd_time_losses(counts: Mapping[str, tuple[int, int]]) -> dict[str, float]:
    """The workers with too many time losses, and their p-values, from each one's time losses and games.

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
