"""The service gives hosted bots their games. The test is their host, and only ever resigns."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path

import pytest

from salvo.cli.session.match_search import Wishes
from salvo.sdk import Client
from salvo.server.engine.rules import CLASSIC
from salvo.server.local import LocalReplica
from salvo.server.store.competitions.ladders import LadderId, SeasonId
from salvo.server.store.competitions.tickets import MOST_VERSIONS
from salvo.server.store.competitions.turns import Turns
from salvo.v1 import game_pb2, ladder_pb2, tournaments_pb2
from support.access import call
from support.ladder import Entrant
from support.league import connected
from support.screen import playing
from support.waiting import until
from support.wire import refused

BOT = Path(__file__).parents[3].joinpath("examples", "first_bot.py").read_text() + "# {}\n"


class Host:
    def __init__(self, wire):
        self.wire, self.id, self.most_games, self.owners = wire, secrets.token_hex(8), 2, {}

    async def keep_leasing(self):
        while True:
            held = await call(self.wire, "Lease", host_id=self.id, most_bots=50, most_games=self.most_games)
            for trial in held.trials:
                log = {"version": trial.version.version}
                await call(self.wire, "ReportTrial", host_id=self.id, name=trial.name, log=log)
            await asyncio.sleep(0.1)

    async def submit(self, name="", edit=0, **fields):
        """A bot of an owner of its own, once this version of it plays."""
        name, upload = name or f"b{secrets.token_hex(4)}", secrets.token_hex(8)
        owner = self.owners[name] = self.owners.get(name) or await Entrant.new(self.address)
        await call(owner, "PutChunk", upload_id=upload, data=BOT.format(edit).encode())
        made = await call(
            owner, "Submit", name=name, upload_id=upload, chunk_count=1, file_name="a.py", **fields
        )

        async def plays():
            return (await call(owner, "GetBot", name=name)).bot.version == made.version

        await until(plays)
        return name, made.version

    async def live(self, name):
        return list((await self.owners[name].ListMatches(player=name)).matches)

    async def resign(self, name):
        (match,) = await until(lambda: self.live(name))
        await Entrant(self.address, name, self.wire.token).Resign(match_id=match.id)

        async def is_over():
            return match.id not in [each.id for each in await self.live(name)]

        await until(is_over)
        return match.id


@pytest.fixture(scope="module")
def own_store(new_store):
    with new_store() as url:
        yield url


@pytest.fixture(scope="module")
def hosting(own_store):
    with LocalReplica("--hosting", redis=own_store, house=False) as server:
        yield server


@pytest.fixture
async def operator(hosting):
    return await Entrant.new(hosting.address, scopes=["SCOPE_ADMIN"])


@pytest.fixture
async def host(hosting, operator):
    host = Host(await Entrant.new(hosting.address, scopes=["SCOPE_HOST"]))
    host.address = hosting.address
    leasing = asyncio.create_task(host.keep_leasing())
    yield host
    leasing.cancel()
    with suppress(asyncio.CancelledError):
        await leasing
    for name, owner in host.owners.items():
        await call(owner, "StopBot", name=name)
    for name in host.owners:
        await operator.VoidMatches(player=name, reason="a test")
    await call(host.wire, "Lease", host_id=host.id, leaving=True)


async def offers(reader, *names):
    return set((await reader.ListReadyBots()).names) == set(names)


async def test_bots_take_turns_within_the_hosts_seats_and_results_bear_their_bundles_versions(host, operator):
    versions = dict(await asyncio.gather(*(host.submit(edit=n, ladder=True) for n in range(6))))
    await until(lambda: offers(operator, *versions))

    async def under_way():
        live = {each.id: each for each in (await operator.ListMatches()).matches}
        assert len(live) <= 2
        return len(live) == 2 and list(live.values())

    seen = set()
    for _ in range(3):
        matches = await until(under_way)
        seen.update(name for match in matches for name in match.players)
        await host.resign(matches[-1].players[0])
    assert seen == versions.keys()
    results = (await operator.ListResults()).results[:3]
    assert [list(it.versions) for it in results] == [
        [versions[name] for name in it.players] for it in results
    ]


async def test_a_bot_that_keeps_forfeiting_is_benched_until_it_has_a_new_version(host, operator):
    (bad, _), (good, _) = await asyncio.gather(host.submit(ladder=True), host.submit(ladder=True))
    for _ in range(5):
        await host.resign(bad)
    assert (await operator.GetRating(player=bad)).eligibility == ladder_pb2.ELIGIBILITY_BENCHED
    laptop = await Entrant.new(host.address)
    match_id = await laptop.paired()
    assert set((await laptop.GetMatch(match_id=match_id)).match.players) == {laptop.name, good}
    assert not await host.live(bad)
    await laptop.Resign(match_id=match_id)

    _, mended = await host.submit(bad, edit=1)
    await host.resign(bad)
    assert mended in (await operator.ListResults(player=bad)).results[0].versions


async def test_a_version_past_a_seasons_limit_is_refused_and_the_one_before_plays_on(host, own_store):
    (name, version), _ = await asyncio.gather(host.submit(ladder=True), host.submit(ladder=True))
    await until(lambda: host.live(name))
    async with connected(own_store) as store:
        turns, season = Turns(store), SeasonId(LadderId("classic", people=False), 1)

        async def has_played():
            return (await turns.of(season, [name]))[0].games

        await until(has_played)
        for number in range(MOST_VERSIONS - 1):
            await turns.note(season, name, str(number), 0)
    with refused("LIMIT_REACHED") as seen:
        await host.submit(name, edit=1)
    assert "100 versions on the classic ladder" in seen[0].message
    assert await host.submit(name) == (name, version)
    await host.submit(name, edit=1, ladder=False)


async def test_a_bot_off_the_ladder_is_offered_as_an_opponent_until_it_is_stopped(host, operator):
    (name, _), (other, _) = await asyncio.gather(host.submit(), host.submit())

    await until(lambda: offers(operator, name, other))
    assert not (await operator.ListReadyBots(rules="salvo")).names
    await call(host.owners[name], "StopBot", name=name)
    await until(lambda: offers(operator, other))
    assert not await host.live(other)


async def test_a_person_challenges_a_hosted_bot_from_the_terminal_lobby(host, operator):
    name, _ = await host.submit()
    await until(lambda: offers(operator, name))
    async with Client(host.address, player="guest") as client:
        await client.create_account("guest", kind="person")
        async with playing(client, Wishes(CLASSIC)) as person:
            await person.sees("Play someone's bot")
            await person.click(name)
            (match,) = await until(lambda: host.live(name))
    assert match.players == ["guest", name]


async def test_an_owner_enters_a_bot_in_a_tournament_which_does_not_wait_for_it_to_attend(host, operator):
    names = [name for name, _ in await asyncio.gather(host.submit(), host.submit())]
    terms = {"name": "cup", "format": tournaments_pb2.TOURNAMENT_FORMAT_ROUND_ROBIN}
    await call(operator, "CreateTournament", terms=terms)
    for name in names:
        await call(Entrant(host.address, name, host.owners[name].token), "EnterTournament", name="cup")
    await call(operator, "StartTournament", name="cup")
    match_id = await host.resign(names[0])

    async def winner():
        return (await call(operator, "GetTournament", name="cup")).tournament.winner

    assert await until(winner) == names[1]
    assert (await operator.GetMatch(match_id=match_id)).match.ended.reason == game_pb2.REASON_RESIGNED
