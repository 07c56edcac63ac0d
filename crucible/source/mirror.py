"""Our bare copy of an engine's repository, and the names in it."""

import re
import threading
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pygit2
from filelock import FileLock
from pygit2.enums import RepositoryOpenFlag, SortMode

from crucible.config.settings import EngineConfig, matches_any
from crucible.errors import CrucibleError, InputError, MachineError, SourceMissing, suggest
from crucible.layout import DataDir
from crucible.matches.spec import Build
from crucible.process import printable
from crucible.source.repair import fetch_afresh, is_sound
from crucible.source.transport import Remote

_HEADS, _TAGS = "refs/heads/", "refs/tags/"
_USUAL_MAINS = ("main", "master", "trunk")
_CHECK_SECONDS = 600
_DEFAULT_BRANCH_KEY = "crucible.defaultbranch"


@dataclass(frozen=True)
class Heads:
    """The remote's branches, as one fetch found them."""

    main: str
    commits: dict[str, str]

    @property
    def main_commit(self) -> str:
        return self.commits[self.main]

    def experimental(self, engine: EngineConfig) -> dict[str, str]:
        return {
            branch: commit
            for branch, commit in self.commits.items()
            if matches_any(branch, engine.experimental_branches) and branch not in (self.main, *engine.branches)
        }


