"""Population optimisers in NumPy, for any function."""

from retigrade.tuning.optimisers.base import Candidate, Optimiser
from retigrade.tuning.optimisers.harris_hawks import HarrisHawks
from retigrade.tuning.optimisers.moth_flame import MothFlame
from retigrade.tuning.optimisers.osprey import CrossoverOsprey, Osprey
from retigrade.tuning.optimisers.particle_swarm import ParticleSwarm
from retigrade.tuning.optimisers.whale import Whale

__all__ = ["OPTIMISERS", "Candidate", "Optimiser"]

OPTIMISERS: dict[str, type[Optimiser]] = {
    "cop": CrossoverOsprey,
    "ooa": Osprey,
    "pso": ParticleSwarm,
    "woa": Whale,
    "mfo": MothFlame,
    "hho": HarrisHawks,
}
