"""A replica that starts on a store with no room left."""

from salvo.sdk import Client, Runner
from salvo.sdk.house import Hunter
from salvo.server.local import LocalReplica
from salvo.v1 import accounts_pb2, ladder_pb2
from support.cup import KNOCKOUT, Cup
from support.ladder import Entrant
from support.stores import back_end
from support.wire import refused

PATIENT = {"placement_ms": 600_000, "shot_ms": 600_000}


async def test_the_house_plays_on_and_the_operator_can_act(tmp_path):
    with back_end("redis-single", tmp_path) as store:
        with LocalReplica(redis=store.url) as replica:
            admin = await Entrant.new(replica.address, scopes=[accounts_pb2.SCOPE_ADMIN])
            ada, bob = await Entrant.new(replica.address), await Entrant.new(replica.address)
            await admin.UpdateLadder(time_control=PATIENT, reason="slow")
            running, rated = await ada.paired("one"), await bob.paired("one")
            cup = await Cup.open(replica.address, KNOCKOUT, [ada, bob])
        store.primaries()[0].config_set("maxmemory", 1)
        with LocalReplica(redis=store.url) as replica:
            admin, ada, bob = (each.at(replica.address) for each in (admin, ada, bob))
            cup.organiser = admin
            await ada.CreatePlayer(name=ada.name, version="restarted")
            assert await ada.paired("one") == running
            async with Client(replica.address, ada.token) as client, Runner(client, Hunter):
                await ada.wait_for(running, "ended")
            assert sum((await ada.events(running))[-1].ended.ships_sunk) >= 5
            assert "a child process stopped" not in replica.log.read_text()

            assert (await admin.VoidMatches(match_id=rated, reason="full")).voided == 1
            assert (await admin.VoidMatches(player=ada.name, reason="full")).voided == 1
            for eligibility in (ladder_pb2.ELIGIBILITY_BANNED, ladder_pb2.ELIGIBILITY_ACTIVE):
                await admin.SetEligibility(player=bob.name, eligibility=eligibility, reason="full")
                assert (await admin.GetRating(player=bob.name)).eligibility == eligibility
            await admin.UpdateLadder(paused=True, reason="full")
            await admin.CloseSeason(reason="full")
            await cup.Cancel(reason="full")
            with refused("STORE_FULL"):
                await Cup(admin).create(format=KNOCKOUT)
            with refused("STORE_FULL"):
                await ada.CreatePlayer(name="another")
            with refused("STORE_FULL"):
                await ada.join("two")
            acts = ["void", "void", "ban", "readmit", "pause", "close_season", "cancel_tournament"]
            assert [act for _, act, *_ in await admin.acts(7)] == acts[::-1]
