"""A case on one A4 page."""

import io
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import PIL.Image
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import (
    Flowable,
    Image,
    KeepInFrame,
    Paragraph,
    SimpleDocTemplate,
    Spacer,
    Table,
)

from retigrade import __version__
from retigrade.photos.identity import Eye
from retigrade.reports import NOTICE
from retigrade.reports.case_report import CaseReport, Photo, eye_in_words

_TONES = {"refer": "#b3261e", "retake": "#9a5b00", "incomplete": "#55607a", "routine": "#1b6e4a"}
_INK, _QUIET = "#1c2430", "#5d6877"
_MARGIN = 16 * mm
_WIDTH = A4[0] - 2 * _MARGIN - 12  # less the frame's own padding
_GAP = 6 * mm
_MOST_PICTURES = 4  # of an eye, the worst first
_PICTURE_PIXELS = 800


def to_pdf(report: CaseReport) -> bytes:
    case = report.case
    story: list[Flowable] = [
        _text("Diabetic retinopathy screening", 17, bold=True),
        _text(
            f"Patient {case.patient}" if report.identified else f"No patient: {case.patient}", 13
        ),
        _text(f"Visit {case.visit}" if case.visit else "", colour=_QUIET),
        Spacer(0, 3 * mm),
        _verdict(report),
        Spacer(0, 3 * mm),
        _side_by_side([_eye(report, "right"), _eye(report, "left")], _WIDTH),
    ]
    if case.of_eye(None):
        story.append(_side_by_side([_eye(report, None), []], _WIDTH))
    if report.note:
        story += [_text("Grader's note", bold=True), _text(report.note)]
    when = f"{report.issued:%Y-%m-%d %H:%M}"
    status = f"Signed by {report.signed_by}" if report.signed_by else "Preliminary: not signed"
    story += [
        Spacer(0, 4 * mm),
        _text("The case has been changed since it was first signed." * report.amends),
        _text(f"{status}, {when}", 11, bold=True),
        _text(f"retigrade {__version__} · Model {report.model} · {report.policy}", 8, _QUIET),
        _text(NOTICE, 8, _QUIET),
    ]
    file = io.BytesIO()
    margins: dict[str, Any] = {
        f"{side}Margin": _MARGIN for side in ("left", "right", "top", "bottom")
    }
    page = SimpleDocTemplate(
        file, pagesize=A4, title="Diabetic retinopathy screening", invariant=True, **margins
    )
    page.build([KeepInFrame(0, 0, story, mode="shrink", fakeWidth=False)])
    return file.getvalue()


def _verdict(report: CaseReport) -> Table:
    case, tone = report.case, _TONES[report.case.decision]
    heading = " · ".join(filter(None, (case.decision.capitalize(), case.recall)))
    notes = [_text(f"• {note[0].upper()}{note[1:]}") for note in case.notes]
    return Table(
        [[[_text(heading, 15, tone, bold=True), *notes]]],
        [_WIDTH],
        style=[
            ("BACKGROUND", (0, 0), (-1, -1), "#f5f6f8"),
            ("LINEBEFORE", (0, 0), (-1, -1), 4, tone),
            *((f"{side}PADDING", (0, 0), (-1, -1), 9) for side in ("LEFT", "TOP", "BOTTOM")),
        ],
    )


def _eye(report: CaseReport, eye: Eye | None) -> list[Flowable]:
    photos = [photo for photo in report.photos if photo.finding.eye == eye]
    photos.sort(key=lambda photo: (photo.finding.grade is None, -(photo.finding.grade or 0)))
    shown, width = photos[:_MOST_PICTURES], (_WIDTH - _GAP) / 2 - _GAP / 2
    parts: list[Flowable] = [
        _text(f"{(eye or 'unknown').capitalize()} eye", 11, bold=True),
        _text(eye_in_words(report.case, eye), 11),
        Spacer(0, 1.5 * mm),
    ]
    if len(shown) == 1:
        return parts + _photo(shown[0], width)
    for first in range(0, len(shown), 2):
        pair = [_photo(photo, (width - _GAP) / 2) for photo in shown[first : first + 2]]
        parts.append(_side_by_side([*pair, []][:2], width))
    if more := len(photos) - len(shown):
        parts.append(_text(f"and {more} more", 8, _QUIET))
    return parts


def _photo(photo: Photo, side: float) -> list[Flowable]:
    def grade(value: int | None) -> str:
        return "not graded" if value is None else f"grade {value}"

    own, models = photo.finding.grade, photo.by_model.grade
    heading = grade(own).capitalize() + (f" (model: {grade(models)})" if own != models else "")
    lines = (photo.finding.reason, photo.lesions and f"Outlined by the model: {photo.lesions}")
    return [
        *([_picture(photo.picture, side), Spacer(0, mm)] if photo.picture else []),
        _text(heading, 8, bold=True),
        *(_text(line, 8) for line in lines if line),
        _text(photo.finding.path, 7, _QUIET),
    ]


def _picture(path: Path, side: float) -> Image:
    file = io.BytesIO()
    with PIL.Image.open(path) as picture:
        picture.thumbnail((_PICTURE_PIXELS, _PICTURE_PIXELS))
        picture.save(file, "JPEG", quality=88)
    return Image(io.BytesIO(file.getvalue()), side, side, hAlign="LEFT")


def _side_by_side(cells: list[list[Flowable]], width: float) -> Table:
    everywhere = (0, 0), (-1, -1)
    return Table(
        [[cell or "" for cell in cells]],
        [width / 2] * 2,
        style=[
            ("VALIGN", *everywhere, "TOP"),
            ("LEFTPADDING", *everywhere, 0),
            ("TOPPADDING", *everywhere, 0),
            ("RIGHTPADDING", *everywhere, _GAP / 2),
        ],
    )


def _text(text: str, size: float = 9.5, colour: str = _INK, *, bold: bool = False) -> Paragraph:
    """A letter that the font lacks is spelled out: as an empty box, two ids could look alike."""
    font = _font("DejaVuSans-Bold" if bold else "DejaVuSans")
    known = font.face.charToGlyph
    shown = "".join(c if ord(c) in known or c.isspace() else f"[U+{ord(c):04X}]" for c in text)
    style = ParagraphStyle(
        "text",
        fontName=font.fontName,
        fontSize=size,
        leading=1.35 * size,
        textColor=HexColor(colour),
    )
    return Paragraph(escape(shown), style)


@cache
def _font(name: str) -> TTFont:
    """Matplotlib's, which covers far more alphabets than PDF's own."""
    font = TTFont(name, str(files("matplotlib") / "mpl-data" / "fonts" / "ttf" / f"{name}.ttf"))
    pdfmetrics.registerFont(font)
    return font
