"""Any bot gives a whole turn, and a faulty volley is refused with its cause."""

import pytest

from salvo.sdk import Bot, BotError, View
from salvo.sdk._game.turn import turn_of

VOLLEY = View.from_picture("o x", "volley")


class FirstOpen(Bot):
    def fire(self, view):
        return view.open_cells[0]


class LastRow(FirstOpen):
    def fire_volley(self, view):
        return view.open_cells[-view.shots_due :]


def turn(bot, view=VOLLEY):
    return " ".join(map(str, turn_of(bot, view)))


def test_fire_is_asked_for_each_shot_and_sees_what_it_has_named_but_no_result():
    seen = []

    class Watching(FirstOpen):
        def fire(self, view):
            seen.append(view)
            return super().fire(view)

    assert turn(Watching()) == "C1 D1 E1 F1 G1"
    assert [(view.shots_due, len(view.open_cells)) for view in seen] == [(5 - n, 98 - n) for n in range(5)]
    assert [str(cell) for cell in seen[2].aimed] == ["C1", "D1"]
    assert {view.shots for view in seen} == {VOLLEY.shots}
    assert VOLLEY.aimed == ()


def test_fire_volley_names_a_volley_and_is_left_alone_under_single_shots():
    assert turn(LastRow()) == "F10 G10 H10 I10 J10"
    assert turn(LastRow(), View.from_picture("o x", "classic")) == "C1"


def test_the_default_fire_volley_asks_fire():
    assert tuple(FirstOpen().fire_volley(VOLLEY)) == turn_of(FirstOpen(), VOLLEY)


def test_a_subclass_that_overrides_only_fire_is_heard():
    class Second(LastRow):
        def fire(self, view):
            return view.open_cells[1]

    assert turn(Second()) == "D1 E1 F1 G1 H1"


@pytest.mark.parametrize(
    ("method", "answer", "words"),
    [
        ("fire", "E5", "E5, which it has already named in this volley"),
        ("fire_volley", None, "not a volley"),
        ("fire_volley", "E5", "not a volley"),
        ("fire_volley", ["E5", "E6"], "named 2 squares, and view.shots_due is 5"),
        ("fire_volley", iter(lambda: "E5", None), "too many"),
        ("fire_volley", ["E1", "E2", "E3", "E4", "E2"], "E2, which it has already named"),
        ("fire_volley", ["E1", "E2", "E3", "E4", "A1"], "A1, which it has fired at before"),
        ("fire_volley", ["E1", "E2", "E3", "E4", "Z9"], "Z9, which is off the sea"),
    ],
)
def test_a_faulty_volley_is_refused_with_its_cause(method, answer, words):
    kind = type("Faulty", (FirstOpen,), {method: lambda *_: answer})
    with pytest.raises(BotError, match=rf"{method}\(\).*{words}"):
        turn(kind())
