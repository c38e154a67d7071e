"""One match in line mode: events are told as they come, and typed lines go to the server to be judged.

From a pipe a line is read only when the seat has something to do, so early input waits for its turn.
After a move no line is read until the feed shows that move.
"""

from collections.abc import Callable

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.boards import draw_fleet, draw_seas
from salvo.cli.drawing.fitting import too_wide_for_two
from salvo.cli.drawing.narration import describe, minutes, rules_in_brief
from salvo.cli.drawing.terminal import Terminal
from salvo.cli.lines.keyboard import Keyboard
from salvo.cli.lines.placement_prompt import PlacementPrompt
from salvo.cli.session.aim import Aim, squares_in
from salvo.cli.session.followed_match import FollowedMatch
from salvo.cli.session.interrupting import run_until
from salvo.sdk import Cell, Client, Code, Fleet, Phase, Refusal, Update
from salvo.server.engine.events import Created, Ended, FleetConfirmed
from salvo.server.engine.match import Match

LEAVING = ("quit", "exit", "q")
HELP = """\
E5       fire at a square; e5, e 5, E-5, 5E and Д5 work too
E5 F6    name a volley's squares, on one line or several; the last one fires it
undo     take back the square or the ship that you named last
A1-A4    place a ship; also J10, cruiser b7 h, or several with commas
board    show the seas again
resign   give up the match
coach    after a match, go through its shots and mistakes
rematch  after a match, play again with the other seat first
quit     leave; salvo play resumes an unfinished match"""

_EVENTS_RETOLD = 4


