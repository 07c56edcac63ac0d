"""One UCI engine process, spoken to over plain pipes. Every wait has a deadline."""

import os
import re
import select
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from time import monotonic
from typing import Self, TypeVar

from crucible.errors import MachineError
from crucible.play import uci
from crucible.play.record import NO_SCORE, Ending
from crucible.process import ProcessGroup, printable

T = TypeVar("T")

START_SECONDS = 60.0
_READ_BYTES = 1 << 16
_INTRODUCTION_BYTES = 1 << 20
_KEPT_STDERR_BYTES = 4096
_WAIT_MS = 100
# Waking this much later than asked means that we were frozen, and so was the engine.
_OVERSLEPT_SECONDS = 0.5
_DELAYED_SECONDS = 0.15
_STOP_SECONDS = 1.0
_UCIOK = re.compile(rb"(?m)^[ \t]*uciok\s")
_READYOK = re.compile(rb"(?m)^[ \t]*readyok\s")


@dataclass(frozen=True)
class Launch:
    """How to start an engine. Its options have been checked against it."""

    binary: str
    cwd: str
    options: tuple[tuple[str, str | None], ...] = ()
    short_positions: bool = False
    """It searches alike when told only the moves since the last capture or pawn move."""
    restarts: bool = False
    """Each game gets a new process."""

    def on_one_thread(self) -> Self:
        """A search on several threads never repeats itself."""
        options = tuple((name, "1" if name.casefold() == "threads" else value) for name, value in self.options)
        return replace(self, options=options)


