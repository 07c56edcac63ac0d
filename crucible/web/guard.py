"""Who may ask for what. Every request passes here before any route sees it."""

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crucible.access import SESSION_SECONDS, Access

MAX_REQUEST_BYTES = 16_384

_OPEN_TO_ALL = ("/sign-in", "/api/health")
_HEADERS = {
    # plotly styles its charts inline. Scripts come from here alone.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        server = access.server
        own = [] if server.is_loopback else [socket.gethostname(), f"{socket.gethostname()}.local"]
        self._names = {name.lower() for name in ("localhost", server.web_host, *own, *server.allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        return await (self._refusal(Request(scope)) or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> Response | None:
        headers, path, access = request.headers, request.scope["path"], self._access
        if not self._is_our_host(headers.get("host", "")):
            return _error(403, "That Host is not this server's. To use the name, add it to server.allowed_hosts.")
        if len(request.scope["raw_path"]) + len(request.scope["query_string"]) > MAX_REQUEST_BYTES:
            return _error(414, f"An address may have {MAX_REQUEST_BYTES:,} bytes.")
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return _error(413, f"A request needs a Content-Length of at most {MAX_REQUEST_BYTES:,} bytes.")
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and access.is_token(offered.strip())
        request.state.signed_in = has_token or access.honours("session", request.cookies.get(cookie_name(access), ""))
        is_write = request.method not in ("GET", "HEAD")
        if is_write:
            is_ours = headers.get("origin", "").partition("://")[2] == headers["host"]
            # A browser always says where a write comes from. Other ports of this host share its cookies.
            if not is_ours and ("origin" in headers or (request.state.signed_in and not has_token)):
                return _error(403, "A write from another site is refused.")
        is_open = path in _OPEN_TO_ALL or path.startswith("/static/") or (access.server.is_loopback and not is_write)
        if request.state.signed_in or is_open:
            return None
        if not is_write and "text/html" in headers.get("accept", ""):
            return RedirectResponse("/sign-in", 303)
        return _error(401, "Sign in, or send the admin token as `Authorization: Bearer TOKEN`.")

    def _is_our_host(self, header: str) -> bool:
        """A foreign name that resolves to us is how a web page would read a server on loopback."""
        with suppress(ValueError):
            name = urlsplit(f"//{header}").hostname or ""
            return name in self._names or ipaddress.ip_address(name).is_loopback or not self._access.server.is_loopback
        return False


def cookie_name(access: Access) -> str:
    return f"crucible-{access.server.web_port}"


def start_session(response: Response, access: Access) -> Response:
    ticket = access.ticket("session", SESSION_SECONDS)
    response.set_cookie(cookie_name(access), ticket, SESSION_SECONDS, httponly=True, samesite="lax")
    return response


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
