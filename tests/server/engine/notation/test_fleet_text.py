"""Squares, lists, pictures and JSON, as people write them."""

import json
import re
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from salvo.server.engine.cell import Cell
from salvo.server.engine.fleet import IllegalFleet
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.notation.fleet_text import MAX_CHARACTERS, UnreadableFleet, read_fleet
from salvo.server.engine.records.record import fleet_json
from salvo.server.engine.rules import CLASSIC, PRESETS, RUSSIAN, SALVO

FLEET = ["carrier A1-A5", "battleship C1-F1", "cruiser B7-D7", "submarine J8-J10", "destroyer E9-F9"]
ROWS = """
    #.####....
    #.........
    #.........
    #.........
    #.........
    ..........
    .###......
    .........#
    ....##...#
    .........#
""".split()  # noqa: SIM905
SPACED = [" ".join(row) for row in ROWS]
NUMBERED = [f"{number:2} {row}" for number, row in enumerate(SPACED, 1)]


def read(lines, rules=CLASSIC):
    return [str(ship) for ship in read_fleet("\n".join(lines), rules)]


def sea(top):
    """A whole picture, of which `top` draws the upper left corner."""
    rows = top.split()
    return [row.ljust(10, ".") for row in rows + [""] * (10 - len(rows))]


def faults(lines, rules):
    with pytest.raises(IllegalFleet) as refusal:
        read(lines, rules)
    return {fault.kind: fault.message for fault in refusal.value.faults}


@pytest.mark.parametrize("text", ["E5", "e5", "e 5", "E-5", "5E", " 5 e ", "Д5", "д5", "E\N{EN DASH}5"])
def test_every_way_to_write_a_square(text):
    assert Cell.parse(text) == Cell(row=4, column=4)


def test_letters_that_look_alike_are_read_in_their_own_script():
    letters = ["B", "\N{CYRILLIC CAPITAL LETTER VE}", "E", "\N{CYRILLIC CAPITAL LETTER IE}"]
    letters.append("\N{CYRILLIC CAPITAL LETTER KA}")
    assert [str(Cell.parse(f"{letter}1")) for letter in letters] == ["B1", "C1", "E1", "F1", "J1"]


@pytest.mark.parametrize("text", ["", "E", "5", "E0", "EE5", "E5E", "E100", "Й5", "E²", "E" * 1000])
def test_what_is_not_a_square(text):
    with pytest.raises(ValueError, match="is not a square"):
        Cell.parse(text)


@pytest.mark.parametrize(
    "lines",
    [
        FLEET,
        FLEET[::-1],
        ["A5-A1", "f1 - c1", "b 7-d 7", "8J-10J", "Д9-F9"],
        ["Carrier a1 v", "battleship c1 h", "cruiser b7 h", "submarine j8 down", "destroyer E-9 H"],
        ["J8-J10", "cruiser: B7-D7", "E9-F9", "A1 A2 A3 A4 A5", "C1-F1"],
        ["\ufeff# my fleet", "# ----------", "", *(f"{line}  # a note\r" for line in FLEET)],
        ROWS,
        SPACED,
        NUMBERED,
        ["My fleet", "   A B C D E F G H I J", *NUMBERED],
        ["АБВГДЕЖЗИК", *(row.replace("#", "■").replace(".", "·") for row in ROWS)],
        [f"{row}   # # = a ship, of 2-5 squares" for row in NUMBERED],
        [f"{row} <- note" for row in ROWS],
        ["  +----------+", *(f"{n:2}|{row}|{n}" for n, row in enumerate(ROWS, 1)), "  +----------+"],
        [row.replace("#", "1").replace(".", "0") for row in SPACED],
        [row.replace("#", "X").replace(".", "O") for row in SPACED],
        [row.replace("#", "S").replace(".", "-") for row in ROWS],
    ],
)
def test_every_way_to_write_a_fleet(lines):
    assert read(lines) == FLEET


def test_unnamed_ships_of_one_length_are_named_in_order_of_appearance():
    assert read(["J8-J10", "B7-D7", "A1-A5", "C1-F1", "E9-F9"])[2:4] == ["cruiser J8-J10", "submarine B7-D7"]


def test_the_circulating_example_has_two_faults():
    picture = """
           A B C D E F G H I J
         1 ■ ■ ■ ■ . . . . . .
         2 . . . . . . . . . .
         3 ■ ■ ■ . . . . . . .
         4 ■ . . . . . . . . .
         5 ■ . . . . . . . . .
         6 ■ . . . . . . . . .
         7 . . . . . . . . . .
         8 ■ ■ . . . . . . . .
         9 . . ■ ■ . . . . . .
        10 . . . . ■ ■ . . . .
    """
    assert faults([picture], SALVO) == {
        "touching": "Ships touch at A3/A4, B8/C9 and D9/E10; they may not, even at a corner.",
        "missing": "4 submarines (length 1) are missing.",
    }


