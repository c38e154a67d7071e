"""The server reads a square however it is written, and answers in one form."""

from salvo.v1 import game_pb2
from support.wire import placing

SHIPS = {
    "a5 - a1": "A1-A5",
    "1B\N{EN DASH}4B": "B1-B4",
    "C-1-C-3": "C1-C3",
    "г 1-г 3": "D1-D3",  # noqa: RUF001
    "Д1-Д2": "E1-E2",
}
SQUARES = {
    "j1": "J1",
    "j 2": "J2",
    "J-3": "J3",
    "4J": "J4",
    "Ж5": "G5",
    "\N{CYRILLIC SMALL LETTER IE}6": "F6",
}


async def test_fleets_and_shots_may_be_written_in_every_form(ada, bob):
    match_id = await placing(ada, bob)
    for seat in (ada, bob):
        await seat.ConfirmFleet(match_id=match_id, fleet=game_pb2.Fleet(ships=[{"at": at} for at in SHIPS]))
    first = (await ada.events(match_id))[4].battle_started.first
    for turn, at in enumerate(SQUARES, first):
        await (ada, bob)[turn % 2].Fire(match_id=match_id, at=at)
    await ada.Resign(match_id=match_id)
    *shots, end = (await ada.events(match_id))[5:]
    assert [event.shot.at for event in shots] == list(SQUARES.values())
    assert [ship.at for ship in end.ended.fleets[1].ships] == list(SHIPS.values())
