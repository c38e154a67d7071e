"""Placement: a random layout to take as it is, or to rearrange one ship at a time."""

import asyncio
import os
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Footer

from salvo.cli.drawing.appearance import COMPACT, Appearance
from salvo.cli.drawing.boards import MARGIN, draw_hull, draw_key
from salvo.cli.drawing.narration import minutes
from salvo.cli.drawing.square_marks import Mark, fleet_marks
from salvo.cli.failure import Failure
from salvo.cli.inputs.files import read_fleet_file
from salvo.cli.screens.dialogs import ConfirmDialog, InputDialog
from salvo.cli.screens.draft_fleet import DraftFleet
from salvo.cli.screens.match_page import ARROWS, HURRY_SECONDS, WAYS_OUT, MatchPage
from salvo.cli.screens.page import TALL, WIDE, PlainLabel
from salvo.cli.screens.sea_widget import SeaWidget
from salvo.cli.session.followed_match import FollowedMatch
from salvo.cli.text import plain
from salvo.sdk import Cell, Client, Fleet, Phase, Refusal

_RIGHT_BUTTON = 3
_ROOM_FOR_CTRL_KEYS = 84
_NAME_WIDTH = 13
_LONGEST_NAME = 20
_LONGEST_HULL = 8


class PlacementPage(MatchPage):
    """A given `fleet` is confirmed without asking."""

    PHASES = (Phase.PLACEMENT,)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "enter", "Ready"),
        Binding("tab", "take(1)", "Next"),
        Binding("shift+tab", "take(-1)", show=False),
        Binding("r", "rotate", "Rotate", id="r"),
        Binding("space", "rotate", show=False),
        Binding("s", "shuffle", "Shuffle", id="s"),
        Binding("l", "load", "Load", id="l"),
        *ARROWS,
        *(way if way.key != "x" else Binding("x", "resign", show=False, id="x") for way in WAYS_OUT),
    ]

    def __init__(
        self, client: Client, appearance: Appearance, game: FollowedMatch, fleet: Fleet | None
    ) -> None:
        super().__init__(client, appearance, game)
        self.plan = DraftFleet(game.rules)
        self._given = fleet
        self._grip = Cell(0, 0)
        self._arranging = False
        self._unshuffled: Fleet = ()
        self._take_backs = 0
        self._sea, self._roster = SeaWidget(game.rules, id="own"), PlainLabel(id="roster")
        self._key = PlainLabel(id="legend")

    def body(self) -> ComposeResult:
        yield self.banner
        with Horizontal(id="seas"):
            yield self._sea
            yield self._roster
        yield self._key

    def on_mount(self) -> None:
        if not self._placed:
            self.attempt(self._begin)

    async def _begin(self) -> None:
        if self._given:
            try:
                return await self.client.confirm_fleet(self.game.id, self._given)
            except Refusal as refusal:
                self.say(f"Your --fleet does not fit. {self.appearance.lettered(refusal.message)}")
        await self._shuffle(self._take_backs)

    @property
    def _placed(self) -> Fleet:
        placed = self.game.match.sides[self.game.seat].placed
        return placed.fleet if placed else ()

    @property
    def takes_squares(self) -> bool:
        return bool(self.plan.ships) and not self._placed

    @property
    def keys_help(self) -> str:
        return (
            "Tab or a click takes a ship in hand. Move it with the arrows, drag it, click on water, or type "
            "a square (B3), its ends (A1-A4) or any ship (cruiser B2 h) and Enter. "
            "Space, {r} or a right click turns it. {s} shuffles, and {l} loads a file."
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("enter", "take", "rotate", "shuffle", "load", "move") or self.takes_squares

    def draw(self) -> None:
        marks = fleet_marks(self.game.rules, self._placed) if self._placed else self.plan.marks()
        rules, (width, height), (tile_width, tile_height) = (
            self.game.rules,
            self.app.size,
            self.appearance.tile,
        )
        for footer in self.query(Footer):  # Shortcuts that take Ctrl are written longer.
            footer.compact = width < _ROOM_FOR_CTRL_KEYS and rules.width > 10
        names = max(_NAME_WIDTH, *(min(len(ship.name), _LONGEST_NAME) + 1 for ship in rules.fleet))
        rows = height - (11 if height >= TALL else 6)
        beside = names + (11 if width < WIDE else 14)
        self._sea.fit(rows // tile_height, (width - MARGIN - 1 - beside) // tile_width)
        self._sea.follow(self.plan.ships[self.plan.held].cells[::-1] if self.takes_squares else ())
        self._sea.draw(marks, self.appearance)
        faulty = {cell for cell, mark in marks.items() if mark is Mark.FAULT}
        lines = []
        for index, ship in enumerate(self._placed or self.plan.ships):
            held = index == self.plan.held and not self._placed
            mark = Mark.FAULT if faulty & {*ship.cells} else Mark.HELD if held else Mark.SHIP
            name = plain(ship.name)[:_LONGEST_NAME]
            line = Text(f"{'>' if held else ' '} {name:{names}}{self.appearance.lettered(ship.at):8}")
            if self.appearance.tile != COMPACT:
                line += draw_hull(min(len(ship.cells), _LONGEST_HULL), mark, self.appearance)
            line.stylize("bold" if held else "")
            line.apply_meta({"@click": f"screen.take({index - self.plan.held})"})
            lines.append(line)
        first = max(0, min(self.plan.held - rows // 2, len(lines) - rows))
        place = f"  Ship {self.plan.held + 1} of {len(lines)}" if len(lines) > rows else ""
        self._roster.show(Text("\n").join([Text(place, "dim"), *lines[first : first + rows]]))
        self._key.show("" if self._placed else draw_key([Mark.SHIP, Mark.HELD, Mark.FAULT], self.appearance))
        if self._arranging != self.takes_squares:
            self._arranging = self.takes_squares
            self.refresh_bindings()

    def tick(self) -> None:
        super().tick()
        left = minutes(self.game.time_left)
        if self._placed:
            self.announce(f"Waiting for {self.game.opponent} to place: {left}", "")
        else:
            hurry = self.game.time_left < HURRY_SECONDS
            self.announce(f"PLACE YOUR FLEET   {left} left", "alarm" if hurry else "yours")

    def hint(self) -> str | Text:
        if not self.takes_squares:
            return "Your fleet is confirmed." if self._placed else ""
        if self.typed:
            try:
                index, ship = self.plan.read(self.typed)
            except ValueError:
                return f"Move to: {self.typed}_"
            where = self.appearance.lettered(ship.at)
            return f"Move to: {self.typed}_   Enter puts the {self.plan.ships[index].name} at {where}."
        if faults := self.plan.faults:
            why = self.appearance.lettered(" ".join(fault.message for fault in faults))
            return Text.assemble((why, "bold #ff8a80"))
        return f"Enter takes this layout. Or move a ship with the arrows or the mouse.{self._sea.extent()}"

    def on_sea_widget_pressed(self, event: SeaWidget.Pressed) -> None:
        if not self.takes_squares:
            return
        on_ship = self.plan.hold(event.cell)
        bow = self.plan.bow if on_ship or event.button == _RIGHT_BUTTON else event.cell
        self._grip = Cell(event.cell.row - bow.row, event.cell.column - bow.column)
        self.plan.move(bow, turn=event.button == _RIGHT_BUTTON)
        self.type("")

    def on_sea_widget_pointed(self, event: SeaWidget.Pointed) -> None:
        if self.takes_squares and event.button == 1:
            self.plan.move(Cell(event.cell.row - self._grip.row, event.cell.column - self._grip.column))
            self.type("")

    def action_move(self, down: int, across: int) -> None:
        self.plan.move(Cell(self.plan.bow.row + down, self.plan.bow.column + across))
        self.type("")

    def action_take(self, step: int) -> None:
        self.plan.held = (self.plan.held + step) % len(self.plan.ships)
        self.type("")

    def action_rotate(self) -> None:
        self.plan.move(self.plan.bow, turn=True)
        self.type("")

    def action_shuffle(self) -> None:
        self.type("")
        self._unshuffled = self.plan.ships
        self.attempt(partial(self._shuffle, self._take_backs))

    async def _shuffle(self, take_backs: int) -> None:
        ships = await self.client.draw_fleet(match_id=self.game.id)
        if take_backs == self._take_backs:
            self.plan.ships = ships
            self.changed()

    def type(self, typed: str) -> None:
        """The s of "submarine" is also the key that shuffles, so its u takes the shuffle back."""
        unshuffled, self._unshuffled = self._unshuffled, ()
        if unshuffled and typed == "u":
            self.plan.ships, typed = unshuffled, "su"
            self._take_backs += 1
        super().type(typed)

    def action_load(self) -> None:
        async def load() -> None:
            if typed := await self.app.push_screen_wait(InputDialog("Load a fleet from which file?")):
                path = os.path.expanduser(typed.strip("'\""))  # A file dropped on a terminal is quoted.
                if path == "-" or not os.path.isfile(path):  # Reading a pipe or the keyboard would never end.
                    raise Failure(f"There is no file {typed[:60]!r}.")
                try:
                    self.plan.ships = await asyncio.to_thread(read_fleet_file, path, self.game.rules)
                except OSError as error:
                    raise Failure(f"{path}: {error.strerror}.") from None
                self.type("")

        self.attempt(load)

    def action_enter(self) -> None:
        typed = self.typed
        self.type("")
        if typed:
            try:
                self.plan.put(typed)
            except ValueError as error:
                self.say(self.appearance.lettered(str(error)))
            self.changed()
        elif self.plan.faults:
            self.say(f"Not yet. {self.hint()}")
        else:
            question = "Go to battle with this layout? It cannot be changed afterwards."
            self.app.push_screen(ConfirmDialog(question, "Confirm", "Not yet", default=True), self._confirm)

    def _confirm(self, sure: bool | None) -> None:
        if sure:
            self.attempt(lambda: self.client.confirm_fleet(self.game.id, self.plan.ships))
