"""Compile a build once, and keep the result, good or bad."""

import os
import re
import shutil
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from crucible import process
from crucible.errors import CrucibleError, DiskFull, Killed
from crucible.layout import DataDir
from crucible.matches.spec import Build
from crucible.source.eviction import note_use
from crucible.source.transport import Remote

TIMED_OUT = "build_cmd was stopped after"
_ARCHIVE_MAGIC = b"!<ar"
_NATIVE_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_OUTCOME = "outcome"
_LONG_AGO = 86_400
_KILLED_STATUSES = (-signal.SIGKILL, -signal.SIGTERM, 128 + signal.SIGKILL)
# How make, compilers and cargo report a child that was killed.
_KILLED = re.compile(r"(?m)(: |\] |^)Killed\b|\bSIGKILL\b|\bError 137\b|\bsignal:? 9\b")


@dataclass(frozen=True)
class BuildFolder:
    """A build stays where it was made, since its own paths may be compiled into it."""

    data_dir: DataDir
    build: Build

    @property
    def root(self) -> Path:
        return self.data_dir.builds / self.build.key

    @property
    def checkout(self) -> Path:
        return self.root / "checkout"

    @property
    def binary(self) -> Path:
        return self.checkout / self.build.binary_path

    @property
    def cwd(self) -> Path:
        return self.checkout / self.build.working_dir if self.build.working_dir else self.binary.parent

    @property
    def log(self) -> Path:
        return self.root / "build.log"

    @property
    def _outcome(self) -> Path:
        """Written last: empty after a success, or else what went wrong."""
        return self.root / _OUTCOME

    def files(self) -> Iterator[Path]:
        """The checkout's own, without links or git's."""
        for folder, folders, names in os.walk(self.checkout):
            folders[:] = [name for name in folders if name != ".git"]
            yield from (path for name in names if not (path := Path(folder, name)).is_symlink() and path.is_file())

    def known_problem(self) -> str | None:
        """What went wrong, which is "" if it is built. None if it is still to be built."""
        if not self._outcome.exists():
            return None
        return self._outcome.read_text(encoding="utf-8") or ("" if self.binary.exists() else None)

    def make(self, remote: Remote, seconds: float) -> str:
        """Build, unless that is done. Return "", or what went wrong. Raises CrucibleError if it cannot try."""
        from crucible.source.checkout import check_out

        return self.make_from(lambda folder: check_out(self.data_dir, self.build, folder, remote), seconds)

    def make_from(self, lay_out_source: Callable[[Path], None], seconds: float) -> str:
        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(self.root / "lock"):
            if (problem := self.known_problem()) is not None:
                return problem
            self._outcome.unlink(missing_ok=True)
            shutil.rmtree(self.checkout, ignore_errors=True)
            try:
                lay_out_source(self.checkout)
            except CrucibleError:
                self.data_dir.check_room()
                raise
            problem = self._compile(seconds)
            if problem:
                shutil.rmtree(self.checkout, ignore_errors=True)
            elif not self.build.working_dir:
                self._link_shipped_files()
            pending = self._outcome.with_suffix(".new")
            pending.write_text(problem, encoding="utf-8")
            pending.replace(self._outcome)
            note_use(self.root)
            return problem

    def _compile(self, seconds: float) -> str:
        # Committed binaries and objects must look out of date to make, and must show whether they were rewritten.
        committed = [path for path in self.files() if _magic(path) in (*_NATIVE_MAGIC, _ARCHIVE_MAGIC)]
        if self.binary.is_file() and self._is_inside(self.binary):
            committed.append(self.binary)
        for path in committed:
            os.utime(path, (_LONG_AGO, _LONG_AGO))
        done = process.run(["/bin/sh", "-c", self.build.build_cmd], seconds=seconds, cwd=self.checkout)
        self.log.write_text(done.output, encoding="utf-8")
        if done.status in _KILLED_STATUSES or (done.status and _KILLED.search(done.tail())):
            raise Killed(f"The build was killed from outside, perhaps for want of memory. Its log is {self.log}.")
        if done.status and "No space left on device" in done.output:
            raise DiskFull(f"The build found a disk full. Its log is {self.log}.")
        if done.status:
            self.data_dir.check_room()
        if done.status is None:
            problem = f"{TIMED_OUT} {seconds:g} s (build_timeout_seconds)"
        else:
            problem = f"build_cmd exited with status {done.status}" if done.status else self._binary_problem()
        return problem and f"{problem}.\n{done.tail()}".rstrip() + f"\nThe whole log is {self.log}"

    def _binary_problem(self) -> str:
        path = self.build.binary_path
        if not self.binary.is_file():
            programs = (each for each in self.files() if os.access(each, os.X_OK))
            made = sorted(str(each.relative_to(self.checkout)) for each in programs if is_native(each))
            hint = f". It has these executables: {', '.join(made[:5])}" * bool(made)
            return f"build_cmd succeeded but made no file {path}. Check binary_path{hint}"
        if not self._is_inside(self.binary):
            return f"{path} is a link that leaves the checkout, so it would not be this commit's engine"
        if not os.access(self.binary, os.X_OK):
            return f"{path} is not executable. End build_cmd with `chmod +x {path}`"
        if is_native(self.binary) and self.binary.stat().st_mtime == _LONG_AGO:
            return (
                f"{path} is committed and build_cmd did not rewrite it, so it may be stale. "
                "If it is the engine that you mean, end build_cmd by running `touch` on it"
            )
        return "" if self.cwd.is_dir() else f"the checkout has no working_dir {self.build.working_dir}"

    def _is_inside(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.checkout.resolve())

    def _link_shipped_files(self) -> None:
        # Some engines look for their network beside the binary, and some from the repository's root.
        for entry in self.checkout.iterdir():
            link = self.cwd / entry.name
            if entry.name != ".git" and not os.path.lexists(link):
                link.symlink_to(os.path.relpath(self.checkout.resolve() / entry.name, self.cwd.resolve()))


def is_native(path: Path) -> bool:
    return _magic(path) in _NATIVE_MAGIC


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def forget_failures(data_dir: DataDir) -> None:
    """Let builds that failed be tried again, when something next asks for them."""
    for outcome in data_dir.builds.glob(f"*/{_OUTCOME}"):
        if outcome.stat().st_size:
            outcome.unlink(missing_ok=True)
