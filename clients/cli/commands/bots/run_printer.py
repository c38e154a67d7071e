"""What `salvo bot run` prints: each game, each failure, and the totals."""

import json
import sys
from dataclasses import asdict
from typing import Any

from salvo.cli.commands.bots.faults import report
from salvo.cli.text import one_line
from salvo.sdk import BotError
from salvo.sdk._loading.params import Params
from salvo.sdk._running.bot_call import NoAnswer
from salvo.sdk._running.ended_matches import EndedMatch
from salvo.sdk._running.pace import Timing


class RunPrinter:
    def __init__(self, spec: str, params: Params, as_json: bool) -> None:
        self.errors = self.rated_games = 0
        self._games = self._wins = 0
        self._total = Timing()
        self._spec, self._params = spec, params
        self._as_json = as_json
        self._output = sys.stdout

    def add_game(self, record: dict[str, Any], player: str, entry: EndedMatch) -> None:
        seat, timing = record["players"].index(player), entry.timing
        self._games += 1
        self.rated_games += record["rated"]
        self._wins += record["winner"] == seat
        self._total.charged += timing.charged
        self._total.thinking += timing.thinking
        self._total.waiting += timing.waiting
        if self._as_json:
            seeds = [entry.seed if each == seat else None for each in (0, 1)]
            spent = {f"{name}_ms": round(seconds * 1000) for name, seconds in asdict(timing).items()}
            line = json.dumps(record | {"seeds": seeds, "timing": spent})
        else:
            line = one_line(f"{_summary(record, seat)} {timing}.")
        print(line, file=self._output)

    def add_error(self, error: BotError) -> None:
        self.errors += 1
        cost = "failed after" if error.view.reason else "resigns"
        if isinstance(error, NoAnswer) and not error.view.reason:
            cost = "ran out of time in"
        print(one_line(f"The bot {cost} match {error.view.match_id}."), file=sys.stderr)
        report(error, self._spec, self._params)

    def show_totals(self) -> None:
        if self._games > 1:
            totals = f"Won {self._wins} of {self._games} games. In all, {self._total}."
            print(totals, file=sys.stderr if self._as_json else self._output)


def _summary(record: dict[str, Any], seat: int) -> str:
    outcome = {seat: "beat", 1 - seat: "lost to", None: "had no result against"}[record["winner"]]
    shots = sum(shot["seat"] == seat for shot in record["shots"])
    return (
        f"Match {record['id']}: {record['players'][seat]} {outcome} {record['players'][1 - seat]} "
        f"({record['reason'].replace('_', ' ')}) after {shots} shots."
    )
