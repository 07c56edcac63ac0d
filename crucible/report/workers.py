"""The machines that play, and how each one's results compare with the rest."""

import shlex
from collections.abc import Iterable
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
    rivals: list[str]
    """The workers that it disagrees with, when nothing shows which is wrong."""


def worker_shares(tally: Tally) -> list[WorkerShare]:
    """Empty for a match that only the daemon's machine has played."""
    if tally.by_worker.keys() <= {LOCAL}:
        return []
    groups = odd_results({name: each.pentanomial for name, each in tally.by_worker.items()}, LOCAL)
    results = {name: chance for group in groups for name, chance in group.items()}
    flags = odd_time_losses({name: (each.time_losses, 2 * each.pairs) for name, each in tally.by_worker.items()})
    shares = []
    for name, each in sorted(tally.by_worker.items()):
        odd = [
            f"{what} (p = {found[name]:.1g})"
            for what, found in (("results", results), ("time losses", flags))
            if name in found
        ]
        flag = f"its {' and '.join(odd)} stand out" if odd else None
        rivals = [other for group in groups if name in group for other in group if other != name]
        counts = 2 * each.pairs, each.pentanomial, each.time_losses
        shares.append(WorkerShare(name, *counts, each.clock_factor, flag, rivals))
    return shares


def doubts_about(study_id: int, tallies: Iterable[Tally]) -> list[str]:
    doubts = {}
    for share in (share for tally in tallies for share in worker_shares(tally) if share.flag and share.name != LOCAL):
        if share.rivals:
            names = " and ".join(sorted([share.name, *share.rivals]))
            doubts[names] = (
                f"Workers {names} disagree, and nothing shows which is wrong. "
                "Run the test again with more machines, and purge the one that then stands out."
            )
        else:
            doubts[share.name] = (
                f"Worker {share.name} is flagged: {share.flag}. "
                f"`crucible purge {study_id} --worker {shlex.quote(share.name)}` plays its pairs again."
            )
    return list(doubts.values())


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
