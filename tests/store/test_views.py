import re
import sqlite3
from contextlib import closing
from pathlib import Path

DOC = Path(__file__).parents[2] / "docs/sql.md"


def test_the_views_agree_with_the_reports_and_with_their_docs(world):
    world.repo.commit(on="exp/x", skill=1, fault="crash", fault_one_in=5)
    shown = world.run()["exp/x"]
    with closing(sqlite3.connect(world.data_dir / "crucible.db")) as db:
        figures = "SELECT games, wins, draws, losses FROM results JOIN experiments USING (match_id)"
        expected = tuple(shown[key] for key in ("games", "wins", "draws", "losses"))
        assert db.execute(figures).fetchall() == [expected]
        assert (
            db.execute("SELECT sum(games), sum(dev_wins), sum(draws), sum(base_wins) FROM endings").fetchone()
            == expected
        )
        assert db.execute("SELECT games FROM game_lengths WHERE winner = 'dev'").fetchone() == (shown["wins"],)
        assert db.execute("SELECT arm, kind, games FROM faults").fetchall() == [
            ("dev", "crash", shown["faults"]["dev"])
        ]
        assert dict(db.execute("SELECT name, value FROM arm_options WHERE arm = 'dev'")) == shown["options"]["dev"]
        assert db.execute("SELECT git_commit FROM arms WHERE arm = 'base'").fetchone() == (shown["base_commit"],)
        for (view,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall():
            row = re.search(rf"(?m)^\| `{view}` \|.*", DOC.read_text())[0]
            assert all(f"`{column[0]}`" in row for column in db.execute(f"SELECT * FROM {view}").description), view
        examples = re.findall(r"(?s)```sql\n(.*?)```", DOC.read_text())
        assert len(examples) >= 4
        assert all(db.execute(example).fetchall() for example in examples)
