"""The pages of the main lane, and signing in."""

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse, RedirectResponse, Response
from pydantic import BaseModel

from crucible.report.features import feature_evidence, features_table
from crucible.report.hunt import HuntView
from crucible.report.machines import machine_views, machines_table
from crucible.report.timeline import TimelineView, commits_table, links_table
from crucible.report.tune import TuneView
from crucible.report.view import View
from crucible.store.studies import Search
from crucible.studies import records
from crucible.web import charts
from crucible.web.backend import Shared
from crucible.web.guard import start_session
from crucible.web.queries import Offset, Page, Words
from crucible.web.render import ROWS, Pager, page_of, render

router = APIRouter(include_in_schema=False)

_LISTS = {"/jobs": records.JOB_KINDS, "/hunts": (records.HUNT,), "/gates": (records.GATE,)}


class SignIn(BaseModel):
    token: str


@router.get("/jobs")
@router.get("/hunts")
@router.get("/gates")
def jobs(request: Request, backend: Shared, page: Page = 1) -> Response:
    views, total = backend.views(Search(_LISTS[request.url.path], ROWS, (page - 1) * ROWS, open_first=True))
    newest = views[0] if views and request.url.path == "/hunts" else None
    chart = charts.posterior_chart(newest) if isinstance(newest, HuntView) else None
    return render(request, "jobs.html", views=views, pager=Pager(request, page, total), chart=chart)


@router.get("/jobs/{which}")
def job(request: Request, backend: Shared, which: str) -> Response:
    view = backend.view(which, View)
    if page_of(view) != request.url.path:
        return RedirectResponse(page_of(view))
    chart, caption, judgement = None, "", None
    if isinstance(view, HuntView):
        chart, caption = charts.posterior_chart(view), "Which commit is the culprit?"
        judgement = backend.judgement(view.study) if view.culprit else None
    elif isinstance(view, TuneView):
        chart, caption = charts.tuning_chart(view), "The values over the games"
    section = next((path for path, kinds in _LISTS.items() if kinds == (view.study.kind,)), "/jobs")
    return render(request, "job.html", view=view, chart=chart, caption=caption, judgement=judgement, section=section)


@router.get("/timeline")
def timeline(request: Request, backend: Shared, id: Offset = 0, page: Page = 1) -> Response:
    views = [TimelineView.of(backend.store, study) for study in backend.store.studies.of_kind(records.TIMELINE)]
    view = backend.view(str(id), TimelineView) if id else next(iter(views), None)
    entries = backend.timeline_entries(view.study) if view else []
    shown = entries[::-1][(page - 1) * ROWS : page * ROWS]
    return render(
        request,
        "timeline.html",
        views=views,
        view=view,
        chart=view and charts.timeline_chart(view.study.id, entries),
        table=commits_table(shown),
        links=[f"/timeline/{view.study.id}/{entry.revision.commit[:12]}" for entry in shown if view],
        pager=Pager(request, page, len(entries)),
    )


@router.get("/timeline/{which}/{commit}")
def commit_matches(request: Request, backend: Shared, which: str, commit: str) -> Response:
    view = backend.view(which, TimelineView)
    entry = next((e for e in backend.timeline_entries(view.study) if e.revision.commit.startswith(commit)), None)
    if entry is None:
        raise HTTPException(404, "That commit is not in this timeline.")
    links = [link for link in view.progress.links if entry.revision.commit in (link.base, link.dev)]
    return render(
        request, "commit.html", view=view, entry=entry, table=links_table(view.played(links)), section="/timeline"
    )


@router.get("/features")
def features(request: Request, backend: Shared) -> Response:
    found = {engine.name: feature_evidence(backend.store, engine) for engine in backend.config.engines}
    tables = [
        (engine, features_table(each), [one.ablation and page_of(one.ablation) for one in each])
        for engine, each in found.items()
        if each
    ]
    return render(request, "features.html", tables=tables)


@router.get("/workers")
def workers(request: Request, backend: Shared) -> Response:
    return render(request, "workers.html", table=machines_table(machine_views(backend.store, backend.activity)))


@router.get("/sign-in")
def sign_in_page(request: Request, backend: Shared, code: Words = "") -> Response:
    if backend.access.honours("link", code):
        return start_session(RedirectResponse("/", 303), backend.access)
    return render(request, "sign_in.html", 403 if code else 200, is_stale=bool(code))


@router.post("/sign-in")
def sign_in(backend: Shared, offer: SignIn) -> Response:
    if not backend.access.is_token(offer.token.strip()):
        raise HTTPException(401, "That is not the admin token.")
    return start_session(JSONResponse({}), backend.access)
