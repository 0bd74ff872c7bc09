"""A case as DICOM objects, in new series of the study that its photographs came from."""

from retigrade.reports.dicom.encapsulated_pdf import encapsulated_pdf
from retigrade.reports.dicom.structured_report import structured_report
from retigrade.reports.dicom.study import to_file

__all__ = ["encapsulated_pdf", "structured_report", "to_file"]
