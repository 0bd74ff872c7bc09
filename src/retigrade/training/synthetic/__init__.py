"""Lessons that the data holds too few of: pasted lesions, spoiled photographs, other pictures."""
