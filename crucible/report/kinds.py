"""The view of each kind of study."""

from crucible import __version__
from crucible.report.census import CensusView
from crucible.report.experiment_page import ExperimentReport
from crucible.report.gate import GateView
from crucible.report.hunt import HuntView
from crucible.report.result import Json
from crucible.report.selfplay import SelfplayView
from crucible.report.timeline import TimelineView
from crucible.report.tune import TuneView
from crucible.report.view import View
from crucible.store import Store
from crucible.store.activity import Activity
from crucible.store.studies import Study
from crucible.studies import records

_VIEWS: dict[str, type[View]] = {
    records.EXPERIMENT: ExperimentReport,
    records.TIMELINE: TimelineView,
    records.HUNT: HuntView,
    records.GATE: GateView,
    records.CENSUS: CensusView,
    records.TUNE: TuneView,
    records.SELFPLAY: SelfplayView,
    records.IDLE_SELFPLAY: SelfplayView,
}


def view_of(store: Store, study: Study, activity: Activity | None = None) -> View:
    return _VIEWS[study.kind].of(store, study, activity)


def everything(store: Store, engine: str | None) -> Json:
    """Every result, under its kind's name in the plural."""
    results: Json = {"crucible": __version__}
    for kind in _VIEWS:
        views = (view_of(store, study) for study in store.studies.of_kind(kind, engine, history=True))
        # An experiment's full form repeats its whole branch's history, which the list already holds.
        results[kind + ("es" if kind.endswith("s") else "s")] = [
            view.as_json() if kind == records.EXPERIMENT else view.full_json() for view in views
        ]
    return results
