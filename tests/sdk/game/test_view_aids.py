"""The aids that a View gives a bot: pictures, neighbours, lines, placements and arrays."""

from random import Random

import pytest

from salvo.sdk import Cell, View
from salvo.sdk.house import RandomBot
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import CLASSIC, PRESETS
from support.duel import views_of


def written(things):
    return " ".join(map(str, things))


def test_a_picture_gives_misses_hits_and_named_wrecks():
    view = View.from_picture("""
          A B C D
        1 o c c .
        2 S S S x
        3 # # . .
    """)
    assert (written(view.misses), written(view.hits)) == ("A1", "B1 C1 D2")
    assert sorted(map(str, view.sunk)) == ["destroyer A3-B3", "submarine A2-C2"]
    assert [shot.ship for shot in view.shots if shot.cell in view.hits] == ["carrier", "carrier", None]
    assert [ship.name for ship in view.afloat] == ["carrier", "battleship", "cruiser"]
    assert len(view.open_cells) == 91


@pytest.mark.parametrize(
    "picture",
    [
        "  a b c\r\n1 o . .\r\n2 . . x",
        "\ufeff  АБВ\n1\xa0o..\n2\xa0..x",
        "| | A | B | C |\n|--|--|--|--|\n| 1 | o | . | . |\n| 2 | . | . | x |",
    ],
)
def test_a_picture_may_have_any_column_letters_and_a_frame(picture):
    view = View.from_picture(picture)
    assert (written(view.misses), written(view.hits)) == ("A1", "C2")


@pytest.mark.parametrize(("rules", "misses", "left"), [("russian", "", 96), ("salvo", "B1", 98)])
def test_water_round_a_wreck_in_a_picture_follows_the_rules(rules, misses, left):
    view = View.from_picture("# ~", rules=rules)
    assert (written(view.misses), len(view.open_cells)) == (misses, left)


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (". ?", "'\\?' at B1"),
        ("..\n.", "Row 2 has 1 marks"),
        ("." * 11, "10 columns"),
        (".\n" * 11, "10 rows"),
        ("3 . x\n4 . .", "Row 1 has the number 3"),
        (". #", "sunk at B1"),
        ("D D D", "sunk at A1-C1"),
        ("# # . # #", "sunk at D1-E1"),
    ],
)
def test_a_faulty_picture_names_its_fault(picture, cause):
    with pytest.raises(ValueError, match=cause):
        View.from_picture(picture)


def test_neighbours_and_lines_stop_at_the_edge():
    view, cell = View.from_picture(""), Cell.parse("J2")
    assert written(view.neighbours(cell)) == "J1 I2 J3"
    assert written(view.neighbours(cell, corners=True)) == "I1 J1 I2 I3 J3"
    assert [written(line[:2]) for line in view.lines(cell)] == ["J1", "I2 H2", "", "J3 J4"]
    assert [len(line) for line in view.lines(cell)] == [1, 9, 0, 8]


def test_a_named_hit_pins_its_ship_and_bars_the_others():
    view = View.from_picture("c . . . . . o")
    assert written(view.placements(view.afloat[0])) == "carrier A1-E1 carrier A1-A5"
    assert len(view.placements(view.afloat[-1])) == 180 - 2 - 3


def test_where_ships_may_not_touch_a_placement_covers_a_hit_or_keeps_clear_of_it():
    view = View.from_picture("x x", rules="russian")
    near = view.neighbours(Cell.parse("B1"), corners=True)
    close = [p for ship in set(view.afloat) for p in view.placements(ship) if set(p.cells) & set(near)]
    assert sorted(map(str, close)) == ["battleship A1-D1", "cruiser A1-C1"]


def test_a_sunk_ship_has_no_placements_to_ask_for():
    with pytest.raises(ValueError, match="not afloat"):
        View.from_picture("D D").placements(CLASSIC.fleet[-1])


@pytest.mark.parametrize("rules", PRESETS.values(), ids=PRESETS)
def test_placements_always_include_the_truth_and_never_a_miss(rules):
    for seed in range(3):
        fleet = random_fleet(rules, Random(seed))
        for view in views_of(RandomBot, rules, fleet, seed):
            possible = {placement for ship in set(view.afloat) for placement in view.placements(ship)}
            assert set(fleet) - set(view.sunk) <= possible
            assert {cell for placement in possible for cell in placement.cells}.isdisjoint(view.misses)


def test_an_array_is_indexed_by_row_and_column():
    view = View.from_picture(". . x")
    assert view.array(view.hits).shape == (10, 10)
    assert list(zip(*view.array(view.hits).nonzero(), strict=True)) == [(0, 2)]
    with pytest.raises(ValueError, match="not a square of the sea"):
        view.array([Cell(-1, 0)])
