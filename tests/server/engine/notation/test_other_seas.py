"""Squares and fleet files on seas other than ten by ten."""

import json
from dataclasses import replace
from random import Random

import pytest

from salvo.server.engine.cell import LATIN_COLUMNS, RUSSIAN_COLUMNS, Cell
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.notation.fleet_text import UnreadableFleet, read_fleet
from salvo.server.engine.rules import CLASSIC, ShipClass
from salvo.server.engine.ship import Ship

NAMES = ["u-boat", "pt 109", "brig", "frigate", "ship of the line"]


def custom(width, height, lengths, touch):
    fleet = tuple(ShipClass(NAMES[length - 1], length) for length in lengths)
    return replace(CLASSIC, name="custom", width=width, height=height, fleet=fleet, ships_may_touch=touch)


def writings(fleet, rules):
    marks = {
        cell: "MNPQR"[n] if rules.ships_may_touch else "#" for n, s in enumerate(fleet) for cell in s.cells
    }

    def rows(water):
        return [[marks.get((r, c), water) for c in range(rules.width)] for r in range(rules.height)]

    def labelled(letters, gap, water):
        body = [[f"{number:2}", *row] for number, row in enumerate(rows(water), 1)]
        return "\n".join(map(gap.join, [["  ", *letters[: rules.width]], *body]))

    yield "\n".join(map(str, fleet))
    yield "\n".join(" ".join(f"{RUSSIAN_COLUMNS[c]}{r + 1}" for r, c in ship.cells) for ship in fleet)
    yield json.dumps([list(map(str, ship.cells)) for ship in fleet])
    yield json.dumps(rows(0))
    yield "\n".join(map(" ".join, rows(".")))
    yield labelled(LATIN_COLUMNS, " ", ".")
    yield labelled(RUSSIAN_COLUMNS, " ", ".")
    yield labelled(LATIN_COLUMNS, ",", "")


def test_the_russian_letters_go_on_to_the_last_column():
    assert [str(Cell.parse(each)) for each in ("К1", "л11", "Ф20", "Щ-1", "26Ы")] == [  # noqa: RUF001
        *("J1", "K11", "T20", "Y1", "Z26")
    ]


@pytest.mark.parametrize("touch", [True, False])
@pytest.mark.parametrize(("width", "height"), [(4, 26), (26, 4), (7, 7), (12, 8), (26, 26)])
def test_a_fleet_reads_back_in_every_form(width, height, touch):
    rng = Random(width)
    for _ in range(4):
        rules = custom(width, height, rng.choices(range(1, 6), k=rng.randint(1, 5)), touch)
        fleet = random_fleet(rules, rng)
        for text in writings(fleet, rules):
            assert sorted(read_fleet(text, rules)) == sorted(fleet), text


def test_a_ship_as_wide_as_the_sea_is_no_ruled_line():
    fleet = read_fleet("....\n####\n....\n##..", custom(4, 4, [4, 2], touch=False))
    assert [ship.at for ship in fleet] == ["A2-D2", "A4-B4"]


@pytest.mark.parametrize("text", ["####\n....\n####\n#...", ",A,B,C,D\n1,x,x,x,x\n2\n3,x,x,x,x\n4,x"])
def test_a_fleet_may_cover_most_of_the_sea(text):
    fleet = read_fleet(text, custom(4, 4, [4, 4, 1], touch=True))
    assert [ship.at for ship in fleet] == ["A1-D1", "A3-D3", "A4"]


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("MMMM\n----\n----\n----", ["A1-D1"]),
        ("---N\n-PMN\n-PMN\n-P-N", ["D1-D4", "B2-B4", "C2-C3"]),
        (".Q..\nMQPN\nMQPN\n.QP.", ["B1-B4", "A2-A3", "C2-C4", "D2-D3"]),
    ],
)
def test_a_short_row_is_not_taken_for_a_word_or_a_ruled_line(text, places):
    lengths = [len(Ship.parse(at).cells) for at in places]
    assert {ship.at for ship in read_fleet(text, custom(4, 4, lengths, touch=True))} == set(places)


def test_a_heap_of_touching_ships_is_refused_without_an_endless_search():
    rows = ["#" * 10 + "." * 16] * 11 + ["." * 26] * 14 + ["#" + "." * 25]
    with pytest.raises(UnreadableFleet, match="own letter"):
        read_fleet("\n".join(rows), custom(26, 26, [2] * 4 + [3] * 8 + [4] * 11 + [5] * 7, touch=True))
