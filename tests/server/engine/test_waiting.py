from random import Random

from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import TimeControl, TimeoutPolicy
from salvo.server.engine.commands import Accept, Expire, Fire
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Created, Event
from salvo.server.engine.match import apply, begin
from salvo.server.engine.rules import CLASSIC


def test_the_time_that_the_service_holds_a_shot_is_credited_once_with_any_outage():
    control = TimeControl(1000, 500, 0, TimeoutPolicy.FORFEIT)
    match = begin(Event(0, Created("m", CLASSIC, control, ("ada", "bob"), first=0)))
    for command, now in ((Accept("bob"), 0), (Expire(), 1000)):
        for event in decide(match, command, now, Random(1)):
            match = apply(match, event)
    (shot,) = decide(match, Fire(0, (Cell(0, 0),), 1, waited=600), 2000, Random(1), ((1300, 1700),))
    assert (shot.charged_ms, shot.credited_ms) == (300, 700)
