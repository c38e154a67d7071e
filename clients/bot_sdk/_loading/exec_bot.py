"""A program in any language as an ordinary Bot. docs/any-language.md is this protocol's manual.

A request holds all that an answer may depend on, so any process of the program
can answer it, and a seeded game repeats however its requests are shared out.
"""

import reprlib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import PurePath
from random import Random
from typing import Any, ClassVar

from salvo.sdk._game.bot import Bot
from salvo.sdk._game.view import View
from salvo.sdk._loading.params import Params, json_values
from salvo.sdk._loading.program import Program
from salvo.server.engine.cell import Cell
from salvo.server.engine.events import Shot
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.records.record import fleet_json, rules_json
from salvo.server.engine.ship import Ship

PROTOCOL = 1
UNCLOCKED_SECONDS = 10.0
# Giving up just before the clock does lets the game end with the cause, not with a bare timeout.
_MARGIN_SECONDS = 0.2

_square = cache(Cell.__str__)


def exec_bot(command: tuple[str, ...], online: bool, params: Params | None = None) -> type[Bot]:
    """A class with processes of its own. None starts before its first request."""
    attributes = {"_program": Program(command), "_online": online, "_params": json_values(params or {})}
    return type(_name(command), (_ExecBot,), attributes)


def close_program(kind: type[Bot]) -> None:
    if issubclass(kind, _ExecBot):
        kind._program.close()


def fleet_in(ships: Any) -> list[Ship]:
    """The ships of an answer's `fleet`."""
    try:
        return [Ship.parse(ship["at"], ship.get("ship", "")) for ship in ships]
    except (TypeError, KeyError, AttributeError):
        problem = 'Write it like [{"ship": "carrier", "at": "A1-A5"}].'
    except ValueError as error:
        problem = str(error)
    raise ChildProcessError(f"The program's fleet {reprlib.repr(ships)} cannot be read. {problem}")


def _name(command: Sequence[str]) -> str:
    """The script's name if the command seems to have one, and otherwise the program's."""
    scripts = (path for path in map(PurePath, command[1:]) if path.suffix[1:].isalpha())
    return next(scripts, PurePath(command[0])).stem.encode(errors="replace").decode()


class ExecGame:
    """One game's requests, and the meaning of their answers. It does no I/O."""

    def __init__(self, rng: Random, memory: dict[str, Any], params: dict[str, Any]) -> None:
        self._rng, self._memory, self._params = rng, memory, params
        self._seed = rng.getrandbits(64)

    def request(self, hook: str, view: View, seconds: float) -> dict[str, Any]:
        kind = hook.removeprefix("on_")
        return {
            "protocol": PROTOCOL,
            "type": kind,
            "game": f"{view.match_id}/{view.seat}",
            "seed": Random(f"{self._seed} {kind} {len(view.shots) + len(view.aimed)}").getrandbits(31),
            "time_left": round(seconds, 3),
            "memory": dict(self._memory),
            "params": self._params,
            "view": _view_json(view),
        }

    def move_in(self, answer: dict[str, Any], hook: str, view: View) -> Any:
        """What a Bot's method would return, not yet judged. Raises ChildProcessError."""
        if (notes := answer.get("memory")) is not None:
            if not isinstance(notes, dict):
                raise ChildProcessError(f"The program's memory {reprlib.repr(notes)} is not a JSON object.")
            self._memory.clear()
            self._memory.update(notes)
        if hook == "place":
            fleet = answer.get("fleet")
            return random_fleet(view.rules, self._rng) if fleet is None else fleet_in(fleet)
        if hook == "fire" and not isinstance(answer.get("at"), str):
            raise ChildProcessError(f'The program answered {reprlib.repr(answer)}, not like {{"at": "E5"}}.')
        return answer.get("at")


class _ExecBot(Bot):
    _program: ClassVar[Program]
    _online: ClassVar[bool]
    _params: ClassVar[dict[str, Any]]

    def __init__(self) -> None:
        self._game = ExecGame(self.rng, self.memory, self._params)

    def place(self, view: View) -> Any:
        return self._ask("place", view)

    def fire(self, view: View) -> Any:
        return self._ask("fire", view)

    def on_result(self, view: View) -> None:
        self._ask("on_result", view)

    def _ask(self, hook: str, view: View) -> Any:
        seconds = UNCLOCKED_SECONDS
        if self._online and hook != "on_result":
            seconds = view.time_left - min(_MARGIN_SECONDS, view.time_left / 10)
        elif hook != "on_result":
            seconds = min(seconds, view.time_left or seconds)
        answer = self._program.ask(self._game.request(hook, view, seconds), seconds)
        return self._game.move_in(answer, hook, view)


def _view_json(view: View) -> dict[str, Any]:
    return {
        "rules": rules_json(view.rules),
        "opponent": view.opponent,
        "open_cells": list(map(_square, view.open_cells)),
        "shots_due": view.shots_due,
        "aimed": list(map(_square, view.aimed)),
        "hits": list(map(_square, view.hits)),
        "afloat": [ship._asdict() for ship in view.afloat],
        "sunk": fleet_json(view.sunk),
        "shots": _shots_json(view.shots),
        "fleet": fleet_json(view.fleet),
        "lost": fleet_json(view.lost),
        "enemy_shots": _shots_json(view.enemy_shots),
        "reserve": view.reserve,
        "enemy_reserve": view.enemy_reserve,
        "won": view.won,
        "reason": view.reason,
        "enemy_fleet": fleet_json(view.enemy_fleet),
    }


def _shots_json(shots: Iterable[Shot]) -> list[dict[str, Any]]:
    return [
        {"at": _square(shot.cell), "result": shot.result, **({"ship": shot.ship} if shot.ship else {})}
        for shot in shots
    ]
