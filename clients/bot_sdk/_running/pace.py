"""Noticing that a bot has more matches than it can answer in time, and saying so."""

import logging
import math
import time
from dataclasses import dataclass

from salvo.sdk._game.view import View
from salvo.sdk._running.admission import RunnerAdmission

# The share of a shot's time that an answer may spend behind others. Less than the floor is scheduling noise.
QUEUE_SHARE = 0.25
QUEUE_FLOOR_SECONDS = 0.1
WARNING_GAP_SECONDS = 30

log = logging.getLogger("salvo.sdk")


@dataclass
class Timing:
    """One seat's seconds: on the server's clock, inside the bot, and behind the bot's other matches."""

    charged: float = 0.0
    thinking: float = 0.0
    waiting: float = 0.0

    def __str__(self) -> str:
        return f"{self.charged:.2f} s charged, {self.thinking:.2f} s thinking, {self.waiting:.2f} s waiting"


class PaceMonitor:
    def __init__(self, admission: RunnerAdmission) -> None:
        self._admission = admission
        self._warned = -math.inf

    def note(self, view: View, waited: float, thought: float) -> None:
        """Hear what a plain `fire` took. Stalled calls overlap, so crowding can show as slow thinking."""
        shot, matches = view.time_control.shot_ms / 1000, len(self._admission.places)
        queued = waited > max(QUEUE_FLOOR_SECONDS, QUEUE_SHARE * shot)
        overran = waited + thought > max(QUEUE_FLOOR_SECONDS, shot)
        if matches < 2 or not (queued or overran):
            return
        self._admission.pause(max(1.0, 2 * (waited + thought)))
        if time.monotonic() - self._warned > WARNING_GAP_SECONDS:
            self._warned = time.monotonic()
            log.warning(
                f"The bot is falling behind its {matches} matches: in match {view.match_id} a shot waited "
                f"{waited:.2f} s behind others and thought for {thought:.2f} s, with {shot:g} s to a shot. "
                "New matches wait until it catches up. Lower the concurrency, or answer faster."
            )
