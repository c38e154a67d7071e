"""Density and the admiral. Samples are small and seeded; docs/house-bots.md has the full measurements."""

from dataclasses import replace
from random import Random
from statistics import mean

import pytest

from salvo.sdk import Rules, View
from salvo.sdk._game.conduct import checked_fleet, new_bot
from salvo.sdk.house import BOTS, Admiral, Density, Hunter
from salvo.sdk.house.admiral import REMEMBERED, RULE_SETS
from salvo.sdk.house.admiral._habits import OpponentHabits
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import CLASSIC, ORIGINAL_RULES, RUSSIAN, ShipClass
from salvo.server.ladder.fitting import ANCHOR
from support.duel import views_of

each_rule_set = pytest.mark.parametrize("rules", ORIGINAL_RULES, ids=lambda rules: rules.name)
both_bots = pytest.mark.parametrize("kind", [Density, Admiral])


def uniform(rules, count):
    return [random_fleet(rules, Random(1000 + seed)) for seed in range(count)]


def hidden(rules, count, kind=Admiral):
    view = View.from_picture("", rules)
    return [checked_fleet(new_bot(kind, seed, {}).place(view), view) for seed in range(count)]


def mean_shots(kind, rules, fleets, memory=None):
    return mean(len(views_of(kind, rules, fleet, seed, memory)) for seed, fleet in enumerate(fleets))


@both_bots
@each_rule_set
def test_ties_are_broken_at_random(kind, rules):
    view = View.from_picture("", rules)
    assert len({new_bot(kind, seed, {}).fire(view) for seed in range(30)}) >= 4


@both_bots
@pytest.mark.parametrize(("rules", "picture"), [("classic", "o r r ."), ("russian", "o x x .")])
def test_a_damaged_ship_is_followed(kind, rules, picture):
    assert str(new_bot(kind, 0, {}).fire(View.from_picture(picture, rules))) == "D1"


@both_bots
@pytest.mark.parametrize("touch", [False, True])
@pytest.mark.parametrize("named", [False, True])
def test_other_seas_and_switches_are_played_to_the_end(kind, touch, named):
    fleet = (ShipClass("sloop", 3), ShipClass("sloop", 3), ShipClass("raft", 1))
    rules = Rules("pond", fleet, touch, False, named, False, width=7, height=5)
    assert mean_shots(kind, rules, uniform(rules, 5) + hidden(rules, 5), {}) < 28


@pytest.mark.parametrize("rules", [CLASSIC, RUSSIAN], ids=["classic", "russian"])
def test_both_outshoot_hunter_and_the_admirals_fleets_slow_density_down(rules):
    hunter, density, admiral = (mean_shots(k, rules, uniform(rules, 30)) for k in (Hunter, Density, Admiral))
    assert max(density, admiral) < hunter
    assert mean_shots(Density, rules, hidden(rules, 40)) > max(density, admiral) + 2


@each_rule_set
def test_the_ladders_anchor_keeps_its_strength(rules):
    """Every rating is measured from this bot, so a change in how it places or fires moves them all.

    Change these figures only if `salvo arena` cannot tell the new code from the old.
    """
    anchor = BOTS[ANCHOR.removeprefix("house:")]
    pinned = {"salvo": 57.9, "russian": 57.9, "classic": 54.2}
    assert mean_shots(anchor, rules, hidden(rules, 40, anchor)) == pytest.approx(pinned[rules.name])


@each_rule_set
def test_the_admirals_fleets_are_legal_and_varied(rules):
    assert len(set(hidden(rules, 40))) == 40


@each_rule_set
def test_the_admiral_learns_layouts_that_are_reused(rules):
    assert mean_shots(Admiral, rules, uniform(rules, 3) * 6, {}) < 35


def test_the_admiral_learns_a_liking_for_the_edges():
    fleets = hidden(CLASSIC, 90)
    memory = {"fleets": {CLASSIC: tuple(fleets[:60])}}
    assert mean_shots(Admiral, CLASSIC, fleets[60:], memory) < mean_shots(Admiral, CLASSIC, fleets[60:]) - 3


@each_rule_set
def test_the_admiral_sees_no_liking_in_uniform_fleets(rules):
    assert OpponentHabits(rules, uniform(rules, 50)).liking == pytest.approx(1, abs=0.2)


def test_memory_is_bounded_and_kept_apart_for_each_rule_set():
    old, new = uniform(CLASSIC, 2)
    memory = {"fleets": {CLASSIC: (old,) * REMEMBERED}}
    views_of(Admiral, CLASSIC, new, 0, memory)
    mean_shots(Admiral, RUSSIAN, uniform(RUSSIAN, 1), memory)
    assert memory["fleets"][CLASSIC] == (old,) * (REMEMBERED - 1) + (new,)
    assert len(memory["fleets"][RUSSIAN]) == 1
    for shots in range(20, 20 + RULE_SETS):
        views_of(Admiral, replace(CLASSIC, shots=shots), new, 0, memory)
    assert [len(fleets) for fleets in memory["fleets"].values()] == [1] * RULE_SETS
