"""Refuse a request whose options the engine cannot take, before it is stored."""

from collections.abc import Mapping

from chess.engine import Option

from crucible.errors import CrucibleError
from crucible.play.table import Table
from crucible.source.builds import BuildFolder
from crucible.source.mirror import Mirror
from crucible.workers.tasks import ListOptions


def options_at(mirror: Mirror, commit: str) -> Mapping[str, Option] | None:
    """The options that a commit's engine offers. Raises CrucibleError.

    None if that needs a build while a daemon has the cores. The study then checks before its first game.
    """
    folder = BuildFolder(mirror.data_dir, mirror.build(commit))
    if folder.known_problem() is None and mirror.data_dir.has_runner():
        return None
    if problem := folder.make(mirror.remote, mirror.engine.build_timeout_seconds):
        raise CrucibleError(f"{commit[:8]} does not build: {problem}")
    return ListOptions(folder.binary, folder.cwd).run(Table())
