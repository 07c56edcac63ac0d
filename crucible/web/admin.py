"""The routes that write. They take refs and the names of profiles, and never a command, a path or a UCI option."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from fastapi.responses import JSONResponse, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from crucible.report.view import View
from crucible.store.studies import Study
from crucible.studies import requests, steering
from crucible.studies.gate import prepare_gate
from crucible.studies.hunt import prepare_hunt
from crucible.web.backend import Backend, Shared

# The guard checks the token. This only tells the OpenAPI document of it.
router = APIRouter(prefix="/api/admin", tags=["write"], dependencies=[Depends(HTTPBearer(auto_error=False))])

Word = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]
Ref = Annotated[Word, Field(min_length=1)]


class Naming(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)
    name: str


class Job(Naming):
    name: str = ""
    engine: Word = ""
    profile: Word = ""


class Test(Job):
    candidate: Ref
    base: Word = ""
    release: bool = False


class Hunt(Job):
    good: Ref
    bad: Ref


class Gate(Job):
    candidate: Ref
    baseline: Ref


@router.post("/experiments", status_code=201)
def queue_test(backend: Shared, test: Test) -> Response:
    """Test a branch, tag or commit."""
    asked = requests.ManualTest(test.candidate, test.base or None, test.release, test.profile or None, test.name)
    return _added(backend, requests.prepare_experiment(backend.config, backend.mirror(test.engine), asked))


@router.post("/hunts", status_code=201)
def queue_hunt(backend: Shared, hunt: Hunt) -> Response:
    """Find the commit that made the engine weaker."""
    mirror = backend.mirror(hunt.engine)
    return _added(backend, prepare_hunt(backend.config, mirror, hunt.good, hunt.bad, hunt.profile or None, hunt.name))


@router.post("/gates", status_code=201)
def queue_gate(backend: Shared, gate: Gate) -> Response:
    """Compare two refs against outside engines."""
    mirror = backend.mirror(gate.engine)
    return _added(backend, prepare_gate(backend.config, mirror, gate.candidate, gate.baseline, gate.profile, gate.name))


@router.post("/experiments/{which:path}/rename")
def rename(backend: Shared, which: str, naming: Naming) -> Response:
    """Rename an experiment or other job. An empty name brings back the default."""
    study = backend.view(which, View).study
    backend.store.studies.rename(study.id, steering.clean_name(naming.name))
    return _shown(backend, study)


@router.post("/experiments/{which:path}/{action}")
def steer(backend: Shared, which: str, action: Literal["pause", "resume", "cancel", "requeue"]) -> Response:
    """Steer an experiment or other job."""
    store = backend.store
    with store.database.transaction():
        study = backend.view(which, View).study
        if action == "requeue":
            study = requests.requeue(backend.config, store, study)
        else:
            {"pause": steering.pause, "resume": steering.resume, "cancel": steering.cancel}[action](store, study)
    return _shown(backend, study)


def _added(backend: Backend, study: Study) -> Response:
    return _shown(backend, backend.store.studies.add(study), 201)


def _shown(backend: Backend, study: Study, status: int = 200) -> Response:
    return JSONResponse(backend.view(str(study.id), View).as_json(), status)
