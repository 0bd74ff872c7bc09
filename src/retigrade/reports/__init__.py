"""Findings and cases become tables, a workbook and a page."""
