from support.command import objects, salvo

CIRCULATING = """\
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


def test_an_illegal_picture_exits_with_1_and_names_both_faults():
    shown = salvo("fleet", "check", "-", "--rules", "salvo", input=CIRCULATING, status=1).stdout
    assert CIRCULATING in shown
    assert "A3/A4, B8/C9 and D9/E10" in shown
    assert "4 submarines" in shown
    [verdict] = objects(salvo("fleet", "check", "-", "--rules=salvo", "--json", input=CIRCULATING, status=1))
    assert (verdict["legal"], len(verdict["fleet"])) == (False, 6)
    assert [fault["kind"] for fault in verdict["faults"]] == ["touching", "missing"]


def test_a_drawn_fleet_reads_back_as_itself():
    drawn = salvo("fleet", "random", "--rules", "russian").stdout
    [verdict] = objects(salvo("fleet", "check", "-", "--rules", "russian", "--json", input=drawn))
    assert (verdict["legal"], verdict["faults"]) == (True, [])
    assert [f"{ship['ship']} {ship['at']}" for ship in verdict["fleet"]] == drawn.splitlines()


def test_random_draws_as_many_as_asked():
    assert len({str(each["fleet"]) for each in objects(salvo("fleet", "random", "--count=5", "--json"))}) == 5


def test_text_that_is_no_fleet_exits_with_2():
    assert "Line 2" in salvo("fleet", "check", "-", input="A1-A5\nhello\n", status=2).stderr
