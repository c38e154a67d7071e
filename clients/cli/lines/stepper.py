"""Showing a record: one position, the whole game, or a position at a time as a person asks.

Position N is the match after N shots of both seats. A bot is asked only as far as has been shown.
"""

import signal
import sys

from salvo.cli.drawing.appearance import COMPACT, Appearance
from salvo.cli.drawing.boards import draw_fleet
from salvo.cli.drawing.fitting import fitted_seas
from salvo.cli.drawing.narration import describe
from salvo.cli.drawing.terminal import Terminal
from salvo.cli.failure import Failure
from salvo.cli.text import one_line, plain
from salvo.sdk._arena.series import player_name
from salvo.sdk._game.rehearsal import Rehearsal
from salvo.sdk._loading.loader import UnloadableBot, load_bot
from salvo.server.engine.events import turns_of
from salvo.server.engine.records.positions import ending, positions
from salvo.server.engine.records.record import Record

_PROMPT = "Enter or next, back, a shot's number, end, quit> "


class Stepper:
    def __init__(
        self,
        record: Record,
        only: int | None,
        spec: str | None,
        seat: int | None,
        appearance: Appearance,
        params: dict[str, str],
    ) -> None:
        self.bot_failed = False
        self._record, self._only, self._spec, self._appearance = record, only, spec, appearance
        self._positions = positions(record)
        self._last = len(record.shots)
        self._terminal = Terminal()
        self._rehearsal: Rehearsal | None = None
        if only is not None and only > self._last:
            raise Failure(f"This game has {self._last} shots, so --at goes from 0 to {self._last}.")
        self._departed = False
        try:
            kind = load_bot(spec, params=params) if spec else None
        except UnloadableBot as error:
            raise Failure(str(error)) from None
        self._seat = (
            self._likely_seat(kind.__name__ if kind else "", player_name(spec or "", params))
            if seat is None
            else seat
        )
        if kind:
            self._rehearsal = Rehearsal(kind, record, self._positions, self._seat, only)

    def _likely_seat(self, class_name: str, offline_name: str) -> int:
        seeded = [seat for seat, seed in enumerate(self._record.seeds) if seed is not None]
        named = [seat for seat, name in enumerate(self._record.players) if name == offline_name]
        # On a server a bot is named after its class, with its account after a dot if that name was taken.
        online = [seat for seat, name in enumerate(self._record.players) if name.split(".")[0] == class_name]
        for seats in (seeded, named, online):
            if len(seats) == 1:
                return seats[0]
        return 0 if self._only is None else self._positions[self._only].turn

    def run(self, interactive: bool) -> None:
        record = self._record
        seats = " against ".join(f"{name} (seat {seat})" for seat, name in enumerate(record.players))
        self._terminal.say(one_line(f"Match {record.id}, {record.rules.name} rules: {seats}."))
        if record.timing:
            self._terminal.say(one_line(f"Played {record.timing.date()}{_occasion(record)}."))
            self._terminal.say(record.timing.clock())
        if self._only is not None:
            self._show(self._only)
        elif interactive:
            self._converse()
        else:
            self._tell_whole_game()

    def close(self) -> None:
        if self._rehearsal:
            self._rehearsal.close()

    def _converse(self) -> None:
        at = 0
        self._show(at)
        while (line := self._command(at)) not in ("q", "quit", "exit"):
            steps = dict.fromkeys(("", "n", "next"), at + 1) | dict.fromkeys(("b", "back"), at - 1)
            number = line.removeprefix("go").strip().removeprefix("to").strip()
            wanted = int(number) if number.isdecimal() and len(number) < 10 else steps.get(line)
            wanted = self._last if line in ("e", "end") else wanted
            if wanted is not None and 0 <= wanted <= self._last:
                self._show(at := wanted)
            else:
                self._terminal.say(f"This is position {at}. They run from 0 to {self._last}.")

    def _command(self, at: int) -> str:
        """The next line typed. A resize rewraps the seas on the screen, so they are drawn afresh."""
        if self._appearance.tile == COMPACT:  # With --plain nothing is said twice.
            return _typed()
        while True:
            try:
                signal.signal(signal.SIGWINCH, _interrupt_once)
                line = _typed()
                signal.signal(signal.SIGWINCH, signal.SIG_DFL)
            except _Resized:
                self._terminal.clear()
                self._show(at)
            else:
                return line

    def _tell_whole_game(self) -> None:
        self._draw(0)
        for at in range(self._last + 1):
            if at:
                self._terminal.say(self._shot(at))
            if not self.bot_failed:
                self._consult(at)
        if self._last:
            self._draw(self._last)
        self._tell_result()

    def _show(self, at: int) -> None:
        self._draw(at)
        self._terminal.say(self._shot(at) if at else "No shot has been fired.")
        if at == self._last:
            self._tell_result()
        self._consult(at)

    def _draw(self, at: int) -> None:
        self._terminal.say()
        self._terminal.say(fitted_seas(self._terminal, self._positions[at], self._appearance), end="\n\n")

    def _shot(self, number: int) -> str:
        match = self._positions[number]
        call = describe(match.terms, match.latest_shots[-1], None, self._appearance)
        time = f" [{timing.shots[number - 1]}]" if (timing := self._record.timing) else ""
        turn = f", turn {len(turns_of(match.shots))}" if match.terms.rules.shots != 1 else ""
        return f"Shot {number} of {self._last}{turn}: {call}{time}"

    def _tell_result(self) -> None:
        ended = ending(self._record)
        self._terminal.say(
            describe(self._positions[0].terms, ended, None) if ended else "The game is unfinished."
        )
        if last_turn := self._record.last_turn():
            self._terminal.say(last_turn)

    def _consult(self, at: int) -> None:
        for answer in self._rehearsal.answers(at) if self._rehearsal else ():
            if answer.error:
                self.bot_failed = True
                failure = f"{self._spec} fails in seat {self._seat} after {answer.at} shots: {answer.error}"
                print(plain(failure), file=sys.stderr)
            elif answer.squares:
                squares = " ".join(map(self._appearance.lettered, answer.squares))
                self._terminal.say(f"  {self._spec} would fire at {squares}{self._in_the_game(at)}.")
            elif answer.fleet:
                self._terminal.say(f"  {self._spec} would place:")
                self._terminal.say(draw_fleet(self._record.rules, answer.fleet, self._appearance))
        if self._rehearsal and not self._departed and (departure := self._rehearsal.departure(at)):
            self._departed = True
            self._terminal.say(f"  {departure}")

    def _in_the_game(self, at: int) -> str:
        turn = next((turn for turn in turns_of(self._record.shots[at:]) if turn[0].seat == self._seat), ())
        chosen = " ".join(self._appearance.lettered(shot.cell) for shot in turn)
        return f" (seat {self._seat} chose {chosen})" if turn else ""


def _occasion(record: Record) -> str:
    versions = " and ".join(version or "none" for version in record.versions)
    parts = [
        record.competition.replace(":", " ", 1),
        f"round {record.round}" if record.round else "",
        f"versions {versions}" if any(record.versions) else "",
    ]
    return "".join(f", {part}" for part in parts if part)


class _Resized(Exception):
    pass


def _interrupt_once(*_: object) -> None:
    signal.signal(signal.SIGWINCH, signal.SIG_DFL)
    raise _Resized


def _typed() -> str:
    try:
        return input(_PROMPT).strip().lower()
    except EOFError:
        print()
        return "quit"
    except UnicodeDecodeError:
        return "?"
