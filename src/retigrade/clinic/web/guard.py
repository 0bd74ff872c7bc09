"""Stands before every request: its host, its origin, its token and its size."""

import hmac
from collections.abc import Collection
from urllib.parse import parse_qs

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from retigrade.clinic.errors import log_failure
from retigrade.clinic.intake import MAX_MEGABYTES
from retigrade.clinic.web.rendering import render

UPLOAD_PATH = "/api/photos"
SIGN_IN_PATH = "/sign-in"

_SMALL_BODY = 100_000  # bytes, for anything but a photograph
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, hosts: Collection[str]) -> None:
        self.app = app
        self.token = token
        self.hosts = {host.lower().strip("[]") for host in hosts}
        # A browser sends a cookie to every port of a host, so the cookie is not the token itself.
        self.session = hmac.new(token.encode(), b"session", "sha256").hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        begun = False

        async def send_guarded(message: Message) -> None:
            nonlocal begun
            if message["type"] == "http.response.start":
                begun = True
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        limit = _SMALL_BODY + (MAX_MEGABYTES * 1_000_000 if scope["path"] == UPLOAD_PATH else 0)
        receive = _limited(receive, limit)
        try:
            handler = await self._stop(Request(scope, receive), limit) or self.app
            await handler(scope, receive, send_guarded)
        except Exception as error:
            if isinstance(error, HTTPException):
                refusal = _refusal(error.status_code, error.detail)
            else:
                log_failure("A request", error)
                refusal = _refusal(500, "the request failed; the server's log says where")
            if not begun:
                await refusal(scope, receive, send_guarded)

    async def _stop(self, request: Request, limit: int) -> Response | None:
        """The answer, if the request is to go no further."""
        host = request.headers.get("host", "")
        name = host if host.endswith("]") else host.rpartition(":")[0] or host
        if name.lower().strip("[]") not in self.hosts:
            return _refusal(400, "this host name is not the server's; see --allow-host")
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() != f"{request.scope['scheme']}://{host.lower()}":
            return _refusal(403, "requests from other sites are refused")
        if int(request.headers.get("content-length", 0)) > limit:
            raise _too_large(limit)
        if request.scope["path"] == SIGN_IN_PATH:
            return await self._sign_in(request)

        kind, _, bearer = request.headers.get("authorization", "").partition(" ")
        if kind.lower() == "bearer" and _same(bearer.strip(), self.token):
            return None
        if not _same(request.cookies.get(_cookie(request), ""), self.session):
            if request.scope["path"].startswith("/api/"):
                return _refusal(401, "sign in, or send the token as a bearer token")
            return _sign_in_page(wrong=False)
        foreign = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if foreign or (request.method not in ("GET", "HEAD") and origin is None):
            return _refusal(403, "requests from other sites are refused")
        return None

    async def _sign_in(self, request: Request) -> Response:
        form = await request.body() if request.method == "POST" else request.scope["query_string"]
        given = parse_qs(form.decode(errors="replace")).get("token", [""])[0].strip()
        if not _same(given, self.token):
            return _sign_in_page(wrong=bool(given))
        response = RedirectResponse("/", 303)
        secure = request.scope["scheme"] == "https"
        response.set_cookie(
            _cookie(request), self.session, httponly=True, samesite="strict", secure=secure
        )
        return response


def _cookie(request: Request) -> str:
    return f"retigrade-{request.scope['server'][1]}"


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(status: int, why: str) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": why}, status, challenge)


def _sign_in_page(*, wrong: bool) -> Response:
    return render("sign_in.html", status=401, wrong=wrong)


def _too_large(limit: int) -> HTTPException:
    most = f"a photograph may have {MAX_MEGABYTES} MB" if limit > _SMALL_BODY else "it is too large"
    return HTTPException(413, most)


def _limited(receive: Receive, limit: int) -> Receive:
    """For a body that does not state its length."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise _too_large(limit)
        return message

    return counted
