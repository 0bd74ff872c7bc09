"""`report.html`, and the further pages of a large run. They need no script and no network."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from retigrade import __version__
from retigrade.grades import GRADE_NAMES
from retigrade.photos.discovery import natural_order
from retigrade.reports import NOTICE
from retigrade.reports.outlines import COLOURS
from retigrade.reports.pictures import Pictures
from retigrade.screening.cases import DECISIONS, Case
from retigrade.screening.screener import Screening

REPORT_FILE = "report.html"
CASES_PER_PAGE = 200
_INDEX_FILE = "report-index.html"

TEMPLATES = Environment(
    loader=PackageLoader("retigrade.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(notice=NOTICE, version=__version__, grade_names=GRADE_NAMES)


@dataclass(frozen=True)
class _Entry:
    rank: int
    case: Case

    @property
    def page(self) -> str:
        return _page_file((self.rank - 1) // CASES_PER_PAGE + 1)

    @property
    def link(self) -> str:
        return f"{self.page}#case-{self.rank}"


def write_page(
    screening: Screening, pictures: Mapping[str, Pictures], outlined_by: str, folder: Path
) -> None:
    entries = [_Entry(rank, case) for rank, case in enumerate(screening.cases, start=1)]
    pages = [entries[at : at + CASES_PER_PAGE] for at in range(0, len(entries), CASES_PER_PAGE)]
    shared = {
        "screening": screening,
        "made": datetime.now().strftime("%Y-%m-%d %H:%M"),
        "decisions": {d: [e for e in entries if e.case.decision == d] for d in DECISIONS},
        "statuses": Counter(finding.status for finding in screening.findings),
        "page_files": [page[0].page for page in pages],
        "index_file": _INDEX_FILE,
        "pictures": pictures,
        "outlined_by": outlined_by,
        "colours": COLOURS,
        "has_outlines": any(shown.lesions is not None for shown in pictures.values()),
        "has_heat_maps": any(shown.heat_map for shown in pictures.values()),
    }
    for page in pages:
        html = TEMPLATES.get_template("cases.html").render(shared, entries=page, file=page[0].page)
        (folder / page[0].page).write_text(html, "utf-8")
    if len(pages) > 1:
        by_name = sorted(entries, key=lambda entry: natural_order(entry.case.patient))
        html = TEMPLATES.get_template("index.html").render(
            shared, entries=by_name, file=_INDEX_FILE
        )
        (folder / _INDEX_FILE).write_text(html, "utf-8")


def _page_file(number: int) -> str:
    return REPORT_FILE if number == 1 else f"report-{number}.html"
