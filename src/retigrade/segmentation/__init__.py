"""Photographs become masks, landmarks and measurements."""
