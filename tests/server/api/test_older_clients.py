"""A client that does not send `salvo-plays` is kept from every rule set but the original three."""

import pytest

from salvo.v1 import matches_pb2 as pb
from support.access import call
from support.cup import SWISS, Cup
from support.waiting import until
from support.wire import Wire, placing, refused

ORIGINAL = {"classic", "russian", "salvo"}


def stating(plays, player, server):
    client = player.at(server.address)
    client.plays = plays
    return client


@pytest.fixture
def old_bob(bob, server):
    return stating("", bob, server)


async def attending(player, client_id):
    stream = player.play()
    reply = await stream.ask(attend=pb.AttendRequest(client_id=client_id))
    return stream, list(reply.attend.held_elsewhere)


async def test_whatever_names_a_newer_match_is_refused(ada, bob, old_bob):
    offer = (await ada.Challenge(opponent=bob.name, rules="volley")).match.id
    code = (await ada.Challenge(rules="volley")).invitation_code
    live = await placing(ada, bob, rules="volley")
    for rpc, fields in (
        ("Accept", {"match_id": offer}),
        ("Accept", {"invitation_code": code}),
        ("Challenge", {"rules": "volley"}),
        ("JoinQueue", {"rules": "volley", "request_id": "one"}),
        ("Fire", {"match_id": live, "at": "A1"}),
        *((rpc, {"match_id": live}) for rpc in ("GetMatch", "DrawFleet", "Resign", "Rematch")),
    ):
        with refused("UNKNOWN_RULES") as seen:
            await call(old_bob, rpc, **fields)
        assert "'volley' needs a newer client" in seen[0].message
    with refused("UNKNOWN_RULES"):
        await old_bob.Follow(match_id=live).read()
    await bob.Accept(invitation_code=code)


async def test_a_private_match_is_still_not_admitted_to(ada, eve, old_bob):
    match_id = await placing(ada, eve, rules="volley", private=True)
    with refused("NOT_FOUND"):
        await old_bob.GetMatch(match_id=match_id)


async def test_lists_leave_out_newer_rules(ada, bob, old_bob):
    ids = [await placing(ada, bob, rules=rules) for rules in ("classic", "volley")]
    assert {match.id for match in (await bob.ListMatches(player=bob.name)).matches} == set(ids)
    assert [match.id for match in (await old_bob.ListMatches(player=bob.name)).matches] == ids[:1]
    assert {rules.name for rules in (await old_bob.ListRules()).rules} == ORIGINAL
    assert {ladder.id.rules for ladder in (await call(old_bob, "ListLadders")).ladders} == ORIGINAL


async def test_a_newer_match_waits_for_a_client_that_can_play_it(ada, bob, old_bob):
    old, _ = await attending(old_bob, "olderclient")
    volley, classic = [
        (await ada.Challenge(opponent=bob.name, rules=rules)).match.id for rules in ("volley", "classic")
    ]
    await old.read_until(lambda: old.assigned)
    new, elsewhere = await attending(bob, "newerclient")
    assert (old.assigned, new.assigned, elsewhere) == ([classic], [volley], [classic])

    heir, _ = await attending(bob, "thirdclient")
    new.call.cancel()
    assert await heir.read_until(lambda: heir.assigned) == [volley]
    again, elsewhere = await attending(old_bob, "olderclient")
    assert (again.assigned, elsewhere) == ([classic], [])
    for stream in (old, heir, again):
        stream.call.cancel()


async def test_an_older_client_neither_enters_nor_turns_up_for_a_newer_tournament(server, ada, bob, old_bob):
    cup = await Cup.open(server.address, SWISS, [ada, bob], rules="volley", no_show_ms=1000)
    for act in (cup.Get, cup.Enter):
        with refused("UNKNOWN_RULES"):
            await act(by=old_bob)
    for client, listed in ((bob, True), (old_bob, False)):
        tournaments = (await call(client, "ListTournaments")).tournaments
        assert (cup.name in [each.terms.name for each in tournaments]) == listed
    streams = [(await attending(client, "someclient"))[0] for client in (ada, old_bob)]
    await cup.Start()

    async def no_shows():
        return list((await cup.pairings())[0].no_shows)

    assert await until(no_shows) == [bob.name]
    for stream in streams:
        stream.call.cancel()


async def test_a_later_level_plays_everything_and_nonsense_is_refused(server):
    ada = await Wire.new(server.address)
    assert (await stating("7", ada, server).Challenge(rules="volley")).invitation_code
    for plays in ("0", "all", "2.0", "9" * 50):
        with refused("BAD_REQUEST") as seen:
            await stating(plays, ada, server).Challenge()
        assert "salvo-plays is a number" in seen[0].message
