"""The kinds of work that take a worker's slot."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from chess.engine import Option

from crucible import process
from crucible.errors import CrucibleError, MachineError
from crucible.layout import DataDir
from crucible.play import probe
from crucible.play.adjudicator import open_tablebase
from crucible.play.engine import Engine, Launch
from crucible.play.offered import offered_options
from crucible.play.options import Options
from crucible.play.record import Opening, Pair
from crucible.play.rules import Rules
from crucible.play.table import Table
from crucible.source.builds import BuildFolder
from crucible.source.messages import bench_nodes
from crucible.source.transport import Remote

if TYPE_CHECKING:
    from crucible.config import EngineConfig

BENCH_SECONDS = 600


@dataclass(frozen=True)
class Order:
    opening: Opening
    play_out: bool
    is_first_attempt: bool
    options: tuple[Options, Options] = ((), ())
    lap: int = 0


@dataclass(frozen=True)
class Played:
    """The pairs that were finished, in order, and what stopped the next one, if anything did."""

    pairs: list[Pair]
    trouble: MachineError | None = None


@dataclass(frozen=True)
class PlayPairs:
    launches: tuple[Launch, Launch]
    rules: Rules
    orders: tuple[Order, ...]
    expected_seconds: float = math.inf
    patience: float = 1.0
    """How many times the usual wait another machine is given, since these pairs have overrun it before."""

    def run(self, table: Table) -> Played:
        pairs = []
        for order in self.orders:
            try:
                pairs.append(
                    table.play_pair(
                        self.launches,
                        order.opening,
                        self.rules,
                        play_out=order.play_out,
                        excuse_bad_luck=order.is_first_attempt,
                        options=order.options,
                        lap=order.lap,
                    )
                )
            except MachineError as trouble:
                return Played(pairs, trouble)
        return Played(pairs)


@dataclass(frozen=True)
class Compile:
    """Gives "" or what went wrong."""

    folder: BuildFolder
    remote: Remote = field(compare=False)
    seconds: float = field(compare=False)

    def run(self, table: Table) -> str:
        table.clear()
        return self.folder.make(self.remote, self.seconds)


@dataclass(frozen=True)
class MendMirror:
    data_dir: DataDir
    name: str
    engine: "EngineConfig" = field(compare=False)

    def run(self, table: Table) -> None:
        from crucible.source.mirror import Mirror

        Mirror(self.data_dir, self.engine).fetch(is_suspect=True)


@dataclass(frozen=True)
class Inspect:
    binary: Path
    cwd: Path
    options: Options
    defaults: Options
    rules: Rules

    def run(self, table: Table) -> Launch:
        if self.rules.adjudication and self.rules.adjudication.syzygy_path:
            open_tablebase(self.rules.adjudication.syzygy_path)
        return probe.inspect(self.binary, self.cwd, self.options, self.defaults, self.rules)


@dataclass(frozen=True)
class ListOptions:
    binary: Path
    cwd: Path

    def run(self, table: Table) -> Mapping[str, Option]:
        with Engine(Launch(str(self.binary), str(self.cwd)), configured=False) as engine:
            return offered_options(engine.introduction)


@dataclass(frozen=True)
class PlayAlike:
    launches: tuple[Launch, Launch]
    rules: Rules

    def run(self, table: Table) -> bool:
        return probe.play_alike(self.launches, self.rules)


@dataclass(frozen=True)
class Bench:
    """Gives the node count."""

    folder: BuildFolder
    arguments: tuple[str, ...]

    def run(self, table: Table) -> int:
        command = [str(self.folder.binary), *self.arguments]
        done = process.run(command, seconds=BENCH_SECONDS, cwd=self.folder.cwd)
        nodes = bench_nodes(done.output)
        if done.status is None:
            problem = f"did not end in {BENCH_SECONDS} s"
        elif done.status:
            problem = f"exited with status {done.status}"
        elif nodes is None:
            problem = 'printed no node count, such as "123456 nodes". Check bench_args'
        else:
            return nodes
        raise CrucibleError(f"The bench {problem}.\n{done.tail(5)}".strip())
