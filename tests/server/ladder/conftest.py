"""Ladders belong to a whole service, so these tests have their own, and each starts a season."""

import asyncio
import itertools
import secrets

import pytest

from salvo.server.engine.events import Reason
from salvo.server.local import LocalReplica
from salvo.server.store.competitions.ladders import LadderId, SeasonId
from salvo.server.store.competitions.results import Conduct, RatedResult, Results
from salvo.v1 import accounts_pb2
from support.ladder import Entrant
from support.stores import client_of, connected

_PATIENT = {"placement_ms": 600_000, "shot_ms": 600_000}


@pytest.fixture(scope="module")
def ladder_url(new_store):
    with new_store() as url:
        yield url


@pytest.fixture(scope="module")
def replicas(ladder_url):
    with (
        LocalReplica(redis=ladder_url, house=False) as one,
        LocalReplica(redis=ladder_url, house=False) as other,
    ):
        yield one.address, other.address


@pytest.fixture
def raw(ladder_url):
    with client_of(ladder_url) as client:
        yield client


@pytest.fixture
async def admin(replicas, raw):
    admin = await Entrant.new(replicas[0], scopes=[accounts_pb2.SCOPE_ADMIN, accounts_pb2.SCOPE_HOUSE])
    await admin.UpdateLadder(paused=False, time_control=_PATIENT, reason="a test")
    admin.season = (await admin.OpenSeason(name=secrets.token_hex(8), reason="a test")).season
    yield admin
    for people in (False, True):
        raw.delete(*(LadderId("classic", people).key(part) for part in ("tickets", "lapses")))


@pytest.fixture
def enter(replicas, admin):
    """Makes accounts, on each replica in turn."""
    addresses = itertools.cycle(replicas)

    async def enter(count, **account):
        return await asyncio.gather(*(Entrant.new(next(addresses), **account) for _ in range(count)))

    return enter


@pytest.fixture
async def store(ladder_url):
    async with connected(ladder_url) as store:
        yield store


@pytest.fixture
def record(store, admin):
    """Records results as a replica does, for tests that need more games than there is time to play."""
    season, results = SeasonId(LadderId("classic", False), admin.season.number), Results(store)

    async def record(winner, loser, times=1):
        def once():
            result = RatedResult(
                secrets.token_hex(7), season, (winner, loser), ("", ""), 0, 0, Reason.FLEET_SUNK, 1
            )
            owners = [name.partition(":")[0] for name in (winner, loser)]
            return results.record(result, owners, 1, Conduct("played"), 1)

        for done in range(0, times, 200):
            await asyncio.gather(*(once() for _ in range(min(200, times - done))))

    return record
