"""What the dashboard's requests share: the config, the store and what is slow to work out."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request
from pygit2 import GitError

from crucible.access import Access
from crucible.config import Config, load_config
from crucible.decisions.judge import Judge
from crucible.decisions.judgement import Judgement
from crucible.errors import CrucibleError, InputError
from crucible.layout import DataDir
from crucible.report.kinds import view_of
from crucible.report.status import live_activity
from crucible.report.timeline import Entry, TimelineView
from crucible.report.view import View
from crucible.source.mirror import Mirror
from crucible.store import Store
from crucible.store.activity import Activity
from crucible.store.studies import ACTIVE, Search, Study
from crucible.studies.records import TIMELINE
from crucible.studies.steering import find_study
from crucible.web.memo import Memo

V = TypeVar("V", bound=View)


class Backend:
    def __init__(self, config_path: Path) -> None:
        self._config_path, self._stamp = config_path, 0
        self._config = load_config(config_path)
        self.access, self.data_dir = Access.of(self._config), DataDir(self._config.data_dir)
        self._threads = threading.local()
        self._timelines: Memo[list[Entry]] = Memo()
        self.curves: Memo[tuple[list[int], list[float]]] = Memo()

    @property
    def config(self) -> Config:
        """The last good one."""
        with suppress(CrucibleError, OSError):
            if (stamp := self._config_path.stat().st_mtime_ns) != self._stamp:
                self._stamp, self._config = stamp, load_config(self._config_path)
        return self._config

    @property
    def store(self) -> Store:
        """This thread's."""
        if not hasattr(self._threads, "store"):
            self._threads.store = Store(self.data_dir.database)
        store: Store = self._threads.store
        return store

    @property
    def activity(self) -> Activity | None:
        return live_activity(self.data_dir, self.store)

    def warm_up(self) -> None:
        def fit_timelines() -> None:
            for study in self.store.studies.of_kind(TIMELINE):
                self.timeline_entries(study)

        threading.Thread(target=fit_timelines, daemon=True).start()

    def view(self, which: str, kind: type[V]) -> V:
        """By its number or branch. Raises HTTPException."""
        try:
            view = view_of(self.store, find_study(self.store, which), self.activity)
        except InputError as error:
            raise HTTPException(404, str(error)) from error
        if not isinstance(view, kind):
            raise HTTPException(404, f"#{view.study.id} is a {view.study.kind}, which has no such page.")
        return view

    def views(self, search: Search) -> tuple[list[View], int]:
        """One page, and how many there are in all."""
        (studies, total), activity = self.store.studies.search(search), self.activity
        return [view_of(self.store, study, activity) for study in studies], total

    def mirror(self, engine: str | None) -> Mirror:
        return Mirror(self.data_dir, self.config.engine(engine or None))

    def timeline_entries(self, study: Study) -> list[Entry]:
        version = study.revision, study.state in ACTIVE and self.store.matches.games_stored()
        return self._timelines.get(study.id, version, lambda: TimelineView.of(self.store, study).entries)

    def judgement(self, study: Study) -> Judgement | None:
        """As of the daemon's last fetch. None if its engine or mirror is gone."""
        try:
            return Judge(self.config, self.store, self.mirror(study.engine)).study(study)
        except (CrucibleError, GitError):
            return None


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Shared = Annotated[Backend, Depends(_backend)]
