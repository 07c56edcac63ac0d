"""Templates, and what every page is given."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from crucible import __version__
from crucible.report.status import problems_of
from crucible.report.view import View
from crucible.report.words import count, duration
from crucible.store.studies import ACTIVE, OPEN
from crucible.studies.records import EXPERIMENT, TIMELINE
from crucible.web.backend import Backend

ROWS = 50
_SECTIONS = {
    "/": "Experiments",
    "/timeline": "Timeline",
    **{f"/{n.lower()}": n for n in ("Jobs", "Hunts", "Gates", "Features", "Workers")},
}
_TONES = {
    "good": ("✓", {"H1Accepted", "Pass", "promote", "keep", "same search", "no drop"}),
    "bad": ("✗", {"H0Accepted", "Fail", "revert", "culprit", "range"}),
    "warn": ("!", {"failed", "Inconclusive", "Tie", "too_close", "non-deterministic", "incomplete", "unconfirmed"}),
    "busy": ("▶", {"running", "building"}),
    "held": ("❙❙", {"paused"}),
}


@dataclass(frozen=True)
class Pager:
    request: Request
    page: int
    total: int
    rows: int = ROWS

    @property
    def pages(self) -> int:
        return max(1, -(-self.total // self.rows))

    def link(self, page: int) -> str:
        return "?" + urlencode({**self.request.query_params, "page": page})


def page_of(view: View) -> str:
    study = view.study
    return {EXPERIMENT: "/experiments/", TIMELINE: "/timeline?id="}.get(study.kind, "/jobs/") + str(study.id)


def _tone(status: str) -> tuple[str, str]:
    """A class and a sign, so that colour is never the only cue."""
    word = status.partition(" (")[0]
    return next(((tone, sign) for tone, (sign, words) in _TONES.items() if word in words), ("plain", "•"))


def _with_code(text: str) -> Markup:
    parts = re.split(r"`([^`]+)`", text)
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in enumerate(parts))


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {"duration": duration, "counted": count, "tone": _tone, "code": _with_code, "page": page_of}
_TEMPLATES.globals |= {"version": __version__, "sections": _SECTIONS, "ACTIVE": ACTIVE, "OPEN": OPEN}


def render(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    backend: Backend = request.app.state.backend
    may_read = request.state.signed_in or backend.access.server.is_loopback
    activity = backend.activity if may_read else None
    shared = {
        "section": request.url.path,
        "signed_in": request.state.signed_in,
        "may_read": may_read,
        "activity": activity,
        "problems": problems_of(backend.store, activity),
        "config": backend.config,
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(shared | values), status)
