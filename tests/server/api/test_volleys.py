"""Volleys over the API, with the two seats on different replicas."""

from support.wire import battle, refused

SQUARES = ["J10", "A1", "I10", "H10", "G10"]


async def test_a_volley_is_answered_whole_and_alike_by_a_replica_that_loads_it(
    ada, bob, server, second_server
):
    match_id, first, second = await battle(ada, bob, rules="volley", time_control={"shot_ms": 9_000})
    created, *_, started = await first.events(match_id)
    assert (created.created.format, started.clock.shots) == (2, 5)
    assert started.clock.left_ms == 5 * 9_000 + started.clock.reserve_ms[0]

    volley = {"match_id": match_id, "volley": SQUARES, "shot_number": 1}
    answer = await first.at(server.address).Fire(**volley)
    assert [event.shot.at for event in answer.events] == SQUARES and answer.event == answer.events[0]
    assert [event.HasField("clock") for event in answer.events] == [False] * 4 + [True]
    reply = await second.Fire(match_id=match_id, volley=SQUARES)
    assert (len(reply.events), reply.events[-1].clock.shot_number) == (5, 6)
    assert await first.at(second_server.address).Fire(**volley) == answer


async def test_a_refused_volley_changes_nothing(ada, bob):
    match_id, first, _ = await battle(ada, bob, rules="volley")
    for code, fields in [
        ("BAD_REQUEST", {"at": "A1"}),
        ("BAD_REQUEST", {"at": "A1", "volley": SQUARES}),
        ("BAD_REQUEST", {"volley": ["A1"] * 31}),
        ("BAD_SQUARE", {"volley": [*SQUARES[:4], "?"]}),
        ("ALREADY_FIRED", {"volley": [*SQUARES[:4], "A1"]}),
    ]:
        with refused(code):
            await first.Fire(match_id=match_id, **fields)
    assert len(await first.events(match_id)) == 5