class EngineFault(Exception):
    def __init__(self, kind: Ending, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


class Engine:
    """A started engine. Raises MachineError if it does not start."""

    def __init__(self, launch: Launch, *, configured: bool = True) -> None:
        self.launch = launch
        self.frozen = False
        """This process was suspended while it waited, so time measured since `new_game` means nothing."""
        self.was_delayed = False
        """This process lost a moment since `new_game`: too little to spoil a game, but enough for a flag."""
        self.varied: tuple[tuple[str, str], ...] = ()
        self._unsent = self._stderr = b""
        self._output = b""
        self._kept_bytes = _INTRODUCTION_BYTES
        self._earlier_score = NO_SCORE, 0
        self._group = ProcessGroup()
        try:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                [launch.binary],
                cwd=launch.cwd,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                **self._group.membership(),
            )
        except OSError as error:
            self._group.close()
            raise MachineError(f"{launch.binary} does not start: {error}") from error
        self._pipes = [p for p in (self._process.stdin, self._process.stdout, self._process.stderr) if p]
        self._in, self._out, self._err = (pipe.fileno() for pipe in self._pipes)
        os.set_blocking(self._in, False)
        self._poll = select.poll()
        self._poll.register(self._out, select.POLLIN)
        self._poll.register(self._err, select.POLLIN)
        with self._starting():
            self._ask(b"uci\n", _UCIOK.search, START_SECONDS)
        self.introduction, self._kept_bytes = self._output, _READ_BYTES
        if configured:
            self.configure(launch)

    def configure(self, launch: Launch) -> None:
        """Send the options, and make ready for a first game. Raises MachineError."""
        self.launch = launch
        self.setup = ["uci", *(_setoption(*option) for option in launch.options), "ucinewgame", "isready"]
        with self._starting():
            self._ask("".join(f"{line}\n" for line in self.setup[1:]).encode(), _READYOK.search, START_SECONDS)
        self._fresh = True

    def vary(self, options: tuple[tuple[str, str], ...]) -> None:
        """Set some options anew, from the next `new_game`."""
        if options != self.varied:
            lines = [_setoption(*option) for option in options]
            self.setup[1 + len(self.launch.options) : -2] = lines
            self.varied, self._unsent, self._fresh = options, "".join(f"{line}\n" for line in lines).encode(), False

    def new_game(self) -> None:
        """Clear the engine's state, off the clock. Raises EngineFault."""
        if not self._fresh:
            self._stderr = b""
            self._ask(self._unsent + b"ucinewgame\nisready\n", _READYOK.search, START_SECONDS)
            self._unsent = b""
        self._fresh = self.frozen = self.was_delayed = False

    def search(self, command: bytes, seconds: float) -> tuple[bytes, int, int, float]:
        """Send `position` and `go`. Return the move, its score and depth, and the seconds that it took.

        Raises EngineFault, after which the engine must not be used again.
        """
        move, end = self._ask(command, uci.find_bestmove, seconds)
        score, depth = uci.last_score(self._output, end)
        if score == NO_SCORE:
            score, depth = self._earlier_score
        return move, score, depth, self._waited

    @property
    def nodes(self) -> int | None:
        """The node count of the latest search, if the engine gave one."""
        return uci.last_nodes(self._output)

    def answers_stop(self, seconds: float = _STOP_SECONDS) -> bool:
        """Whether an engine that missed its deadline is still listening."""
        try:
            self._send(b"stop\n")
            self._wait(uci.find_bestmove, seconds, monotonic())
        except EngineFault:
            return False
        return True

    def last_words(self) -> tuple[int | None, str]:
        """Its exit status, if it has exited, and the end of its stderr."""
        return self._process.poll(), self._stderr_tail()

    def close(self) -> None:
        self._process.kill()
        self._group.close()
        self._process.wait()
        for pipe in self._pipes:
            pipe.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _starting(self) -> Iterator[None]:
        try:
            yield
        except EngineFault as fault:
            said = self._stderr_tail() or printable(self._output[-500:]).strip()
            self.close()
            raise MachineError(
                f"{self.launch.binary} does not start as a UCI engine: {fault}\n{said}".strip()
            ) from None

    def _ask(self, command: bytes, answer: Callable[[bytes], T | None], seconds: float) -> T:
        # Whatever came after the last answer must not be taken for part of this one.
        if events := self._poll.poll(0):
            self._read(events)
        self._output = b""
        self._earlier_score = NO_SCORE, 0
        started = monotonic()
        self._send(command)
        return self._wait(answer, seconds, started)

    def _send(self, command: bytes) -> None:
        while command:
            try:
                command = command[os.write(self._in, command) :]
            except BrokenPipeError:
                raise self._crash() from None
            except BlockingIOError:
                room = select.poll()
                room.register(self._in, select.POLLOUT)
                if not room.poll(_STOP_SECONDS * 1000):
                    raise EngineFault(Ending.HANG, "it stopped reading its input") from None

    def _wait(self, answer: Callable[[bytes], T | None], seconds: float, before: float) -> T:
        waited = 0.0
        while True:
            events = self._poll.poll(_WAIT_MS)
            self._read(events)
            now = monotonic()
            gap = now - before
            if gap > _DELAYED_SECONDS:
                self.was_delayed = True
                if gap > _OVERSLEPT_SECONDS:
                    self.frozen, gap = True, 0.0
            waited += gap
            before = now
            if found := answer(self._output):
                self._waited = waited
                return found
            if waited > seconds:
                raise EngineFault(Ending.HANG, f"no answer in {waited:.2f} s")
            # A child of the engine may hold the pipe open, so the end of the output cannot be relied on.
            if not events and self._process.poll() is not None:
                raise self._crash()
            if len(self._output) > self._kept_bytes:
                self._forget_output()

    def _read(self, events: list[tuple[int, int]]) -> None:
        for descriptor, _ in events:
            chunk = os.read(descriptor, _READ_BYTES)
            if descriptor == self._out:
                if not chunk:
                    raise self._crash()
                self._output += chunk
            elif chunk:
                self._stderr = (self._stderr + chunk)[-_KEPT_STDERR_BYTES:]
            else:
                self._poll.unregister(descriptor)

    def _forget_output(self) -> None:
        end = self._output.rfind(b"\n") + 1
        if (found := uci.last_score(self._output, end))[0] != NO_SCORE:
            self._earlier_score = found
        self._output = self._output[end : end + _READ_BYTES // 2]

    def _stderr_tail(self) -> str:
        if any(descriptor == self._err for descriptor, _ in self._poll.poll(0)):
            self._stderr += os.read(self._err, _READ_BYTES)
        return printable(self._stderr[-_KEPT_STDERR_BYTES:]).strip()

    def _crash(self) -> EngineFault:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_SECONDS)
        status = self._process.returncode
        if status is None:
            return EngineFault(Ending.CRASH, "it closed its output")
        how = f"was killed: {signal.strsignal(-status)}" if status < 0 else f"exited with status {status}"
        return EngineFault(Ending.CRASH, f"it {how}")


def _setoption(name: str, value: str | None) -> str:
    return f"setoption name {name}" if value is None else f"setoption name {name} value {value}"
