"""Whole games from the engine alone, as a log of events or as a record."""

from random import Random

from salvo.server.engine.clock import FOR_BOTS, FOR_PEOPLE
from salvo.server.engine.commands import Accept, ConfirmFleet, Expire, Fire, Resign, Void
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Created, Event, Shot
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import apply, begin, replay
from salvo.server.engine.records.record import match_record
from salvo.server.engine.rules import PRESETS


def log_of(rules="classic", ending="fleet_sunk", seed=0):
    """The events of a game of random shots, under a preset's name or a whole rule set."""
    rules, rng = PRESETS.get(rules, rules), Random(seed)
    log = [Event(0, Created("m1", rules, FOR_PEOPLE if ending == "absent" else FOR_BOTS, ("ada", "bob")))]
    match = begin(log[0])

    def do(command):
        nonlocal match
        for event in decide(
            match, command, match.deadline() if type(command) is Expire else match.since, rng
        ):
            log.append(event)
            match = apply(match, event)

    do(Accept("bob"))
    do(ConfirmFleet(0, random_fleet(rules, rng)))
    do(Resign(1) if ending == "unplaced" else ConfirmFleet(1, random_fleet(rules, rng)))
    last = {"resigned": Resign(0), "voided": Void(), "timeout": Expire(), "absent": Expire()}.get(ending)
    while not match.outcome:
        open_cells = rules.sea.cells_of(rules.sea.everything & ~match.sides[match.turn].closed)
        do(
            last
            if last is not None and len(match.shots) >= 30
            else Fire(match.turn, tuple(rng.sample(open_cells, match.shots_due())))
        )
    return log


def record_of(*arguments, **options):
    return match_record(replay(log_of(*arguments, **options)))


def timed_log(ending="timeout"):
    """A game of a tournament on a server, whose first two shots were slow and met an outage."""
    first, *rest = log_of(ending=ending)
    terms = first.fact._replace(competition="tournament:cup", round=3, versions=("v1", ""))
    log = [Event(1_800_000_000_000, terms)]
    for event in rest[:-1]:
        slow = len(log) < 7
        times = ((9_000, 2_500) if slow else (40, 0)) if isinstance(event.fact, Shot) else (0, 0)
        log.append(Event(log[0].time_ms, event.fact, *times))
    return [*log, rest[-1]._replace(time_ms=log[0].time_ms + 34_000)]
