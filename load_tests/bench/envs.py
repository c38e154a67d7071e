"""Times the learning environments beside POPGym's Battleship, with resets. It needs no server.

Each plays random open squares once, off the clock, and is then timed as it repeats those steps from the same
seed. So no step is wasted, and choosing costs nothing. Times are this process's CPU. The environments take
turns within a round, and a ratio is the median of the rounds' ratios.
"""

import json
import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from popgym.envs.battleship import Battleship

from salvo.load.bench.machine import describe_temporary
from salvo.server.engine.rules import CLASSIC, PRESETS

_HUNT = "salvo.sdk.env:Salvo/Hunt-v0"
_ROUNDS = 7
_STEPS = 50_000
_BATCH, _BATCH_STEPS = 1024, 600
_TARGETS = {"single": 1, "batch": 10}

Run = Callable[[], int]
"""Plays, and returns the number of steps."""


def _single(env: gymnasium.Env[Any, Any], actions: list[Any]) -> Run:
    """`actions` has one for each square. An episode shuffles them, and passes over closed ones."""
    rng, steps = np.random.default_rng(1), list[Any]()
    _, info = env.reset(seed=1)
    while len(steps) < _STEPS:
        for square in rng.permutation(len(actions)):
            if "action_mask" not in info or info["action_mask"][square]:
                steps.append(actions[square])
                _, _, terminated, truncated, info = env.step(actions[square])
                if terminated or truncated:
                    _, info = env.reset()
                    break

    def run() -> int:
        env.reset(seed=1)
        for action in steps:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(steps)

    return run


def _batch(rules: str) -> Run:
    """The step on which a hunt starts again is timed, but not counted."""
    envs = gymnasium.make_vec(_HUNT, num_envs=_BATCH, rules=rules)
    rng, steps, shots = np.random.default_rng(1), [], 0
    _, info = envs.reset(seed=1)
    for _ in range(_BATCH_STEPS):
        mask = info["action_mask"]
        steps.append((mask + rng.random(mask.shape)).argmax(axis=1))
        _, rewards, _, _, info = envs.step(steps[-1])
        shots += int(np.count_nonzero(rewards))

    def run() -> int:
        envs.reset(seed=1)
        for actions in steps:
            envs.step(actions)
        return shots

    return run


def _rate(run: Run) -> float:
    began = time.process_time()
    return run() / (time.process_time() - began)


def main() -> None:
    # POPGym goes without Gymnasium's wrappers, and takes its squares in the form that it reads fastest.
    popgym = Battleship(10, [ship.length for ship in CLASSIC.fleet])
    runs = {("popgym", "single"): _single(popgym, [tuple(cell) for cell in CLASSIC.sea.cells])}
    for name, rules in PRESETS.items():
        runs[name, "single"] = _single(gymnasium.make(_HUNT, rules=name), list(range(len(rules.sea.cells))))
        runs[name, "batch"] = _batch(name)
    rounds = [{key: _rate(run) for key, run in runs.items()} for _ in range(_ROUNDS)]
    print(describe_temporary())
    figures = {}
    for key in runs:
        name, kind = key
        rate = statistics.median(each[key] for each in rounds)
        ratio = statistics.median(each[key] / each["popgym", "single"] for each in rounds)
        missed = f", short of {_TARGETS[kind]}" if ratio < _TARGETS[kind] else ""
        print(f"{name:8}{kind:7}{rate:12,.0f} steps a second, {ratio:5.2f} times POPGym{missed}")
        figures[f"{name}_{kind}"] = {"steps_per_second": round(rate), "ratio": round(ratio, 2)}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
