"""One seat's half of the battle page: its clock, its sea, its ships afloat and the latest shots at it."""

from rich.text import Text
from textual.containers import Vertical

from salvo.cli.drawing.appearance import COMPACT, Appearance
from salvo.cli.drawing.boards import MARGIN, draw_hull
from salvo.cli.drawing.narration import minutes, shot_call
from salvo.cli.drawing.square_marks import Mark, last_shot_at, lengths_afloat, sea_marks
from salvo.cli.screens.page import PlainLabel
from salvo.cli.screens.sea_widget import SeaWidget
from salvo.cli.session.followed_match import FollowedMatch
from salvo.cli.text import plain
from salvo.sdk import Cell, Phase, Result

_CALLS_SHOWN = 3
_INKS = {Result.MISS: "", Result.HIT: "#ff9f43", Result.SUNK: "#ff8a80"}


class SeatPanel(Vertical):
    def __init__(self, game: FollowedMatch, seat: int) -> None:
        self._game, self._seat, self._own = game, seat, seat == game.seat
        self._title, self._afloat, self._calls = (
            PlainLabel(classes=it) for it in ("title", "afloat", "calls")
        )
        self._sea = SeaWidget(game.rules, id="own" if self._own else "enemy", takes_mouse=not self._own)
        super().__init__(self._title, self._sea, self._afloat, self._calls)

    def draw(self, appearance: Appearance, cursor: Cell | None = None) -> None:
        match, rules = self._game.match, self._game.rules
        self.styles.width = MARGIN + appearance.tile[0] * rules.width + 2
        self._sea.draw(sea_marks(match, self._seat), appearance, last_shot_at(match, self._seat), cursor)
        afloat = lengths_afloat(match, self._seat)
        if appearance.tile == COMPACT:
            self._afloat.show(" ".join(map(str, afloat)))
        else:
            hulls = []
            for _, length in rules.fleet:
                hulls.append(draw_hull(length, Mark.SHIP if length in afloat else Mark.SUNK, appearance))
                if length in afloat:
                    afloat.remove(length)
            self._afloat.show(Text(" ").join(hulls))
        lines: list[Text] = []
        for shot in [shot for shot in reversed(match.shots) if shot.seat != self._seat][:_CALLS_SHOWN]:
            call = shot_call(rules, shot, appearance)
            words = f"{appearance.lettered(shot.cell):4}{'auto: ' * shot.automatic}{call}"
            lines.append(Text.assemble((plain(words), "dim" if lines else f"bold {_INKS[shot.result]}")))
        self._calls.show(Text("\n").join(lines))

    def tick(self) -> None:
        game, match = self._game, self._game.match
        if match.phase is Phase.BATTLE:
            shot, reserve = map(minutes, game.clock(self._seat))
            figure = f" {shot} +{reserve} "
        else:
            figure = f"{len(lengths_afloat(match, self._seat))} afloat "
        running = match.phase is Phase.BATTLE and match.turn == self._seat
        title = Text.assemble(("Your sea" if self._own else plain(game.opponent), "bold"))
        room = self._sea.appearance.tile[0] * game.rules.width - len(figure)
        title.truncate(max(1, room), overflow="ellipsis", pad=True)
        self._title.show(title.append(figure, "bold reverse" if running else ""))
