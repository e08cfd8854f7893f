"""The simulated sites, by name."""

from floortrace.simulator.care import CareHome
from floortrace.simulator.lab import Lab
from floortrace.simulator.shop import Shop
from floortrace.simulator.simulation import Simulation

SITES: dict[str, type[Simulation]] = {"shop": Shop, "lab": Lab, "care": CareHome}


def simulate(site: str, seed: int = 0, timezone: str = "Europe/London") -> Simulation:
    return SITES[site](seed, timezone)
