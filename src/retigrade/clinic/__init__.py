"""The clinic's page, API, store and DICOM node."""
