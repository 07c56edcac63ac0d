"""A real repository of the sample engine, with one good idea and one bad one pushed to it."""

import shlex
import sys
from pathlib import Path

import pygit2
from pygit2.enums import FileMode

from crucible.starter import engine_table

# Both are far outside the bounds, so that no order of openings changes a verdict.
GOOD_BRANCH = "exp/queen-value"
BAD_BRANCH = "exp/material-only"

# A wheel carries the engine inside the package. A checkout has it beside the package.
_PACKAGE = Path(__file__).parent
SAMPLE_ENGINE = _PACKAGE / "sample_engine" if (_PACKAGE / "sample_engine").is_dir() else _PACKAGE.parent / "engines"

_TESTING = """
# Tiny searches and wide bounds give verdicts in seconds, and can tell only large changes apart.
[testing]
time_control = { nodes = 100 }
sprt = { elo0 = 0, elo1 = 100, alpha = 0.01, beta = 0.01 }
poll_interval_seconds = 2
"""


def set_up_demo(folder: Path) -> Path:
    """Return the config's path."""
    remote = pygit2.init_repository(folder / "ember.git", bare=True, initial_head="main")
    whole = {path.name: path.read_text(encoding="utf-8") for path in SAMPLE_ENGINE.glob("*.py")}
    cheap_queen = _edit(whole, '"QueenValue": 900', '"QueenValue": 200')
    main = _commit(remote, "main", "A first engine", cheap_queen, [])
    _commit(remote, GOOD_BRANCH, "Value the queen at nine pawns", whole, [main])
    blind = _edit(cheap_queen, '"Positional": True', '"Positional": False')
    _commit(remote, BAD_BRANCH, "Count nothing but material", blind, [main])
    build_cmd = f"{shlex.quote(sys.executable)} build.py"
    entry = {"name": "ember", "repo": "ember.git", "build_cmd": build_cmd, "binary_path": "ember"}
    config = folder / "crucible.toml"
    config.write_text(engine_table(entry) + _TESTING, encoding="utf-8")
    return config


def _edit(files: dict[str, str], old: str, new: str) -> dict[str, str]:
    return {name: text.replace(old, new) for name, text in files.items()}


def _commit(
    repo: pygit2.Repository, branch: str, message: str, files: dict[str, str], parents: list[pygit2.Oid]
) -> pygit2.Oid:
    tree = repo.TreeBuilder()
    for name, text in files.items():
        tree.insert(name, repo.create_blob(text.encode()), FileMode.BLOB)
    author = pygit2.Signature("Crucible demo", "demo@localhost")
    return repo.create_commit(f"refs/heads/{branch}", author, author, f"{message}\n", tree.write(), parents)
