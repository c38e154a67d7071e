"""Parameters: values, given as text, that change a bot without a change to its code."""

import ast
import difflib
import json
import math
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from pathlib import Path, PurePath
from typing import Any

from salvo.sdk._game.bot import Bot
from salvo.sdk._game.conduct import new_bot

Params = Mapping[str, str]

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def json_values(params: Params) -> dict[str, Any]:
    """For a program, whose types are unknown: a value is JSON if it reads as that, and otherwise text."""
    values: dict[str, Any] = dict(params)
    for name, text in params.items():
        with suppress(ValueError, RecursionError):
            values[name] = json.loads(json.dumps(json.loads(text), allow_nan=False))
    return values


def set_params(kind: type[Bot], params: Params) -> None:
    """Change the class itself, so that its instances still pickle. Raises ValueError."""
    assigned: dict[str, Any] = {}
    with suppress(Exception):  # The first game reports a faulty __init__, with its traceback.
        assigned = vars(new_bot(kind, 0, {}))
    defaults = {
        name: value
        for name, value in ({name: getattr(kind, name, None) for name in dir(kind)} | assigned).items()
        if not (name.startswith("_") or hasattr(Bot, name) or callable(value) or hasattr(value, "__get__"))
    }
    values = {}
    for name, text in params.items():
        if name not in defaults:
            near = difflib.get_close_matches(name.lower(), known := {n.lower(): n for n in defaults}, 1, 0.5)
            advice = f"Did you mean {known[near[0]]}?" if near else f"It has {', '.join(defaults) or 'none'}."
            raise ValueError(f"{kind.__name__} has no parameter {name!r}. {advice}")
        declared = (vars(base).get("__annotations__", {}).get(name) for base in kind.__mro__)
        is_float = next(filter(None, declared), None) in (float, "float")
        values[name] = _typed(name, text, 0.0 if is_float else defaults[name])
    for name, value in values.items():
        setattr(kind, name, _FirstAssignment(name, value) if name in assigned else value)
    original = kind.__init__

    def __init__(self: Bot) -> None:
        # The instance carries the values too, for a process that imports the class afresh to unpickle it.
        vars(self).update({name: value for name, value in values.items() if name not in assigned})
        original(self)

    kind.__init__ = __init__  # type: ignore[method-assign, assignment]


class _FirstAssignment:
    """Puts a value in place of the one that `__init__` assigns, so that the rest of `__init__` sees it."""

    def __init__(self, name: str, value: object) -> None:
        self._name, self._value = name, value

    def __get__(self, bot: Bot | None, _: type) -> object:
        return self._value if bot is None else vars(bot).get(self._name, self._value)

    def __set__(self, bot: Bot, value: object) -> None:
        vars(bot)[self._name] = value if self._name in vars(bot) else self._value


def _typed(name: str, text: str, default: object) -> object:
    """The value of the same type as `default` that `text` means."""
    kind = type(default)
    wanted = f"a {kind.__name__}, written as in Python"
    with suppress(ValueError, KeyError, TypeError, SyntaxError, RecursionError, MemoryError):
        match default:
            case Enum():
                wanted = f"one of {', '.join(members := type(default).__members__)}"
                return {key.lower(): member for key, member in members.items()}[text.lower()]
            case bool():
                wanted = "true or false"
                return _TRUTHS[text.strip().lower()]
            case int():
                wanted = "a whole number"
                return int(text)
            case float():
                wanted = "a number"
                if not math.isnan(number := float(text)):
                    return number
            case str():
                return text
            case PurePath():
                return Path(text)
            case None:
                with suppress(ValueError, SyntaxError):
                    return ast.literal_eval(text)
                return json_values({name: text})[name]
            case list() | tuple() | set() | dict():
                if isinstance(value := ast.literal_eval(text), list | tuple | set | dict):
                    return kind(value)  # type: ignore[call-arg]
            case _:
                wanted = f"a {kind.__name__}, which --param cannot set"
    raise ValueError(f"The parameter {name} cannot be {text[:40]!r}: it is {wanted}.")
