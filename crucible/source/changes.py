"""What merging a commit would change, and the shape of that diff."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

import pygit2
from pygit2.enums import FileMode

from crucible.config.settings import matches_any
from crucible.source import merges
from crucible.source.messages import claims_no_functional_change
from crucible.source.mirror import Mirror

_BUILD_FILES = [
    *("makefile*", "gnumakefile", "*.mk", "*.mak", "cmakelists.txt", "*.cmake", "meson.build", "configure*"),
    *("build.*", "*.sh", "*.bat", "*.ps1", "justfile", "dockerfile", "cargo.*", "rust-toolchain*", "config.toml"),
    *("go.mod", "go.sum", "pom.xml", "*.csproj", "*.vcxproj", "setup.py", "pyproject.toml", "package*.json"),
    ".gitattributes",
]
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


@dataclass(frozen=True)
class Change:
    """`dev` against `base` shows what `head` brings."""

    dev_ref: str
    base_ref: str
    head: str
    dev: str
    base: str
    note: str = ""
    conflicts: bool = False
    in_main: bool = False


def change_of(mirror: Mirror, ref: str, head: str, main_ref: str, main: str) -> Change:
    """Raises CrucibleError if the two share no history."""
    standing, ref = merges.standing(mirror, head, main), ref_label(ref, head)
    if standing.on_main:
        note = f"It is behind {main_ref}, so it is compared merged onto it." * (standing.on_main != head)
        return Change(ref, main_ref, head, standing.on_main, main, note)
    if not standing.in_main:
        note = f"Merging onto {main_ref} conflicts, so it is compared with its merge base."
        return Change(ref, standing.fork[:8], head, head, standing.fork, note, conflicts=True)
    base = str(next(iter(mirror.commit(head).parent_ids), head)) if standing.fork == head else standing.fork
    note = f"{main_ref} already has it, so it is compared with {base[:8]}, which came before it."
    return Change(ref, base[:8], head, head, base, note, in_main=True)


def ref_label(ref: str, commit: str) -> str:
    return commit[:8] if len(ref) >= 7 and commit.startswith(ref.lower()) else ref


def paths_by_kind(mirror: Mirror, change: Change) -> dict[str, list[str]]:
    """Changed paths under: ignored, source, build script, submodule and binary file."""
    named_in_recipe = set(re.findall(r"[\w.+-]+\.\w+", mirror.engine.build_cmd))
    found: dict[str, list[str]] = {}
    for delta in mirror.commit(change.base).tree.diff_to_tree(mirror.commit(change.dev).tree).deltas:
        path, sides = delta.new_file.path, (delta.old_file, delta.new_file)
        name = PurePosixPath(path).name
        if matches_any(path, mirror.engine.ignore_paths):
            kind = "ignored"
        elif name == ".gitmodules" or any(side.mode == FileMode.COMMIT for side in sides):
            kind = "submodule"
        elif any(_is_binary(mirror.repo.get(side.id)) for side in sides if side.mode):
            kind = "binary file"
        else:
            is_recipe = matches_any(name.lower(), _BUILD_FILES) or name in named_in_recipe
            kind = "build script" if is_recipe else "source"
        found.setdefault(kind, []).append(path)
    return found


def own_commits(mirror: Mirror, head: str, base: str) -> list[str]:
    """The commits that `head` has and `base` lacks, oldest first and without merges."""
    walker = mirror.repo.walk(head, pygit2.enums.SortMode.TOPOLOGICAL | pygit2.enums.SortMode.REVERSE)
    walker.hide(base)
    return [str(commit.id) for commit in walker if len(commit.parent_ids) < 2]


def is_claimed_harmless(mirror: Mirror, change: Change) -> bool:
    """Whether every one of its commits says "No functional change"."""
    commits = own_commits(mirror, change.head, change.base)
    return bool(commits) and all(claims_no_functional_change(mirror.message(commit)) for commit in commits)


def _is_binary(blob: object) -> bool:
    return isinstance(blob, pygit2.Blob) and (blob.is_binary or blob.data.startswith(_LFS_POINTER))
