"""The chance of each placement of each ship afloat, given the shots and the other ships.

Sums go through `einsum`, never `@`: that starts BLAS's threads, which for arrays
this small only take cores from other matches.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.boxes import Boxes, Floats
from salvo._analysis.ship_positions import positions_of
from salvo.sdk import Rules, View

ROUNDS = 2
SCALINGS = 4
TINY = 1e-6


class Footprints:
    """One box for each of the rule set's ShipPositions. Get them from `footprints_of`, which shares them."""

    def __init__(self, rules: Rules) -> None:
        first, last = np.array([(run[0], run[-1]) for run in positions_of(rules).runs]).swapaxes(0, 1)
        size, margin = (rules.height, rules.width), 0 if rules.ships_may_touch else 1
        near, far = np.maximum(first - margin, 0), np.minimum(last + margin, np.subtract(size, 1))
        self.hull = Boxes(first, last, *size)
        self.claim = Boxes(near, far, *size)  # The squares that it denies to other ships.
        fine = 2 * rules.height - 1, 2 * rules.width - 1
        self._fine_hull, self._fine_claim = Boxes(2 * first, 2 * last, *fine), Boxes(2 * near, 2 * far, *fine)
        self._signs = (-1.0) ** np.indices(fine).sum(axis=0).ravel()

    def clashing(self, weights: Floats) -> Floats:
        """For each position, the sum of the weights of those that leave no room for it.

        The part of a ship inside a claim has one square more than it has joints between squares. On a grid
        twice as fine, with squares counting plus one and joints minus one, each such ship thus counts once.
        """
        return self._fine_claim.per_box(self._fine_hull.per_square(weights) * self._signs)


footprints_of = lru_cache(maxsize=16)(Footprints)


class Odds(NamedTuple):
    """A row for each kind of ship afloat, and a column for each position."""

    lengths: NDArray[np.intp]
    copies: NDArray[np.intp]
    chances: Floats  # How many such ships to expect there.
    hits: Floats  # For each position, how many of its squares have been hit.


def odds_of(view: View, prior: Floats) -> Odds:
    """`prior` is the opponent's liking for each position."""
    positions, footprints = positions_of(view.rules), footprints_of(view.rules)
    ships = list(view._possible)
    copies = np.array([view.afloat.count(ship) for ship in ships])
    possible = np.array([np.frombuffer(positions.flags(view._possible[ship]), np.bool_) for ship in ships])
    hits = footprints.hull.per_box(view.array(view.hits))
    weights, whole = possible * prior, hits == 0
    if not view.rules.ships_may_touch:  # Ships that may touch hardly crowd each other.
        weights = weights * _room(weights * whole, copies, footprints)
    # An unnamed hit is likelier to be on a ship that has few other places to be.
    totals = (weights if view.rules.hit_names_ship else weights * whole).sum(axis=1) + TINY
    lengths = np.array([ship.length for ship in ships])
    return Odds(lengths, copies, weights * (copies / totals)[:, None], hits)


def settled(view: View, odds: Odds) -> Floats:
    """How many ships to expect at each position, with every hit lying on exactly one of them.

    Volleys leave many hits open at once, and the rules may not say whose they are. So the chances are
    scaled by turns until each hit has one ship and each kind has its number of ships.
    """
    hull, struck = footprints_of(view.rules).hull, view.array(view.hits).ravel()
    chances = odds.chances
    for _ in range(SCALINGS if view.hits else 0):
        excess = struck * np.log(hull.per_square(chances.sum(axis=0)) + TINY)
        chances = chances * np.exp(-hull.per_box(excess) / odds.hits.clip(min=1))
        chances *= (odds.copies / (chances.sum(axis=1) + TINY))[:, None]
    total: Floats = chances.sum(axis=0)
    return total


def _room(weights: Floats, copies: NDArray[np.intp], footprints: Footprints) -> Floats:
    """For each kind of ship and each position, the chance that no other ship is in the way.

    This is a mean-field estimate: every ship is spread over its positions, each position
    is marked down by the ships that it would clash with, and the spreading is done again.
    """
    others = copies - np.eye(len(copies))
    room = np.ones_like(weights)
    for done in range(ROUNDS):
        spread = weights * room
        spread /= spread.sum(axis=1, keepdims=True) + TINY**3
        clear = 1 - np.array([footprints.clashing(row) for row in spread])
        logs = np.einsum("kj,jq->kq", others, np.log(clear.clip(min=1e-3)))
        estimate = np.exp(logs - logs.max(axis=1, keepdims=True))
        room = np.sqrt(room * estimate) if done else estimate  # Averaging stops the estimate from swinging.
    return room
