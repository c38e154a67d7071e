"""`salvo play` in line mode: find the match and offer the coach and rematches. `LineGame` plays each one."""

from collections.abc import Callable

import typer

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.coaching import Review
from salvo.cli.failure import ExitStatus
from salvo.cli.lines.coach_lines import CoachLines
from salvo.cli.lines.game import LEAVING, LineGame
from salvo.cli.lines.keyboard import Keyboard
from salvo.cli.session.entrant import play_through
from salvo.cli.session.grading import graded
from salvo.cli.session.links import MatchLinks
from salvo.cli.session.match_search import Wishes, find_match
from salvo.cli.text import plain, tell
from salvo.sdk import Client, Phase, Update
from salvo.server.engine.match import Match
from salvo.server.engine.records.record import record_of

_PROMPT = "Type coach, rematch or quit"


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
            if match.shots and match.terms.competition:  # No prompt follows such a game.
                tell(f"To go through the game with the coach: salvo coach {match_id}{wishes.way_in}")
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
    while await play(match_id) and not wishes.ladder:
        if not await _wants_rematch(keyboard, (await client.get_match(match_id))[-1], appearance):
            return
        match_id = (await client.rematch(match_id)).id


async def _wants_rematch(keyboard: Keyboard, ended: Update, appearance: Appearance) -> bool:
    prompt, review = _PROMPT, None
    while (line := await keyboard.line(prompt)) is not None and line.lower() not in LEAVING:
        if line.lower() == "rematch":
            return True
        if line.lower() == "coach":
            review = review or Review(await graded(record_of(ended.state)))
            await CoachLines(review, ended.seat or 0, appearance).converse(keyboard)
            prompt = _PROMPT
        elif not keyboard.is_terminal:
            prompt = ""  # A script cannot know how many shots it will need, and the rest are dropped.
    return False
