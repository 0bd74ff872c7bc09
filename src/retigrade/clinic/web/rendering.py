"""The pages' templates."""

import re

from jinja2 import PackageLoader
from starlette.responses import HTMLResponse

from retigrade.reports.page import TEMPLATES

_PAGES = TEMPLATES.overlay(loader=PackageLoader("retigrade.clinic.web"))


def _short_visit(visit: str) -> str:
    """A study's UID is long, and only its end tells two apart."""
    return re.sub(r"\d[\d.]{14,}([\d.]{6})$", r"…\1", visit)


def render(template: str, status: int = 200, **values: object) -> HTMLResponse:
    page = _PAGES.get_template(template).render(values, short_visit=_short_visit)
    return HTMLResponse(page, status)
