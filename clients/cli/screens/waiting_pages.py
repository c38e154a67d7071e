"""The pages before a game: waiting for the queue or a tournament, and an open challenge."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.narration import minutes, rules_in_brief
from salvo.cli.screens.guide import heading
from salvo.cli.screens.page import Page, PlainLabel
from salvo.cli.session.followed_match import FollowedMatch
from salvo.cli.text import plain
from salvo.sdk import Client, Phase
from salvo.server.engine.rules import ORIGINAL_RULES


class WaitingPage(Page[str], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", "Cancel"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, client: Client, appearance: Appearance, words: str | Text) -> None:
        super().__init__(client, appearance, f"playing as {client.player}")
        self._words = PlainLabel(words, id="waiting")

    def body(self) -> ComposeResult:
        yield self._words


class ChallengePage(WaitingPage, inherit_bindings=False):
    """A challenge from either side. An invitation shows its `code`, and the `command` that takes it up."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "accept", "Accept"),
        Binding("enter", "accept", show=False),
        Binding("n", "decline", "Decline"),
        Binding("c", "copy", "Copy the command"),
        Binding("escape", "back", "Lobby"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(
        self, client: Client, appearance: Appearance, game: FollowedMatch, code: str, command: str
    ) -> None:
        self._game, self._command = game, command
        terms = game.match.terms
        self._incoming = not game.is_challenger
        clock = terms.time_control
        about = (
            f"{terms.rules.name} rules, with {minutes(clock.shot_ms / 1000)} for a shot "
            f"and {minutes(clock.reserve_ms / 1000)} in reserve"
        )
        if terms.rules not in ORIGINAL_RULES:
            about += f"\n{appearance.lettered(rules_in_brief(terms.rules))}"
        if code:
            lines = [
                heading("Give your friend this code"),
                Text.assemble((f"  {plain(code)}  ", "bold reverse")),
            ]
            lines.append(Text(f"They type it in their lobby, or run:\n{plain(command)}"))
            lines.append(Text("From a second terminal of your own, add --name and another name."))
        elif self._incoming:
            lines = [heading(plain(f"{game.opponent} challenges you")), Text("Accept (y) or decline (n)?")]
        else:
            lines = [heading(plain(f"Waiting for {game.opponent} to answer"))]
        super().__init__(client, appearance, Text("\n\n").join([*lines, Text(plain(about))]))

    def on_mount(self) -> None:
        self._game.on_change = self._changed
        self._changed()

    def _changed(self) -> None:
        if self._game.match.phase is not Phase.CHALLENGE:
            self.finish(self._game.id)

    def hint(self) -> str:
        leaving = "" if self._incoming else " Leaving takes it back."
        return f"The challenge is open for {minutes(self._game.time_left)}.{leaving}"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"accept": self._incoming, "decline": self._incoming, "copy": bool(self._command)}.get(
            action, True
        )

    def action_accept(self) -> None:
        self.attempt(lambda: self.client.accept(self._game.id))

    def action_decline(self) -> None:
        self.attempt(lambda: self.client.decline(self._game.id))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._command)
        self.say("Sent to the clipboard. If your terminal ignores that, select it with Shift held down.")
