"""The battle where a turn has several shots: squares are marked first, and Enter then fires them all.

They can be marked while the opponent thinks. No click fires, so a slip can always be taken back.
"""

from typing import ClassVar

from textual.binding import Binding, BindingType

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.screens.battle_page import BattlePage
from salvo.cli.screens.match_page import ARROWS, WAYS_OUT
from salvo.cli.session.aim import Aim, squares_in
from salvo.cli.session.followed_match import FollowedMatch
from salvo.sdk import Cell, Client


class VolleyPage(BattlePage, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "choose", "Mark"),
        Binding("enter", "enter", "Fire"),
        Binding("backspace", "undo", show=False),
        Binding("tab", "history", "Shots"),
        *ARROWS,
        *WAYS_OUT,
    ]

    def __init__(self, client: Client, appearance: Appearance, game: FollowedMatch) -> None:
        super().__init__(client, appearance, game)
        self._aim = Aim(game)

    @property
    def keys_help(self) -> str:
        return (
            "Mark a square with the arrows and Space, or click it, or type squares (A1 B3) and Enter. "
            "Choosing it again unmarks it, and Backspace unmarks the last. Once every shot has its square, "
            "Enter fires the volley. Tab lists the shots. A clock shows the time for this turn + the reserve."
        )

    @property
    def aimed(self) -> list[Cell]:
        return self._aim.squares

    def headline(self) -> tuple[str, str]:
        words, tone = super().headline()
        return f"{words}   {len(self.aimed)} of {self._aim.due} marked", tone

    def _advice(self) -> str:
        if not self._aim.complete:
            more = self._aim.due - len(self.aimed)
            return f"Aiming at {self._named([self.cursor])}. Mark {more} more: Space, click, or type."
        when = "" if self.game.match.turn == self.game.seat else " when your turn comes"
        return f"Enter fires at {self._named(self.aimed)}{when}."

    def _what_enter_does(self, typed: list[Cell]) -> str:
        unmarks = len(typed) == 1 and typed[0] in self.aimed
        return f"Enter {'unmarks' if unmarks else 'marks'} {self._named(typed)}."

    def _read(self, typed: str) -> list[Cell]:
        return squares_in(typed)

    def _choose(self, cells: list[Cell]) -> None:
        if len(cells) == 1:
            self._aim.toggle(cells[0])
        else:
            self._aim.add(cells)

    def action_enter(self) -> None:
        if self.typed or not self._aim.complete:
            self.action_choose()
        elif not self._in_flight:
            self._fire(self.aimed)
            self.type("")

    def action_undo(self) -> None:
        if not self._in_flight:
            self._aim.undo()
            self.type("")
