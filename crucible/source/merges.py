"""How a branch stands to main, and so which two commits show what its idea is worth."""

import itertools
from dataclasses import dataclass

import pygit2
from pygit2.enums import SortMode

from crucible.config.settings import matches_any
from crucible.errors import CrucibleError
from crucible.source.mirror import Mirror

_COMMITS_IN_A_REBASE = 100


@dataclass(frozen=True)
class Standing:
    fork: str
    """The merge base."""
    in_main: bool = False
    """Main already has the change, by merge, rebase or squash."""
    on_main: str | None = None
    """The branch with all of main in it: its own head, or a merge. None if they conflict."""


def standing(mirror: Mirror, head: str, main: str) -> Standing:
    """Raises CrucibleError if the two share no history."""
    fork_id = mirror.repo.merge_base(mirror.commit(head).id, main)
    if fork_id is None:
        raise CrucibleError("The branch shares no history with main. Use `crucible experiment` to play it as it is.")
    fork = str(fork_id)
    if fork == head:
        return Standing(fork, in_main=True)
    if fork == main:
        return Standing(fork, on_main=head)
    changed = changed_paths(mirror, fork, head)
    tree = _merged_tree(mirror, main, head)
    if tree is None:
        return Standing(fork, in_main=_was_applied(mirror, head, main, fork, changed))
    if changed and tree == mirror.commit(main).tree_id:
        return Standing(fork, in_main=True)
    # A fixed author and time give the same merge the same hash, whenever it is made.
    signature = pygit2.Signature("Crucible", "crucible@localhost", mirror.commit(head).commit_time, 0)
    merge = mirror.repo.create_commit(None, signature, signature, f"Merge {head} for testing\n", tree, [main, head])
    return Standing(fork, on_main=str(merge))


def is_rebase_of(mirror: Mirror, head: str, original: str) -> bool:
    """Whether `head` ends with the change that `original` made, and nothing after it."""
    tree = mirror.commit(head).tree_id
    earlier = itertools.islice(mirror.repo.walk(head), 1, _COMMITS_IN_A_REBASE)
    related = (str(commit.id) for commit in earlier if mirror.repo.merge_base(commit.id, original))
    return any(_merged_tree(mirror, commit, original) == tree for commit in related)


def carries_dropped_commits(mirror: Mirror, head: str, old_main: str, main: str) -> bool:
    """Whether merging `head` would bring back changes that a rewrite took out of main."""
    fork = mirror.repo.merge_base(head, old_main) if old_main in mirror.repo and head in mirror.repo else None
    if fork is None or mirror.holds(main, str(fork)):
        return False
    return not (mirror.repo.merge_base(fork, main) and standing(mirror, str(fork), main).in_main)


def changed_paths(mirror: Mirror, old: str, new: str) -> list[str]:
    diff = mirror.commit(old).tree.diff_to_tree(mirror.commit(new).tree)
    return [delta.new_file.path for delta in diff.deltas]


def differ_only_in_ignored(mirror: Mirror, old: str, new: str) -> bool:
    return all(matches_any(path, mirror.engine.ignore_paths) for path in changed_paths(mirror, old, new))


def _merged_tree(mirror: Mirror, ours: str, theirs: str) -> pygit2.Oid | None:
    index = mirror.repo.merge_commits(mirror.commit(ours), mirror.commit(theirs))
    return None if index.conflicts else index.write_tree(mirror.repo)


def _was_applied(mirror: Mirror, head: str, main: str, fork: str, changed: list[str]) -> bool:
    """Whether main once held the whole change, and has edited the same lines since."""
    walker = mirror.repo.walk(main, SortMode.TOPOLOGICAL | SortMode.REVERSE)
    walker.hide(fork)
    walker.simplify_first_parent()
    original = tried = _versions(mirror.commit(fork), changed)
    for commit in walker:
        versions = _versions(commit, changed)
        # Merging is slow, and can only come out empty once every file of the change has been touched.
        if versions != tried and all(now != then for now, then in zip(versions, original, strict=True)):
            tried = versions
            if _merged_tree(mirror, str(commit.id), head) == commit.tree_id:
                return True
    return False


def _versions(commit: pygit2.Commit, paths: list[str]) -> list[pygit2.Oid | None]:
    tree = commit.tree
    return [tree[path].id if path in tree else None for path in paths]
