"""What the service refuses, what a retry does, and what it logs."""

import asyncio

import pytest

from salvo.v1 import ladder_pb2
from support.access import call
from support.cup import ROUND_ROBIN, SWISS, Cup
from support.wire import Wire, refused


@pytest.mark.parametrize(
    ("terms", "code"),
    [
        ({"format": 0}, "BAD_REQUEST"),
        ({"name": "=1+1"}, "BAD_NAME"),
        ({"rules": "chess"}, "UNKNOWN_RULES"),
        ({"games": 101}, "BAD_REQUEST"),
        ({"no_show_ms": 5}, "BAD_REQUEST"),
        ({"format": ROUND_ROBIN, "rounds": 3}, "BAD_REQUEST"),
        ({"time_control": {"shot_ms": 1}}, "BAD_REQUEST"),
    ],
)
async def test_bad_terms_are_refused(server, terms, code):
    with refused(code):
        await Cup.open(server.address, **{"format": SWISS, **terms})


async def test_only_an_organiser_acts_for_others_and_each_act_is_logged_once(server):
    ada, bob = await Wire.new(server.address), await Wire.new(server.address)
    cup = await Cup.open(server.address, SWISS, [ada, ada])
    await cup.create(format=SWISS)
    with refused("NAME_TAKEN"):
        await cup.create(format=SWISS, games=2)
    for act, fields in ((cup.Start, {}), (cup.Cancel, {}), (cup.Leave, {"player": ada.name})):
        with refused("FORBIDDEN"):
            await act(by=bob, **fields)
    assert [(await cup.Enter(by=bob)).entrants for _ in "12"] == [2, 2]
    assert [(await cup.Start()).round for _ in "12"] == [1, 1]
    with refused("WRONG_PHASE"):
        await cup.Enter()
    assert await cup.Cancel(reason="A test.") == await cup.Cancel(reason="A test.")
    acts = (await call(cup.organiser, "ListActs")).acts
    assert [(it.act, it.reason) for it in acts if (it.subject, it.by) == (cup.name, cup.organiser.name)] == [
        ("cancel_tournament", "A test."),
        ("start_tournament", ""),
        ("enter_player", ada.name),
        ("create_tournament", ""),
    ]


@pytest.mark.parametrize("ruling", [ladder_pb2.ELIGIBILITY_BENCHED, ladder_pb2.ELIGIBILITY_BANNED])
async def test_a_benched_or_banned_player_cannot_enter(server, ruling):
    ada, cup = await Wire.new(server.address), await Cup.open(server.address, SWISS)
    await call(cup.organiser, "SetEligibility", player=ada.name, eligibility=ruling, reason="Threw games.")
    with refused("BENCHED") as seen:
        await cup.Enter(by=ada)
    assert "Threw games." in seen[0].message


async def test_entries_at_once_all_count_up_to_the_limit_and_are_paged(server):
    cup = await Cup.open(server.address, ROUND_ROBIN)
    *names, last = [f"{cup.name}-{number}" for number in range(65)]
    await asyncio.gather(*(call(cup.organiser, "AddAccount", name=name) for name in [*names, last]))
    await asyncio.gather(*(cup.Enter(player=name) for name in names))
    with refused("LIMIT_REACHED"):
        await cup.Enter(player=last)
    first = await call(cup.organiser, "ListEntrants", name=cup.name, page_size=40)
    rest = await call(
        cup.organiser, "ListEntrants", name=cup.name, page_size=40, page_token=first.next_page_token
    )
    assert sorted(it.name for it in [*first.entrants, *rest.entrants]) == sorted(names)
    assert not rest.next_page_token
