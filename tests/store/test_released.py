"""Each released version's database, with what `crucible export` gave for it then. Never make these again."""

import gzip
import io
import json
from pathlib import Path

import chess.pgn
import pytest

from crucible.report.games import match_pgn
from crucible.store import Store

RELEASED = Path(__file__).with_name("released")


def assert_holds(now, then, where="export"):
    """Later versions may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        for mine, theirs in zip(now, then, strict=True):
            assert_holds(mine, theirs, where)
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then), where


@pytest.mark.parametrize("version", ["v1"])
def test_it_opens_whole(world, monkeypatch, version):
    monkeypatch.setenv("TZ", "UTC")
    world.data_dir.mkdir()
    (world.data_dir / "crucible.db").write_bytes(gzip.decompress((RELEASED / f"{version}.db.gz").read_bytes()))
    then = json.loads(gzip.decompress((RELEASED / f"{version}.json.gz").read_bytes()))
    del then["crucible"]
    assert_holds(world.json("export"), then)
    with Store(world.data_dir / "crucible.db") as store:
        matches = store.matches.latest(1000)
        assert len(matches) > 5
        for match in matches:
            assert match.spec.identity == match.identity
            text = io.StringIO("".join(match_pgn(store, match.id, range(match.tally.pairs), "", "dev", "base")))
            games = list(iter(lambda file=text: chess.pgn.read_game(file), None))
            assert [game.errors for game in games] == [[]] * match.tally.games
