"""Does the crossover osprey optimiser beat its rivals, at equal evaluation counts?"""

from retigrade.studies.optimisers.contests import compare_on_functions, compare_on_recipe

__all__ = ["compare_on_functions", "compare_on_recipe"]
