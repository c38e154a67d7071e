"""The values that a Client returns where the engine has none of its own."""

from collections.abc import Container
from typing import Literal, NamedTuple

from salvo._wire.events import PHASE_OF, decode_ending, decode_terms
from salvo.server.engine.events import Created, Ended
from salvo.server.engine.match import Phase
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1 import accounts_pb2, ladder_pb2, matches_pb2

Kind = Literal["bot", "person"]

KIND_NUMBER = {"bot": accounts_pb2.PLAYER_KIND_BOT, "person": accounts_pb2.PLAYER_KIND_PERSON}
_SCOPES = {name.removeprefix("SCOPE_").lower(): scope for name, scope in accounts_pb2.Scope.items() if scope}


class Player(NamedTuple):
    name: str
    kind: Kind
    account: str
    version: str


class Account(NamedTuple):
    """`scopes` are those of the token that asked, such as "read" and "play"."""

    name: str
    players: tuple[Player, ...]
    scopes: tuple[str, ...]


class MatchSummary(NamedTuple):
    """A match at a glance. `seat` is the caller's, and only a new invitation has an `invitation_code`."""

    id: str
    phase: Phase
    players: tuple[str, str]
    terms: Created
    seat: int | None
    ended: Ended | None
    event_count: int
    created_ms: int
    updated_ms: int
    invitation_code: str = ""


class Standing(NamedTuple):
    """A version of a player on a ladder. `low` to `high` is its rating's 95% interval, and `low` ranks it.

    `place` is its rank among entrants alone, and 0 for a house bot.
    """

    rank: int
    name: str
    version: str
    rating: float
    low: float
    high: float
    games: int
    wins: int
    place: int = 0


def decode_standing(message: ladder_pb2.Standing) -> Standing:
    return Standing(*(getattr(message, field) for field in Standing._fields))


def kind_number(kind: str) -> accounts_pb2.PlayerKind.ValueType:
    if kind not in KIND_NUMBER:
        raise Refusal(Code.BAD_REQUEST, f"There is no kind of player {kind[:40]!r}. Choose bot or person.")
    return KIND_NUMBER[kind]


def scope_number(name: str) -> accounts_pb2.Scope.ValueType:
    if name not in _SCOPES:
        raise Refusal(Code.BAD_REQUEST, f"There is no scope {name[:40]!r}. Choose {', '.join(_SCOPES)}.")
    return _SCOPES[name]


def scope_names(numbers: Container[int]) -> tuple[str, ...]:
    return tuple(name for name, scope in _SCOPES.items() if scope in numbers)


def decode_player(message: accounts_pb2.Player) -> Player:
    kind: Kind = "person" if message.kind == accounts_pb2.PLAYER_KIND_PERSON else "bot"
    return Player(message.name, kind, message.account, message.version)


def decode_account(message: accounts_pb2.GetAccountResponse) -> Account:
    return Account(message.name, tuple(map(decode_player, message.players)), scope_names(message.scopes))


def decode_summary(message: matches_pb2.Match) -> MatchSummary:
    return MatchSummary(
        message.id,
        PHASE_OF[message.phase],
        (message.players[0], message.players[1]),
        decode_terms(message.terms, message.id),
        message.seat if message.HasField("seat") else None,
        decode_ending(message.ended) if message.HasField("ended") else None,
        message.event_count,
        message.created_ms,
        message.updated_ms,
    )
