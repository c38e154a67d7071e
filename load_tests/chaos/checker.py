"""The promises, as pure functions of a match's stored log and its clients' histories.

A promise is one entry in `CHECKS`. What a viewer may see is spelled out here again instead of being
asked of the engine's `view`, so that a mistake there cannot excuse itself.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from salvo.load.chaos.history import History
from salvo.load.chaos.referee import illegal_step
from salvo.v1.events_pb2 import Event
from salvo.v1.game_pb2 import REASON_TIMEOUT, REASON_VOIDED, WITHDRAWAL_EXPIRED, Fleet

Log = Sequence[Event]
Histories = Sequence[History]

_SALT = re.compile(r"[0-9a-f]{32}")
_SHIP = re.compile(r"\b[A-Z][0-9]{1,2}-[A-Z][0-9]{1,2}\b|Cell\(row")


class Violation(NamedTuple):
    check: str
    where: str
    what: str


def check_match(match_id: str, log: Log, histories: Histories) -> list[Violation]:
    """The first breach of each check."""
    found = ((name, next(check(match_id, log, histories), None)) for name, check in CHECKS.items())
    return [Violation(name, f"match {match_id}", what) for name, what in found if what]


def check_output(texts: Mapping[str, str], salts: Set[str]) -> list[Violation]:
    """Promise 3 for replicas' logs and metrics, which have no reason ever to hold a ship or a salt."""
    return [
        Violation("secrecy", name, "it holds a ship's position or a fleet's salt")
        for name, text in texts.items()
        if _SHIP.search(text) or not salts.isdisjoint(_SALT.findall(text))
    ]


def check_crash_loop(match_id: str, crashes: int, *, lost: bool) -> list[Violation]:
    """A seat that stalls on a healthy replica must lose before another replica's crash loop is over."""
    what = f"a seat on a healthy replica stalled through {crashes} crashes of another, and did not lose"
    return [] if lost else [Violation("clocks", f"match {match_id}", what)]


def check_set_aside(listed: Set[str], damaged: Set[str]) -> list[Violation]:
    """Promise 6: what is damaged is set aside, and nothing else is."""
    return [
        Violation(
            "damage", name, "it is sound, and was set aside" if name in listed else "it was not set aside"
        )
        for name in sorted(listed ^ damaged)
    ]


def check_exits(exits: Mapping[str, int]) -> list[Violation]:
    """Promise 6: only the run ends a replica."""
    return [
        Violation("damage", name, f"it ended by itself, with status {status}")
        for name, status in exits.items()
    ]


def _moves(_: str, log: Log, histories: Histories) -> Iterator[str]:
    """Promise 1. A move is acknowledged by its event, and a shot is known by its number."""
    for history in histories:
        if (seat := history.seat) is None:
            continue
        sent, stored = history.sent(), _moves_of(seat, log)
        for move in _moves_of(seat, history.seen()).keys() - stored.keys():
            yield f"seat {seat}'s {move} was acknowledged, and is not in the log"
        for move, times in stored.items():
            if times > 1:
                yield f"seat {seat}'s {move} is in the log {times} times"
        turns = (command.fire for command in sent)
        fired = {shot for turn in turns for shot in enumerate(turn.volley or [turn.at], turn.shot_number)}
        shots = (event.shot for event in log if event.HasField("shot") and event.shot.seat == seat)
        for number, shot in enumerate(shots, 1):
            if (number, shot.at) not in fired:
                yield f"the log has seat {seat}'s shot {number} at {shot.at}, which it never sent"
        fleets = [_ships(one.confirm_fleet.fleet) for one in sent if one.HasField("confirm_fleet")]
        for placed in (event.fleet_confirmed for event in log if event.HasField("fleet_confirmed")):
            if placed.seat == seat and not placed.automatic and _ships(placed.fleet) not in fleets:
                yield f"the log has a fleet for seat {seat} that it never sent"


