"""A match's identity: two arms, a bar and a try number."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace

from crucible.play.options import Options, merge_options
from crucible.play.rules import Rules
from crucible.stats.sprt import Sprt
from crucible.stats.spsa import Tuning


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Build:
    """One git tree compiled by one recipe. Any commit with that tree can stand for it."""

    engine: str = field(compare=False)
    commit: str = field(compare=False)
    tree: str
    build_cmd: str
    binary_path: str
    working_dir: str | None = None

    @property
    def key(self) -> str:
        return digest(self.tree, self.build_cmd, self.binary_path, self.working_dir)


@dataclass(frozen=True)
class Binary:
    """An executable that we did not build."""

    path: str
    cwd: str
    content: str

    @property
    def key(self) -> str:
        return digest(self.path, self.cwd, self.content)


@dataclass(frozen=True)
class Arm:
    program: Build | Binary
    options: Options = ()
    """The user's own, which the engine must have."""
    defaults: Options = ()
    """Hash and Threads, which it need not have."""

    @property
    def all_options(self) -> Options:
        return merge_options(self.defaults, self.options)

    @property
    def threads(self) -> int:
        value = next((value for name, value in self.all_options if name.casefold() == "threads"), "1")
        return max(1, int(value)) if value.isdecimal() else 1

    @property
    def key(self) -> str:
        return digest(self.program.key, [(name.casefold(), value) for name, value in self.all_options])


@dataclass(frozen=True)
class Bar:
    """All that decides a result. Without an SPRT, the match plays out its budget."""

    rules: Rules
    sprt: Sprt | None
    book: str
    book_name: str = field(compare=False)


@dataclass(frozen=True)
class MatchSpec:
    dev: Arm
    base: Arm
    bar: Bar
    attempt: int = 1
    seed: str | None = None
    """Set to give several matches the same order of openings."""
    tuning: Tuning | None = None
    """Set to give each pair its own values of some options."""

    @property
    def identity(self) -> str:
        bar = self.bar
        test = bar.sprt and asdict(bar.sprt)
        tuning = self.tuning and asdict(self.tuning)
        return digest(self.dev.key, self.base.key, asdict(bar.rules), test, bar.book, self.attempt, self.seed, tuning)

    @property
    def may_replay_openings(self) -> bool:
        """Whether an opening that comes round again gives new games."""
        return bool(self.bar.rules.limit.is_timed or self.bar.rules.random_plies or self.tuning)

    @property
    def threads(self) -> int:
        return max(self.dev.threads, self.base.threads)

    def without_adjudication(self) -> "MatchSpec":
        return replace(self, bar=replace(self.bar, rules=replace(self.bar.rules, adjudication=None)))


def option_differences(dev: Options, base: Options) -> list[str]:
    """Each option that differs, as "Hash: 16 → 64"."""
    after, before = ({name.casefold(): value for name, value in options} for options in (dev, base))
    return [
        f"{name}: {before.get(key, 'default')} → {after.get(key, 'default')}"
        for name, _ in merge_options(base, dev)
        if before.get(key := name.casefold()) != after.get(key)
    ]
