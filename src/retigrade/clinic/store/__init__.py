"""A folder that holds the cases in SQLite, and each photograph as it was received."""

from retigrade.clinic.store.schema import CaseRow, EventRow, PhotoRow
from retigrade.clinic.store.store import Store

__all__ = ["CaseRow", "EventRow", "PhotoRow", "Store"]