def _moves_of(seat: int, events: Log) -> Counter[str]:
    moves = []
    for event in events:
        kind = event.WhichOneof("fact")
        if kind == "shot" and event.shot.seat == seat:
            moves.append(f"shot at {event.shot.at}")
        elif kind == "fleet_confirmed" and event.fleet_confirmed.seat == seat:
            moves.append("fleet")
    return Counter(moves)


def _ships(fleet: Fleet) -> set[tuple[str, str]]:
    return {(ship.ship, ship.at) for ship in fleet.ships}


def _feeds(_: str, log: Log, histories: Histories) -> Iterator[str]:
    """Promise 2: across all its streams, a viewer received the log and nothing else."""
    for seat in {0, 1} - {history.seat for history in histories}:
        yield f"seat {seat} received nothing"
    for history in histories:
        seen = history.seen()
        for number, (event, stored) in enumerate(zip(seen, log, strict=False), 1):
            event.ClearField("match_id")
            event.ClearField("clock")
            if event.number != number:
                yield f"{history.viewer} received event {event.number} where {number} was due"
            elif event != stored and not (_is_secret(stored, history) and _sealed(event) == _sealed(stored)):
                yield f"{history.viewer} received an event {number} that is not the log's"
        if len(seen) != len(log):
            yield f"{history.viewer} received {len(seen)} events, and the log has {len(log)}"


def _is_secret(event: Event, history: History) -> bool:
    return event.HasField("fleet_confirmed") and event.fleet_confirmed.seat != history.seat


def _sealed(event: Event) -> Event:
    sealed = Event.FromString(event.SerializeToString())
    sealed.fleet_confirmed.ClearField("fleet")
    sealed.fleet_confirmed.ClearField("salt")
    return sealed


def _secrecy(_: str, log: Log, histories: Histories) -> Iterator[str]:
    """Promise 3. That a shot tells no more than the rules allow follows from `feeds` and `rules`."""
    for history in histories:
        for event in history.seen():
            if _is_secret(event, history) and event != _sealed(event):
                yield f"{history.viewer} was shown seat {event.fleet_confirmed.seat}'s fleet or salt"
            elif event.HasField("ended") and event.number < len(log):
                yield f"{history.viewer} was shown the fleets before the match was over"


def _clocks(_: str, log: Log, histories: Histories) -> Iterator[str]:
    """Promise 4. These clients answer at once, so only a shot withheld on purpose may run a clock out."""
    stalled = {history.seat: history.withheld for history in histories if history.withheld}
    for event in log:
        if event.fleet_confirmed.automatic or event.withdrawn.reason == WITHDRAWAL_EXPIRED:
            yield f"a clock ran out before the battle, at event {event.number}"
    if not log or not (last := log[-1]).HasField("ended"):
        return
    if last.ended.reason == REASON_TIMEOUT:
        loser = 1 - last.ended.winner
        due = 1 + sum(event.HasField("shot") and event.shot.seat == loser for event in log)
        if stalled.get(loser) != due:
            yield (
                f"seat {loser} lost on time at shot {due} without stalling: {last.charged_ms} ms charged "
                f"and {last.credited_ms} ms credited, at {last.time_ms}"
            )
    elif stalled:
        yield "a seat stalled, and did not lose on time"


def _progress(_: str, log: Log, histories: Histories) -> Iterator[str]:
    if not log or not log[-1].HasField("ended"):
        yield f"it has no result after {len(log)} events"


def _damage(_: str, log: Log, histories: Histories) -> Iterator[str]:
    """Promise 6. The other checks hold a damaged match to all that they ask of a sound one."""
    void = bool(log) and log[-1].ended.reason == REASON_VOIDED
    if void != any(history.voided for history in histories):
        yield "it is void, and no one voided it" if void else "it was voided, and did not end as void"


def _rules(match_id: str, log: Log, histories: Histories) -> Iterator[str]:
    if step := illegal_step(match_id, log):
        yield step


CHECKS: dict[str, Callable[[str, Log, Histories], Iterator[str]]] = {
    "moves": _moves,
    "feeds": _feeds,
    "secrecy": _secrecy,
    "clocks": _clocks,
    "progress": _progress,
    "rules": _rules,
    "damage": _damage,
}
