"""What the placement and battle pages share: following the game, typing squares, help and resigning.

No shortcut is a column letter of the sea in play: one that would be takes Ctrl. Once something is typed,
every letter adds to it.
"""

from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.screens.dialogs import ConfirmDialog, TextDialog
from salvo.cli.screens.guide import guide, heading
from salvo.cli.screens.page import Page, PlainLabel
from salvo.cli.screens.sea_widget import fitted
from salvo.cli.session.followed_match import FollowedMatch
from salvo.sdk import Client, Phase, Rules
from salvo.server.engine.cell import LATIN_COLUMNS

MAX_TYPED = 200
HURRY_SECONDS = 15

ARROWS = [
    Binding("up", "move(-1, 0)", show=False),
    Binding("down", "move(1, 0)", show=False),
    Binding("left", "move(0, -1)", show=False),
    Binding("right", "move(0, 1)", show=False),
]
WAYS_OUT = [
    Binding("question_mark", "help", "Help"),
    Binding("x", "resign", "Resign", id="x"),
    Binding("escape", "back", "Lobby"),
    Binding("q", "app.quit", "Quit", id="q"),
]


def letter_keys(rules: Rules) -> dict[str, str]:
    """The key of each shortcut that is a letter. A ship's name that starts with "su" has its own way in."""
    initials = {ship.name[0] for ship in rules.fleet if not ship.name.startswith("su")}
    typed = {*LATIN_COLUMNS[: rules.width].lower(), *initials}
    return {letter: f"ctrl+{letter}" if letter in typed else letter for letter in "lqrsx"}


class MatchPage(Page[str], inherit_bindings=False):
    """Its answer is the id of the match to show next, which is its own when the phase has moved on."""

    PHASES: ClassVar[tuple[Phase, ...]]
    BINDINGS: ClassVar[list[BindingType]] = []

    def __init__(self, client: Client, appearance: Appearance, game: FollowedMatch) -> None:
        terms = game.match.terms
        kind = ", rated" if terms.rated else ", in a tournament" if terms.competition else ""
        players = f"{terms.players[game.seat]} against {game.opponent}"
        # The id comes first, so that a narrow window never cuts it.
        super().__init__(client, appearance, f"Match {game.id}: {players}, {game.rules.name} rules{kind}")
        self.game = game
        self.typed = ""
        self.banner = PlainLabel(id="banner")

    @property
    def takes_squares(self) -> bool:
        raise NotImplementedError

    @property
    def keys_help(self) -> str:
        """What the keys do, with a letter's shortcut in braces."""
        raise NotImplementedError

    def draw(self) -> None:
        """Draw whatever changes with a move, a key or the window's size."""
        raise NotImplementedError

    def announce(self, words: str, tone: str) -> None:
        self.banner.show(words.center(self.app.size.width))
        if self.banner.classes != {*tone.split()}:
            self.banner.set_classes(tone)

    def on_mount(self) -> None:
        self.app.set_keymap(letter_keys(self.game.rules))
        self.game.on_change = self.changed
        self.on_resize()

    def on_resize(self) -> None:
        self.appearance = fitted(self.appearance, self.game.rules, self.app.size)
        self.changed()

    def changed(self) -> None:
        if self.game.match.phase not in self.PHASES:
            self.finish(self.game.id)
            return
        self.typed = self.typed if self.takes_squares else ""
        self.draw()
        self.tick()

    async def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        if not self.is_active:  # It was typed ahead, for the dialog or the page that now covers this one.
            return
        character = event.character if event.is_printable else None
        shortcut = self.active_bindings.get(event.key)
        if self.typed and event.key in ("backspace", "escape"):
            self.type(self.typed[:-1] if event.key == "backspace" else "")
        elif character and self.takes_squares and (self.typed or not shortcut):
            self.type(self.typed + character)
        elif shortcut:
            # Left to the library, it would run after whatever has been typed since.
            await self.app.run_action(shortcut.binding.action, shortcut.node)

    def on_paste(self, event: events.Paste) -> None:
        if self.takes_squares:
            self.type(self.typed + event.text)

    def type(self, typed: str) -> None:
        self.typed, self.notice = typed.lstrip()[:MAX_TYPED].rstrip("\r\n"), ""
        self.changed()

    def action_help(self) -> None:
        names = {
            letter: key.replace("ctrl+", "Ctrl-") for letter, key in letter_keys(self.game.rules).items()
        }
        words = f"{self.keys_help} {{x}} resigns; Esc and {{q}} leave the game open.".format_map(names)
        keys = [heading("Keys"), Text(self.appearance.lettered(words)), Text()]
        self.app.push_screen(TextDialog(Text("\n").join([*keys, guide(self.game.rules)])))

    def action_resign(self) -> None:
        def resign(sure: bool | None) -> None:
            if sure:
                self.attempt(lambda: self.client.resign(self.game.id))

        question = f"Resign, and give the game to {self.game.opponent}?"
        self.app.push_screen(ConfirmDialog(question, "Resign", "Play on", default=False), resign)
