"""What a load run is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass

from salvo.server.engine.match import Match
from salvo.server.engine.rules import Rules


@dataclass(frozen=True)
class Plan:
    """Keep `matches` going for `seconds`, then play them out. Times are seconds.

    `shot_time` is all the time that a seat has for a shot; None leaves the server's clock for bots.
    `keep` is handed each match that ends. Without it, no event is decoded into the engine's values.
    """

    rules: Rules
    matches: int
    seconds: float
    shot_time: float | None = None
    keep: Callable[[Match], None] | None = None
