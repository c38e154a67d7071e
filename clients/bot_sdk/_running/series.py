"""Games one after another: a challenge and its rematches, or whatever a ladder pairs.

Each game holds a place from before it is asked for. A match that the store loses is asked for again.
"""

import secrets
from collections.abc import Awaitable, Callable, Iterator
from typing import NamedTuple

from salvo._wire.game import encode_time_control
from salvo.sdk._connection.client import rules_fields
from salvo.sdk._connection.queue import LadderWaiter
from salvo.sdk._connection.stream import PlayerStream
from salvo.sdk._running.admission import RunnerAdmission
from salvo.server.engine.clock import TimeControl
from salvo.server.engine.events import Withdrawn
from salvo.server.engine.match import Match
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import Rules
from salvo.v1 import matches_pb2 as pb

MOST_LOST_IN_A_ROW = 3


Play = Callable[[str], Awaitable[Match | None]]
"""Sees a match through, and gives None if the server has lost it, or has set a rated one aside."""
NextGame = Callable[[Match | None], Awaitable[Match | None]]
"""Plays the game that follows the given one, or gives None if there is to be none."""


async def run_series(
    next_game: NextGame, admission: RunnerAdmission, to_play: Iterator[int], on_end: Callable[[Match], object]
) -> Refusal | None:
    """Play while games remain and the runner takes new ones. Returns the refusal that stops it sooner."""
    match, holder = None, object()
    try:
        for _ in to_play:
            if not (await admission.wait(holder) and (match := await next_game(match))):
                break
            on_end(match)
            admission.release(holder)
    except Refusal as refusal:
        return None if admission.closed else refusal
    finally:
        admission.release(holder)
    return None


async def next_rated_game(queue: LadderWaiter, play: Play, _last: Match | None) -> Match | None:
    while match_id := await queue.next_match():
        if match := await play(match_id):
            return match
    return None


def challenge_request(
    opponent: str, rules: str | Rules, time_control: TimeControl | None, private: bool
) -> pb.ChallengeRequest:
    return pb.ChallengeRequest(
        opponent=opponent,
        time_control=encode_time_control(time_control) if time_control else None,
        private=private,
        request_id=secrets.token_hex(16),
        **rules_fields(rules),
    )


class Challenger(NamedTuple):
    stream: PlayerStream
    ask: Callable[[], pb.ChallengeRequest]
    play: Play

    async def next_game(self, last: Match | None) -> Match:
        match_id = await self._rematch(last) if last else ""
        for _ in range(MOST_LOST_IN_A_ROW):  # A store that fails over can lose a whole match.
            if match := await self.play(match_id or await self._challenge()):
                break
            match_id = ""
        else:
            raise Refusal(Code.NOT_FOUND, f"The server has lost {MOST_LOST_IN_A_ROW} matches in a row.")
        if isinstance(match.outcome, Withdrawn):
            opponent = match.terms.players[1 - match.terms.challenger]
            raise Refusal(Code.MATCH_OVER, f"The challenge to {opponent} is closed: {match.outcome.reason}.")
        return match

    async def _challenge(self) -> str:
        return (await self.stream.call(pb.Command(challenge=self.ask()))).challenge.match.id

    async def _rematch(self, last: Match) -> str:
        try:
            reply = await self.stream.call(pb.Command(rematch=pb.RematchRequest(match_id=last.terms.id)))
        except Refusal as refusal:
            # The last game has expired, or the store lost its end.
            if refusal.code in (Code.NOT_FOUND, Code.WRONG_PHASE):
                return ""
            raise
        return reply.rematch.match.id
