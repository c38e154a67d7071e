"""Fleets from spreadsheets and editors: the same fleet, or the line and the cause."""

from random import Random

import pytest

from salvo.cli.inputs.files import decode
from salvo.server.engine.fleet import IllegalFleet
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.notation.fleet_text import MAX_CHARACTERS, UnreadableFleet, read_fleet
from salvo.server.engine.rules import CLASSIC, PRESETS
from support.writing import damaged, saved

# Column A, column J, row 1 and row 10 are all water, so nothing but the layout says where the sea lies.
FLEET = ["carrier B2-F2", "battleship H3-H6", "cruiser B5-D5", "submarine B7-B9", "destroyer E8-F8"]
SEA = """\
,,,,,,,,,
,x,x,x,x,x,,,,
,,,,,,,x,,
,,,,,,,x,,
,x,x,x,,,,x,,
,,,,,,,x,,
,x,,,,,,,,
,x,,,x,x,,,,
,x,,,,,,,,
,,,,,,,,,""".splitlines()
LETTERS = "A,B,C,D,E,F,G,H,I,J"
NUMBERED = [f"{number},{row}" for number, row in enumerate(SEA, 1)]
LABELLED = [f",{LETTERS}", *NUMBERED]


def filled(water, hull="x", gap=","):
    return [gap.join(hull if cell else water for cell in row.split(",")) for row in SEA]


def read(lines):
    return [str(ship) for ship in read_fleet("\n".join(lines) + "\n", CLASSIC)]


