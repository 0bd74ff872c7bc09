"""The crossover osprey optimiser and its rivals, and the search for a better recipe."""
