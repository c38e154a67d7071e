"""One seat's half of the battle page: its clock, its sea, its ships afloat and the latest shots at it."""

from collections.abc import Sequence

from rich.text import Text
from textual.containers import Vertical

from salvo.cli.drawing.appearance import COMPACT, Appearance
from salvo.cli.drawing.boards import MARGIN, draw_hull, list_lengths
from salvo.cli.drawing.narration import minutes, shot_call
from salvo.cli.drawing.square_marks import Mark, last_turn_at, lengths_afloat, sea_marks, turns_at
from salvo.cli.screens.page import PlainLabel
from salvo.cli.screens.sea_widget import SeaWidget
from salvo.cli.session.followed_match import FollowedMatch
from salvo.cli.text import plain
from salvo.sdk import Cell, Phase, Result, Shot

_INKS = {Result.MISS: "", Result.HIT: "#ff9f43", Result.SUNK: "#ff8a80"}


class SeatPanel(Vertical):
    def __init__(self, game: FollowedMatch, seat: int) -> None:
        self._game, self._seat, self._own = game, seat, seat == game.seat
        self._title, self._afloat, self._calls = (
            PlainLabel(classes=it) for it in ("title", "afloat", "calls")
        )
        self.sea = SeaWidget(game.rules, id="own" if self._own else "enemy", takes_mouse=not self._own)
        super().__init__(self._title, self.sea, self._afloat, self._calls)
        self._room, self._calls_shown = 0, 0

    def fit(self, width: int, calls: int) -> None:
        """Take this many characters across, and this many lines for the latest shots."""
        self.styles.width, self._calls.styles.height = width, calls
        self._room, self._calls_shown = width - MARGIN, calls

    def draw(self, appearance: Appearance, cursor: Cell | None = None, aimed: Sequence[Cell] = ()) -> None:
        match, rules = self._game.match, self._game.rules
        marks = sea_marks(match, self._seat) | dict.fromkeys(aimed, Mark.AIMED)
        self.sea.draw(marks, appearance, last_turn_at(match, self._seat), cursor)
        afloat = lengths_afloat(match, self._seat)
        if appearance.tile == COMPACT or sum(ship.length + 1 for ship in rules.fleet) > self._room + 1:
            self._afloat.show(list_lengths(afloat, self._room))
        else:
            hulls = []
            for _, length in rules.fleet:
                hulls.append(draw_hull(length, Mark.SHIP if length in afloat else Mark.SUNK, appearance))
                if length in afloat:
                    afloat.remove(length)
            self._afloat.show(Text(" ").join(hulls))
        self._calls.show(Text("\n").join(self.calls(appearance, self._calls_shown)[: self._calls_shown]))

    def calls(self, appearance: Appearance, turns: int) -> list[Text]:
        """The latest turns, newest first. Shots of a volley that got the same call share a line."""
        lines = []
        for age, turn in enumerate(turns_at(self._game.match, self._seat)[::-1][:turns]):
            alike: dict[str, list[Shot]] = {}
            for shot in sorted(turn, key=lambda shot: -list(_INKS).index(shot.result)):
                alike.setdefault(shot_call(self._game.rules, shot, appearance), []).append(shot)
            for call, shots in alike.items():
                squares = " ".join(appearance.lettered(shot.cell) for shot in shots)
                call = "auto: " * shots[0].automatic + call
                words = f"{squares:3} {call}"
                if len(shots) > 1 and len(words) > self._room:  # What is cut off should not be the call.
                    words = f"{call}: {squares}"
                lines.append(
                    Text.assemble((plain(words), "dim" if age else f"bold {_INKS[shots[0].result]}"))
                )
        return lines

    def tick(self) -> None:
        game, match = self._game, self._game.match
        if match.phase is Phase.BATTLE:
            shot, reserve = map(minutes, game.clock(self._seat))
            figure = f" {shot} +{reserve} "
        else:
            figure = f"{len(lengths_afloat(match, self._seat))} afloat "
        running = match.phase is Phase.BATTLE and match.turn == self._seat
        room = self._room - 2 - len(figure)
        own = "Your sea" if room >= len("Your sea") else "You"
        title = Text.assemble((own if self._own else plain(game.opponent), "bold"))
        title.truncate(max(len("You"), room), overflow="ellipsis", pad=True)
        self._title.show(title.append(figure, "bold reverse" if running else ""))
