"""Keep the builds under a size, by deleting those that were used longest ago."""

import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from crucible.layout import DataDir

_SIZE = "size"


def bytes_under(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*"))


def note_use(build_root: Path, *, has_grown: bool = False) -> None:
    with suppress(FileNotFoundError):
        if has_grown or not (build_root / _SIZE).exists():
            (build_root / _SIZE).write_text(str(bytes_under(build_root)))
        (build_root / _SIZE).touch()


def evict_builds(data_dir: DataDir, max_bytes: float, in_use: Collection[str]) -> None:
    """`in_use` are build keys. A build that is deleted is made again when it is next needed."""
    notes = sorted((path.stat().st_mtime, path) for path in data_dir.builds.glob(f"*/{_SIZE}"))
    sizes = {path.parent: int(path.read_text() or 0) for _, path in notes}
    total = sum(sizes.values())
    for root, size in sizes.items():
        if total > max_bytes and root.name not in in_use:
            with suppress(Timeout), FileLock(root / "lock", timeout=0):
                # First, so that a build which is half deleted is never taken for whole.
                (root / "outcome").unlink(missing_ok=True)
                shutil.rmtree(root, ignore_errors=True)
                total -= size
