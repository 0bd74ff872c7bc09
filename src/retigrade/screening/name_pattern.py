"""A user's own rule for reading identity from a photograph's path."""

import re

from retigrade.errors import RetigradeError
from retigrade.photos.identity import EYE_WORDS, Identity

_FIELDS = {
    "{patient}": r"(?P<patient>[^/]+?)",
    "{visit}": r"(?P<visit>[^/]+?)",
    "{eye}": f"(?P<eye>{'|'.join(EYE_WORDS)})",
    "*": r"[^/]*?",
}


class NamePattern:
    """A template such as `{patient}/{visit}/{eye}_*`, or a regular expression with such groups."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        try:
            self._regex = re.compile(pattern if "(?P<" in pattern else _to_regex(pattern), re.I)
        except re.error as error:
            raise RetigradeError(f"the name pattern {pattern!r} is not valid: {error}") from error
        groups = set(self._regex.groupindex)
        if "patient" not in groups or not groups <= {"patient", "eye", "visit"}:
            raise RetigradeError(
                f"the name pattern {pattern!r} needs {{patient}}; {{eye}} and {{visit}} may join it"
            )

    def read(self, name: str) -> tuple[Identity, str] | None:
        """The identity in a relative path, and the folder above the part that matched."""
        parts = name.split("/")
        for depth in reversed(range(len(parts))):
            tail = "/".join(parts[depth:])
            match = self._regex.search(tail) or self._regex.search(tail.rpartition(".")[0])
            if match:
                fields = match.groupdict("")
                eye = EYE_WORDS.get(fields.get("eye", "").lower())
                eyes = frozenset([eye] if eye else [])
                identity = Identity(fields["patient"].strip(), eyes, fields.get("visit", ""))
                return identity, "/".join(parts[:depth])
        return None


def _to_regex(template: str) -> str:
    parts = re.split(r"(\{\w*\}|\*)", template.replace("\\", "/"))
    for field in parts[1::2]:
        if field not in _FIELDS:
            raise re.error(f"{field} is not one of {', '.join(_FIELDS)}")
    body = "".join(_FIELDS.get(part) or re.escape(part) for part in parts)
    return rf"^{body}(?:\.(?:jpe?g|png|tiff?|bmp|ppm|webp|dcm))?$"
