"""One damaged match or tournament stops no other."""

import pytest

from salvo.server.local import LocalReplica
from salvo.server.store import keys
from support.access import call
from support.cup import KNOCKOUT, SWISS, Cup, attending
from support.stores import client_of
from support.wire import refused

GARBAGE = b"\xff\xfe garbage"


@pytest.fixture(scope="module")
def service(new_store):
    with new_store() as url, client_of(url) as raw, LocalReplica(redis=url, house=False) as replica:
        yield replica.address, raw


async def test_other_series_go_on_beside_a_damaged_match_or_mark(service):
    address, raw = service
    players = {player.name: player for player in [await attending(address) for _ in range(4)]}
    cup = await Cup.open(address, SWISS, players, rounds=1, games=2)
    await cup.Start()
    damaged, sound = await cup.game(0, 0), await cup.game(1, 0)
    raw.rpush(keys.log(damaged), GARBAGE)
    raw.hset(keys.directory(f"tournament:{cup.name}"), f"result:{sound}", GARBAGE)
    await players[(await cup.pairings())[1].players[0]].Resign(match_id=sound)
    await cup.game(1, 1)
    assert [pairing.wins for pairing in await cup.pairings()] == [[0, 0], [0, 1]]


async def test_other_tournaments_are_listed_beside_a_damaged_one(service):
    address, raw = service
    sound, unreadable, retyped = [await Cup.open(address, KNOCKOUT) for _ in range(3)]
    raw.hset(keys.directory(f"tournament:{unreadable.name}"), "head", GARBAGE)
    raw.set(keys.directory(f"tournament:{retyped.name}"), GARBAGE)
    listed = (await call(sound.organiser, "ListTournaments", page_size=3)).tournaments
    assert [each.terms.name for each in listed] == [sound.name]
    with refused("INTERNAL") as refusals:
        await unreadable.Get()
    assert unreadable.name in refusals[0].message
