"""The chance of each placement of each ship afloat, given the shots and the other ships.

Sums go through `einsum`, never `@`: that starts BLAS's threads, which for arrays
this small only take cores from other matches.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salvo.sdk import Rules, View
from salvo.sdk._game.ship_positions import positions_of
from salvo.server.engine.rules import ShipClass

Floats = NDArray[np.float32]

ROUNDS = 2
TINY = 1e-6


class PositionArrays(NamedTuple):
    """One row for each of the rule set's ShipPositions; squares are numbered in reading order."""

    hull: Floats  # The squares that it lies on.
    water: Floats  # The squares round it that must then be empty.
    clash: Floats  # The positions that it leaves no room for.


class Odds(NamedTuple):
    """One kind of ship: its possible positions, and how many such ships to expect at each."""

    ship: ShipClass
    positions: NDArray[np.intp]
    chances: Floats
    damaged: NDArray[np.bool_]


@lru_cache(maxsize=16)
def arrays_of(rules: Rules) -> PositionArrays:
    sea, runs = rules.sea, positions_of(rules).runs
    hulls = [sea.mask(run) for run in runs]
    claims = hulls if rules.ships_may_touch else [sea.halo(hull) for hull in hulls]
    hull, claim = (
        np.array([[mask & bit > 0 for bit in sea.bits.values()] for mask in masks], np.float32)
        for masks in (hulls, claims)
    )
    return PositionArrays(hull, claim - hull, np.einsum("ps,qs->pq", claim, hull).clip(max=1))


def odds_of(view: View, prior: Floats) -> list[Odds]:
    """`prior` is the opponent's liking for each position."""
    positions, arrays = positions_of(view.rules), arrays_of(view.rules)
    ships = list(view._possible)
    copies = np.array([view.afloat.count(ship) for ship in ships], np.float32)
    possible = np.array([np.frombuffer(positions.flags(view._possible[ship]), np.bool_) for ship in ships])
    damaged = arrays.hull[:, view.array(view.hits).ravel()].sum(axis=1) > 0
    weights = possible * prior
    if not view.rules.ships_may_touch:  # Ships that may touch hardly crowd each other.
        weights = weights * _room(weights * ~damaged, copies, arrays.clash)
    # An unnamed hit is likelier to be on a ship that has few other places to be.
    totals = (weights if view.rules.hit_names_ship else weights * ~damaged).sum(axis=1) + TINY
    chances = weights * (copies / totals)[:, None]
    found = map(np.flatnonzero, possible)
    return [Odds(ship, at, row[at], damaged[at]) for ship, at, row in zip(ships, found, chances, strict=True)]


def _room(weights: Floats, copies: Floats, clash: Floats) -> Floats:
    """For each kind of ship and each position, the chance that no other ship is in the way.

    This is a mean-field estimate: every ship is spread over its positions, each position
    is marked down by the ships that it would clash with, and the spreading is done again.
    """
    others = copies - np.eye(len(copies), dtype=np.float32)
    found = [np.flatnonzero(row) for row in weights]
    clashes = [clash[at] for at in found]
    room = np.ones_like(weights)
    for done in range(ROUNDS):
        spread = weights * room
        spread /= spread.sum(axis=1, keepdims=True) + TINY**3
        rows = zip(spread, found, clashes, strict=True)
        clear = 1 - np.array([np.einsum("p,pq->q", row[at], table) for row, at, table in rows])
        logs = np.einsum("kj,jq->kq", others, np.log(clear.clip(min=1e-3)))
        estimate = np.exp(logs - logs.max(axis=1, keepdims=True))
        room = np.sqrt(room * estimate) if done else estimate  # Averaging stops the estimate from swinging.
    return room


def per_square(chances: Floats, table: Floats) -> Floats:
    """For each square, the sum of the chances of the rows that include it."""
    total: Floats = np.einsum("p,ps->s", chances, table)
    return total
