"""Getting another machine ready for a match: build there, and hold the builds to the daemon's."""

import math
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock

from crucible.cluster.depot import Depot, Manifest
from crucible.config.settings import BUILD_CACHE_GB
from crucible.errors import CrucibleError
from crucible.layout import DataDir
from crucible.matches.spec import Binary, Build
from crucible.matches.tally import ARMS
from crucible.play.engine import Launch
from crucible.play.table import Table
from crucible.source.builds import BuildFolder, forget_failures
from crucible.source.eviction import evict_builds, note_use
from crucible.workers.fixture import Fingerprint, Fixture, TakeFingerprint
from crucible.workers.tasks import Inspect

MAX_CLOCK_FACTOR = 10.0


@dataclass(frozen=True)
class Ready:
    launches: tuple[Launch, Launch]
    clock_factor: float


@dataclass(frozen=True)
class Prepare:
    data_dir: DataDir
    fixture: Fixture
    manifests: tuple[Manifest, ...]
    build_seconds: float

    def run(self, table: Table) -> Ready:
        table.clear()
        forget_failures(self.data_dir)
        rules, launches, paces = self.fixture.rules, [], []
        for side, arm, manifest, reference in zip(
            ARMS, self.fixture.arms, self.manifests, self.fixture.references, strict=True
        ):
            launch = Inspect(*self._place(side, arm.program, manifest), arm.options, arm.defaults, rules).run(table)
            found = TakeFingerprint(launch, rules, reference.depth).run(table)
            if contrast := _contrast(found, reference):
                raise CrucibleError(f"Its build of the {side} arm searches differently: {contrast}.")
            launches.append(launch)
            paces += [found.pace / reference.pace] if found.pace and reference.pace else []
        in_use = {arm.program.key for arm in self.fixture.arms}
        evict_builds(self.data_dir, BUILD_CACHE_GB * 1e9, in_use)
        Depot(self.data_dir.depot).empty_if_full()
        return Ready((launches[0], launches[1]), _clock_factor(paces) if rules.limit.is_timed else 1.0)

    def _place(self, side: str, program: Build | Binary, manifest: Manifest) -> tuple[Path, Path]:
        unpack = partial(Depot(self.data_dir.depot).unpack, manifest)
        if isinstance(program, Build):
            folder = BuildFolder(self.data_dir, program)
            if problem := folder.make_from(unpack, self.build_seconds):
                raise CrucibleError(f"The {side} arm does not build there: {problem}")
            note_use(folder.root)
            return folder.binary, folder.cwd
        root = self.data_dir.root / "programs" / program.content
        root.parent.mkdir(exist_ok=True)
        with FileLock(root.with_suffix(".lock")):
            if not root.exists():
                shutil.rmtree(pending := root.with_suffix(".new"), ignore_errors=True)
                unpack(pending)
                pending.rename(root)
        return next(root.iterdir()), root


def _clock_factor(paces: list[float]) -> float:
    if not paces:
        raise CrucibleError("Its speed cannot be measured, since neither arm ends a search to a fixed depth.")
    factor = math.prod(paces) ** (1 / len(paces))
    if not 1 / MAX_CLOCK_FACTOR <= factor <= MAX_CLOCK_FACTOR:
        raise CrucibleError(f"It takes {factor:.2g} times as long as the daemon's machine, too much to make up for.")
    return round(factor, 3)


def _contrast(found: Fingerprint, reference: Fingerprint) -> str:
    for part, expected in reference.answers:
        if (there := dict(found.answers).get(part)) is None:
            return f"it does not repeat its {part}, and the reference build does"
        if there != expected:
            return f"at depth {found.depth} its {part} gave {list(there)}, and the reference build's {list(expected)}"
    return ""
