"""The duel, against PettingZoo's own tests and the rules of turns."""

from dataclasses import replace

import numpy as np
import pytest
from pettingzoo.test import api_test, render_test, seed_test

from salvo.sdk.env import duel
from salvo.server.engine.rules import PRESETS, RUSSIAN

RULES = [*PRESETS, replace(RUSSIAN, width=7, height=4, fleet=RUSSIAN.fleet[4:7], shots=3)]


@pytest.mark.parametrize("rules", RULES)
def test_it_passes_pettingzoos_tests(rules):
    api_test(duel(rules), num_cycles=200)
    seed_test(lambda: duel(rules), num_cycles=40)
    render_test(lambda render_mode: duel(rules, render_mode=render_mode))


@pytest.mark.parametrize("rules", RULES)
def test_the_seat_that_sinks_the_fleet_wins(rules):
    env, ends = duel(rules), {}
    env.reset(seed=1)
    for agent in env.agent_iter():
        observation, reward, terminated, _, info = env.last()
        assert (info["action_mask"] == observation["sea"][0].ravel()).all()
        assert (info["action_mask"] == env.action_masks()).all()
        if terminated:
            ends[reward] = observation["afloat"].any()
        env.step(None if terminated else env.action_space(agent).sample(info["action_mask"]))
    assert ends == {1: False, -1: True}


def test_a_volley_shows_nothing_until_it_is_all_named():
    env = duel("volley")
    env.reset(seed=1)
    first = env.agent_selection
    for square in range(5):
        assert env.agent_selection == first
        assert env.observe(first)["sea"].sum(axis=(1, 2)).tolist() == [100 - square, 0, 0, 0]
        env.step(square)
    assert env.agent_selection != first and env.observe(first)["sea"][1:].sum() == 5


def test_a_closed_square_resigns_and_one_off_the_sea_is_refused():
    env = duel()
    env.reset(seed=np.int64(1))
    first = env.agent_selection
    with pytest.raises(ValueError, match="from 0 to 99, not -1"):
        env.step(-1)
    for _ in range(3):
        env.step(0)
    assert all(env.terminations.values()) and env.rewards[first] == -1 and sum(env.rewards.values()) == 0
