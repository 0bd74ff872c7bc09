"""Photographs become findings, cases and decisions."""
