"""Recipes, losses, the one training loop, and export."""
