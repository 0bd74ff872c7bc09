"""A photograph arrives. It is graded, filed and on the disk before anyone is told so."""

import io
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path, PureWindowsPath

from PIL import Image
from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from retigrade.clinic.clinic import Clinic
from retigrade.clinic.errors import ConflictError
from retigrade.clinic.outcome import by_model, case_for, record_change
from retigrade.clinic.store import PhotoRow
from retigrade.errors import RetigradeError, UnreadableError
from retigrade.models.manifest import checksum
from retigrade.photos.crop import crops_of
from retigrade.photos.decode import is_dicom, read_identity
from retigrade.photos.identity import Identity, identity_from_name
from retigrade.photos.likeness import same_photograph
from retigrade.photos.photograph import FORMATS
from retigrade.reports.pictures import save_pictures
from retigrade.screening.finding import Finding
from retigrade.screening.roster import settle_identity
from retigrade.tables import tidy

MAX_MEGABYTES = 100
MAX_PHOTOGRAPHS_A_CASE = 200

_ANSWER = (
    *("status", "reason", "grade", "score", "p_referable", "p_dme", "p_other"),
    *("quality", "refer", "dme"),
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
        if given.patient and tags.patient and given.patient.casefold() != tags.patient.casefold():
            raise ConflictError(f"its DICOM tags say patient {tags.patient}, not {given.patient}")
        with clinic.graders:
            seen = clinic.screener.examine(crops_of(path))
        if seen.finding.status == "unreadable" and not tags.study:
            raise UnreadableError(seen.finding.reason)
        named = identity_from_name(Path(name).stem)
        found = settle_identity(seen.finding, (given,), tags, named)
        pictures = save_pictures(path.parent, digest, seen.crop) if seen.crop else None

        with store.writing() as session:
            if earlier := _earlier_copy(session, found, digest, tags.instance):
                return Receipt(earlier.id, repeated=True)
            case = case_for(session, found.patient, _visit(found, bool(given.visit or tags.study)))
            if len(case.photos) >= MAX_PHOTOGRAPHS_A_CASE:
                raise RetigradeError(f"a case takes {MAX_PHOTOGRAPHS_A_CASE} photographs at most")
            photo = PhotoRow(
                checksum=digest,
                suffix=suffix,
                name=name,
                instance_uid=tags.instance,
                eye=found.eye,
                eye_disputed=found.eye_disputed,
                first_filed=_filing(found),
                model=clinic.screener.grader.manifest.title,
                answer={key: getattr(found, key) for key in _ANSWER},
                signature=None if found.signature is None else found.signature.tobytes(),
                pictures=pictures and asdict(pictures),
                awaits_outlines=pictures is not None,
            )
            case.photos.append(photo)
            session.flush()
            answer = (
                found.status.replace("_", " ") if found.grade is None else f"grade {found.grade}"
            )
            record_change(session, case, f"Received {name}; model: {answer}", sender, clinic.policy)
            receipt = Receipt(photo.id, repeated=False)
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


def _filing(finding: Finding) -> list[str]:
    return [finding.patient.casefold(), finding.eye or ""]


def _earlier_copy(session: Session, new: Finding, digest: str, instance: str) -> PhotoRow | None:
    """The same file for another patient or eye is no repeat: it is filed, and casts a doubt."""
    alike = [PhotoRow.checksum == digest, *[PhotoRow.instance_uid == instance] * bool(instance)]
    for photo in session.scalars(select(PhotoRow).where(or_(*alike))):
        old = by_model(photo)
        # A camera may send an instance again in another encoding, or reuse its UID by mistake.
        same = photo.checksum == digest or (
            old.signature is not None
            and new.signature is not None
            and same_photograph(old.signature, new.signature)
        )
        filed = (photo.first_filed, [photo.case.patient_key or "", photo.eye or ""])
        agrees = any(
            all(said in ("", known) for said, known in zip(_filing(new), filing, strict=True))
            for filing in filed
        )
        if same and agrees:
            return photo
    return None
