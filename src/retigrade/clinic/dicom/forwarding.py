"""Send each signed case's report and PDF to a PACS, and keep trying while it is down."""

from collections.abc import Sequence

from pydicom import Dataset, uid
from pynetdicom import AE
from pynetdicom.association import Association
from sqlalchemy import select

from retigrade.clinic.clinic import Clinic
from retigrade.clinic.dicom.titles import OWN_TITLE, Peer
from retigrade.clinic.errors import log, log_failure
from retigrade.clinic.store import CaseRow, EventRow
from retigrade.clinic.views import case_report
from retigrade.reports.dicom import encapsulated_pdf, structured_report
from retigrade.reports.pdf import to_pdf

_FIRST_REST, _LONGEST_REST = 1.0, 30.0  # seconds
_TIMEOUT = 20


class Forwarder:
    def __init__(self, clinic: Clinic, pacs: Peer) -> None:
        self.clinic, self.pacs = clinic, pacs
        self._rest = _FIRST_REST
        self._node = AE(OWN_TITLE)
        self._node.connection_timeout = self._node.acse_timeout = _TIMEOUT
        for kind in (uid.ComprehensiveSRStorage, uid.EncapsulatedPDFStorage):
            self._node.add_requested_context(
                kind, [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
            )

    def step(self) -> float | None:
        with self.clinic.store.reading() as session:
            waiting = session.scalars(select(CaseRow.id).where(CaseRow.pacs == "waiting")).all()
        if not waiting or self._send_all(waiting):
            self._rest = _FIRST_REST
            return None
        if self._rest == _FIRST_REST:
            log.warning("The PACS has not taken every signed case. Sending goes on until it does.")
        rest, self._rest = self._rest, min(2 * self._rest, _LONGEST_REST)
        return rest

    def _send_all(self, case_ids: Sequence[int]) -> bool:
        """A case that the PACS refuses does not hold up the others."""
        try:
            link = self._node.associate(self.pacs.host, self.pacs.port, ae_title=self.pacs.title)
        except OSError:
            return False
        try:
            sent = [link.is_established and self._send(link, case_id) for case_id in case_ids]
        finally:
            link.release()
        return all(sent)

    def _send(self, link: Association, case_id: int) -> bool:
        store = self.clinic.store
        with store.reading() as session:
            row = session.get(CaseRow, case_id)
            if row is None or row.pacs != "waiting":
                return True
            report = case_report(row, store)
        try:
            documents = structured_report(report), encapsulated_pdf(report, to_pdf(report))
            if not all(_stored(link.send_c_store(document)) for document in documents):
                return False
        except Exception as error:
            log_failure(f"Sending case {case_id}", error)
            return False
        with store.writing() as session:
            if (row := session.get(CaseRow, case_id)) and row.version == report.version:
                row.pacs = "sent"
                session.add(EventRow(case_id=case_id, by="", what=f"Sent to {self.pacs.title}"))
        return True


def _stored(answer: Dataset) -> bool:
    """Success, or a warning, after which the object is stored all the same."""
    status = answer.get("Status")
    return status is not None and (status == 0 or status >> 12 == 0xB)
