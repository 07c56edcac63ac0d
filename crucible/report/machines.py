"""The machines that are connected now, and the workers that recent matches have flagged."""

from dataclasses import asdict, dataclass

from crucible.report.result import Json
from crucible.report.words import Table
from crucible.report.workers import WorkerShare, worker_shares
from crucible.store import Store
from crucible.store.activity import Activity, MachineActivity

RECENT_MATCHES = 50


@dataclass(frozen=True)
class MachineView:
    name: str
    live: MachineActivity | None
    games: int
    shares: list[WorkerShare]
    """In recent matches, newest first."""

    @property
    def flags(self) -> list[str]:
        return [share.flag for share in self.shares if share.flag]

    def as_json(self) -> Json:
        return {
            **asdict(self.live or MachineActivity(self.name)),
            "connected": self.live is not None,
            "recent_games": self.games,
            "clock_factor": self.shares[0].clock_factor if self.shares else None,
            "flags": self.flags,
        }


def machine_views(store: Store, activity: Activity | None) -> list[MachineView]:
    live: dict[str, MachineActivity] = {}
    for each in activity.machines if activity else ():
        # Several processes on one machine share its name.
        same = live.get(each.name, MachineActivity(each.name))
        live[each.name] = MachineActivity(each.name, same.cores + each.cores, same.busy + each.busy, each.remark)
    tallies = [match.tally for match in store.matches.latest(RECENT_MATCHES)]
    shares = [share for tally in tallies for share in worker_shares(tally)]
    return [
        MachineView(
            name,
            live.get(name),
            sum(2 * tally.by_worker[name].pairs for tally in tallies if name in tally.by_worker),
            [share for share in shares if share.name == name],
        )
        for name in dict.fromkeys([*live, *(name for tally in tallies for name in tally.by_worker)])
    ]


def machines_table(machines: list[MachineView]) -> Table:
    body = [
        [
            each.name,
            f"{each.live.busy} of {each.live.cores}" if each.live else "not connected",
            f"{each.games:,}",
            f"{each.shares[0].clock_factor:.2f}" if each.shares else "",
            "; ".join(
                filter(None, [each.live.remark if each.live else "", *(f"flagged: {f}" for f in each.flags[:1])])
            ),
        ]
        for each in machines
    ]
    return Table("Workers", ["Worker", "Cores busy", "Recent games", "Clock factor", "Remarks"], body)
