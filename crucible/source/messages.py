"""What commit messages and benches say."""

import re

_PROFILE = re.compile(r"(?im)^[ \t]*Crucible-Profile[ \t]*:[ \t]*(\S.*?)[ \t]*$")
_COUNT = r"([0-9]{1,3}(?:[,_ .'][0-9]{3}){1,5}|[0-9]{1,18})"
# Without its colon, a line is a claim only if it says nothing else.
BENCH_LINE = re.compile(rf"(?im)^[ \t]*Bench[ \t]*(?:[:=][ \t]*{_COUNT}(?![\w.,]*\w).*|[ \t]{_COUNT}\.?[ \t]*$)\n?")
_NODES = re.compile(r"(?i)(?=\b([0-9]{1,18}) nodes\b|\bnodes (?:searched )?([0-9]{1,18})\b)")


def profile_trailer(message: str) -> str | None:
    found = _PROFILE.findall(message)
    return found[-1] if found else None


def claims_no_functional_change(message: str) -> bool:
    return bool(re.search(r"(?i)\b(no|non)[ -]?functional changes?\b", message))


def claimed_bench(message: str) -> int | None:
    found = BENCH_LINE.findall(message)
    return int(re.sub(r"\D", "", "".join(found[-1]))) if found else None


def bench_nodes(output: str) -> int | None:
    """The node count in a bench's output: like OpenBench, the last line that has a number beside "nodes"."""
    for line in reversed(output.splitlines()):
        words = re.sub(r"[^A-Za-z0-9]+", " ", re.sub(r"(?<=[0-9]),(?=[0-9]{3}\b)", "", line))
        counts = [int(before or after) for before, after in _NODES.findall(words)]
        if counts:
            # In a UCI line each number follows its name. In "123 nodes 456 nps" it comes first.
            return counts[-1] if words.startswith("info") or re.search(r"(?i)nodes\s*:", line) else counts[0]
    return None
