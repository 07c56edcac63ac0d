"""One commit in a line of them. Apart from history.py, so that reports need not load pygit2."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Revision:
    commit: str
    title: str
    tags: tuple[str, ...]
    depth: int
    """How many first parents lie behind it. Unlike a place in a list, no later push changes this."""
    only_ignored: bool
    """It differs from the one before it in nothing but ignore_paths."""
    keeps_bench: bool
    """Its message claims no new bench, in a history whose messages do claim them."""
