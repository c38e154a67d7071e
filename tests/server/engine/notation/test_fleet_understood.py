"""A fleet is read as its writer meant it, on a sea of any size, or else it is not judged."""

import json
from dataclasses import replace
from random import Random

import pytest

from salvo.server.engine.cell import LATIN_COLUMNS, Cell
from salvo.server.engine.fleet import IllegalFleet
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.notation.fleet_text import UnreadableFleet, read_fleet
from salvo.server.engine.rules import CLASSIC, RUSSIAN
from support.writing import list_table, typed_list

FLEET = ["carrier A1-A5", "battleship C1-F1", "cruiser B7-D7", "submarine J8-J10", "destroyer E9-F9"]
SEAS = [CLASSIC, RUSSIAN, replace(CLASSIC, width=26, height=26), replace(CLASSIC, width=7, height=13)]
WAYS = [
    ("h", "v", "left", "up"),
    ("R", "D", "L", "U"),
    ("E", "S", "W", "N"),
    ("HR", "VD", "HL", "VU"),
    "→↓←↑",
]


def bows(fleet, rng):
    ways = rng.choice(WAYS)
    for ship in fleet:
        backwards, upright = rng.randrange(2), ship.cells[0].row != ship.cells[-1].row
        yield ship.name, str(ship.cells[-backwards]), ways[2 * backwards + upright], len(ship.cells)


def bow_list(fleet, rng):
    form = rng.choice(["{0} {1} {2}", "{1} {2} {3}", "{1} {3} {2}", "{0} {1} {2} {3}", "{0} {3} {1} {2}"])
    form = form.replace(" ", rng.choice([" ", ",", "; ", "\t"]))
    return "\n".join(form.format(*bow) for bow in bows(fleet, rng))


def json_list(fleet, rng):
    keyed = {f"{ship.name} {n}": list(map(str, ship.cells)) for n, ship in enumerate(fleet, 1)}
    objects = [dict(zip(("type", "start", "direction", "size"), b, strict=True)) for b in bows(fleet, rng)]
    return json.dumps(rng.choice([keyed, list(keyed.values()), {"ships": objects}]))


def pictures(fleet, rules):
    marks = {
        cell: "KMPQT"[n] if rules.ships_may_touch else "#" for n, s in enumerate(fleet) for cell in s.cells
    }
    rows = [[marks.get(Cell(y, x), ".") for x in range(rules.width)] for y in range(rules.height)]
    wall = ["*"] * (rules.width + 2)
    turned = [[" ", *map(str, range(1, rules.height + 1))]]
    turned += [[LATIN_COLUMNS[x], *column] for x, column in enumerate(zip(*rows, strict=True))]
    for gap in ("", " ", ","):
        yield "\n".join(map(gap.join, [wall, *(["*", *row, "*"] for row in rows), wall]))
        yield "\n".join(map(gap.join, turned))
    yield json.dumps(rows)
    yield json.dumps({"board": list(map("".join, rows))})
    yield "\n".join("".join(row).replace(".", " ").rstrip() for row in rows)


def verdict(text, rules):
    try:
        return sorted(ship.at for ship in read_fleet(text, rules))
    except IllegalFleet:
        return "illegal"


@pytest.mark.parametrize("rules", SEAS)
def test_a_legal_fleet_in_any_form_reads_back_the_same(rules):
    rng = Random(4)
    for _ in range(25):
        fleet = random_fleet(rules, rng)
        for text in (bow_list(fleet, rng), json_list(fleet, rng), *pictures(fleet, rules)):
            assert verdict(text, rules) == sorted(ship.at for ship in fleet), text


@pytest.mark.parametrize("rules", [CLASSIC, RUSSIAN])
def test_a_strange_word_or_number_never_changes_the_verdict_in_silence(rules):
    rng, judged = Random(5), 0
    for _ in range(300):
        fleet = random_fleet(rules, rng)
        fleet = rng.choice([fleet, fleet, fleet[:-1], (*fleet, fleet[-1])])
        text = rng.choice([typed_list, list_table, bow_list])(fleet, rng)
        gaps = [n for n, character in enumerate(text + "\n") if character in " \n"]
        gap = rng.choice(gaps)
        changed = f"{text[:gap]} {rng.choice(['zork', 'oben', 'qq', '37', '400'])}{text[gap:]}"
        meant = verdict(text, rules)
        try:
            assert verdict(changed, rules) == meant, changed
            judged += 1
        except UnreadableFleet as refusal:
            assert str(refusal).startswith("Line "), changed
    assert judged > 75


@pytest.mark.parametrize(
    "text",
    [
        "Aircraft_Carrier A1 v\nBattleship F1 west\nDestroyer B7 h\nSub J10 vertical up\nPatrolBoat E9 h",
        "Flagship A1-A5 C1-F1\ncruiser B7 h, the quick one\nJ8-J10, near the cruiser\nE9-F9 (2 squares)",
        "A,1,S,5\nC,1,E,4\nB,7,E,3\nJ,8,S,3\nE,9,E,2",
        '[{"at": "A1", "isVertical": true, "size": 5}, {"row": 1, "col": "C", "length": 4,'
        ' "vertical": false}, "B7-D7", ["J8", "J10"], {"id": 9, "from": "E9", "to": "F9"}]',
    ],
)
def test_neighbouring_forms(text):
    assert list(map(str, read_fleet(text, CLASSIC))) == FLEET


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("destroyer E9 sideways", "'sideways' is not understood"),
        ("destroyer,E9,XZ", "'xz' is not understood"),
        ("destroyer E9 h links", "'links' is not understood"),
        ("destroyer,E9,h,reversed", "'reversed' is not understood"),
        ("destroyer E9 left right", "'right' is not understood"),
        ("E9 bis F9", "'bis' is not understood"),
        ("E9 2", "'2' is not understood"),
        ("destroyer E9 h 3", "length is 2 or 3"),
        ("E9 down 99", "from 1 to 26, not 99"),
    ],
)
def test_what_could_change_a_ship_is_named_with_its_line(line, cause):
    with pytest.raises(UnreadableFleet, match=f"Line 5: .*{cause}"):
        read_fleet("\n".join([*FLEET[:4], line]), CLASSIC)


@pytest.mark.parametrize(
    "text",
    [
        "0,0,5,V\n2,0,4,H\n1,6,3,H",
        "0 0 0 4\n2 0 5 0\n1 6 3 6",
        "carrier (1, 1) (1, 5)\ncruiser (2, 7) (4, 7)",
        '[{"x": 0, "y": 0, "size": 5, "direction": "v"}]',
        '{"destroyer": [[4, 8], [5, 8]]}',
    ],
)
def test_pairs_of_numbers_are_not_guessed_at(text):
    with pytest.raises(UnreadableFleet, match=r" 1: pairs of numbers do not tell rows from columns"):
        read_fleet(text, CLASSIC)


def test_a_lone_run_of_the_wrong_length_is_not_two_ships_that_touch():
    rows = ["####.####.", "", "###.##.##.", "", "##.#.#.#..", *[""] * 5]
    with pytest.raises(IllegalFleet) as refusal:
        read_fleet("\n".join(row.ljust(10, ".") for row in rows), RUSSIAN)
    assert refusal.value.message == (
        "The fleet has no place for F1-I1 (length 4). "
        "1 cruiser (length 3) and 1 torpedo boat (length 1) are missing."
    )
