"""A project after years of use, written straight into git and the store. At scale 1 it has 20,000 commits,
500 live branches, 5,000 experiments, a timeline of 2,000 commits and 2 million games.
"""

import random
import subprocess
from dataclasses import replace
from pathlib import Path

from crucible.books.shelf import Shelf
from crucible.config import load_config
from crucible.layout import DataDir
from crucible.matches.spec import MatchSpec
from crucible.matches.tally import Conclusion, Tally, WorkerTally
from crucible.play.record import LOCAL, Trace
from crucible.source.history import line_of_commits
from crucible.source.mirror import Mirror
from crucible.starter import engine_table
from crucible.store import Store
from crucible.store.codec import encode
from crucible.store.studies import State, Study
from crucible.studies import records
from crucible.studies.lab import make_arm, make_bar

_START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
_LONGEST_PAIRS = 50_000


def grow(folder: Path, scale: float, build_cmd: str, settings: str) -> None:
    _grow_repository(folder / "repo.git", int(20_000 * scale), int(500 * scale))
    entry = {"name": "grown", "repo": "repo.git", "build_cmd": build_cmd, "binary_path": "engine"}
    (folder / "crucible.toml").write_text(engine_table(entry) + settings)
    config = load_config(folder / "crucible.toml")
    data_dir = DataDir(config.data_dir)
    heads = (mirror := Mirror(data_dir, config.engines[0])).fetch()
    line = line_of_commits(mirror, heads.main_commit, None, int(2000 * scale))
    bar, chance = make_bar(Shelf(data_dir.books), config.testing), random.Random(1)
    with Store(data_dir.database) as store, store.database.transaction():

        def match(dev: str, base: str, attempt: int, pairs: int) -> tuple[int, Tally]:
            arms = (make_arm(mirror.build(commit), config.testing) for commit in (dev, base))
            found = store.matches.find_or_add(MatchSpec(*arms, bar, attempt))
            return found.id, _fill(store, found.id, pairs, chance)

        links = [
            records.Link(old.commit, new.commit, match(new.commit, old.commit, 1, 100)[0], 100, True)
            for span in (1, 8, 32)
            for old, new in zip(line[::span], line[span::span], strict=False)
        ]
        progress = encode(records.TimelineProgress(line, links=links, neighbour_pairs=100))
        common = {"engine": "grown", "state": State.FINISHED}
        store.studies.add(Study(kind=records.TIMELINE, branch="main", request="{}", progress=progress, **common))
        branches, main = list(heads.experimental(config.engines[0]).items()), heads.main_commit
        for attempt in range(10):
            for n, (branch, head) in enumerate(branches):
                commit = head if attempt == 9 else line[n].commit
                pairs = _LONGEST_PAIRS if (attempt, branch) == (9, branches[-1][0]) else 145
                match_id, tally = match(commit, main, attempt + 2, pairs)
                stage = records.Stage(match_id, 100_000, None, tally)
                request = encode(records.ExperimentRequest(branch, "main", f"Try idea {attempt} of {branch}"))
                progress = encode(records.ExperimentProgress(main, main, main, profiles=[None], stages=[stage]))
                study = Study(kind=records.EXPERIMENT, branch=branch, request=request, progress=progress, **common)
                store.studies.add(replace(study, subject=commit, is_current=attempt == 9))


def _fill(store: Store, match_id: int, pairs: int, chance: random.Random) -> Tally:
    """The games have no moves, and are padded to the size of real ones."""
    points = chance.choices(range(5), (2, 23, 50, 23, 2), k=pairs)
    counts, trace = [points.count(n) for n in range(5)], Trace(b"", [], [], []).pack().ljust(450, b"\0")
    rows = ((match_id, n, n + 1, n, _START, "", each, 0, 0, 1.0, LOCAL, 1.0, 0.0) for n, each in enumerate(points))
    store.database.run_many(f"INSERT INTO pairs VALUES ({', '.join('?' * 13)})", rows)
    games = ((match_id, n, black, 1, "stalemate", 0, None, trace, None) for n in range(pairs) for black in (0, 1))
    store.database.run_many(f"INSERT INTO games VALUES ({', '.join('?' * 9)})", games)
    tally = Tally(pairs, counts, counts, counts[3] + 2 * counts[4], counts[1] + 2 * counts[0], llr=-2.95)
    tally.conclusion, tally.by_worker, tally.all_mirrored = Conclusion.H0, {LOCAL: WorkerTally(counts)}, False
    store.matches.add_pairs(match_id, [], tally)
    store.matches.mark_started(match_id, [(), ()])
    return tally


def _grow_repository(path: Path, commits: int, branches: int) -> None:
    def commit(ref: str, mark: int, parent: int, file: str) -> str:
        text = f"Change {mark}\n"
        header = f"commit {ref}\nmark :{mark}\ncommitter Bench <bench@localhost> {1_600_000_000 + mark} +0000\n"
        data = f"data {len(text)}\n{text}"
        return header + data + f"from :{parent}\n" * bool(parent) + f"M 644 inline {file}\n{data}"

    script = [commit("refs/heads/main", n, n - 1, f"src/{n % 40}.c") for n in range(1, commits + 1)]
    script += [commit(f"refs/heads/exp/idea-{n}", commits + n, commits - n, "idea.c") for n in range(1, branches + 1)]
    script += [f"reset refs/tags/v{n // 200}\nfrom :{n}\n" for n in range(200, commits, 200)]
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", path], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=path, input="".join(script), text=True, check=True)