def test_an_l_shape_is_named_and_the_ships_as_read_are_kept():
    with pytest.raises(IllegalFleet) as refusal:
        read(sea("#####.#### . ##..###.## #"))
    assert refusal.value.message == "A ship is one straight run, but there is an L shape at A3+B3+A4."
    assert [ship.at for ship in refusal.value.ships] == ["A1-E1", "G1-J1", "A3+B3+A4", "E3-G3", "I3-J3"]


def test_a_picture_with_the_right_squares_in_the_wrong_lengths():
    assert faults(sea("#####.#### . ####.##.##"), CLASSIC).keys() == {"extra", "missing"}


@pytest.mark.parametrize(
    ("line", "kind"), [("destroyer E9-F10", "not_straight"), ("destroyer j1 h", "off_sea")]
)
def test_a_listed_ship_that_can_be_read_is_judged(line, kind):
    assert faults([*FLEET[:4], line], CLASSIC).keys() == {kind}


def test_touching_ships_are_told_apart_where_only_one_fleet_fits():
    assert read(sea("#####.### ####..... . ###.##"))[:2] == ["carrier A1-E1", "battleship A2-D2"]


def test_an_ambiguous_picture_says_so_and_letters_settle_it():
    with pytest.raises(UnreadableFleet, match=r"ambiguous.*A1-E1, F1-I1.*A1-D1, E1-I1.*own letter"):
        read(sea("######### . ###.###.##"))
    assert read(sea("BBBBAAAAA . SSS.CCC.DD")) == [
        "carrier E1-I1",
        "battleship A1-D1",
        "cruiser E3-G3",
        "submarine A3-C3",
        "destroyer I3-J3",
    ]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([""], "no fleet here"),
        ([*FLEET[:2], "", "cruiser somewhere"], "Line 4: 'cruiser somewhere' is not a ship"),
        (["A1-C2"], "Line 1: A1-C2 is not a straight run"),
        (["b7 h"], "Line 1: .* names in front: carrier"),
        (ROWS[:9], "Line 9: a picture has 10 rows, and this one has 9"),
        ([*ROWS[:9], ROWS[9] + "."], "Line 10: .* this one has 11"),
        ([*SPACED[:9], SPACED[9] + " #"], "Line 10: .* this one has 11"),
        ([SPACED[0][2:] + "  note", *SPACED[1:]], "Line 1: .* this one has 9"),
        ([NUMBERED[1], NUMBERED[0], *NUMBERED[2:]], "Line 1: this row should have the number 1"),
        (["\x1b" + ROWS[0][1:], *ROWS[1:]], r"Line 1: '\\x1b' is not a mark"),
        (['{"fleet": [', "oops"], "Line 2: this is not one JSON value"),
        (['[{"at": 5}]'], "Ship 1: '5' is not a ship"),
        (["[" * 10_000], "JSON"),
        (["A1\n" * MAX_CHARACTERS], "at most 16,384 characters"),
    ],
)
def test_unreadable_text_is_refused_with_its_line_and_cause(lines, cause):
    with pytest.raises(UnreadableFleet, match=cause):
        read(lines)


@pytest.mark.parametrize("rules", PRESETS.values(), ids=PRESETS)
def test_any_fleet_survives_being_written_and_read(rules):
    rng = Random(1)
    for _ in range(50):
        fleet = random_fleet(rules, rng)
        letters = {cell: ship.name[0] for ship in fleet for cell in ship.cells}
        letters |= dict.fromkeys(fleet[0].cells, "z")
        marks = "".join(letters.get(cell, ".") for cell in rules.sea.cells)
        picture = "\n".join(marks[start : start + 10] for start in range(0, 100, 10))
        assert sorted(read_fleet(picture, rules)) == sorted(fleet)
        entries = fleet_json(fleet)
        for text in ("\n".join(map(str, fleet)), json.dumps(entries), json.dumps({"fleet": entries})):
            assert read_fleet(text, rules) == fleet


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    st.one_of(
        st.text(max_size=60),
        st.text('aAhjД0129 -\n#[]{}":', max_size=60),
        st.lists(st.text("....##a", min_size=10, max_size=10), min_size=10, max_size=10).map("\n".join),
    ),
    st.sampled_from([CLASSIC, RUSSIAN]),
)
def test_any_text_is_a_fleet_or_a_refusal_in_plain_text(text, rules):
    try:
        assert len(read_fleet(text, rules)) == len(rules.fleet)
    except (UnreadableFleet, IllegalFleet) as refusal:
        assert str(refusal).isprintable()


def test_the_examples_in_the_manual_are_legal():
    manual = (Path(__file__).parents[4] / "docs/rules.md").read_text(encoding="utf-8")
    listed, drawn = re.findall(r"```text\n(.*?)```", manual, re.DOTALL)
    assert read([listed]) == FLEET
    assert read([drawn], SALVO)[0] == "battleship A1-D1"
    assert read(re.findall(r"```csv\n(.*?)```", manual, re.DOTALL), SALVO) == read([drawn], SALVO)
