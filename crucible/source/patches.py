"""Patches that `git am` applies to today's main."""

import base64
import re
from email.header import Header
from email.utils import formataddr, formatdate

import pygit2
from pygit2.enums import DiffOption

from crucible.errors import CrucibleError
from crucible.source import merges
from crucible.source.changes import own_commits
from crucible.source.messages import BENCH_LINE, claimed_bench
from crucible.source.mirror import Mirror

# `git am` would take these for the start of the diff, of a header or of another mail.
_SPECIAL_LINE = re.compile(r"(?mi)^(?=---|diff -|Index: |>?From[ :]|Subject:|Date:|\[PATCH\])")


def promotion_patch(mirror: Mirror, head: str, main: str, results: str) -> bytes:
    """The whole branch as one commit. Raises CrucibleError if it would not apply."""
    standing = merges.standing(mirror, head, main)
    if standing.on_main is None:
        raise CrucibleError("No patch: the change conflicts with today's main. Rebase it and push.")
    message = "\n\n".join(mirror.message(commit).strip() for commit in own_commits(mirror, head, main))
    # Only the last commit's bench holds for the whole, and only if main has not moved.
    bench = claimed_bench(mirror.message(head)) if standing.on_main == head else None
    text = "\n\n".join(filter(None, [BENCH_LINE.sub("", message).strip(), results, f"Bench: {bench}" if bench else ""]))
    return _mail(mirror, head, main, mirror.commit(standing.on_main).tree, text)


def reverted_tree(mirror: Mirror, commit: str, main: str) -> pygit2.Tree | None:
    """Main without a commit's change. None if later commits edit the same lines."""
    culprit = mirror.commit(commit)
    index = mirror.repo.revert_commit(culprit, mirror.commit(main), int(len(culprit.parent_ids) > 1))
    return None if index.conflicts else mirror.repo[index.write_tree(mirror.repo)].peel(pygit2.Tree)


def revert_patch(mirror: Mirror, commit: str, main: str, results: str) -> bytes:
    """Raises CrucibleError if it would not apply."""
    tree = reverted_tree(mirror, commit, main)
    if tree is None:
        raise CrucibleError(f"No patch: reverting {commit[:8]} conflicts with today's main. Revert it by hand.")
    text = f'Revert "{mirror.subject(commit)}"\n\nThis reverts commit {commit}.\nAgainst its parent it scored:'
    return _mail(mirror, main, main, tree, f"{text}\n\n{results}")


def _mail(mirror: Mirror, authored_like: str, main: str, tree: pygit2.Tree, message: str) -> bytes:
    diff = mirror.commit(main).tree.diff_to_tree(tree, flags=DiffOption.SHOW_BINARY)
    if not len(diff):
        raise CrucibleError("No patch: it would change nothing in today's main.")
    subject, _, rest = message.partition("\n")
    text = _SPECIAL_LINE.sub(" ", rest.strip("\n"))
    body = f"{text}\n---\n".encode() + b"".join(patch.data for patch in diff if patch)
    # `git am` drops carriage returns from a mail that is not encoded.
    is_encoded = b"\r" in body
    author = mirror.commit(authored_like).author
    name, address = (raw.decode(errors="replace") for raw in (author.raw_name, author.raw_email))
    headers = [
        f"From {authored_like} Mon Sep 17 00:00:00 2001",
        f"From: {formataddr((name, 'address')).replace('<address>', f'<{address}>')}",
        f"Date: {formatdate(localtime=True)}",
        f"Subject: [PATCH] {Header(subject).encode()}",
        "MIME-Version: 1.0",
        "Content-Type: text/plain; charset=UTF-8",
        f"Content-Transfer-Encoding: {'base64' if is_encoded else '8bit'}",
    ]
    return "\n".join([*headers, "", ""]).encode() + (base64.encodebytes(body) if is_encoded else body)
