"""Metrics, and fitting cut points and probabilities."""
