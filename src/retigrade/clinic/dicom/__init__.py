"""The DICOM node: photographs in from cameras, and signed results out to a PACS."""
