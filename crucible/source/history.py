"""A branch's own line of commits, along first parents."""

import bisect
import itertools

from crucible.errors import InputError
from crucible.source.merges import differ_only_in_ignored
from crucible.source.messages import claimed_bench
from crucible.source.mirror import Mirror
from crucible.source.revision import Revision

MAX_COMMITS = 5000


def line_of_commits(mirror: Mirror, head: str, start: str | None, most: int = MAX_COMMITS) -> list[Revision]:
    """Oldest first, from `start` or else the last `most`. Raises InputError."""
    walker = mirror.repo.walk(head)
    walker.simplify_first_parent()
    whole = [str(commit.id) for commit in walker]
    if start is None:
        commits = whole[:most]
    elif mirror.holds(head, start):
        walker = mirror.repo.walk(head)
        walker.simplify_first_parent()
        walker.hide(start)
        commits = [str(commit.id) for commit in itertools.islice(walker, MAX_COMMITS)]
        # If `start` came in by a merge, those before the merge lack its changes, and would be blamed for that.
        later = bisect.bisect(commits, False, key=lambda commit: not mirror.holds(commit, start))
        commits = [*commits[:later], start]
    else:
        raise InputError(f"{start[:8]} is not an ancestor of {head[:8]}.")
    if len(commits) > MAX_COMMITS:
        raise InputError(f"More than {MAX_COMMITS:,} commits lie after {commits[-1][:8]}. Start from a later one.")
    tags = mirror.tags()
    line: list[Revision] = []
    last_bench = None
    for depth, commit in enumerate(reversed(commits), len(whole) - len(commits)):
        bench = claimed_bench(mirror.message(commit))
        only_ignored = bool(line) and differ_only_in_ignored(mirror, line[-1].commit, commit)
        keeps_bench = last_bench is not None and bench in (None, last_bench)
        line.append(
            Revision(commit, mirror.subject(commit), tuple(tags.get(commit, ())), depth, only_ignored, keeps_bench)
        )
        last_bench = bench or last_bench
    return line
