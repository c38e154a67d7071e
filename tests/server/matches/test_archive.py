"""A rated game reads the same after its log has gone."""

from contextlib import AsyncExitStack, closing
from types import SimpleNamespace

import pytest

from salvo.server.engine.cell import Cell
from salvo.server.local import LocalReplica
from salvo.server.matches.heat import Heat
from salvo.server.store import keys
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.matches.archive import Archive
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.matches.logs import Logs
from salvo.server.worker import Worker
from salvo.v1 import accounts_pb2
from support.ladder import Entrant, beat, rated_game
from support.stores import client_of, connected
from support.waiting import until
from support.wire import CLASSIC, battle, refused, squares

DAY = 86_400_000


@pytest.fixture(scope="module")
def service(new_store):
    """The second replica has cached nothing of what is played on the first."""
    with (
        new_store() as url,
        client_of(url) as raw,
        LocalReplica(redis=url, house=False) as one,
        LocalReplica("--keep-rated", "30d", "--keep-matches", "1s", redis=url, house=False) as other,
    ):
        yield SimpleNamespace(url=url, raw=raw, one=one.address, other=other.address)


@pytest.fixture
async def pair(service):
    return [await Entrant.new(service.one) for _ in range(2)]


async def filed(service, match_id):
    await until(lambda: service.raw.pttl(keys.log(match_id)) != -1)
    return match_id


async def expired(service, match_id):
    service.raw.delete(keys.log(await filed(service, match_id)))
    return match_id


async def history(player):
    return list((await player.ListMatches(player=player.name, ended=True)).matches)


async def test_a_rated_game_reads_the_same_from_the_archive(service, pair):
    ada, bob = pair
    onlooker = await Entrant.new(service.one)
    match_id = await filed(service, await rated_game(ada, bob))

    async def seen_at(address):
        readers = [reader.at(address) for reader in (ada, bob, onlooker)]
        return (
            [await reader.GetMatch(match_id=match_id) for reader in readers],
            await readers[2].wait_for(match_id, "ended"),
            await history(readers[0]),
            (await readers[2].ListMatches(ended=True)).matches[0],
        )

    before = await seen_at(service.one)
    await expired(service, match_id)
    assert await seen_at(service.other) == await seen_at(service.one) == before
    with refused("MATCH_OVER"):
        await ada.at(service.other).Fire(match_id=match_id, at="J9")
    assert service.raw.pttl(keys.archived(match_id)) == -1
    assert service.raw.pttl(keys.inbox(ada.name, ada.name, "ended")) > 3650 * DAY
    assert not service.raw.exists(keys.log(match_id))


async def test_only_the_rated_game_outlasts_keep_matches_and_it_lasts_for_keep_rated(service, pair):
    ada, bob = (player.at(service.other) for player in pair)
    rated = await beat(ada, bob)
    friendly, *_ = await battle(ada, bob)
    await bob.Resign(match_id=friendly)
    await until(lambda: not service.raw.exists(keys.log(friendly)))
    assert [match.id for match in await history(ada)] == [rated]
    with refused("NOT_FOUND"):
        await ada.GetMatch(match_id=friendly)
    assert 29 * DAY < service.raw.pttl(keys.archived(rated)) <= 30 * DAY


async def test_a_replica_that_starts_archives_what_is_missing(service, pair):
    damaged, sound = [await filed(service, await beat(*pair)) for _ in range(2)]
    record = service.raw.get(keys.archived(sound))
    for match_id in (damaged, sound):
        service.raw.delete(keys.archived(match_id))
    service.raw.lset(keys.log(damaged), 0, b"\xff")
    with LocalReplica("--keep-rated", "forever", redis=service.url, house=False):
        assert await until(lambda: service.raw.get(keys.archived(sound))) == record
    assert not service.raw.exists(keys.archived(damaged))


@pytest.mark.parametrize(("record", "code"), [(b"\x01junk", "INTERNAL"), (b"\x03later", "NEWER_FORMAT")])
async def test_a_record_that_cannot_be_read_fails_only_its_match(service, pair, record, code):
    bad, good = [await expired(service, await beat(*pair)) for _ in range(2)]
    service.raw.set(keys.archived(bad), record)
    ada = pair[0].at(service.other)
    with refused(code):
        await ada.GetMatch(match_id=bad)
    assert [match.id for match in await history(ada)] == [good]
    assert service.raw.get(keys.archived(bad)) == record


async def test_an_operator_voids_an_archived_game(service, pair):
    match_id = await expired(service, await beat(*pair))
    admin = await Entrant.new(service.other, scopes=[accounts_pb2.SCOPE_ADMIN])
    assert (await admin.scores())[pair[0].name] == (1, 1)
    await admin.VoidMatches(match_id=match_id, reason="A test.")
    assert (await admin.scores()).get(pair[0].name, (0, 0)) == (0, 0)


async def test_heat_counts_public_ended_games_from_logs_and_the_archive(service, pair):
    ada, bob = pair
    await expired(service, await rated_game(ada, bob))
    for private in (False, True):
        match_id, *_ = await battle(ada, bob, private=private)
        await bob.Resign(match_id=match_id)
        await filed(service, match_id)
    await battle(ada, bob, ships=("A2-E2", "A4-D4", "A6-C6", "A8-C8", "A10-B10"))
    async with connected(service.url) as store, AsyncExitStack() as stack:
        worker = stack.enter_context(closing(Worker("counting", 1)))
        heat = Heat(Archive(store), Logs(store), Inboxes(store, DAY), Directory(store), worker)
        games, width, height, fired, placed = await heat.of(ada.name, "classic")
        assert (await heat.of(ada.name, "russian")).games == (await heat.of("nobody", "classic")).games == 0
    assert (games, width, height) == (2, 10, 10)
    ships = [str(Cell(*divmod(square, 10))) in squares(*CLASSIC) for square in range(100)]
    assert placed == [1 if ship else 0 for ship in ships]
    assert fired == [0.5 if ship else 0 for ship in ships]
