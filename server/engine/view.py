"""`view`: the one door through which match data leaves.

A fleet is secret from everyone but its seat until the match ends; sunk ships
show in the shots that sank them. The viewer is a seat, or None for a spectator.
"""

from msgspec.structs import replace

from salvo.server.engine.events import Event, FleetConfirmed
from salvo.server.engine.match import Match, Side


def view_event(event: Event, viewer: int | None) -> Event:
    """What `viewer` may know of an event: the very same object, if that is all of it."""
    fact = event.fact
    if type(fact) is FleetConfirmed and fact.seat != viewer:
        return event._replace(fact=_sealed(fact))
    return event


def view_match(match: Match, viewer: int | None) -> Match:
    """The state that `viewer` gets by applying the events that it may see."""
    zero, one = match.sides
    return replace(
        match, sides=(zero if viewer == 0 else _hidden(zero), one if viewer == 1 else _hidden(one))
    )


def _hidden(side: Side) -> Side:
    return replace(side, placed=side.placed and _sealed(side.placed), ships=0)


def _sealed(placed: FleetConfirmed) -> FleetConfirmed:
    return FleetConfirmed(placed.seat, placed.commitment, placed.automatic)
