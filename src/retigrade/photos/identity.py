"""Whose eye a photograph shows, as far as one source plainly says. Nothing is guessed."""

import re
from dataclasses import dataclass
from typing import Literal

Eye = Literal["left", "right"]

EYES: tuple[Eye, Eye] = ("left", "right")
EYE_WORDS: dict[str, Eye] = {
    **dict.fromkeys(("left", "lefteye", "os", "oi", "og", "le", "l"), EYES[0]),
    **dict.fromkeys(("right", "righteye", "od", "re", "r"), EYES[1]),
}

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_DATE = re.compile(
    rf"""(?<!\d)
    (?P<day> {_YEAR}{_MONTH}{_DAY} | (?:{_DAY}{_MONTH}|{_MONTH}{_DAY}){_YEAR}
        | {_YEAR}(?P<a>[-_. ])[0-3]?\d(?P=a)[0-3]?\d
        | [0-3]?\d(?P<b>[-_. ])[0-3]?\d(?P=b){_YEAR}
        | [0-3]\d(?P<c>[-.])[0-3]\d(?P=c)\d\d
        | [0-3]?\d[-_. ]?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-_. ]?{_YEAR} )
    (?: (?:[-_. T]|[ ]at[ ])? [0-2]\d (?P<d>[-_.:]?) [0-5]\d (?:(?P=d)[0-5]\d\d{{0,3}})? )?  # time
    (?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_CAMERA_PREFIX = re.compile(
    r"(img?|image|dsc[a-z]?|dcim|pxl|pic|picture|photo|foto|capture|scan|screenshot|snapshot"
    r"|frame|untitled)(?![a-z])",
    re.IGNORECASE,
)
_EYE_IN_NAME = re.compile(
    rf"(?<![^\W_])(?P<eye>{'|'.join(EYE_WORDS)})\d{{0,2}}(?![^\W_])", re.IGNORECASE
)
_SEPARATORS = " _-."


@dataclass(frozen=True)
class Identity:
    """One source's word on a photograph. What it does not say is empty."""

    patient: str = ""
    eyes: frozenset[Eye] = frozenset()
    """Both, where the source contradicts itself."""
    visit: str = ""
    day: str = ""
    study: str = ""
    instance: str = ""


def written_day(text: str) -> str:
    """One spelling for a day that begins with its year, whatever separates its parts."""
    found = re.match(r"(\d{4})\D?(\d\d)\D?(\d\d)", text)
    return "-".join(found.groups()) if found and re.match(_YEAR, text) else text.strip("\0 :")


def identity_from_name(stem: str) -> Identity:
    """Read `17_left`, `P17_OD_2` or `265_r1`: an id with a digit in it, and then an eye."""
    date = _DATE.search(stem)
    day = written_day(date["day"]) if date else ""
    undated = _DATE.sub("_", stem)
    mentions = list(_EYE_IN_NAME.finditer(undated))
    if not mentions:
        return Identity(day=day)
    patient = undated[: mentions[0].start()].strip(_SEPARATORS)
    if not re.search(r"\d", patient) or _CAMERA_PREFIX.match(patient):
        patient = ""
        # With no id before it, a lone letter could stand for anything.
        mentions = [m for m in mentions if m["eye"].lower() not in ("l", "r", "le", "re")]
    return Identity(patient, frozenset(EYE_WORDS[m["eye"].lower()] for m in mentions), day=day)
