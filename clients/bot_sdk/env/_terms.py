"""What the environments share: the arguments that they take, their spaces, and the limits of a hunt."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from salvo.sdk.env._observation import first_observation
from salvo.server.engine.layouts import check_room
from salvo.server.engine.notation.rules_text import MAX_CHARACTERS, read_rules
from salvo.server.engine.rules import Rules, check_rules, rules_named

STEPS_PER_SQUARE = 10
"""A hunt is truncated after this many steps for each square, so a policy that wastes them all still ends."""


def playable_rules(rules: Rules | str | Path) -> Rules:
    """The rules that a value, a preset's name or a TOML file gives, if their fleet can be drawn."""
    if isinstance(rules, Rules):
        check_rules(replace(rules, name="offline"))  # No one else sees the name, so any will do.
        check_room(rules)
        return rules
    if Path(rules).suffix != ".toml":
        return rules_named(str(rules))
    with open(rules, encoding="utf-8-sig") as file:
        return read_rules(file.read(MAX_CHARACTERS + 1))


def checked_render_mode(mode: str | None, metadata: dict[str, Any]) -> str | None:
    if mode not in (None, *metadata["render_modes"]):
        raise ValueError(f"There is no render mode {mode!r}. Choose {' or '.join(metadata['render_modes'])}.")
    return mode


def observation_space(rules: Rules) -> spaces.Space[Any]:
    first = first_observation(rules)
    sea = spaces.Box(0, 1, first["sea"].shape, np.int8)
    return spaces.Dict(sea=sea, afloat=spaces.Box(0, first["afloat"], dtype=np.int8))


def volley_size(rules: Rules) -> int:
    """The shots of a turn in a hunt, where no one fires back and so all of one's own ships stay afloat."""
    return rules.shots or len(rules.fleet)


def bad_action(rules: Rules, action: object) -> ValueError:
    last = rules.width * rules.height - 1
    return ValueError(f"An action is row * {rules.width} + column, from 0 to {last}, not {action}.")
