"""Are two builds one engine? Equal scripts prove nothing, and equal executables may load different files."""

import filecmp
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from crucible.play import probe
from crucible.play.engine import Launch
from crucible.play.rules import Rules
from crucible.play.table import Table
from crucible.source.builds import BuildFolder, is_native


@dataclass(frozen=True)
class AreIdentical:
    folders: tuple[BuildFolder, BuildFolder]
    launches: tuple[Launch, Launch]
    rules: Rules

    def run(self, table: Table) -> bool:
        dev, base = self.folders
        if not (is_native(dev.binary) and filecmp.cmp(dev.binary, base.binary, shallow=False)):
            return False
        with ExitStack() as locks:
            # Another comparison's reads would look like the engine's.
            for root in sorted({dev.root, base.root}):
                locks.enter_context(FileLock(root / "lock"))
            differing = [*_not_shared(dev, base), *_not_shared(base, dev)]
            # A few searches may not show what a library or a file of parameters does, so reading one is enough.
            # Its access time shows that, except on a disk mounted noatime.
            for path in differing:
                os.utime(path, ns=(0, path.stat().st_mtime_ns))
            first, second = (probe.sample_searches(launch, self.rules) for launch in self.launches)
            return first is not None and first == second and not any(path.stat().st_atime_ns for path in differing)


def _not_shared(folder: BuildFolder, other: BuildFolder) -> Iterator[Path]:
    for path in folder.files():
        twin = other.checkout / path.relative_to(folder.checkout)
        if not (twin.is_file() and filecmp.cmp(path, twin, shallow=False)):
            yield path
