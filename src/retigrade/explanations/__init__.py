"""Pictures of what a network sees and what it attends to."""
