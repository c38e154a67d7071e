"""Trains the network of `bot.py` in numpy, and writes a folder that `salvo bot submit` takes.

    python examples/learner/train.py my_learner

It learns from its own shots alone. After each step it moves its guess for the squares that it chose
towards what it found there.
"""

import argparse
import shutil
from pathlib import Path

import bot
import gymnasium
import numpy as np
from threadpoolctl import threadpool_limits

HUNTS, HIDDEN = 128, 32
RATE, MOMENTUM = 0.1, 0.9


def train(rules, steps, seed):
    rng, width = np.random.default_rng(seed), 2 * len(bot.NEAR)
    weights = {
        "inner": rng.standard_normal((width, HIDDEN), np.float32) / width**0.5,
        "inner_bias": np.zeros(HIDDEN, np.float32),
        "outer": np.zeros(HIDDEN, np.float32),
        "outer_bias": np.zeros(1, np.float32),
    }
    velocity = dict.fromkeys(weights, 0)
    envs = gymnasium.make_vec("salvo.sdk.env:Salvo/Hunt-v0", num_envs=HUNTS, rules=rules)
    if envs.rules.shots != 1:
        raise SystemExit("This learner needs each shot's result at once. Train it on rules without volleys.")
    observation, info = envs.reset(seed=seed)
    hunts, shots, finished = np.arange(HUNTS), np.zeros(HUNTS), []
    for step in range(1, steps + 1):
        left = 1 - step / steps
        inputs = bot.features(observation["sea"])
        hidden, scores = bot.network(weights, inputs)
        explored = scores + (0.05 + 0.5 * left) * rng.gumbel(size=scores.shape)
        actions = np.where(info["action_mask"], explored, -np.inf).argmax(axis=1)
        observation, rewards, terminated, _, info = envs.step(actions)

        chosen = hunts, actions
        hit = observation["sea"][:, 2:].any(axis=1).reshape(HUNTS, -1)[chosen]
        fired = rewards != 0  # A hunt that starts again ignores its action.
        error = (1 / (1 + np.exp(-scores[chosen])) - hit) * fired / HUNTS
        for name, gradient in gradients(weights, inputs[chosen], hidden[chosen], error).items():
            velocity[name] = MOMENTUM * velocity[name] + gradient
            weights[name] -= RATE * left * velocity[name]

        shots -= rewards
        finished += list(shots[terminated])
        shots[terminated] = 0
        if step % 250 == 0 and finished:
            print(f"Step {step:,}: {np.mean(finished):.1f} shots a hunt", flush=True)
            finished = []
    return weights


def gradients(weights, inputs, hidden, error):
    """Those of the cross-entropy, where `error` is the guessed chance of a hit less what was found."""
    inner = np.outer(error, weights["outer"]) * (hidden > 0)
    return {
        "inner": inputs.T @ inner,
        "inner_bias": inner.sum(axis=0),
        "outer": error @ hidden,
        "outer_bias": error.sum(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train a bot, and write it to a folder.")
    parser.add_argument("folder", type=Path, help="where bot.py and weights.npz go")
    parser.add_argument("--rules", default="classic", help="a preset or a TOML file (default: classic)")
    parser.add_argument("--steps", type=int, default=3000, help=f"steps of {HUNTS} hunts (default: 3000)")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    script = options.folder / "bot.py"
    if script.exists() and script.read_bytes() != Path(bot.__file__).read_bytes():
        parser.error(f"{script} is another bot. Choose another folder.")
    with threadpool_limits(1):  # The matrices are too small to gain from more.
        trained = train(options.rules, options.steps, options.seed)
    options.folder.mkdir(parents=True, exist_ok=True)
    np.savez(options.folder / "weights.npz", **trained)
    if not script.exists():
        shutil.copy(bot.__file__, script)
    print(f"Hand it in with: salvo bot submit {options.folder} --name NAME")
