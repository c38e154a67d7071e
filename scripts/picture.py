"""Plays the start of a real game against a house bot, and saves its screen as the README's picture.

Run: .venv/bin/python scripts/picture.py docs/battle.svg
"""

import asyncio
import re
import sys
from pathlib import Path
from random import Random

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.screens.app import GameApp
from salvo.cli.screens.battle_page import BattlePage
from salvo.cli.session.match_search import Wishes
from salvo.sdk import Client, View
from salvo.sdk._game.conduct import new_bot
from salvo.sdk.house import Hunter
from salvo.server.engine.rules import RUSSIAN
from salvo.server.local import LocalReplica

SHOTS = 27


async def screen_of_a_game(address: str) -> str:
    async with Client(address) as client:
        await client.create_account("ada", kind="person")
        client.player = "ada"
        wishes = Wishes(RUSSIAN, against="house:hunter", fleet=await client.draw_fleet(RUSSIAN.name))
        app = GameApp(client, Appearance(), wishes, lambda _: None)
        aim = new_bot(Hunter, Random().getrandbits(32), {})
        async with app.run_test(size=(80, 24)) as pilot:
            for shot in range(SHOTS + 1):
                while not (view := view_to_fire(app, shot)):
                    await pilot.pause(0.05)
                await pilot.press(*str(aim.fire(view)).lower(), *["enter"] * (shot < SHOTS))
            await pilot.pause(0.5)
            return app.export_screenshot(title="salvo play", simplify=True)


def view_to_fire(app: GameApp, fired: int) -> View | None:
    if isinstance(app.screen, BattlePage):
        match, seat = app.screen.game.match, app.screen.game.seat
        if match.turn == seat and match.sides[seat].fired == fired:
            return View(match, seat)
    return None


def self_contained(svg: str) -> str:
    """Rich links a font on the web. Every run of text has its width set, so any monospace font serves."""
    svg = re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = svg.replace("<text ", '<text xml:space="preserve" ')
    return re.sub(r"\n\s*\n", "\n", svg.replace("Fira Code", "DejaVu Sans Mono, Menlo, Consolas"))


if __name__ == "__main__":
    with LocalReplica() as replica:
        Path(sys.argv[1]).write_text(self_contained(asyncio.run(screen_of_a_game(replica.address))), "utf-8")
