"""The two ways to talk to a bot, behind the same methods. Each lasts as long as one process does."""

import json
from random import Random
from typing import Any

from salvo.sdk._game.conduct import BotError, Faulted, checked_fleet, checked_shot
from salvo.sdk._game.view import View
from salvo.sdk._isolation.conversation import Conversation, move_in
from salvo.sdk._loading.exec_bot import ExecGame
from salvo.sdk._loading.params import Params, json_values

# A program's notes are kept in the host's own memory.
MAX_NOTES_BYTES = 64 << 10
MOST_OPPONENTS = 32


class PythonProtocol(Conversation):
    def move_in(self, answer: dict[str, Any], hook: str, view: View) -> Any:
        return move_in(answer, hook, view)


class ExecProtocol:
    """Beginning or abandoning a game needs no request, so those give none."""

    def __init__(self, params: Params) -> None:
        self._params = json_values(params)
        self._games: dict[tuple[str, int], ExecGame] = {}
        self._memories: dict[str, dict[str, Any]] = {}

    def begin(self, view: View, seed: int, *, forget: bool = False) -> None:
        if forget:
            self._memories.clear()
        memory = self._memories[view.opponent] = self._memories.pop(view.opponent, {})
        if len(self._memories) > MOST_OPPONENTS:
            del self._memories[next(iter(self._memories))]
        self._games[view.match_id, view.seat] = ExecGame(Random(seed), memory, self._params)

    def call(self, hook: str, view: View) -> bytes:
        request = self._games[view.match_id, view.seat].request(hook, view, view.time_left)
        return json.dumps(request).encode() + b"\n"

    def abandon(self, view: View) -> None:
        del self._games[view.match_id, view.seat]

    def move_in(self, answer: dict[str, Any], hook: str, view: View) -> Any:
        """Raises Faulted or ChildProcessError."""
        game = self._games[view.match_id, view.seat]
        if hook == "on_result":
            self.abandon(view)
        if len(json.dumps(answer.get("memory"))) > MAX_NOTES_BYTES:
            raise ChildProcessError(f"gave a `memory` of more than {MAX_NOTES_BYTES:,} bytes.")
        try:
            move = game.move_in(answer, hook, view)
            if hook == "fire":
                return (checked_shot(move, view),)
            return checked_fleet(move, view) if hook == "place" else None
        except (BotError, ChildProcessError) as error:
            raise Faulted("illegal", BotError(str(error), view)) from None
