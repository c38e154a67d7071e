from enum import Enum

import pytest

from salvo.sdk import Bot
from salvo.sdk._loading.params import json_values, set_params

Mood = Enum("Mood", "CALM BOLD")


def tuned(**params):
    class Tuned(Bot):
        depth, greedy, label, weights, mood, limit = 2, True, "a", (1, 2), Mood.CALM, None
        bias: float = 1

        def __init__(self):
            self.heat = 1.0
            self.twice = 2 * self.heat

        def fire(self, view): ...

    set_params(Tuned, params)
    return Tuned()


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("depth", "3", 3),
        ("greedy", "False", False),
        ("label", "7", "7"),
        ("weights", "[3, 4]", (3, 4)),
        ("mood", "bold", Mood.BOLD),
        ("limit", "5", 5),
        ("bias", "0.5", 0.5),
        ("heat", "3", 3.0),
    ],
)
def test_a_value_takes_its_attributes_type(name, text, value):
    assert repr(getattr(tuned(**{name: text}), name)) == repr(value)


def test_what_init_assigns_is_replaced_at_once_and_can_change_later():
    bot = tuned(heat="4")
    bot.heat += 1
    assert (bot.twice, bot.heat) == (8, 5)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("detph", "3", "Did you mean depth"),
        ("fire", "3", "no parameter 'fire'"),
        ("rng", "3", "no parameter 'rng'"),
        ("depth", "2.5", "a whole number"),
        ("greedy", "maybe", "true or false"),
        ("weights", "(", "a tuple"),
    ],
)
def test_a_mistake_is_refused(name, text, cause):
    with pytest.raises(ValueError, match=cause):
        tuned(**{name: text})


def test_a_program_gets_json_or_else_text():
    given = {"a": "3", "b": "true", "c": "deep", "d": "NaN"}
    assert json_values(given) == {"a": 3, "b": True, "c": "deep", "d": "NaN"}
