"""Random layouts are legal and uniform, by brute force on small seas and by published counts."""

from collections import Counter
from dataclasses import replace
from hashlib import sha256
from itertools import product
from random import Random

import pytest

from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.layouts import check_room, random_fleet
from salvo.server.engine.room import bounds_of, cannot_fit, positions_of
from salvo.server.engine.rules import CLASSIC, PRESETS, SALVO, ShipClass

# The exact chance that a square is occupied in classic, as counted by the Mayflower project,
# by distance from the nearest edges.
MAYFLOWER = [
    [0.08000, 0.11492, 0.14348, 0.15865, 0.16671],
    [0.14263, 0.16551, 0.17772, 0.18420],
    [0.18407, 0.19409, 0.19943],
    [0.20341, 0.20842],
    [0.21360],
]


def small(preset, width, height, lengths):
    fleet = tuple(ShipClass(f"ship {index}", length) for index, length in enumerate(lengths))
    return replace(preset, width=width, height=height, fleet=fleet)


def positions(rules, length):
    starts = list(product(range(rules.height), range(rules.width)))
    runs = {
        tuple((r + i * down, c + i * (1 - down)) for i in range(length)) for r, c in starts for down in (0, 1)
    }
    return [run for run in runs if run[-1] in starts]


def brute_force(rules):
    """Every legal layout, found without masks. No step on the way may have more room than its bound."""
    reach = [0] if rules.ships_may_touch else [-1, 0, 1]
    layouts = [()]
    lengths = [length for _, length in rules.fleet]
    for length, bound in zip(lengths, bounds_of(rules, lengths), strict=True):
        runs, longer = positions(rules, length), []
        for layout in layouts:
            barred = {(r + dr, c + dc) for run in layout for r, c in run for dr in reach for dc in reach}
            free = [run for run in runs if barred.isdisjoint(run)]
            assert len(free) <= bound
            longer += [(*layout, run) for run in free]
        layouts = longer
    return set(layouts)


def occupancy(rules, draws):
    """The share of layouts that occupy a square, by its distances from the nearest edges."""
    rng = Random(3)
    place = {cell: tuple(sorted(min(axis, 9 - axis) for axis in cell)) for cell in rules.sea.cells}
    seen = Counter(
        place[cell] for _ in range(draws) for ship in random_fleet(rules, rng) for cell in ship.cells
    )
    return {key: seen[key] / alike / draws for key, alike in Counter(place.values()).items()}


@pytest.mark.parametrize(
    ("rules", "count", "draws"),
    [
        (small(CLASSIC, 4, 4, [3, 2]), 264, 20_000),
        (small(CLASSIC, 5, 5, [4, 3, 2]), 9_024, 50_000),
        (small(SALVO, 5, 4, [3, 2, 1]), 988, 20_000),
        (small(SALVO, 4, 5, [1, 3, 2]), 988, 10_000),
        (small(CLASSIC, 4, 4, [4, 4, 4, 4]), 48, 2_000),
        (small(CLASSIC, 4, 4, [2, 4, 4, 4]), 144, 5_000),
    ],
)
def test_every_layout_of_a_small_sea_is_equally_likely(rules, count, draws):
    layouts, rng = brute_force(rules), Random(4)
    assert len(layouts) == count
    seen = Counter(tuple(ship.cells for ship in random_fleet(rules, rng)) for _ in range(draws))
    assert seen.keys() <= layouts
    chi_square = sum((seen[layout] - draws / count) ** 2 for layout in layouts) * count / draws
    assert abs(chi_square - (count - 1)) < 4 * (2 * (count - 1)) ** 0.5


@pytest.mark.parametrize(
    ("width", "height", "lengths"),
    [(6, 5, [4, 2, 2, 1]), (4, 7, [1, 3, 2, 2]), (12, 1, [2, 1, 3]), (10, 10, [4, 3])],
)
def test_the_bounds_hold_on_seas_of_other_shapes(width, height, lengths):
    assert brute_force(small(SALVO, width, height, lengths))


def test_the_bound_on_an_empty_sea_is_exact():
    assert [bounds_of(SALVO, [length]) for length in (1, 2, 3, 4)] == [[100], [180], [160], [140]]


def test_classic_squares_are_occupied_as_often_as_the_exact_count_says():
    exact = {(a, b): chance for a, row in enumerate(MAYFLOWER) for b, chance in enumerate(row, a)}
    assert occupancy(CLASSIC, 40_000) == pytest.approx(exact, abs=0.004)


def test_ten_ship_squares_are_occupied_as_often_as_published():
    measured = occupancy(SALVO, 8_000)
    published = {(0, 0): 0.236, (0, 2): 0.256, (1, 1): 0.148, (4, 4): 0.183}
    assert {key: measured[key] for key in published} == pytest.approx(published, abs=0.008)


@pytest.mark.parametrize("rules", PRESETS.values(), ids=PRESETS)
def test_layouts_are_legal_and_follow_the_generator_alone(rules):
    fleets = [random_fleet(rules, Random(seed)) for seed in range(100)]
    assert [legal_fleet(rules, fleet) for fleet in fleets] == fleets
    assert len(set(fleets)) == 100
    assert random_fleet(rules, Random(7)) == fleets[7]


@pytest.mark.parametrize(("name", "digest"), [("classic", "a1d97b633111"), ("salvo", "8f83b2f7f20a")])
def test_a_seed_gives_the_layouts_that_it_always_has(name, digest):
    rng = Random(1)
    drawn = " ".join(ship.at for _ in range(50) for ship in random_fleet(PRESETS[name], rng))
    assert sha256(drawn.encode()).hexdigest().startswith(digest)


def test_bounds_positions_and_proofs_agree_with_enumeration_on_random_small_seas():
    rng, verdicts = Random(5), set()
    for _ in range(40):
        lengths = rng.choices([1, 2, 3, 4], k=3)
        rules = small(rng.choice([CLASSIC, SALVO]), 4, rng.randint(2, 4), lengths)
        layouts = [(-1, ())]
        for length in lengths:
            free_in = positions_of(rules.sea, length, rules.ships_may_touch).free_in
            layouts = [(room & p.spares, (*ships, p.cells)) for room, ships in layouts for p in free_in(room)]
        assert {ships for _, ships in layouts} == brute_force(rules)
        assert cannot_fit(rules) == (not layouts)
        verdicts.add(bool(layouts))
    assert verdicts == {True, False}


FIVE, TEN = ([length for _, length in rules.fleet] for rules in (CLASSIC, SALVO))


@pytest.mark.parametrize(
    ("preset", "side", "lengths"),
    [
        (CLASSIC, 5, FIVE),
        (CLASSIC, 26, FIVE * 6),
        (SALVO, 26, FIVE * 4),
        (SALVO, 8, TEN),
        (SALVO, 26, TEN * 3),
    ],
)
def test_large_and_dense_fleets_are_laid_out(preset, side, lengths):
    rules = small(preset, side, side, lengths)
    check_room(rules)
    fleet = random_fleet(rules, Random(0))
    assert legal_fleet(rules, fleet) == fleet


@pytest.mark.parametrize(
    ("preset", "side", "lengths", "cause"),
    [
        (CLASSIC, 4, [4, 4, 4, 4, 1], "cannot be placed"),
        (SALVO, 4, [1] * 5, "cannot be placed"),
        (SALVO, 7, TEN, "too crowded"),
        (SALVO, 26, FIVE * 5, "too crowded"),
    ],
)
def test_a_fleet_without_room_is_refused_with_the_cause(preset, side, lengths, cause):
    with pytest.raises(ValueError, match=cause):
        check_room(small(preset, side, side, lengths))
