from pathlib import Path
from random import Random

import pytest

from salvo.server.engine.notation.rules_text import UnplayableRules, UnreadableRules, read_rules
from salvo.server.engine.rules import VOLLEY, Rules, ShipClass

AUTUMN = (Path(__file__).parents[4] / "examples/autumn.toml").read_text()


def test_a_file_gives_its_rules_and_the_defaults():
    fleet = ShipClass("frigate", 4), ShipClass("frigate", 4), ShipClass("sloop", 2)
    assert read_rules(AUTUMN) == Rules("autumn", fleet, False, False, True, True, 12, 8, shots=3)
    assert read_rules(AUTUMN.replace("autumn", "Autumn").replace("sloop", " Sloop")) == read_rules(AUTUMN)


def test_a_preset_may_be_written_out():
    ships = "".join(f'[[fleet]]\nname = "{name}"\nlength = {length}\n' for name, length in VOLLEY.fleet)
    assert read_rules(f'name = "volley"\nwidth = 10\nheight = 10\nshots = "ships_afloat"\n{ships}') == VOLLEY


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("mark_water", "marks_water", "'marks_water' is unknown. The nearest known one is 'mark_water'"),
        (
            "length = 2",
            "lenght = 2",
            "'lenght' in [[fleet]] number 2 is unknown. The nearest known one is 'len",
        ),
        ("[[fleet]]", "[[ships]]", "nearest known one is 'fleet'"),
        ("length = 2", "length = 2\nshots = 2", "Move it above the first [[fleet]]"),
        ("height = 8", "", "'height' is missing"),
        ("width = 12", "width = true", "'width' takes a whole number"),
        ("width = 12", "width = 27", "4 to 26 squares, not 27"),
        ("height = 8", "height = 3", "4 to 26 squares, not 3"),
        ("shots = 3", "shots = 0", "from 1 to 30"),
        ("shots = 3", "shots = 31", "from 1 to 30"),
        ("shots = 3", 'shots = "all"', "ships_afloat"),
        ("count = 2", "count = 0", "from 1 to 30"),
        ("count = 2", "count = 9000000000000", "from 1 to 30"),
        ("count = 2", "count = 30", "1 to 30 ships, not 31"),
        ("count = 2", "count = 20", "cannot be placed"),
        ("count = 2", "count = 10", "too crowded"),
        ("length = 4", "length = 13", "1 to 12 squares"),
        ("ships_may_touch = false", "", "mark_water is only"),
        ("autumn", "Classic", "name of a preset"),
        ("sloop", "frigate", "both called"),
        ("sloop", "\\u001b[2J", "A ship's name"),
        *(("sloop", name, "could not tell") for name in ("B", "K2", "7", "north")),
    ],
)
def test_a_fault_is_named(old, new, cause):
    with pytest.raises(UnplayableRules) as refused:
        read_rules(AUTUMN.replace(old, new))
    assert cause in str(refused.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("width = 4\nname = autumn", "line 2"), ("a = " + "[" * 9000, "nested"), ("#" * 20_000, "at most")],
    ids=["syntax", "deep", "long"],
)
def test_what_is_not_toml(text, cause):
    with pytest.raises(UnreadableRules, match=cause):
        read_rules(text)


def test_any_value_under_any_key_gives_rules_or_a_refusal():
    values = ["-1", "0", "5", "1.5", "true", '""', '"ab"', "[]", "[1]", "[{}]", "{a = 1}", "2031-06-01"]
    rng, outcomes = Random(1), set()
    for _ in range(500):
        lines = AUTUMN.splitlines()
        for index in rng.sample(range(len(lines)), rng.randint(1, 2)):
            lines[index] = f"{lines[index].split(' ')[0].strip('[]') or 'fleet'} = {rng.choice(values)}"
        try:
            outcomes.add(type(read_rules("\n".join(lines))))
        except (UnplayableRules, UnreadableRules) as error:
            outcomes.add(type(error))
    assert outcomes == {Rules, UnplayableRules, UnreadableRules}
