"""What the page, the API and the DICOM node share."""

import threading
from dataclasses import dataclass, field

from sqlalchemy import select

from retigrade.clinic.outcome import decide_again, get_case
from retigrade.clinic.store import CaseRow, Store
from retigrade.parallel import usable_cores
from retigrade.screening.policy import Policy
from retigrade.screening.screener import Screener

_CASES_AT_ONCE = 500


@dataclass(frozen=True)
class Clinic:
    store: Store
    screener: Screener
    has_pacs: bool = False
    received: threading.Event = field(default_factory=threading.Event)
    """Set when a photograph awaits its outlines."""
    signed: threading.Event = field(default_factory=threading.Event)
    """Set when a case awaits the PACS."""
    graders: threading.Semaphore = field(
        default_factory=lambda: threading.Semaphore(usable_cores())
    )
    """Keeps a crowd of senders from each holding a decoded photograph in memory."""

    @property
    def policy(self) -> Policy:
        return self.screener.policy

    def apply_policy(self) -> None:
        """Unsigned cases follow the policy now in force. Signed ones stay as they were signed."""
        outdated = (~CaseRow.signed, CaseRow.policy_checksum != self.policy.checksum)
        with self.store.reading() as session:
            ids = session.scalars(select(CaseRow.id).where(*outdated)).all()
        for first in range(0, len(ids), _CASES_AT_ONCE):
            with self.store.writing() as session:
                for case_id in ids[first : first + _CASES_AT_ONCE]:
                    decide_again(session, get_case(session, case_id), self.policy)
