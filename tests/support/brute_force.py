"""Small games, and their layouts found by replaying the shots on each. It shares no code with the odds."""

from collections import Counter
from random import Random

from salvo.server.engine.events import Result, Shot
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import Rules, ShipClass
from salvo.server.engine.ship import Ship


def small(lengths, width, height, touch=True, named=True):
    fleet = tuple(ShipClass(f"ship {'x' * length}", length) for length in lengths)
    return Rules("small", fleet, touch, False, named, False, width, height)


def fired_at(rules, fleet, cells):
    """The shots at `cells`, as the seat hears them."""
    shots = []
    for number, cell in enumerate(cells, 1):
        ship = next((ship for ship in fleet if cell in ship.cells), None)
        if ship is None:
            shots.append(Shot(0, cell, Result.MISS))
        elif set(ship.cells) <= set(cells[:number]):
            shots.append(Shot(0, cell, Result.SUNK, ship.name, ship))
        else:
            shots.append(Shot(0, cell, Result.HIT, ship.name if rules.hit_names_ship else None))
    return shots


def game(rules, seed):
    """The shots so far, in each position of a game of random shots."""
    rng = Random(seed)
    shots = fired_at(rules, random_fleet(rules, rng), rng.sample(rules.sea.cells, len(rules.sea.cells)))
    last = max(number for number, shot in enumerate(shots) if shot.sunk)
    return [shots[:number] for number in range(last + 1)]


def brute_force(rules, shots, most):
    """How many whole layouts there are, and how many have each ship; None if a step tries over `most`."""
    sea, told = rules.sea, {shot.cell: shot for shot in shots}

    def agrees(ship):
        own = [shot for cell, shot in told.items() if cell in ship.cells]
        return fired_at(rules, [ship], [shot.cell for shot in own]) == own

    options = [
        [(ship, sea.mask(run)) for run in sea.runs(length) if agrees(ship := Ship(name, run))]
        for name, length in rules.fleet
    ]
    layouts = [((), 0)]
    for ships in options:
        if len(layouts) * len(ships) > most:
            return None
        layouts = [
            ((*laid, ship), taken | mask)
            for laid, taken in layouts
            for barred in [taken if rules.ships_may_touch else sea.halo(taken)]
            for ship, mask in ships
            if not mask & barred and not any(twin.name == ship.name and twin > ship for twin in laid)
        ]
    struck = sea.mask(cell for cell, shot in told.items() if shot.result is not Result.MISS)
    whole = [laid for laid, taken in layouts if not struck & ~taken]
    return len(whole), Counter(ship for laid in whole for ship in laid)
