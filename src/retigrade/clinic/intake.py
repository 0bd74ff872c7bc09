"""A photograph arrives. It is graded, filed and on the disk before anyone is told so."""

import io
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path, PureWindowsPath

from PIL import Image

from retigrade.clinic.clinic import Clinic
from retigrade.clinic.errors import ConflictError
from retigrade.clinic.outcome import case_for, copies_of, record_change, require_room
from retigrade.clinic.refiling import refile_photo
from retigrade.clinic.requests import Filing
from retigrade.clinic.store import PhotoRow
from retigrade.errors import UnreadableError
from retigrade.models.manifest import checksum
from retigrade.photos.crop import crops_of
from retigrade.photos.decode import is_dicom, read_identity
from retigrade.photos.identity import Identity, identity_from_name
from retigrade.photos.photograph import FORMATS
from retigrade.reports.pictures import draw_photograph
from retigrade.screening.finding import Finding
from retigrade.screening.roster import settle_identity
from retigrade.tables import tidy

MAX_MEGABYTES = 100

_ANSWER = (
    *("status", "reason", "grade", "score", "p_referable", "p_dme", "p_other"),
    *("quality", "refer", "dme", "other"),
)
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Receipt:
    photo_id: int
    repeated: bool
    """Whether it had been received before."""


def receive(
    clinic: Clinic, content: bytes, name: str, given: Identity, sender: str = ""
) -> Receipt:
    """`given` is what the sender says of it. A file that is no picture at all is refused."""
    name = tidy(PureWindowsPath(name).name)[-_LONGEST_NAME:] or "photograph"
    digest, suffix, store = checksum(content), _suffix(content), clinic.store
    with store.adding(content, digest, suffix) as path:
        tags = read_identity(path)
        tags = replace(tags, patient=tidy(tags.patient))
        if given.patient and tags.patient and given.patient.casefold() != tags.patient.casefold():
            raise ConflictError(f"its DICOM tags say patient {tags.patient}, not {given.patient}")
        with clinic.graders:
            seen = clinic.screener.examine(crops_of(path))
        if seen.finding.status == "unreadable" and not tags.study:
            raise UnreadableError(seen.finding.reason)
        # What comes over DICOM is named after its sender, which says nothing of the patient.
        named = Identity() if sender else identity_from_name(Path(name).stem)
        found = settle_identity(seen.finding, (given,), tags, named)
        visit = _visit(found, bool(given.visit or tags.study))
        pictures = draw_photograph(digest, seen.crop).save(path.parent) if seen.crop else None
        photo = PhotoRow(
            checksum=digest,
            suffix=suffix,
            name=name,
            instance_uid=tags.instance,
            eye=found.eye,
            eye_disputed=found.eye_disputed,
            first_filed=[found.patient.casefold(), found.eye or ""],
            model=clinic.screener.grader.manifest.title,
            answer={key: getattr(found, key) for key in _ANSWER},
            signature=found.signature,
            pictures=pictures and asdict(pictures),
            awaits_outlines=pictures is not None,
        )
        with store.writing() as session:
            if earlier := next(
                (old for old in copies_of(session, photo) if _agrees(old, photo)), None
            ):
                receipt, completed = (
                    Receipt(earlier.id, repeated=True),
                    _completed(earlier, found, visit),
                )
            else:
                case = case_for(session, found.patient, visit)
                require_room(case)
                case.photos.append(photo)
                session.flush()
                answer = (
                    found.status.replace("_", " ")
                    if found.grade is None
                    else f"grade {found.grade}"
                )
                record_change(
                    session, case, f"Received {name}; model: {answer}", sender, clinic.policy
                )
                receipt, completed = Receipt(photo.id, repeated=False), None
    if completed:
        refile_photo(clinic, receipt.photo_id, completed)
    clinic.received.set()
    return receipt


def _visit(found: Finding, is_named: bool) -> str:
    """A camera whose clock has stopped must not join this year's photographs to last year's."""
    today = date.today().isoformat()
    if is_named or found.visit == today:
        return found.visit
    return f"{found.visit}, received {today}" if found.visit else today


def _suffix(content: bytes) -> str:
    if is_dicom(content):
        return ".dcm"
    try:
        return f".{Image.open(io.BytesIO(content), formats=FORMATS).format}".lower()
    except Exception:  # grading it will say what is wrong
        return ""


def _agrees(earlier: PhotoRow, new: PhotoRow) -> bool:
    """The same photograph for another patient or eye is no repeat: it is filed, with a doubt."""
    now = [earlier.case.patient_key or "", earlier.eye or ""]
    return all(
        not said or not current or said in (first, current)
        for said, first, current in zip(new.first_filed, earlier.first_filed, now, strict=True)
    )


def _completed(earlier: PhotoRow, new: Finding, visit: str) -> Filing | None:
    """Where to file it, if the repeat says what was not known the first time."""
    case = earlier.case
    patient, eye = case.patient or new.patient, earlier.eye or new.eye
    if not patient or (patient, eye) == (case.patient, earlier.eye):
        return None
    return Filing.model_construct(patient=patient, eye=eye, visit="" if case.patient else visit)
