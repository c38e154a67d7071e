"""The hunt, alone and in a batch, against Gymnasium's checker and step by step against the engine."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from random import Random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from salvo.sdk import Refusal
from salvo.sdk.env._layouts import LayoutStock
from salvo.server.engine.rules import CLASSIC, PRESETS, RUSSIAN
from support.engine import random_rules
from support.hunts import EngineHunt, listed

HUNT = "salvo.sdk.env:Salvo/Hunt-v0"
AUTUMN = Path(__file__).parents[3] / "examples/autumn.toml"
RULES = [*PRESETS.values(), *(random_rules(Random(seed), longest_side=7) for seed in range(12))]
SMALL = replace(CLASSIC, width=5, height=4, fleet=CLASSIC.fleet[3:])

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def mostly_open(rng, masks):
    """A square for each mask, of which about one in ten is chosen without looking."""
    return (rng.random(masks.shape) + masks * (rng.random((*masks.shape[:-1], 1)) > 0.1)).argmax(axis=-1)


@pytest.mark.parametrize("rules", [*PRESETS, AUTUMN, str(AUTUMN), SMALL])
def test_it_passes_gymnasiums_checker(rules):
    check_env(gymnasium.make(HUNT, rules=rules).unwrapped)


@pytest.mark.parametrize("rules", RULES)
def test_one_hunt_goes_as_the_engine_says(rules):
    env, rng = gymnasium.make(HUNT, rules=rules), np.random.default_rng(0)
    stock = LayoutStock(rules, np.random.default_rng(7))
    for seed in 7, None:
        (observation, info), won = env.reset(seed=seed), False
        engine = EngineHunt(rules, stock.take(1)[0])
        engine.assert_shows(listed(observation), info["action_mask"], won)
        while not won:
            action = mostly_open(rng, env.unwrapped.action_masks())
            observation, reward, won, truncated, info = env.step(action)
            engine.step(action)
            engine.assert_shows(listed(observation), info["action_mask"], won)
            assert (reward, truncated) == (-1, False)
            assert (env.unwrapped.action_masks() == info["action_mask"]).all()


@pytest.mark.parametrize("rules", RULES)
def test_a_batch_goes_as_the_engine_says(rules):
    envs, rng = gymnasium.make_vec(HUNT, num_envs=3, rules=rules), np.random.default_rng(0)
    stock, (observation, info) = LayoutStock(rules, np.random.default_rng(7)), envs.reset(seed=7)
    engines, won, wins = [EngineHunt(rules, layout) for layout in stock.take(3)], np.zeros(3, bool), 0
    while wins < 4:
        actions, again = mostly_open(rng, envs.action_masks()), won
        observation, rewards, won, truncated, info = envs.step(actions)
        assert observation in envs.observation_space and not truncated.any()
        assert rewards.tolist() == [0 if each else -1 for each in again]
        assert (envs.action_masks() == info["action_mask"]).all()
        for row, action in enumerate(actions):
            if again[row]:
                engines[row] = EngineHunt(rules, stock.take(1)[0])
            else:
                engines[row].step(action)
            engines[row].assert_shows(listed(observation, row), info["action_mask"][row], won[row])
        wins += won.sum()


def test_a_batch_of_one_is_gymnasiums_own_batch_of_one_hunt_through_truncations_too():
    runs = []
    for mode in "vector_entry_point", "sync":
        envs = gymnasium.make_vec(HUNT, num_envs=1, vectorization_mode=mode, rules=SMALL)
        runs.append((envs.reset(seed=3), *(envs.step(np.array([n % 20 * (n > 200)])) for n in range(300))))
    assert data_equivalence(*runs, exact=True)
    assert [n for n, step in enumerate(runs[0][1:], 1) if step[3]] == [200]
    assert sum(step[2].item() for step in runs[0][1:]) > 1


def test_a_seed_repeats_a_batch_and_a_mask_resets_part_of_it():
    envs = gymnasium.make_vec(HUNT, num_envs=8)

    def swept(seed):
        return envs.reset(seed=seed), *(envs.step([square] * 8) for square in range(30))

    assert data_equivalence(swept(1), swept(1)) and not data_equivalence(swept(1), swept(2))
    _, info = envs.reset(options={"reset_mask": np.arange(8) < 2})
    assert info["action_mask"].sum(axis=1).tolist() == [100] * 2 + [70] * 6


def test_a_copy_goes_its_own_way():
    env = gymnasium.make(HUNT, rules=SMALL, render_mode="ansi")
    env.reset(seed=1)
    copy = deepcopy(env)
    ahead = tuple(copy.step(square) for square in range(10))
    assert env.render().splitlines() == [". . . . ."] * 4
    assert data_equivalence(tuple(env.step(square) for square in range(10)), ahead)


@pytest.mark.parametrize("action", [-1, 100])
def test_a_square_off_the_sea_is_refused(action):
    for env, given in (gymnasium.make(HUNT).unwrapped, action), (gymnasium.make_vec(HUNT, 2), [0, action]):
        env.reset()
        with pytest.raises(ValueError, match=f"from 0 to 99, not {action}"):
            env.step(given)


def test_bad_arguments_are_refused_by_name():
    with pytest.raises(Refusal, match="no rule set 'clasic'"):
        gymnasium.make(HUNT, rules="clasic")
    with pytest.raises(ValueError, match="cannot be placed"):
        gymnasium.make(HUNT, rules=replace(RUSSIAN, width=4, height=4))
    with pytest.raises(ValueError, match="1 to 65,536 hunts, not 0"):
        gymnasium.make_vec(HUNT, num_envs=0)
    envs = gymnasium.make_vec(HUNT, num_envs=2)
    with pytest.raises(RuntimeError, match="Call reset"):
        envs.step([0, 0])
    envs.reset()
    for actions in 3, [1, 2, 3], [0.5, 1]:
        with pytest.raises(ValueError, match="takes 2 whole numbers"):
            envs.step(actions)
