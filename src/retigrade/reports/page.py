"""`report.html`, and the further pages of a large run. They need no script and no network."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined

from retigrade import __version__
from retigrade.grades import GRADE_NAMES
from retigrade.photos.discovery import natural_order
from retigrade.reports import NOTICE
from retigrade.reports.outlines import COLOURS
from retigrade.reports.pictures import Pictures
from retigrade.screening.screener import Screening
from retigrade.spool import Spool

REPORT_FILE = "report.html"
CASES_PER_PAGE = 200
_NAMES_PER_PAGE = 5000
_NEAR = 10  # pages on either side, to which a page links

TEMPLATES = Environment(
    loader=PackageLoader("retigrade.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(notice=NOTICE, version=__version__, grade_names=GRADE_NAMES)

Item = TypeVar("Item")


@dataclass(frozen=True)
class _Entry:
    """A case, as the index lists it."""

    patient: str
    visit: str
    decision: str
    recall: str
    link: str


def write_page(
    screening: Screening, pictures: Callable[[str], Pictures | None], outlined_by: str, folder: Path
) -> None:
    decisions = Counter[str](case.decision for case in screening.cases)
    last_page = math.ceil(decisions.total() / CASES_PER_PAGE)
    first_links: dict[str, str] = {}
    for rank, case in enumerate(screening.cases, start=1):
        first_links.setdefault(case.decision, _link(rank))
    shared = {
        "screening": screening,
        "made": datetime.now().strftime("%Y-%m-%d %H:%M"),
        "decisions": decisions,
        "first_links": first_links,
        "statuses": Counter(finding.status for finding in screening.findings),
        "index_file": _index_file(1),
        "outlined_by": outlined_by,
        "colours": COLOURS,
    }

    def write(template: str, number: int, file: str, **values: object) -> None:
        near = {1, last_page, *range(max(number - _NEAR, 1), min(number + _NEAR, last_page) + 1)}
        page_files = {other: _page_file(other) for other in sorted(near)}
        html = TEMPLATES.get_template(template).render(
            shared, file=file, page_files=page_files, **values
        )
        (folder / file).write_text(html, "utf-8")

    for number, ranked in _pages(enumerate(screening.cases, start=1), CASES_PER_PAGE):
        paths = (finding.path for _, case in ranked for finding in case.findings)
        shown = {path: found for path in paths if (found := pictures(path))}
        write("cases.html", number, _page_file(number), ranked=ranked, pictures=shown)
    if last_page > 1:
        entries = (
            _Entry(case.patient, case.visit, case.decision, case.recall, _link(rank))
            for rank, case in enumerate(screening.cases, start=1)
        )
        by_name = Spool(entries, key=lambda entry: (natural_order(entry.patient),))
        parts = {_index_file(n): part[0].patient for n, part in _pages(by_name, _NAMES_PER_PAGE)}
        for number, part in _pages(by_name, _NAMES_PER_PAGE):
            write("index.html", 1, _index_file(number), entries=part, parts=parts)


def _pages(items: Iterable[Item], size: int) -> Iterator[tuple[int, list[Item]]]:
    rest = iter(items)
    return enumerate(iter(lambda: list(islice(rest, size)), []), start=1)


def _link(rank: int) -> str:
    return f"{_page_file((rank - 1) // CASES_PER_PAGE + 1)}#case-{rank}"


def _page_file(number: int) -> str:
    return REPORT_FILE if number == 1 else f"report-{number}.html"


def _index_file(number: int) -> str:
    return "report-index.html" if number == 1 else f"report-index-{number}.html"
