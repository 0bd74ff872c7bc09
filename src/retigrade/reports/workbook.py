"""`results.xlsx`, in which text stays text: patient 007 is not the number 7."""

import io
import tempfile
from pathlib import Path

from retigrade.reports import NOTICE
from retigrade.reports.columns import tables
from retigrade.screening.screener import Screening

WORKBOOK_FILE = "results.xlsx"
_WIDTHS = {"path": 40, "patient": 20, "visit": 20, "reason": 70, "recall": 16, "model": 18}


def write_workbook(screening: Screening, folder: Path) -> None:
    from xlsxwriter import Workbook

    options = {"strings_to_formulas": False, "strings_to_urls": False, "constant_memory": True}
    packed = io.BytesIO()  # so that a full disk is an OSError of ours, and no half-closed archive
    with (
        tempfile.TemporaryDirectory(dir=folder) as rows_folder,
        Workbook(packed, {**options, "tmpdir": rows_folder}) as workbook,
    ):
        bold, text = workbook.add_format({"bold": True}), workbook.add_format({"num_format": "@"})
        for name, header, rows in tables(screening):
            sheet = workbook.add_worksheet(name)
            sheet.write_row(0, 0, header, bold)
            sheet.freeze_panes(1, 0)
            for place, column in enumerate(header):
                sheet.set_column(place, place, _WIDTHS.get(column, 13))
            number = 0
            for number, row in enumerate(rows, start=1):
                for place, cell in enumerate(row):
                    if isinstance(cell, str) and cell:
                        sheet.write_string(number, place, cell, text)
                    else:
                        sheet.write(number, place, cell)
            sheet.autofilter(0, 0, number, len(header) - 1)
        about = [
            f"Model: {screening.model}",
            f"Policy: {screening.policy}",
            NOTICE,
            screening.borrowed,
        ]
        workbook.add_worksheet("about").write_column(0, 0, about)
    (folder / WORKBOOK_FILE).write_bytes(packed.getbuffer())
