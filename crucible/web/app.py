"""The routes, put together behind the guard."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from crucible import __version__
from crucible.errors import CrucibleError, InputError
from crucible.store.database import StoreError
from crucible.web import admin, api, experiment_pages, metrics, pages
from crucible.web.backend import Backend
from crucible.web.guard import Guard
from crucible.web.render import render


def create_app(backend: Backend) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="Crucible", version=__version__, docs_url=None, redoc_url=None)
    app.state.backend = backend
    app.add_middleware(Guard, access=backend.access)
    for module in (api, admin, metrics, pages, experiment_pages):
        app.include_router(module.router)
    app.add_api_route("/static/plotly.min.js", _plotly_script, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (HTTPException, RequestValidationError, CrucibleError, StoreError):
        app.add_exception_handler(kind, _explain)
    return app


def _plotly_script() -> Response:
    package = find_spec("plotly")
    assert package and package.origin
    script = Path(package.origin).with_name("package_data") / "plotly.min.js"
    return FileResponse(script, media_type="text/javascript", headers={"Cache-Control": "max-age=86400"})


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, message = 422, "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()[:5])
    else:
        status, message = (
            400 if isinstance(error, InputError) else 409 if isinstance(error, CrucibleError) else 503,
            str(error),
        )
    message = message.encode(errors="replace").decode()
    if request.method == "GET" and not request.url.path.startswith("/api/"):
        return render(
            request, "message.html", status, title="Not found" if status == 404 else "That did not work", text=message
        )
    return JSONResponse({"error": message}, status)