DOTS = filled(".", "#", " ")
SAME = {
    "bare": SEA,
    "dropped ends": [row.rstrip(",") for row in SEA[:9]],
    "blank rows": [row if "x" in row else "" for row in SEA],
    "double spaced": [f"{row}\n" for row in SEA],
    "title": ["My fleet,,,,,,,,,", *SEA],
    "no corner": [LETTERS, *NUMBERED],
    "named corner": [f"Row,{LETTERS},Notes", *(f"{row},x" for row in NUMBERED)],
    "labels all round": [*(f"{row},{row.split(',')[0]}" for row in LABELLED), LABELLED[0]],
    "counted from 0": [",0,1,2,3,4,5,6,7,8,9", *(f"{n},{row}" for n, row in enumerate(filled("0.0", "1.0")))],
    "tick boxes": filled("FALSE", "TRUE", ";"),
    "note of two lines": [*LABELLED[:3], LABELLED[3] + ',"one,\ntwo"', *LABELLED[4:], "Total,17"],
    "one quoted column": [f'"{row}"' for row in LABELLED],
    "short Markdown rule": [f"|{row}|".replace(",", "|") for row in [LETTERS, "-," * 9 + "-", *SEA]],
    "mixed case": [row.replace("x", "X", 1) for row in SEA],
    "blank under letters": ["   " + LETTERS.replace(",", " ")]
    + [f"{n:2} {row}" for n, row in enumerate(filled(" ", "#", " "), 1)],
    "bullets for ships": filled(".", "•", " "),
    "blank in a frame": [
        "   ABCDEFGHIJ",
        *(f"{n:2}|{row}|" for n, row in enumerate(filled(" ", "#", ""), 1)),
    ],
    "dated": ["2024-12-25", *(f"{n:2} {row}" for n, row in enumerate(DOTS, 1))],
    "whole Russian alphabet": ["," + ",".join("АБВГДЕЖЗИЙ"), *NUMBERED],
    "emoji": filled("🌊", "🚢\ufe0f", ""),
    "rulers": ["Fleet", "----------", *DOTS, "#" * 30],
    "joined dots": [row.replace("...", "…") for row in filled(".", "#", "")],
    "framed dashes": [f"|{row}|" for row in filled("-", "#", "")],
    "legend at the right": [f"{row}     # # #" for row in DOTS],
    "picture and list": [*DOTS, "", "Legal under the classic rules:", *FLEET],
    "one line": ["; ".join(FLEET)],
    "split squares": ["carrier,B,2,h", "battleship,H,3,v", "B,5,D,5", "B,7,B,9", "E,8,F,8"],
    "name last": ["B7,B9,3,submarine", "B5-D5 cruiser", "B2F2", "H3-6", "E8-F8, next to B8"],
    "Russian names": ["авианосец b2-f2", "Линкор h3 вниз", *FLEET[2:]],
    "pasted JSON": ["```json", "// mine", '["' + '",\xa0"'.join(FLEET) + '"]', "```"],
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_fleet_comes_out(form):
    assert read(SAME[form]) == FLEET


def test_a_sheet_may_be_as_narrow_as_its_ships():
    rows = ["k;m"] * 3 + ["k;n"] * 2 + ["l;n", "l;p", "l;p", "l"]
    assert [ship.split()[1] for ship in read(rows)] == ["A1-A5", "A6-A9", "B1-B3", "B4-B6", "B7-B8"]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([f",{row}" for row in SEA], "Line 2: .* not clear which column is A"),
        (["My fleet", ",,,,,,,,,", *SEA], "Line 2: it is not clear whether this is row 1"),
        ([SEA[0], *SEA], "Line 1: it is not clear whether this is row 1"),
        ([*SEA[:3], "", *SEA[3:8]], "Line 4: it is not clear whether this blank line"),
        ([*LABELLED[:4], *LABELLED[5:]], "Line 5: this row should have the number 4"),
        ([*LABELLED, "11,x"], "Line 12: a picture has 10 rows, and this one has 11"),
        ([",A,C,B,D,E,F,G,H,I,J", *NUMBERED], "Line 1: the column letters should be A B C"),
        ([f"{letter},{row}" for letter, row in zip(LETTERS[::2], SEA, strict=True)], "Line 1: letters down"),
        ([*LABELLED[:9], LABELLED[9] + ",x", LABELLED[10]], "Line 10: .* this one has 11"),
        ([*filled("0")[:9], "0," * 8 + "0"], "Line 10: .* this one has 9"),
        (filled("0")[:9], "Line 9: a picture has 10 rows, and this one has 9"),
        ([*SEA[:4], ",ship,,,,,,,,", *SEA[5:]], "Line 5: 'ship' is not a mark"),
        (["#N/A" + filled("0")[0][1:], *filled("0")[1:]], "Line 1: '#N/A' is not a mark"),
        (filled("", "?"), "Line 2: '\\?' is not a mark. Saving in UTF-8"),
        ([DOTS[0][2:] + "    - a note", *DOTS[1:]], "Line 1: .* this one has 9"),
        ([DOTS[0][2:] + " - the top", *DOTS[1:]], "Line 1: .* this one has 9"),
        (filled("..", "##", " "), "Line 1: .* this one has 20"),
        ([DOTS[0] + " .   a note", *DOTS[1:]], "Line 1: .* this one has 11"),
        ([*DOTS, *FLEET[:4], "destroyer E9-F9"], "Line 11: this list and the picture differ at E8"),
        (["My fleet", "carrier somewhere", *FLEET[1:]], "Line 2: 'carrier somewhere' is not a ship"),
        (["A1 " * 101], "Line 1: 'A1 A1 .* is not a ship"),
        (["carrier B2-F", *FLEET[1:]], "Line 1: 'carrier B2-F' is not a ship"),
        (['[{"at": "A1-A5", "At": "B1-B5"}]'], "the key 'At' twice"),
    ],
)
def test_what_has_two_readings_or_none_is_refused(lines, cause):
    with pytest.raises(UnreadableFleet, match=cause):
        read(lines)


@pytest.mark.parametrize("piece", ["-", "+-", "|--", " ", ",", '"', "# ", "1", "a1 ", "a,", "\n", "[", "1. "])
def test_a_text_of_one_repeated_piece_is_refused_without_a_long_search(piece):
    with pytest.raises((UnreadableFleet, IllegalFleet)):
        read(["+" + piece * (MAX_CHARACTERS // len(piece) - 3) + "x"])


@pytest.mark.parametrize("rules", PRESETS.values(), ids=PRESETS)
def test_any_fleet_saved_in_any_form_reads_back(rules):
    rng = Random(2)
    for _ in range(200):
        fleet = random_fleet(rules, rng)
        text = decode(saved(fleet, rng))
        assert {ship.at for ship in read_fleet(text, rules)} == {ship.at for ship in fleet}, text


@pytest.mark.parametrize("rules", PRESETS.values(), ids=PRESETS)
def test_a_damaged_file_gives_a_fleet_or_a_plain_refusal(rules):
    rng = Random(3)
    for _ in range(200):
        text = damaged(saved(random_fleet(rules, rng), rng), rng).decode(errors="replace").replace("\0", "")
        try:
            assert len(read_fleet(text, rules)) == len(rules.fleet)
        except UnreadableFleet as refusal:
            assert str(refusal).isprintable() and str(refusal).endswith("."), text
        except IllegalFleet as refusal:
            assert refusal.message.isprintable()
