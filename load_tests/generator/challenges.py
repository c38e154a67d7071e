"""A player's challenges: a bounded number are open at once, and each keeps its request id until answered."""

import secrets
from collections.abc import Iterator

from salvo._wire.game import encode_rules
from salvo.load.generator.plan import Plan
from salvo.load.generator.tally import LoadTally
from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.rules import PRESETS
from salvo.v1.matches_pb2 import ChallengeRequest, Command

_MOST_OPEN = 250
_PAUSE_AFTER_REFUSAL = 1.0


class Challenges:
    def __init__(self, opponent: str, plan: Plan, tally: LoadTally, ids: Iterator[int]) -> None:
        self.unanswered: dict[int, Command] = {}
        self._replacing = plan.seconds > 0
        self._opponent = opponent
        self._plan = plan
        self._tally = tally
        self._ids = ids
        self._prefix = secrets.token_hex(8)
        self._to_send = self._unsettled = 0
        self._paused_until = 0.0

    @property
    def busy(self) -> bool:
        return bool(self._to_send or self.unanswered)

    def add(self, matches: int) -> None:
        self._to_send += matches
        self._unsettled += matches

    def settle(self) -> None:
        """A match has reached its battle, or never will, so the ramp-up need not wait for it."""
        if self._unsettled:
            self._unsettled -= 1
            self._tally.matches_begun += 1

    def replace(self, *, began: bool) -> None:
        self._to_send += self._replacing
        if not began:
            self.settle()

    def pause(self, now: float, seconds: float | None = None) -> None:
        self._paused_until = now + (seconds or _PAUSE_AFTER_REFUSAL)

    def wind_down(self, now: float) -> None:
        self._replacing = False
        if now < self._paused_until:
            self._to_send = 0  # The server has just refused one, and time is up.

    def send(self, unsent: list[Command], now: float) -> None:
        while self._to_send and len(self.unanswered) < _MOST_OPEN and now >= self._paused_until:
            self._to_send -= 1
            number, plan = next(self._ids), self._plan
            challenge = ChallengeRequest(
                opponent=self._opponent, rules=plan.rules.name, request_id=f"{self._prefix}-{number}"
            )
            if plan.rules.name not in PRESETS:
                challenge.rule_set.CopyFrom(encode_rules(plan.rules))
            if plan.shot_time is not None:
                challenge.time_control.shot_ms = round(plan.shot_time * 1000)
                challenge.time_control.reserve_ms = 0
            elif plan.longest_pause:
                challenge.time_control.shot_ms = FOR_BOTS.shot_ms + round(plan.longest_pause * 1000)
            self.unanswered[number] = Command(id=number, challenge=challenge)
            unsent.append(self.unanswered[number])
