"""The JSON routes that read. They give the objects that the command line's `--json` does."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import JSONResponse, Response

from crucible import __version__
from crucible.report.experiment import ExperimentView
from crucible.report.features import feature_evidence
from crucible.report.games import game_json, played_games
from crucible.report.machines import machine_views
from crucible.report.result import Json
from crucible.report.status import Status
from crucible.report.view import View
from crucible.store.studies import Search, State
from crucible.studies import records
from crucible.web.backend import Backend, Shared
from crucible.web.queries import MAX_COMMITS, MAX_LIST, Limit, Offset, Stage, Words, states_of

router = APIRouter(prefix="/api", tags=["read"])


@router.get("/health")
async def health() -> Response:
    """Answers without touching the database."""
    return JSONResponse({"status": "ok", "version": __version__})


@router.get("/pulse")
async def pulse(backend: Shared) -> Response:
    """`studies` changes when one is added, renamed or changes state, and `data` when anything is stored."""
    store = backend.store
    return JSONResponse({"studies": store.studies.changes(), "data": store.database.outside_changes()})


@router.get("/status")
def status(backend: Shared) -> Response:
    """What is running and queued."""
    return JSONResponse(Status.of(backend.data_dir, backend.store).first(MAX_LIST).as_json())


@router.get("/experiments")
def experiments(
    backend: Shared,
    history: Annotated[bool, Query(alias="all", description="Include earlier pushes and deleted branches.")] = False,
    q: Words = "",
    state: State | None = None,
    engine: Words = "",
    limit: Limit = MAX_LIST,
    offset: Offset = 0,
) -> Response:
    """The current entry of each live branch and each manual experiment, oldest first. See X-Total-Count."""
    return _studies(backend, Search((records.EXPERIMENT,), limit, offset, history, q, states_of(state or ""), engine))


@router.get("/experiments/{which}/games")
def games(backend: Shared, which: str, stage: Stage = None, limit: Limit = MAX_LIST, offset: Offset = 0) -> Response:
    """An experiment's games. Here `offset` counts from the first."""
    result = backend.view(which, ExperimentView).stage(stage)
    return _list([game_json(each) for each in played_games(backend.store, result, offset, limit)], result.tally.games)


@router.get("/experiments/{which}/judgement")
def judgement(backend: Shared, which: str) -> Response:
    """What `crucible judge` would decide, as of the last fetch."""
    if found := backend.judgement(backend.view(which, View).study):
        return JSONResponse(found.as_json())
    raise HTTPException(404, "There is no decision to give on this.")


@router.get("/experiments/{which:path}")
@router.get("/jobs/{which}")
def one(backend: Shared, which: str) -> Response:
    """One experiment or other job in full, by its number or branch."""
    return JSONResponse(backend.view(which, View).full_json())


@router.get("/jobs")
def jobs(backend: Shared, limit: Limit = 50, offset: Offset = 0) -> Response:
    """Everything but experiments."""
    return _studies(backend, Search(records.JOB_KINDS, limit, offset))


@router.get("/hunts")
def hunts(backend: Shared, limit: Limit = 50, offset: Offset = 0) -> Response:
    """Regression hunts."""
    return _studies(backend, Search((records.HUNT,), limit, offset))


@router.get("/gates")
def gates(backend: Shared, limit: Limit = 50, offset: Offset = 0) -> Response:
    """Release gates."""
    return _studies(backend, Search((records.GATE,), limit, offset))


@router.get("/timeline")
def timeline(
    backend: Shared,
    engine: Words = "",
    branch: Words = "",
    limit: Annotated[int, Query(ge=1, le=MAX_COMMITS)] = MAX_COMMITS,
    offset: Offset = 0,
) -> Response:
    """The newest commits of a timeline, oldest first."""
    studies = backend.store.studies.of_kind(records.TIMELINE, engine or None)
    entries = next((backend.timeline_entries(study) for study in studies if branch in ("", study.branch)), [])
    return _list([entry.as_json() for entry in entries[::-1][offset : offset + limit][::-1]], len(entries))


@router.get("/features")
def features(backend: Shared) -> Response:
    """Each engine's features, the least evidenced first."""
    engines = backend.config.engines
    return JSONResponse([each.as_json() for engine in engines for each in feature_evidence(backend.store, engine)])


@router.get("/workers")
def workers(backend: Shared) -> Response:
    """The machines that play."""
    return JSONResponse([each.as_json() for each in machine_views(backend.store, backend.activity)])


def _studies(backend: Backend, search: Search) -> Response:
    views, total = backend.views(search)
    return _list([view.as_json() for view in reversed(views)], total)


def _list(items: Sequence[Json], total: int) -> Response:
    return JSONResponse(items, headers={"X-Total-Count": str(total)})
