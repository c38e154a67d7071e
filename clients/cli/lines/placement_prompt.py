"""Choosing a fleet in line mode: take the layout on show, shuffle it, or type the ships."""

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.boards import draw_fleet
from salvo.cli.drawing.terminal import Terminal
from salvo.sdk import Client, Fleet
from salvo.server.engine.events import Created
from salvo.server.engine.fleet import IllegalFleet
from salvo.server.engine.notation.fleet_text import UnreadableFleet, read_fleet


class PlacementPrompt:
    def __init__(self, client: Client, terminal: Terminal, appearance: Appearance, terms: Created) -> None:
        self._client = client
        self._terminal = terminal
        self._appearance = appearance
        self._terms = terms
        self._offered: Fleet = ()
        self._typed: list[str] = []

    @property
    def prompt(self) -> str:
        return "Next ship, or undo, or shuffle" if self._typed else "Type ok, shuffle, or ships like A1-A4"

    async def shuffle(self) -> None:
        self._offered, self._typed = await self._client.draw_fleet(match_id=self._terms.id), []
        self._terminal.say(draw_fleet(self._terms.rules, self._offered, self._appearance))

    async def read(self, line: str) -> Fleet | None:
        """The fleet to confirm, if this line settles it."""
        word = line.lower()
        if word in ("shuffle", "random", "s", "r") or (word == "undo" and len(self._typed) < 2):
            await self.shuffle()
        elif word == "undo":
            return self._type(self._typed[:-1])
        elif word in ("", "ok", "yes", "y", "confirm"):
            return self._type(self._typed) if self._typed else self._offered
        else:
            return self._type([*self._typed, *line.replace(";", ",").split(",")])
        return None

    def _type(self, entries: list[str]) -> Fleet | None:
        """Keep `entries` as the ships typed so far, unless something is wrong with them besides being few."""
        try:
            return read_fleet("\n".join(entries), self._terms.rules)
        except UnreadableFleet as error:
            self._terminal.say(str(error))
        except IllegalFleet as illegal:
            if faults := [fault.message for fault in illegal.faults if fault.kind != "missing"]:
                self._terminal.say(self._appearance.lettered(" ".join([*faults, "That line is left out."])))
            else:
                self._typed = entries
                self._terminal.say(draw_fleet(self._terms.rules, illegal.ships, self._appearance))
                self._terminal.say(illegal.message)
        return None
