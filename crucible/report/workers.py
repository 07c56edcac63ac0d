"""The machines that play, and how each one's results compare with the rest."""

from dataclasses import dataclass

from crucible.matches.tally import Tally
from crucible.play.record import LOCAL
from crucible.report.words import Table
from crucible.stats.elo import Estimate
from crucible.stats.outliers import odd_results, odd_time_losses


@dataclass(frozen=True)
class WorkerShare:
    """One worker's part in one match."""

    name: str
    games: int
    pentanomial: list[int]
    time_losses: int
    clock_factor: float
    flag: str | None


def worker_shares(tally: Tally) -> list[WorkerShare]:
    """Empty for a match that only the daemon's machine has played."""
    if tally.by_worker.keys() <= {LOCAL}:
        return []
    results = odd_results({name: each.pentanomial for name, each in tally.by_worker.items()}, LOCAL)
    flags = odd_time_losses({name: (each.time_losses, 2 * each.pairs) for name, each in tally.by_worker.items()})
    shares = []
    for name, each in sorted(tally.by_worker.items()):
        odd = [
            f"{what} (p = {found[name]:.1g})"
            for what, found in (("results", results), ("time losses", flags))
            if name in found
        ]
        flag = f"its {' and '.join(odd)} stand out" if odd else None
        shares.append(WorkerShare(name, 2 * each.pairs, each.pentanomial, each.time_losses, each.clock_factor, flag))
    return shares


def shares_table(shares: list[WorkerShare]) -> Table:
    body = [
        [
            each.name,
            str(each.games),
            "n/a" if (elo := Estimate.of(each.pentanomial).elo) is None else f"{elo:+z.1f}",
            str(each.time_losses),
            f"{each.clock_factor:.2f}",
            each.flag or "",
        ]
        for each in shares
    ]
    return Table("Workers", ["Worker", "Games", "Elo", "Time losses", "Clock factor", "Flag"], body)
