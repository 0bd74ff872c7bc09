"""Application entity titles and addresses, as users give them."""

import re
from dataclasses import dataclass

from retigrade.errors import RetigradeError

OWN_TITLE = "RETIGRADE"


def checked_title(text: str) -> str:
    if not re.fullmatch(r"[ -\[\]-~]{1,16}", text.strip()):
        raise RetigradeError(f"{text!r} is no AE title: give 1 to 16 plain characters")
    return text.strip()


@dataclass(frozen=True)
class Peer:
    title: str
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Peer":
        found = re.fullmatch(r"(.+)@\[?(.+?)\]?:(\d{1,5})", text)
        if not found or not 0 < int(found[3]) < 2**16:
            raise RetigradeError(f"give the PACS as TITLE@HOST:PORT, not {text!r}")
        return cls(checked_title(found[1]), found[2], int(found[3]))