class LineGame:
    """Plays on from `past`, the match so far. A `fleet` is confirmed without asking."""

    def __init__(
        self,
        client: Client,
        keyboard: Keyboard,
        appearance: Appearance,
        past: list[Update],
        fleet: Fleet | None,
    ) -> None:
        self._client = client
        self._keyboard = keyboard
        self._terminal = Terminal()
        self._appearance = appearance
        self._fleet = fleet
        self._game = FollowedMatch(client, past[-1])
        self._aim = Aim(self._game)
        self._id, self._seat = self._game.id, self._game.seat
        self._placement = PlacementPrompt(client, self._terminal, appearance, past[0].state.terms)
        self._moved_at: object = None
        self._shown_at: object = None
        for update in (past[0], *past[1:][-_EVENTS_RETOLD:]):
            self._tell(update)

    async def play(self, on_end: Callable[[Match], object]) -> Match:
        """Play until the match is over or the person leaves, and return how it stands."""
        async with self._game.following(on_end, self._terminal.say):
            while not self._match.outcome and await self._converse():
                self._tell(await self._game.advance())
        return self._match

    @property
    def _match(self) -> Match:
        return self._game.match

    def _tell(self, update: Update) -> None:
        terms, fact = update.state.terms, update.event.fact
        if isinstance(fact, Ended):
            self._show_seas()
        self._terminal.say(describe(terms, fact, self._seat, self._appearance))
        if isinstance(fact, Created):
            self._moved_at = self._shown_at = None  # A feed starts over if the store has lost writes.
            self._terminal.say(self._appearance.lettered(rules_in_brief(terms.rules)))
        elif isinstance(fact, FleetConfirmed) and fact.automatic and fact.fleet:
            self._terminal.say(draw_fleet(terms.rules, fact.fleet, self._appearance))

    @property
    def _stage(self) -> object:
        """Changes with each of the seat's own moves, and whenever it gains or loses the move."""
        side = self._match.sides[self._seat]
        return self._match.phase, side.placed is None, side.fired, self._to_move

    @property
    def _to_move(self) -> bool:
        if self._match.phase is Phase.CHALLENGE:
            return not self._game.is_challenger
        if self._match.phase is Phase.PLACEMENT:
            return self._match.sides[self._seat].placed is None
        return self._match.turn == self._seat

    async def _converse(self) -> bool:
        """Take lines until the next event is due. False if the person leaves."""
        if self._game.latest.caught_up and self._shown_at != self._stage:
            self._shown_at = self._stage
            await self._open_stage()
        while (
            self._game.latest.caught_up
            and not self._game.coming.done()
            and self._moved_at != self._stage
            and (self._to_move or self._keyboard.is_terminal)
        ):
            typing = await run_until(self._game.coming, self._keyboard.line(self._prompt()))
            if not typing.cancelled():
                line = typing.result()
                if line is None or line.lower() in LEAVING:
                    return False
                await self._obey(line)
        return True

    async def _open_stage(self) -> None:
        if not self._to_move:
            if self._match.phase is Phase.CHALLENGE:
                self._terminal.say("Waiting for an answer...")
        elif self._match.phase is Phase.BATTLE:
            self._show_seas()
        elif self._match.phase is Phase.PLACEMENT:
            if self._fleet:
                await self._obey("ok")
            if self._moved_at != self._stage:
                await self._placement.shuffle()

    def _prompt(self) -> str:
        if not self._to_move:
            return ""
        asked = {Phase.CHALLENGE: "Type accept or decline", Phase.PLACEMENT: self._placement.prompt}
        return f"{asked.get(self._match.phase) or self._firing_prompt()} [{minutes(self._game.time_left)}]"

    def _firing_prompt(self) -> str:
        if self._game.rules.shots == 1:
            return "Your shot"
        if named := " ".join(map(self._appearance.lettered, self._aim.squares)):
            return f"Aimed at {named}. Name {self._aim.due - len(self._aim.squares)} more, or undo"
        return f"Your volley of {self._aim.due}"

    async def _obey(self, line: str) -> None:
        try:
            if line.lower() in ("help", "?"):
                self._terminal.say(f"{self._appearance.lettered(rules_in_brief(self._game.rules))}\n{HELP}")
            elif line.lower() == "board":
                self._show_seas()
            elif await self._move(line):
                self._moved_at = self._stage
        except Refusal as refusal:
            if refusal.code in (Code.UNAVAILABLE, Code.UNAUTHENTICATED):
                raise
            self._terminal.say(self._appearance.lettered(refusal.message))

    async def _move(self, line: str) -> bool:
        """Send the move that `line` makes. False if it makes none."""
        phase, word = self._match.phase, line.lower()
        if phase is Phase.CHALLENGE:
            if self._to_move and word in ("accept", "yes", "y"):
                await self._client.accept(self._id)
            elif word in ("decline", "cancel", "no", "n", "resign"):
                await (self._client.decline if self._to_move else self._client.cancel)(self._id)
            else:
                return False
        elif word == "resign":
            await self._client.resign(self._id)
        elif phase is Phase.PLACEMENT and self._to_move:
            fleet = self._fleet or await self._placement.read(line)
            self._fleet = None
            if not fleet:
                return False
            await self._client.confirm_fleet(self._id, fleet)
        else:
            return bool(line) and await self._fire(line)
        return True

    async def _fire(self, line: str) -> bool:
        try:
            squares = [Cell.parse(line)] if self._game.rules.shots == 1 else self._volley_after(line)
        except ValueError as error:
            self._terminal.say(f"{self._appearance.lettered(str(error))} Or type help.")
            return False
        if squares:
            await self._client.fire_volley(self._id, squares, self._game.next_shot)
        return bool(squares)

    def _volley_after(self, line: str) -> list[Cell]:
        """The volley to fire, if this line completes it."""
        if not self._to_move:
            raise ValueError("Wait for your turn.")
        if line.lower() == "undo":
            self._aim.undo()
        else:
            self._aim.add(squares_in(line))
        if not self._aim.complete:
            return []
        volley = self._aim.squares.copy()
        self._aim.squares.clear()  # If the server refuses it, the person starts afresh.
        return volley

    def _show_seas(self) -> None:
        stacked = too_wide_for_two(self._terminal, self._match)
        self._terminal.say()
        self._terminal.say(draw_seas(self._match, self._seat, self._appearance, stacked=stacked), end="\n\n")
