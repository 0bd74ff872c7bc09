"""Masks against drawn ones: figures, thresholds and the report."""
