"""Each outcome goes to the verdict log exactly once, and then to the notifiers."""

import logging
import os
from pathlib import Path

from filelock import FileLock

from crucible.config.services import Notify
from crucible.daemon.notifier import Notifier
from crucible.layout import DataDir
from crucible.report.kinds import view_of
from crucible.report.view import write_json
from crucible.store import Store

log = logging.getLogger(__name__)


class Announcer:
    def __init__(self, data_dir: DataDir, store: Store) -> None:
        self._data_dir, self._store = data_dir, store
        self.notifier = Notifier()

    def announce(self, notify: Notify) -> None:
        outcomes = self._store.outcomes
        if outcomes.next_unannounced() is None:
            return
        with FileLock(self._data_dir.root / "verdicts.lock"):
            while outcome := outcomes.next_unannounced():
                view = view_of(self._store, outcome.study)
                if not view.is_news:
                    outcomes.mark_announced(outcome.id)
                    continue
                if summary := view.summary_file(self._data_dir):
                    write_json(summary, view.as_json())
                line = outcome.line or view.log_line()
                # A line that was fixed before a crash may or may not have been written.
                outcomes.set_line(outcome.id, line)
                self._store.database.make_durable()
                _append(self._data_dir.verdict_log, f"{line}\n".encode(), may_be_there=outcome.line is not None)
                outcomes.mark_announced(outcome.id)
                log.info("%s", line.partition(" ")[2])
                if view.is_worth_a_notice:
                    self.notifier.send(notify, f"Crucible: {view.name}: {view.status}", line, view.as_json())


def _append(path: Path, line: bytes, *, may_be_there: bool) -> None:
    with path.open("a+b") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(line)))
        tail = file.read()
        if may_be_there and tail == line:
            return
        unfinished = tail.rpartition(b"\n")[2]
        file.write(line[len(unfinished) :] if line.startswith(unfinished) else b"\n" + line)
        file.flush()
        os.fsync(file.fileno())
