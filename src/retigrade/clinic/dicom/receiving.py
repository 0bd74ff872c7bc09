"""Answer C-ECHO and C-STORE from the listed senders."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from pydicom import Dataset, uid
from pynetdicom import AE, evt
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from retigrade.clinic.clinic import Clinic
from retigrade.clinic.dicom.titles import OWN_TITLE, checked_title
from retigrade.clinic.errors import StorageError, log, log_failure
from retigrade.clinic.intake import MAX_MEGABYTES, receive
from retigrade.errors import RetigradeError
from retigrade.photos.dicom import PHOTOGRAPH_CLASSES
from retigrade.photos.identity import Identity

_STORED, _OUT_OF_RESOURCES, _NOT_UNDERSTOOD = 0x0000, 0xA700, 0xC000
_MOST_SENDERS_AT_ONCE = 32
# Lossless first: a camera that offers a choice is never asked to compress.
_SYNTAXES = [
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLossless,
    uid.JPEG2000Lossless,
    uid.JPEGLSLossless,
    uid.JPEGBaseline8Bit,
    uid.JPEG2000,
]


@contextmanager
def listening(clinic: Clinic, host: str, port: int, senders: Sequence[str]) -> Iterator[int]:
    """Gives the port."""
    assert senders  # to pynetdicom, an empty list means anyone
    node = AE(OWN_TITLE)
    node.require_calling_aet = [checked_title(sender) for sender in senders]
    node.require_called_aet = True
    node.maximum_associations = _MOST_SENDERS_AT_ONCE
    node.maximum_pdu_size = 2**20
    node.add_supported_context(Verification)
    for kind in PHOTOGRAPH_CLASSES:
        node.add_supported_context(kind, _SYNTAXES)
    handlers: list[evt.EventHandlerType] = [
        (evt.EVT_C_STORE, _store, [clinic]),
        (evt.EVT_REJECTED, _rejected),
    ]
    try:
        server = node.start_server((host, port), block=False, evt_handlers=handlers)
    except OSError as error:
        raise RetigradeError(
            f"cannot listen for DICOM on {host}:{port}: {error.strerror}"
        ) from error
    assert server is not None
    try:
        yield server.server_address[1]
    finally:
        node.shutdown()


def _store(event: evt.Event, clinic: Clinic) -> Dataset:
    """Success is answered only once the photograph and its grade are on the disk."""
    content, sender = event.encoded_dataset(), event.assoc.requestor.ae_title
    if len(content) > MAX_MEGABYTES * 1_000_000:
        return _status(_OUT_OF_RESOURCES, f"larger than {MAX_MEGABYTES} MB")
    try:
        receive(clinic, content, f"{sender} at {datetime.now():%H.%M.%S}", Identity(), sender)
    except StorageError as error:
        log.error("A photograph from %s was refused: %s", sender, error)
        return _status(_OUT_OF_RESOURCES, "the store cannot be written to")
    except RetigradeError as error:
        return _status(_NOT_UNDERSTOOD, str(error))
    except Exception as error:
        log_failure("Receiving by DICOM", error)
        return _status(_NOT_UNDERSTOOD, "it could not be filed")
    return _status(_STORED)


def _status(code: int, why: str = "") -> Dataset:
    status = Dataset()
    status.Status = code
    if why:
        status.ErrorComment = why[:64]
    return status


def _rejected(event: evt.Event) -> None:
    request = event.assoc.requestor.primitive
    titles = (getattr(request, f"{side}_ae_title", "") for side in ("calling", "called"))
    log.warning("Refused a DICOM sender titled %r, which called %r.", *titles)
