"""Advances studies as news arrives, and keeps the store up to date with them."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from crucible.errors import CrucibleError
from crucible.runner.dispatch import Demand, Dispatcher, Key
from crucible.runner.match_run import MatchRun
from crucible.scheduler import Lane
from crucible.store.activity import Activity, StudyActivity, save_activity
from crucible.store.codec import encode
from crucible.store.database import StoreError
from crucible.store.studies import ACTIVE, State, Study
from crucible.studies.kinds import advance, work_on
from crucible.studies.lab import Lab, Pending, Site
from crucible.workers.interface import Done, Workers

log = logging.getLogger(__name__)

_WAIT_SECONDS = 0.2
_SETTLE_SECONDS = 0.25
_PUBLISH_SECONDS = 1.0
# A match in trouble starts afresh, with its builds and engines checked again, this often before it fails.
_FRESH_STARTS = 1


class Runner:
    """It works for the studies that `accepts` picks, by id and kind, and leaves the rest alone."""

    def __init__(self, site: Site, workers: Workers, accepts: Callable[[int, str], bool] = lambda *_: True) -> None:
        self._site, self._store, self._workers, self._accepts = site, site.store, workers, accepts
        self._dispatcher = Dispatcher(workers)
        self._studies: dict[int, Study] = {}
        self._labs: dict[int, Lab] = {}
        self._runs: dict[int, MatchRun] = {}
        self._stale: set[int] = set()
        self._declined: list[int] = []
        self._fresh_starts: Counter[int] = Counter()
        self._outside_changes: int | None = None
        self._settled_at = self._published_at = 0.0
        self._activity: Activity | None = None
        self.last_error: CrucibleError | None = None
        """What the latest study to fail raised."""

    @property
    def is_idle(self) -> bool:
        return self._outside_changes is not None and not (self._stale or self._dispatcher.demands)

    @property
    def builds_in_use(self) -> set[str]:
        return {key for lab in self._labs.values() for key in lab.builds}

    def reread(self, *, advance_all: bool = False) -> None:
        """The studies were changed through our own connection, or the config was."""
        self._outside_changes = None
        if advance_all:
            self._stale.update(self._studies)

    def step(self) -> None:
        """Do what there is to do, then wait a moment for workers."""
        self._read_changes()
        self._settle()
        while self._stale:
            self._advance_stale()
        self._mark_stale(*self._dispatcher.fill())
        self._publish()
        # One cause may stop a match on several cores at once, and counts once.
        for key, done in dict(self._dispatcher.collect(0 if self._stale else _WAIT_SECONDS)).items():
            self._deliver(key, done)

    def close(self) -> None:
        """Stop all work, keeping the pairs that are ready."""
        self._workers.rest()
        for run in self._runs.values():
            run.settle()

    def _read_changes(self) -> None:
        changes = self._store.database.outside_changes()
        if changes == self._outside_changes:
            return
        self._outside_changes = changes
        for run in [run for run in self._runs.values() if run.barred != self._store.matches.barred(run.id)]:
            # It has been purged, and starts again from what is stored.
            self._dispatcher.interrupt({run.id})
            self._mark_stale(self._runs.pop(run.id).id)
        revisions = self._store.studies.active_revisions()
        self._stale.update(self._studies.keys() - revisions.keys())
        self._declined = [study_id for study_id, (kind, _) in revisions.items() if not self._accepts(study_id, kind)]
        for study_id, (kind, revision) in revisions.items():
            known = self._studies.get(study_id)
            if self._accepts(study_id, kind) and (known is None or known.revision != revision):
                self._stale.add(study_id)

    def _settle(self) -> None:
        is_due = monotonic() - self._settled_at >= _SETTLE_SECONDS
        if is_due:
            self._settled_at = monotonic()
        for run in self._runs.values():
            if (is_due or run.is_held_up) and run.settle():
                self._fresh_starts.pop(run.id, None)
                if run.tally.conclusion or run.tally.pairs >= min(run.budget, run.wake_at):
                    self._mark_stale(run.id)

    def _mark_stale(self, *keys: Key) -> None:
        for key in keys:
            self._stale.update(self._dispatcher.demands[key].studies)

    def _deliver(self, key: Key, done: Done) -> None:
        self._mark_stale(key)
        studies = self._dispatcher.demands[key].studies
        if not isinstance(key, int):
            for study_id in studies:
                self._labs[study_id].finished[key] = done
        elif done.error:
            self._fresh_starts[key] += 1
            for study_id in studies:
                self._labs[study_id].finished.clear()
                if self._fresh_starts[key] > _FRESH_STARTS:
                    self._fail(study_id, done.error)

    def _advance_stale(self) -> None:
        stale, self._stale = sorted(self._stale), set()
        for study_id in stale:
            study = self._store.studies.get(study_id)
            if study and study.state in ACTIVE:
                study = self._advance(study)
            if study and study.state in ACTIVE:
                self._studies[study_id] = study
            else:
                self._studies.pop(study_id, None)
                self._labs.pop(study_id, None)
        self._gather_demands()

    def _advance(self, study: Study) -> Study | None:
        lab = self._labs.setdefault(study.id, Lab(self._site))
        lab.forget_wants()
        work = work_on(study)
        try:
            state, reason = advance(work, study, lab)
        except Pending:
            state, reason = self._waiting_state(study, lab), ""
        except CrucibleError as error:
            state, reason = State.FAILED, str(error)
            self.last_error = error
        except (StoreError, OSError):
            raise
        except Exception as error:
            # One study must not take the others down with it.
            log.exception("#%d met an unexpected error.", study.id)
            state, reason = State.FAILED, f"An unexpected error, which daemon.log has in full: {error!r}"
        if lab.has_queued:
            lab.has_queued = False
            self.reread()
        after = replace(study, state=state, reason=reason, progress=encode(work.progress))
        if after == study:
            return study
        if state != study.state and state in (State.BUILDING, State.RUNNING) and study.engine:
            log.info("#%d %s", study.id, state)
        updated = self._store.studies.update(study, after)
        if updated is None:
            # What it remembers may be ahead of what is stored.
            lab.memory.clear()
            self._stale.add(study.id)
        return updated

    def _waiting_state(self, study: Study, lab: Lab) -> State:
        is_in_batches = any(self._dispatcher.cores_on(task) or task in lab.finished for task in lab.batches)
        if is_in_batches or any(self._store.matches.get(want.match_id).started for want in lab.wanted_matches):
            return State.RUNNING
        if not lab.wanted_tasks and not lab.wanted_matches:
            return State.QUEUED
        if study.state == State.QUEUED and any(self._dispatcher.cores_on(task) for task in lab.wanted_tasks):
            return State.BUILDING
        return study.state

    def _fail(self, study_id: int, error: CrucibleError) -> None:
        self._stale.add(study_id)
        study = self._studies[study_id]
        self._store.studies.update(study, replace(study, state=State.FAILED, reason=str(error)))

    def _gather_demands(self) -> None:
        demands: dict[Key, Demand] = {}
        budgets: dict[int, int] = {}
        wakes: dict[int, int] = {}
        for study_id, study in self._studies.items():
            lab = self._labs[study_id]
            wants: list[tuple[Key, Lane]] = [
                *lab.wanted_tasks.items(),
                *((want.match_id, lane) for want, lane in lab.wanted_matches.items()),
            ]
            for key, lane in wants:
                demand = demands.setdefault(key, Demand(lane, study.created_at))
                demand.lane = min(demand.lane, lane)
                demand.studies.add(study_id)
                demand.is_batch |= key in lab.batches
            for want in lab.wanted_matches:
                demands[want.match_id].fixture = want.fixture
                # The smallest budget first, so that each study gets exactly the games that it asked for.
                budgets[want.match_id] = min(budgets.get(want.match_id, want.pairs), want.pairs)
                wakes[want.match_id] = min(wakes.get(want.match_id, want.wake_at), want.wake_at)
        for match_id in self._runs.keys() - budgets.keys():
            self._runs.pop(match_id).settle()
        for match_id, pairs in budgets.items():
            try:
                run = self._runs[match_id] = self._runs.get(match_id) or MatchRun(self._site, match_id)
            except CrucibleError as error:
                for study_id in demands.pop(match_id).studies:
                    self._fail(study_id, error)
            else:
                run.budget, run.wake_at, demands[match_id].run = pairs, wakes[match_id], run
        self._dispatcher.set_demands(demands)

    def _publish(self) -> None:
        if monotonic() - self._published_at < _PUBLISH_SECONDS:
            return
        self._published_at = monotonic()
        forecasts = self._dispatcher.forecasts()
        studies, problems = {}, []
        for study_id, lab in self._labs.items():
            keys: list[Key] = [*lab.wanted_tasks, *(want.match_id for want in lab.wanted_matches)]
            studies[study_id] = StudyActivity(
                lane=min((*lab.wanted_tasks.values(), *lab.wanted_matches.values()), default=lab.lane).name.lower(),
                cores=sum(map(self._dispatcher.cores_on, keys)),
                seconds_left=max((forecasts[key] for key in keys if key in forecasts), default=None),
            )
            obstacles = (self._dispatcher.obstacle(key) for key in keys if key in self._dispatcher.demands)
            if obstacle := next(filter(None, obstacles), None):
                problems.append(f"No machine can play #{study_id}. {obstacle}")
        activity = Activity(self._workers.cores, studies, self._dispatcher.machines(), self._declined, problems[:3])
        if activity != self._activity:
            self._activity = activity
            save_activity(self._store.database, activity)
