"""`salvo play` in line mode: find the match and offer rematches. `LineGame` plays each one."""

from collections.abc import Callable

import typer

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.failure import ExitStatus
from salvo.cli.lines.game import LEAVING, LineGame
from salvo.cli.lines.keyboard import Keyboard
from salvo.cli.session.entrant import play_through
from salvo.cli.session.links import MatchLinks
from salvo.cli.session.match_search import Wishes, find_match
from salvo.cli.text import plain, tell
from salvo.sdk import Client, Phase
from salvo.server.engine.match import Match


async def play_in_lines(
    client: Client, appearance: Appearance, wishes: Wishes, on_end: Callable[[Match], object]
) -> None:
    keyboard, links = Keyboard(), await MatchLinks.of(client)

    async def play(match_id: str) -> bool:
        """False if the person leaves before the end."""
        game = LineGame(client, keyboard, appearance, await client.get_match(match_id), wishes.fleet)
        links.tell(match_id, ended=False)
        match = await game.play(on_end)
        if match.phase is Phase.ENDED:
            links.tell(match_id, ended=True)
        if match.phase is Phase.WITHDRAWN:
            raise typer.Exit(ExitStatus.NO)
        return match.phase is Phase.ENDED

    if wishes.tournament:
        await play_through(client, wishes.tournament, play)
        return
    match_id, code, resumed = await find_match(client, wishes, tell)
    if resumed:
        print("Resuming your unfinished match. To start another instead, add --new.")
    if code:
        print(plain(f"Your friend joins with: {wishes.join_command(code)}"))
    while await play(match_id) and not wishes.ladder and await _wants_rematch(keyboard):
        match_id = (await client.rematch(match_id)).id


async def _wants_rematch(keyboard: Keyboard) -> bool:
    prompt = "Type rematch or quit"
    while (line := await keyboard.line(prompt)) is None or line.lower() != "rematch":
        if line is None or line.lower() in LEAVING:
            return False
        if not keyboard.is_terminal:
            prompt = ""  # A script cannot know how many shots it will need, and the rest are dropped.
    return True
