"""Figures for Prometheus."""

from fastapi import APIRouter
from fastapi.responses import Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from crucible.report.status import Status
from crucible.web.backend import Shared
from crucible.web.queries import MAX_LIST

router = APIRouter(tags=["read"])


@router.get("/metrics", response_class=Response)
def metrics(backend: Shared) -> Response:
    """In Prometheus's text format."""
    registry, status = CollectorRegistry(), Status.of(backend.data_dir, backend.store).first(MAX_LIST)

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"crucible_{name}", meaning, labels, registry=registry)

    gauge("running", "Whether games are being scheduled.").set(status.activity is not None)
    gauge("problems", "Lasting problems, such as a remote that is down.").set(len(status.problems))
    gauge("games_stored", "Games in the database.").set(backend.store.matches.games_stored())
    studies = gauge("studies", "Experiments and other jobs.", "kind", "state")
    for kind, state, number in backend.store.studies.counts():
        studies.labels(kind, state).set(number)
    cores, busy = gauge("cores", "Cores on each machine.", "worker"), gauge("cores_busy", "Those at work.", "worker")
    for machine in status.activity.machines if status.activity else ():
        cores.labels(machine.name).inc(machine.cores)
        busy.labels(machine.name).inc(machine.busy)
    meanings = {"games": "Games played", "elo": "Elo", "llr": "The LLR", "seconds_left": "The time left"}
    figures = {
        key: gauge(f"experiment_{key}", f"{text}, for each open one.", "id", "engine", "branch")
        for key, text in meanings.items()
    }
    for job in status.jobs:
        if result := job.gauge:
            values = result.tally.games, result.figures.estimate.elo, result.tally.llr, job.seconds_left
            for figure, value in zip(figures.values(), values, strict=True):
                if value is not None:
                    figure.labels(job.study.id, job.study.engine, job.study.branch or "").set(value)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
