"""Findings and cases become tables, a workbook and a page."""

NOTICE = "retigrade is research software, not a cleared medical device."
