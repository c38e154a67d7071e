"""The lobby: a rule set, an opponent, and the games and challenges that wait for this player."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.options import DEFAULT_OPPONENT
from salvo.cli.screens.dialogs import InputDialog, TextDialog
from salvo.cli.screens.guide import guide, heading
from salvo.cli.screens.page import Page, PlainLabel
from salvo.cli.session.match_search import Wishes, open_matches
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import plain
from salvo.sdk import Client, MatchSummary, Phase, Refusal, Rules
from salvo.server.engine.rules import PRESETS

_ASK_SECONDS = 2
_READY_SHOWN = 5
_TABS_WIDTH = 100
_READY = "ready:"
_BOTS = {
    "random": "fires blindly",
    "hunter": "a fair fight",
    "density": "hard",
    "admiral": "harder",
    "sonar": "hardest",
}
_PEOPLE = {
    "invite": "Invite a friend",
    "join": "Join with a friend's code",
    "against": "Challenge a player by name",
    "ladder": "Queue for a rated game",
}
_QUESTIONS = {"join": "What is the invitation code?", "against": "Whom do you challenge?"}


class _Menu(OptionList):
    # As a priority binding of the page, Enter would overtake the arrows that were typed before it.
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "select", "Play")]


class LobbyPage(Page[Wishes | MatchSummary], inherit_bindings=False):
    """Its answer is what to look for, or a match to go back to."""

    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "turn(1)", "Rules", key_display="Left/Right", priority=True),
        Binding("tab", "turn(1)", show=False),
        Binding("left,shift+tab", "turn(-1)", show=False, priority=True),
        Binding("question_mark", "help", "How to play"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, client: Client, appearance: Appearance, wishes: Wishes) -> None:
        super().__init__(client, appearance, f"playing as {client.player}")
        self._wishes = wishes
        self._rules = wishes.rules
        self._rule_sets = self._with_own(PRESETS.values())
        self._waiting: dict[str, MatchSummary] = {}
        self._ready: list[str] = []
        self._tabs, self._guide, self._menu = PlainLabel(id="tabs"), PlainLabel(), _Menu(id="menu")

    def body(self) -> ComposeResult:
        yield self._tabs
        with Horizontal(id="lobby"):
            yield self._menu
            yield VerticalScroll(self._guide, id="guide", can_focus=False)

    def on_mount(self) -> None:
        self.action_turn(0)
        self._fill_menu()
        self.attempt(self._watch_for_games)
        self.attempt(self._list_rule_sets)

    def on_resize(self) -> None:
        self._draw_tabs()

    def _with_own(self, offered: Iterable[Rules]) -> list[Rules]:
        """These rule sets and the person's own, the presets first."""
        every = dict.fromkeys([*offered, self._wishes.rules, self._rules])
        return sorted(every, key=lambda rules: (rules.name not in PRESETS, rules.name))

    async def _list_rule_sets(self) -> None:
        with suppress(Refusal):
            self._rule_sets = self._with_own(await self.client.list_rules())
            self._draw_tabs()

    def hint(self) -> str:
        waiting = f"\nWaiting for you at the end of the list: {len(self._waiting)}." if self._waiting else ""
        return f"Choose an opponent with the up and down arrows and Enter, or click one.{waiting}"

    async def _watch_for_games(self) -> None:
        while True:
            with suppress(Refusal):  # Whatever the person picks meets the same refusal, and shows it.
                before = self._entries()
                self._waiting = {it.id: it for it in await open_matches(self.client)}
                if self._entries() != before:
                    self._fill_menu()
            await asyncio.sleep(_ASK_SECONDS)

    def _entries(self) -> dict[str, str]:
        return {id: _entry(match) for id, match in self._waiting.items()}

    def _fill_menu(self) -> None:
        chosen = self._menu.highlighted_option
        sections = {
            "Play a house bot": {f"house:{name}": f"{name:9}{note}" for name, note in _BOTS.items()},
            "Play a person": _PEOPLE,
            # Last, so that nothing above moves under the mouse when these arrive.
            "Play someone's bot": {_READY + name: name for name in self._ready},
            "Waiting for you": self._entries(),
        }
        options: list[Option] = []
        for title, entries in sections.items():
            if entries:
                options.append(Option(Text("\n" * bool(options)) + heading(title), disabled=True))
                options += [Option(Text(f"  {plain(words)}"), id) for id, words in entries.items()]
        self._menu.set_options(options)
        ids = [option.id for option in options]
        self._menu.highlighted = ids.index(chosen.id if chosen and chosen.id in ids else DEFAULT_OPPONENT)

    def on_option_list_option_highlighted(self) -> None:
        """The list marks its choice by colour alone, so this adds a pointer."""
        for index, option in enumerate(self._menu.options):
            if option.id:
                pointer = ">" if index == self._menu.highlighted else " "
                self._menu.replace_option_prompt_at_index(index, Text(pointer + str(option.prompt)[1:]))

    def action_turn(self, step: int) -> None:
        self._rules = self._rule_sets[(self._rule_sets.index(self._rules) + step) % len(self._rule_sets)]
        self._draw_tabs()
        self._guide.show(guide(self._rules))
        self.run_worker(self._list_ready_bots(), group="ready", exclusive=True)

    def _draw_tabs(self) -> None:
        """Tabs before the chosen one give way until it fits."""
        at, tabs = self._rule_sets.index(self._rules), []
        for index, rules in enumerate(self._rule_sets):
            tab = Text(f" ({'*' if index == at else ' '}) {plain(rules.name)} ")
            tab.stylize("bold reverse" if index == at else "")
            tab.apply_meta({"@click": f"screen.turn({index - at})"})
            tabs.append(tab)
        first, room = 0, min(self.app.size.width, _TABS_WIDTH) - len("  Rules ...  ")
        while first < at and sum(len(tab) + 1 for tab in tabs[first : at + 1]) > room:
            first += 1
        self._tabs.show(Text(" ").join([heading("Rules ..." if first else "Rules "), *tabs[first:]]))

    async def _list_ready_bots(self) -> None:
        with suppress(Refusal):  # An older server has no such list.
            answer = await rpcs(self.client).list_ready_bots(rules=self._rules.name)
            ready = [name for name in answer.names if name != self.client.player][:_READY_SHOWN]
            if ready != self._ready:
                self._ready = ready
                self._fill_menu()

    def action_help(self) -> None:
        self.app.push_screen(TextDialog(guide(self._rules)))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.attempt(lambda: self._choose(event.option.id or ""))

    async def _choose(self, choice: str) -> None:
        if choice in self._waiting:
            return self.finish(self._waiting[choice])
        typed = (
            await self.app.push_screen_wait(InputDialog(_QUESTIONS[choice]))
            if choice in _QUESTIONS
            else choice.removeprefix(_READY)
        )
        if typed:
            wishes = self._wishes._replace(
                rules=self._rules,
                rules_named=True,
                against=typed if choice == "against" or choice not in _PEOPLE else None,
                invite=choice == "invite",
                join=typed if choice == "join" else None,
                ladder=choice == "ladder",
                tournament=None,
                new=True,
            )
            wishes.check()
            self.finish(wishes)


def _entry(match: MatchSummary) -> str:
    opponent, rules = match.players[1 - (match.seat or 0)], match.terms.rules.name
    if match.phase is not Phase.CHALLENGE:
        return f"Resume {rules} with {opponent}"
    return (
        f"You asked {opponent}: {rules}"
        if match.terms.challenger == match.seat
        else f"{opponent} challenges you"
    )
