"""Engines driven by `chess.engine`, for work where speed is no concern."""

import logging
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chess.engine

from crucible.errors import CrucibleError
from crucible.play.engine import START_SECONDS
from crucible.process import ProcessGroup

# They warn of every harmless quirk in an engine's output, and of an engine that is closed by force.
logging.getLogger("chess.engine").disabled = True
logging.getLogger("asyncio").disabled = True


@contextmanager
def open_analyst(binary: Path, cwd: Path) -> Iterator[chess.engine.SimpleEngine]:
    """Start an engine. Raises CrucibleError if it does not start, or fails while in use."""
    try:
        with (
            ProcessGroup() as group,
            chess.engine.SimpleEngine.popen_uci(
                str(binary), timeout=START_SECONDS, cwd=cwd, stderr=subprocess.DEVNULL, **group.membership()
            ) as engine,
        ):
            yield engine
    except (OSError, chess.engine.EngineError) as error:
        raise CrucibleError(f"{binary} does not work as a UCI engine: {error or 'no answer'}") from error
