"""The application, with its guard outermost."""

from collections.abc import Collection
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.formparsers import MultiPartParser
from starlette.responses import JSONResponse, Response
from starlette.staticfiles import StaticFiles

from retigrade import __version__
from retigrade.clinic.clinic import Clinic
from retigrade.clinic.errors import ConflictError, NotFoundError, StorageError, log
from retigrade.clinic.intake import MAX_MEGABYTES
from retigrade.clinic.web import api, pages
from retigrade.clinic.web.guard import Guard
from retigrade.clinic.web.rendering import render
from retigrade.errors import RetigradeError
from retigrade.reports import NOTICE

_STATUSES = {NotFoundError: 404, ConflictError: 409, StorageError: 507}


def create_app(clinic: Clinic, token: str, hosts: Collection[str]) -> Guard:
    # An upload stays in memory, so that no photograph passes through a temporary folder.
    MultiPartParser.spool_max_size = 2 * MAX_MEGABYTES * 1_000_000
    app = FastAPI(
        title="retigrade",
        version=__version__,
        description=NOTICE,
        docs_url=None,  # both of FastAPI's viewers load their scripts from elsewhere
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.clinic = clinic
    app.include_router(api.router)
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.add_exception_handler(RetigradeError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    return Guard(app, token, hosts)


def _explain(request: Request, error: Exception) -> Response:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 422)
    why = str(error)
    if isinstance(error, RequestValidationError):
        why = "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
    if isinstance(error, StorageError):
        log.error("A request was refused: %s", error)
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": why}, status)
    return render("problem.html", status, why=why)
