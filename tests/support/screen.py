"""The full-screen game with no terminal, and a person at it who sees only what is drawn."""

import asyncio
import re
from contextlib import asynccontextmanager

from textual import events

from salvo.cli.drawing.appearance import PLAIN_APPEARANCE
from salvo.cli.drawing.boards import MARGIN
from salvo.cli.screens.app import GameApp
from salvo.sdk import Cell
from support.waiting import until

_BUTTONS = {"press": events.MouseDown, "drag": events.MouseMove}


class Person:
    def __init__(self, app, pilot, ended):
        self.app, self.pilot, self.ended = app, pilot, ended
        self._seen = None
        app.post_display_hook = lambda: setattr(self, "_seen", None)

    @property
    def text(self):
        if self._seen is None:  # Rendering at every look would cost more than the game does.
            self._seen = "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())
        return self._seen

    async def sees(self, pattern):
        try:
            return await until(lambda: re.search(pattern, self.text))
        except AssertionError:
            raise AssertionError(f"no {pattern!r} in:\n{self.text}") from None

    def press(self, *keys):
        """All at once, as a fast typist or a slow line delivers them. The pilot would pause after each."""
        for key in keys:
            name = {" ": "space", "-": "minus", "?": "question_mark"}.get(key, key)
            self.app.post_message(events.Key(name, key if len(key) == 1 else None))

    def enter(self, line):
        self.press(*line, "enter")

    def mouse(self, sea, square, button=1, act="press"):
        cell, widget = Cell.parse(square), self.app.screen.query_one(f"#{sea}")
        width, height = widget.appearance.tile
        row, column = widget.window.rows.index(cell.row), widget.window.columns.index(cell.column)
        x, y = widget.region.x + MARGIN + column * width, widget.region.y + 1 + row * height
        self.app.post_message(_BUTTONS[act](None, x, y, 0, 0, button, False, False, False))

    async def click(self, words):
        found = await self.sees(re.escape(words))
        above = found.string[: found.start()].split("\n")
        await self.pilot.click(offset=(len(above[-1]), len(above) - 1))

    def row(self, sea, number):
        region = self.app.screen.query_one(f"#{sea}").region
        return self.text.split("\n")[region.y + number][region.x + MARGIN : region.right]


@asynccontextmanager
async def playing(client, wishes, appearance=PLAIN_APPEARANCE):
    ended = []
    app = GameApp(client, appearance, wishes, ended.append)
    async with app.run_test(size=(80, 24)) as pilot:
        try:
            yield Person(app, pilot, ended)
        finally:
            await app.action_quit()
            await asyncio.wait([app.visiting])
    if not app.visiting.cancelled():
        app.visiting.result()
