import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from crucible.daemon.announcer import _append
from crucible.errors import CrucibleError
from crucible.store import Store, schema
from crucible.store.studies import State, Study


def add(store):
    return store.studies.add(Study(kind="experiment", engine="e", request="{}"))


def test_a_newer_database_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as newer:
        newer.execute("PRAGMA user_version = 999")
    before = (tmp_path / "db").read_bytes()
    with pytest.raises(CrucibleError, match="newer Crucible"):
        Store(tmp_path / "db")
    assert (tmp_path / "db").read_bytes() == before


def test_a_migration_backs_up_first(tmp_path):
    with Store(tmp_path / "c.db") as store:
        study = add(store)
        assert store.database.value("PRAGMA journal_mode") == "wal"
    version = len(schema.MIGRATIONS)
    schema.MIGRATIONS.append(("CREATE TABLE later (x)",))
    try:
        with Store(tmp_path / "c.db") as store:
            assert (store.studies.get(study.id), store.database.value("SELECT count(*) FROM later")) == (study, 0)
    finally:
        schema.MIGRATIONS.pop()
    with Store(tmp_path / f"c.v{version}.db") as backup:
        assert backup.studies.get(study.id) == study


def test_a_stale_write_loses_and_a_name_survives(tmp_path):
    with Store(tmp_path / "db") as store:
        study = add(store)
        store.studies.rename(study.id, "mine")
        assert store.studies.update(study, replace(study, state=State.PAUSED)).name == "mine"
        assert store.studies.update(study, replace(study, state=State.FINISHED)) is None
        assert store.outcomes.next_unannounced() is None


@pytest.mark.parametrize("written", [b"", b"sec", b"second\n"])
def test_a_log_line_is_written_once_wherever_a_crash_fell(tmp_path, written):
    (tmp_path / "log").write_bytes(b"first\n" + written)
    _append(tmp_path / "log", b"second\n", may_be_there=True)
    assert (tmp_path / "log").read_bytes() == b"first\nsecond\n"
