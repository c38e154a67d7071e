"""The coach in plain lines: a game's summary, a line for each shot, and the heat map of any one."""

from textwrap import fill

from rich.text import Text

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.boards import MARGIN, Window, draw_sea
from salvo.cli.drawing.coaching import HEAT_TILE, TERMS, Review, next_after
from salvo.cli.drawing.lead_chart import draw_chart
from salvo.cli.drawing.terminal import Terminal
from salvo.cli.lines.game import LEAVING
from salvo.cli.lines.keyboard import Keyboard

_CHART_WIDTH, _CHART_ROWS = 79, 7
_COSTLIEST_TOLD = 5
_PROMPT = "Enter or mistake, previous, next, back, a shot's number, seat, help, quit"
_HELP = """\
mistake   show the next mistake, as Enter does; previous shows the one before
next      show this seat's next shot; back shows the one before
40        show shot 40 of the game
seat      follow the other seat
quit      leave the coach"""


class CoachLines:
    """Follows one `seat` at a time."""

    def __init__(self, review: Review, seat: int, appearance: Appearance) -> None:
        self._review, self._seat = review, seat
        self._appearance = appearance._replace(tile=HEAT_TILE)
        self._terminal = Terminal()

    def tell_whole_game(self, seats: tuple[int, ...]) -> None:
        review = self._review
        self._terminal.say(f"{review.heading()}.")
        for number in sorted(number for seat in seats for number in review.shots_of(seat)):
            call = f"{review.call(number, self._appearance)}  {review.odds(number, self._appearance)}"
            self._terminal.say(call)
            if mistake := review.mistake(number, self._appearance):
                self._terminal.say(Text("  ") + mistake)
        self._summarise()

    def show(self, number: int) -> None:
        review, appearance, say = self._review, self._appearance, self._terminal.say
        graded, rules = review.shot(number), review.rules
        room = (self._terminal.width - MARGIN) // HEAT_TILE[0] if self._terminal.is_terminal else rules.width
        start = max(0, min(graded.shot.cell.column - room // 2, rules.width - room))
        window = Window(range(rules.height), range(start, min(start + room, rules.width)))
        say()
        say(draw_sea(rules, review.heat(number), appearance, [graded.shot.cell], graded.best_at, window))
        say(review.key(appearance))
        say(f"Afloat: {' '.join(map(str, review.afloat(number)))}")
        say(review.call(number, appearance))
        say(review.odds(number, appearance))
        if graded.mistake:
            say(review.mistake(number, appearance))

    async def converse(self, keyboard: Keyboard) -> None:
        review, at = self._review, 0
        self._summarise()
        while review.grade.shots and (line := await keyboard.line(_PROMPT)) is not None:
            word = line.lower()
            if word in LEAVING:
                return
            if word in ("s", "seat"):
                self._seat, at = 1 - self._seat, 0
                self._summarise()
            elif wanted := self._wanted(word, at):
                at, self._seat = wanted, review.shot(wanted).shot.seat
                self.show(at)

    def _wanted(self, word: str, at: int) -> int | None:
        """The shot that `word` asks for. If there is none, the person is told why."""
        review, name = self._review, self._review.names[self._seat]
        mistakes, shots = ("mistake", review.mistakes_of(self._seat)), ("shot", review.shots_of(self._seat))
        moves = {
            "mistake": (mistakes, 1),
            "previous": (mistakes, -1),
            "next": (shots, 1),
            "back": (shots, -1),
        }
        if word.isdecimal():
            if len(word) < 10 and 1 <= int(word) <= len(review.grade.shots):
                return int(word)
            self._terminal.say(f"The shots run from 1 to {len(review.grade.shots)}.")
        elif move := next((move for spelt, move in moves.items() if spelt.startswith(word)), None):
            (kind, numbers), step = move
            if wanted := next_after(numbers, at, step):
                return wanted
            self._terminal.say(f"{name} has no {'later' if step > 0 else 'earlier'} {kind}.")
        else:
            self._terminal.say(f"{_HELP}\n\n{TERMS}")
        return None

    def _summarise(self) -> None:
        review, say, name = self._review, self._terminal.say, self._review.names[self._seat]
        width = min(_CHART_WIDTH, self._terminal.width - 1)
        say("\n".join(["", *review.scores(), "", fill(review.result(), width)]))
        if not review.grade.shots:
            return
        say(f"\nThe game as {name} had it, from the first shot to the last:")
        say(draw_chart(review, self._seat, self._appearance, width, _CHART_ROWS))
        costliest = sorted(review.mistakes_of(self._seat), key=lambda number: -review.shot(number).cost)
        say(f"\nThe costliest mistakes of {name}:" if costliest else f"\n{name} made no mistake.")
        for number in sorted(costliest[:_COSTLIEST_TOLD]):
            say(f"  Shot {number}: {self._appearance.lettered(review.shot(number).reason)}.")
