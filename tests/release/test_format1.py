"""What the first release stored, every later one opens and plays on. The files in format1/ never change.

The dump's last heartbeat is long past, so the time since is an outage and no clock has run.
"""

import asyncio
import json
import subprocess
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import pytest

from salvo.cli.session.credentials import credentials_path
from salvo.cli.session.rpcs import rpcs
from salvo.sdk import Client, Code, Phase, Reason, Refusal, Runner
from salvo.sdk.house import Hunter
from salvo.server.engine.records.record import match_record
from salvo.server.local import LocalReplica
from salvo.server.store import keys
from salvo.v1 import events_pb2, ladder_pb2
from support.command import objects, salvo
from support.compatible import within
from support.stores import back_end, client_of
from support.waiting import until
from support.wire import CLASSIC, EMPTY_WATER, squares

FIXTURES = Path(__file__).with_name("format1")
CONTENTS = json.loads((FIXTURES / "contents.json").read_text())
RECORD = json.loads((FIXTURES / "record.json").read_text())
OPERATOR_TOKEN = "test-only-token-of-the-operator-000"
NEWER = 1000


@contextmanager
def restored(program, folder):
    with back_end(f"{program}-single", folder) as store, (FIXTURES / "store.redis").open() as dump:
        address = store.primaries()[0].get_connection_kwargs()
        command = ["redis-cli", "--no-raw", "-h", address["host"], "-p", str(address["port"])]
        answers = subprocess.run(command, stdin=dump, capture_output=True, text=True, check=True).stdout
        assert all(line.startswith(("OK", "(integer)")) for line in answers.splitlines()), answers
        yield store.url


def serving(url):
    flags = "--registration", "invitation", "--operator-token", OPERATOR_TOKEN
    return LocalReplica(*flags, redis=url, house=False)


@pytest.fixture
async def sign_in():
    async with AsyncExitStack() as stack:
        yield lambda address, token: stack.enter_async_context(Client(address, token))


@pytest.mark.parametrize("program", ["redis", "valkey"])
async def test_the_store_opens_and_plays_on(program, tmp_path, sign_in):
    with restored(program, tmp_path) as url, serving(url) as replica:
        ada, bob, eve = [
            await sign_in(replica.address, f"test-only-token-of-{name}") for name in ("ada", "bob", "eve")
        ]
        operator, newcomer = [await sign_in(replica.address, token) for token in (OPERATOR_TOKEN, "")]
        await check_accounts(ada, operator, newcomer)
        await check_history(ada, bob)
        await check_ladder(ada)
        await finish_the_battle(ada, bob)
        await finish_placing(bob, eve)
        accepted = await newcomer.accept(invitation_code=CONTENTS["invitation_code"])
        assert (accepted.players, accepted.phase) == (("eve", "dan"), Phase.PLACEMENT)
        await finish_the_tournament(ada, bob)
        await play_a_rated_game(ada, bob)


async def check_accounts(ada, operator, newcomer):
    players = (await ada.get_account()).players
    assert [(it.name, it.kind, it.version) for it in players] == [
        ("ada", "bot", "v1"),
        ("ada.next", "bot", "v2"),
    ]
    rating = await rpcs(ada).get_rating(player="ada.next")
    assert (rating.eligibility, rating.reason) == (ladder_pb2.ELIGIBILITY_BENCHED, "Late.")
    acts = [it async for it in rpcs(operator).list_acts()]
    assert [it.act for it in acts] == ["start_tournament", "create_tournament", "bench"]
    await newcomer.create_account("dan", invitation="test-only-invitation")
    assert [it.uses_left for it in (await rpcs(operator).list_invitations()).invitations] == [1]


async def check_history(ada, bob):
    ended = [match async for match in ada.list_matches("ada", ended=True)]
    assert len(ended) == 6 and [match.id for match in ended[-2:]] == [CONTENTS["private"], CONTENTS["ended"]]
    assert len([match async for match in bob.list_matches("ada", ended=True)]) == 5
    today = match_record((await ada.get_match(CONTENTS["ended"]))[-1].state)
    assert within(RECORD, today), today


