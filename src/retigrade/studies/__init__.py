"""Named experiments over training and evaluation."""
