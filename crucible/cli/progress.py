"""Progress and log messages: live on a terminal, and as plain lines when piped."""

import logging
import logging.handlers
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self, TextIO

from crucible.report.result import Result
from crucible.report.words import duration

if TYPE_CHECKING:
    from rich.live import Live

_LIVE_SECONDS = 0.5
_PLAIN_SECONDS = 10.0
_GAUGE_WIDTH = 21
_LIVE_ROWS = 6
_LOG_FILE_BYTES = 5 << 20


@dataclass(frozen=True)
class Row:
    label: str
    headline: str
    result: Result | None = None
    seconds_left: float | None = None

    def plain(self) -> str:
        left = "" if self.seconds_left is None else f", about {duration(self.seconds_left)} left"
        return f"{self.label}: {self.headline}{left}"

    def live(self) -> str:
        if not (self.result and self.result.tally.pairs):
            return self.plain()
        result, figures = self.result, self.result.figures
        left = "" if self.seconds_left is None else f"  about {duration(self.seconds_left)} left"
        lines = f"{self.label}: {result.tally.games} games, W/D/L {result.wdl_text}, Elo {figures.elo_text}\n  "
        if figures.sprt is None:
            done = _GAUGE_WIDTH * result.tally.games // (result.stage.max_games if result.stage else 1)
            return f"{lines}{'█' * done:░<{_GAUGE_WIDTH}}{left}"
        lower, upper = figures.sprt.bounds
        at = round((_GAUGE_WIDTH - 1) * figures.place_of(figures.llr or 0))
        gauge = f"{'─' * at + '●':─<{_GAUGE_WIDTH}}"
        return f"{lines}H0 {lower:.2f} ├{gauge}┤ {upper:.2f} H1  LLR {figures.llr or 0:+.2f}{left}"


class Progress(logging.Handler):
    """While open, it also shows Crucible's log messages, and copies them to `log_file`."""

    def __init__(self, stream: TextIO, *, plain_seconds: float = _PLAIN_SECONDS, log_file: Path | None = None) -> None:
        super().__init__()
        self._stream = stream
        self._live: Live | None = None
        self._interval = _LIVE_SECONDS if stream.isatty() else plain_seconds
        self._shown_at = time.monotonic()
        self.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        self._handlers: list[logging.Handler] = [self]
        if log_file:
            file = logging.handlers.RotatingFileHandler(log_file, "a", _LOG_FILE_BYTES, 2, "utf-8")
            file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
            self._handlers.append(file)

    def __enter__(self) -> Self:
        logging.getLogger("crucible").setLevel(logging.INFO)
        for handler in self._handlers:
            logging.getLogger("crucible").addHandler(handler)
        if self._stream.isatty():
            from rich.console import Console
            from rich.live import Live

            console = Console(file=self._stream, markup=False, highlight=False, emoji=False)
            self._live = Live(
                console=console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        for handler in self._handlers:
            logging.getLogger("crucible").removeHandler(handler)
            handler.close()
        if self._live:
            self._live.stop()

    def emit(self, record: logging.LogRecord) -> None:
        self._say(self.format(record))

    def update(self, read_rows: Callable[[], list[Row]]) -> None:
        """Call this as often as you like: the rows are read only when it is time to show them."""
        if time.monotonic() - self._shown_at < self._interval:
            return
        self._shown_at = time.monotonic()
        rows = read_rows()
        if self._live:
            more = [f"and {len(rows) - _LIVE_ROWS} more"] * (len(rows) > _LIVE_ROWS)
            self._live.update("\n".join([*(row.live() for row in rows[:_LIVE_ROWS]), *more]), refresh=True)
        else:
            for row in rows[:_LIVE_ROWS]:
                self._say(f"{time.strftime('%H:%M:%S')} {row.plain()}")

    def _say(self, line: str) -> None:
        if self._live:
            self._live.console.print(line, soft_wrap=True)
        else:
            # A closed pipe or a full disk is no reason to stop the games.
            with suppress(OSError):
                print(line, file=self._stream, flush=True)