async def check_ladder(ada):
    assert within(CONTENTS["standings"], [it._asdict() async for it in ada.list_standings()])
    assert [it.standing.games for it in (await rpcs(ada).get_rating()).history] == [1, 2, 3]
    assert [it.players[it.winner] async for it in rpcs(ada).list_results()] == ["bob", "ada", "ada"]
    (rival,) = [it async for it in rpcs(ada).list_head_to_head()]
    assert (rival.opponent, rival.wins, rival.losses) == ("bob", 2, 1)


async def finish_the_battle(ada, bob):
    match_id, left = CONTENTS["battle"], {0: squares(*CLASSIC)[6:], 1: EMPTY_WATER[6:]}
    while (now := (await ada.get_match(match_id))[-1]).phase is Phase.BATTLE:
        await (ada, bob)[now.turn].fire(match_id, left[now.turn].pop(0))
    assert (now.view.won, now.view.reason, len(now.view.shots)) == (True, Reason.FLEET_SUNK, 17)


async def finish_placing(bob, eve):
    match_id = CONTENTS["placement"]
    fleet = (await bob.get_match(match_id))[-1].view.fleet
    await eve.confirm_fleet(match_id, fleet)
    first = (bob, eve)[(await eve.get_match(match_id))[-1].turn]
    assert (await first.fire(match_id, fleet[-1].cells[0])).sunk == fleet[-1]
    await first.resign(match_id)


async def finish_the_tournament(ada, bob):
    async def finished():
        (pairing,) = [it async for it in rpcs(ada).list_pairings(name="cup")]
        return pairing.finished and pairing

    async with Runner(ada, Hunter), Runner(bob, Hunter):
        pairing = await until(finished, 60)
    assert (len(pairing.match_ids), pairing.match_ids[1]) == (3, CONTENTS["cup"])
    assert sum(pairing.wins) == 3 and pairing.wins[0] >= 1 and not pairing.no_shows
    assert (await rpcs(ada).get_tournament(name="cup")).tournament.winner == pairing.winner != ""


async def play_a_rated_game(ada, bob):
    async def counted():
        return {it.name: (it.games, it.wins) async for it in ada.list_standings()} == {
            "ada": (4, 3),
            "bob": (4, 1),
        }

    match_id, _ = await asyncio.gather(ada.queue(), bob.queue())
    await bob.resign(match_id)
    await until(counted)


async def test_the_credentials_sign_in_and_newer_data_is_refused(tmp_path, sign_in):
    with restored("redis", tmp_path) as url:
        store, log = client_of(url), keys.log(CONTENTS["ended"])
        created = events_pb2.Event.FromString(store.lindex(log, 0))
        created.created.format = NEWER
        store.lset(log, 0, created.SerializeToString())
        store.hset(keys.directory("tournament:cup"), "head", json.dumps({"format": NEWER}))
        store.hset(keys.directory("ladders"), "classic/bots", json.dumps([NEWER]))
        with serving(url) as replica:
            saved = (
                (FIXTURES / "credentials.json").read_text().replace("salvo.invalid:50051", replica.address)
            )
            credentials_path().parent.mkdir(parents=True)
            credentials_path().write_text(saved)
            show = "account", "show", "--json", "--server", replica.address
            assert objects(salvo(*show))[0]["name"] == "ada"

            credentials_path().write_text(newer := saved.replace('"format": 1', f'"format": {NEWER}'))
            assert "Upgrade" in salvo(*show, status=2).stderr
            assert credentials_path().read_text() == newer
            ada = await sign_in(replica.address, "test-only-token-of-ada")
            for reading in (
                ada.get_match(CONTENTS["ended"]),
                rpcs(ada).get_tournament(name="cup"),
                anext(rpcs(ada).list_standings()),
            ):
                with pytest.raises(Refusal, match="Upgrade") as refused:
                    await reading
                assert refused.value.code is Code.NEWER_FORMAT


def test_the_record_verifies_and_replays_and_a_newer_one_is_refused(tmp_path):
    salvo("verify", FIXTURES / "record.json")
    assert "ada" in salvo("replay", FIXTURES / "record.json", "--at", 20).stdout
    (tmp_path / "newer.json").write_text(json.dumps({**RECORD, "format": NEWER}))
    assert "Upgrade" in salvo("verify", tmp_path / "newer.json", status=2).stderr
