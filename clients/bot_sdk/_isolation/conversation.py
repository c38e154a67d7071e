"""The parent's side of the talk with a bot's child. It does no I/O, so any kind of loop can drive it.

Run COMMAND, and write one request at a time to its standard input. Each gets one line on its standard
output: a JSON object, which `program.parse_answer` reads. All that the bot prints goes to standard error.

The child trusts its parent, so requests are pickles. The parent trusts nothing: it reads at most
MAX_ANSWER_BYTES of an answer, and judges each move again. It also keeps the clock, in wall or CPU time.
When that runs out it sends INTERRUPT, and the child answers with a fault that shows where the bot was.
A child that stays silent, or breaks the protocol, has to be killed; its successor needs a new Conversation.
"""

import io
import pickle
import signal
from typing import Any, NamedTuple

from msgspec.structs import replace

from salvo._child import module_command
from salvo.sdk._game.conduct import BotError, Faulted, checked_fleet
from salvo.sdk._game.turn import checked_squares
from salvo.sdk._game.view import View, match_of
from salvo.sdk._loading.exec_bot import fleet_in
from salvo.sdk._loading.loader import UnloadableBot
from salvo.sdk._loading.params import Params

COMMAND = module_command("salvo.sdk._isolation.child")
INTERRUPT = signal.SIGUSR1
LENGTH_BYTES = 4
MAX_MESSAGE_CHARACTERS = 20_000
MAX_WARNINGS = 10
MAX_WARNING_CHARACTERS = 300


class _Game(NamedTuple):
    """One pickler serves a whole game. It remembers what it has sent, so a view costs only what is new."""

    pickler: pickle.Pickler
    written: io.BytesIO


class Conversation:
    """Any number of games may be open at once. A game is one seat of one match."""

    def __init__(self) -> None:
        self._games: dict[tuple[str, int], _Game] = {}

    def load(self, spec: str, params: Params) -> bytes:
        """The first request. Give its answer to `check_loaded`."""
        return _frame(spec, dict(params))

    def begin(self, view: View, seed: int, *, forget: bool = False) -> bytes:
        """Opens a game and makes its bot; the hook is "__init__". `forget` first empties every memory."""
        written = io.BytesIO()
        self._games[view.match_id, view.seat] = _Game(pickle.Pickler(written), written)
        return self._request("__init__", view, seed, forget)

    def call(self, hook: str, view: View) -> bytes:
        """Calls "place", "fire" or "on_result", which closes the game."""
        request = self._request(hook, view)
        if hook == "on_result":
            del self._games[view.match_id, view.seat]
        return request

    def abandon(self, view: View) -> bytes:
        """Closes a game whose result the bot will not hear."""
        del self._games[view.match_id, view.seat]
        return _frame("abandon", (view.match_id, view.seat), b"")

    def _request(self, hook: str, view: View, *more: object) -> bytes:
        game = view.match_id, view.seat
        pickler, written = self._games[game]
        # A bot cannot read the turns' times, and the pickler would keep every version of them.
        pickler.dump(
            (view.time_left, view.aimed, replace(match_of(view), earlier_times=(), latest_times=b""))
        )
        news = written.getvalue()
        written.seek(0)
        written.truncate()
        return _frame(hook, game, news, *more)


def check_loaded(answer: dict[str, Any]) -> tuple[str, ...]:
    """The warnings for the bot's author, such as a misspelt method. Raises UnloadableBot."""
    if "fault" in answer:
        raise UnloadableBot(_message(answer))
    given = answer.get("warnings")
    texts = [it for it in given if isinstance(it, str)] if isinstance(given, list) else []
    return tuple(it[:MAX_WARNING_CHARACTERS].encode(errors="replace").decode() for it in texts[:MAX_WARNINGS])


def move_in(answer: dict[str, Any], hook: str, view: View) -> Any:
    """The legal move in the answer to `hook`, or None if that hook makes none. Raises Faulted.

    The move of "fire" is one square of the turn, or all that are due.
    """
    if "fault" in answer:
        kind: Any = answer["fault"] if answer["fault"] in ("illegal", "slow") else "crash"
        raise Faulted(kind, BotError(_message(answer), view))
    try:
        if hook == "fire" and "volley" in answer:
            return checked_squares("fire_volley", answer["volley"], view)
        if hook == "fire":
            return checked_squares(hook, answer.get("at"), view)
        return checked_fleet(fleet_in(answer.get("fleet")), view) if hook == "place" else None
    except (BotError, ChildProcessError) as error:
        raise Faulted("illegal", BotError(str(error), view)) from None


def shortened(message: str) -> str:
    """A traceback's two ends say the most."""
    half = MAX_MESSAGE_CHARACTERS // 2 - 2
    return message if len(message) <= MAX_MESSAGE_CHARACTERS else f"{message[:half]}\n…\n{message[-half:]}"


def _message(answer: dict[str, Any]) -> str:
    message = answer.get("message")
    if not isinstance(message, str):
        return "The bot failed, and gave no cause."
    return shortened(message).encode(errors="replace").decode()


def _frame(*fields: object) -> bytes:
    data = pickle.dumps(fields)
    return len(data).to_bytes(LENGTH_BYTES) + data
