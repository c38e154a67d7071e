"""One bot firing at a given fleet, against the engine alone."""

from random import Random

from msgspec.structs import replace

from salvo.sdk import View
from salvo.sdk._game.conduct import new_bot
from salvo.sdk._game.turn import turn_of
from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.commands import Accept, ConfirmFleet, Fire
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Created, Event
from salvo.server.engine.match import apply, begin


def views_of(kind, rules, fleet, seed, memory=None):
    """The view before each turn that the bot takes to sink `fleet`. It then hears the result."""
    bot, rng = new_bot(kind, seed, {} if memory is None else memory), Random(0)
    match = begin(Event(0, Created("m", rules, FOR_BOTS, ("ada", "bob"), first=0)))
    commands, views = [Accept("bob"), ConfirmFleet(0, fleet), ConfirmFleet(1, fleet)], []
    while not match.outcome:
        if not commands:
            match = replace(match, turn=0)
            views.append(View(match, 0))
            commands.append(Fire(0, turn_of(bot, views[-1])))
        for event in decide(match, commands.pop(0), 0, rng):
            match = apply(match, event)
    bot.on_result(View(match, 0))
    return views
