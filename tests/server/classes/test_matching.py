import random

import pytest

from salvo.server.classes.matching import ListedPerson, matched
from salvo.server.engine.refusal import Refusal
from salvo.server.store.classes.people import StoredPerson

ADA = StoredPerson("calm-tern", "Ada King", "ada@example.org", "0042", 0, "")
BOB = StoredPerson("bold-gull", "Bob Ray", "bob@example.org", "77", 1, "")
CY = StoredPerson("keen-auk", "Cy Oh", "", "0099", 2, "")


def match(*rows):
    return matched([ListedPerson(*row, line) for line, row in enumerate(rows, 2)], [ADA, BOB, CY])


@pytest.mark.parametrize(
    ("row", "changes"),
    [
        (("Ada Lovelace", "ada@example.org", "0042"), {"name": "Ada Lovelace"}),
        (("Ada King", "king@example.org", "0042"), {"email": "king@example.org"}),
        (("Ada King", "ADA@example.org", "0043"), {"email": "ADA@example.org", "id": "0043"}),
        (("Ada King", "ada@example.org", "42"), {}),
        (("", "ada@example.org", ""), {}),
        (("", "", "0042"), {}),
    ],
)
def test_a_row_brings_its_person_up_to_date(row, changes):
    assert match(row) == [ADA._replace(**changes)]


def test_two_people_may_share_a_name():
    assert match(("Ada King", "other@example.org", "5")) == [None]
    assert match(("Cy Oh", "", "0099"), ("Cy Oh", "cy@example.org", "")) == [CY, None]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("Di", "", "")], "Line 2 has neither"),
        ([("D" * 201, "", "1")], "Line 2's name is over 200"),
        ([("Di", "", "1"), ("Ed", "", "1")], "Line 3 has the student number of line 2"),
        (
            [("Di", "d@example.org", ""), ("Ed", "D@example.org", "")],
            "Line 3 has the e-mail address of line 2",
        ),
        ([("", "", "0042"), ("", "ada@example.org", "")], "Line 3 is calm-tern, and so is line 2"),
        (
            [("Ada King", "bob@example.org", "0042")],
            "number of calm-tern and the e-mail address of bold-gull",
        ),
        ([("Di", "ada@example.org", "1")], "another name and student number"),
        ([("Di", "d@example.org", "0042")], "another name and e-mail address"),
        ([("Cy Oh", "", "99")], "keen-auk, but for leading zeros"),
        ([("Cy Oh", "cy@example.org", "")], "only its student number can tell"),
        ([("Di", "", "")] * 9, "There are 4 more"),
    ],
)
def test_a_doubtful_row_is_named(rows, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        match(*rows)
    assert "example.org" not in refusal.value.message


@pytest.mark.parametrize("seed", range(20))
def test_any_part_of_a_roster_in_any_order_finds_the_same_people(seed):
    chance = random.Random(seed)
    roster = [
        StoredPerson(f"a{n}", chance.choice("XYZ"), f"{n}@example.org", f"0{n}", n, "") for n in range(30)
    ]
    part = chance.sample(roster, chance.randint(1, 30))
    rows = [
        ListedPerson(*it[1:4], it.position)._replace(**{chance.choice(["name", "email", "id"]): ""})
        for it in part
    ]
    assert matched(rows, roster) == part
