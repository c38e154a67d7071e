"""What a policy sees. It is the same in every environment and from a `View`, and needs only numpy.

A square is 1 on exactly one plane, except that one named for a volley that has yet to land is on none.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from salvo.sdk._game.view import View
from salvo.server.engine.rules import Rules

OPEN, MISS, HIT, SUNK = PLANES = range(4)

Observation = dict[str, NDArray[np.int8]]


def observe(view: View) -> "dict[str, NDArray[np.int8]]":
    """The observation that an environment would give in this position.

    `"sea"` has four planes of rows by columns: open, miss or marked water, hit, and sunk.
    `"afloat"` counts the enemy's ships afloat of each kind, in the order of the rule set's fleet.
    """
    is_open, hit = view.array(view.open_cells), view.array(view.hits)
    sunk = view.array(cell for ship in view.sunk for cell in ship.cells)
    water = ~(is_open | hit | sunk | view.array(view.aimed))
    afloat = [view.afloat.count(kind) for kind in Counter(view.rules.fleet)]
    return {"sea": np.array([is_open, water, hit, sunk], np.int8), "afloat": np.array(afloat, np.int8)}


def first_observation(rules: Rules) -> Observation:
    sea = np.zeros((len(PLANES), rules.height, rules.width), np.int8)
    sea[OPEN] = 1
    return {"sea": sea, "afloat": np.array(list(Counter(rules.fleet).values()), np.int8)}


def kinds_of(rules: Rules) -> list[int]:
    """For each ship of the fleet, its place in `"afloat"`."""
    return list(map(list(Counter(rules.fleet)).index, rules.fleet))


def picture(sea: NDArray[np.int8]) -> str:
    """The planes in the marks of `View.from_picture`, with `?` for a shot that has yet to land."""
    marks = np.select(list(sea == 1), list(".ox#"), "?")
    return "\n".join(" ".join(row) for row in marks)