class Mirror:
    """For one thread. Commits are full hashes."""

    def __init__(self, data_dir: DataDir, engine: EngineConfig) -> None:
        self.data_dir = data_dir
        self.path = data_dir.mirror(engine.name)
        self.engine = engine
        self.remote = Remote(engine.repo)

    @cached_property
    def repo(self) -> pygit2.Repository:
        try:
            return open_repository(self.path)
        except pygit2.GitError as error:
            raise SourceMissing(f"There is no mirror of {self.engine.name} yet: {error}") from error

    def fetch(self, stop: threading.Event | None = None, *, is_suspect: bool = False) -> Heads:
        """Update the mirror, and mend it if need be. Raises CrucibleError: then no branch counts as deleted."""
        self.data_dir.create()
        self.path.parent.mkdir(exist_ok=True)
        checked = self.path.with_suffix(".checked")
        with FileLock(self.path.with_suffix(".lock")):
            if is_suspect:
                self._mend(stop)
            try:
                heads = self._update(stop)
            except (MachineError, SourceMissing, pygit2.GitError) as error:
                # The remote is the likelier cause, and a check of a large mirror takes a while.
                was_checked = checked.exists() and abs(time.time() - checked.stat().st_mtime) < _CHECK_SECONDS
                if was_checked or not self._mend(stop):
                    if not was_checked:
                        checked.touch()
                    raise MachineError(str(error)) from error
                heads = self._update(stop)
            checked.unlink(missing_ok=True)
            return heads

    def _update(self, stop: threading.Event | None) -> Heads:
        # Only we write here, so any lock file was left by a git that was killed.
        for stale in (*self.path.glob("*.lock"), *self.path.glob("refs/**/*.lock")):
            stale.unlink()
        if not self.path.exists():
            pygit2.init_repository(self.path, bare=True)
        before = self.refs(_HEADS)
        self.remote.fetch_into(self.path, stop)
        commits = self.refs(_HEADS)
        if not self.engine.branches and (commits != before or _DEFAULT_BRANCH_KEY not in self.repo.config):
            self.repo.config[_DEFAULT_BRANCH_KEY] = self._default_branch(commits, stop)
        return self.heads()

    def _mend(self, stop: threading.Event | None) -> bool:
        """Return whether it was damaged."""
        if is_sound(self.path, self.remote, stop):
            return False
        fetch_afresh(self.path, self.remote, stop)
        vars(self).pop("repo", None)
        return True

    def heads(self) -> Heads:
        """As the last fetch left them. Raises CrucibleError if main is not among them."""
        heads = Heads(self.main_branch, self.refs(_HEADS))
        if heads.main not in heads.commits:
            raise InputError(f"{self.remote.url} has no branch {heads.main!r}.{suggest(heads.main, heads.commits)}")
        return heads

    @property
    def main_branch(self) -> str:
        if self.engine.branches:
            return self.engine.branches[0]
        if _DEFAULT_BRANCH_KEY not in self.repo.config:
            raise SourceMissing(f"The default branch of {self.remote.url} is not known until a fetch succeeds.")
        return str(self.repo.config[_DEFAULT_BRANCH_KEY])

    def refs(self, prefix: str) -> dict[str, str]:
        """Each ref under the prefix, by its short name, with the object that it points at."""
        return {
            name.decode(errors="replace").removeprefix(prefix): str(ref.target)
            for ref in self.repo.references.iterator()
            if (name := ref.raw_name).startswith(prefix.encode())
        }

    def tags(self) -> dict[str, list[str]]:
        """The names of the tags on each commit."""
        by_commit: dict[str, list[str]] = {}
        for name, target in sorted(self.refs(_TAGS).items()):
            if commit := self._lookup(target):
                by_commit.setdefault(commit, []).append(name)
        return by_commit

    def has_main(self) -> bool:
        """Whether a fetch has ever succeeded in full."""
        try:
            return self._lookup(_HEADS + self.main_branch) is not None
        except CrucibleError:
            return False

    def resolve(self, ref: str) -> str:
        """The commit that a user means by a branch, tag or hash. Raises InputError."""
        if re.match(r"(HEAD|@)($|[~^])", ref):
            raise InputError("HEAD names nothing here: Crucible sees only what is pushed. Give a branch or commit.")
        as_branch, as_tag = self._lookup(_HEADS + ref), self._lookup(_TAGS + ref)
        if as_branch and as_tag and as_branch != as_tag:
            raise InputError(f"{ref!r} is both a branch and a tag. Write {_HEADS}{ref} or {_TAGS}{ref}.")
        found = as_branch or as_tag or self._lookup(ref) or self._lookup(_HEADS + ref.removeprefix("origin/"))
        if not found:
            hint = suggest(ref, [*self.refs(_HEADS), *self.refs(_TAGS)])
            raise InputError(f"{self.remote.url} has no branch, tag or commit {ref!r}.{hint or ' Is it pushed?'}")
        return found

    def head_of(self, branch: str) -> str:
        """For a branch that a fetch has shown to be there. Raises SourceMissing."""
        if found := self._lookup(_HEADS + branch):
            return found
        raise SourceMissing(f"The mirror of {self.engine.name} has no branch {branch!r}.")

    def last_tag_before(self, commit: str) -> str | None:
        """The nearest tag among a commit's ancestors, not counting its own."""
        tags = self.tags()
        ancestors = self.repo.walk(commit, SortMode.TOPOLOGICAL | SortMode.TIME)
        return next(
            (tags[found][-1] for each in ancestors if (found := str(each.id)) != commit and found in tags),
            None,
        )

    def commit(self, commit: str) -> pygit2.Commit:
        found = self.repo.get(commit)
        if not isinstance(found, pygit2.Commit):
            raise SourceMissing(f"The commit {commit[:8]} is no longer in the mirror of {self.engine.name}.")
        return found

    def message(self, commit: str) -> str:
        return printable(self.commit(commit).raw_message)

    def subject(self, commit: str) -> str:
        return " ".join(self.message(commit).strip().partition("\n")[0].split())[:200]

    def holds(self, head: str, commit: str) -> bool:
        """Whether a commit is `head` or an ancestor of it. False if either is gone."""
        return head == commit or (head in self.repo and commit in self.repo and self.repo.descendant_of(head, commit))

    def commits_missing(self, commit: str, other: str) -> int:
        """How many commits `other` has that `commit` lacks. 0 if `commit` is gone."""
        return self.repo.ahead_behind(commit, other)[1] if commit in self.repo else 0

    def build(self, commit: str) -> Build:
        engine, tree = self.engine, str(self.commit(commit).tree_id)
        return Build(engine.name, commit, tree, engine.build_cmd, engine.binary_path, engine.working_dir)

    def _lookup(self, revision: str) -> str | None:
        try:
            return str(self.repo.revparse_single(revision).peel(pygit2.Commit).id)
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def _default_branch(self, commits: dict[str, str], stop: threading.Event | None) -> str:
        listing = self.remote.git("ls-remote", "--symref", "--", self.remote.url, "HEAD", git_dir=self.path, stop=stop)
        named = {name: target for target, name in re.findall(r"(?m)^ref: (\S+)\t(\S+)$", listing)}
        head = named.get("HEAD", "").removeprefix(_HEADS)
        upstream = named.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/")
        # In a working copy, HEAD is only whatever its owner has checked out just now.
        folder = Path(self.remote.url.removeprefix("file://"))
        is_working_copy = (folder / ".git").exists() or folder.name == ".git"
        known = self.main_branch if _DEFAULT_BRANCH_KEY in self.repo.config else ""
        for branch in (upstream, *_USUAL_MAINS, known, head) if is_working_copy else (head, *_USUAL_MAINS):
            if branch in commits and not matches_any(branch, self.engine.experimental_branches):
                return branch
        raise InputError(f'Cannot tell which branch of {self.remote.url} is main. Set branches = ["NAME"].')


def open_repository(path: Path) -> pygit2.Repository:
    # Without the flag, a missing mirror would open as whatever repository holds the data_dir.
    return pygit2.Repository(str(path), RepositoryOpenFlag.NO_SEARCH)
