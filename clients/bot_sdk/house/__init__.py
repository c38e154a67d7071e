"""The house bots, weakest first. Each plays every rule set from its View alone, breaking ties at random."""

from salvo.sdk import Bot
from salvo.sdk.house.admiral import Admiral
from salvo.sdk.house.density import Density
from salvo.sdk.house.hunter import Hunter
from salvo.sdk.house.random import RandomBot
from salvo.sdk.house.sonar import Sonar

__all__ = ["BOTS", "Admiral", "Density", "Hunter", "RandomBot", "Sonar"]

BOTS: dict[str, type[Bot]] = {
    "random": RandomBot,
    "hunter": Hunter,
    "density": Density,
    "admiral": Admiral,
    "sonar": Sonar,
}
