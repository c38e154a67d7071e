from random import Random

import pytest
from msgspec.structs import replace

from salvo.server.engine.clock import FOR_BOTS, credit
from salvo.server.engine.events import Accepted, Created, Event
from salvo.server.engine.match import Phase, replay
from salvo.server.engine.rules import PRESETS
from salvo.server.matches.credit import MOST_DOUBT_MS, Troubles, outages_of_match, outages_of_streams_on
from salvo.server.store.matches.visits import Visit
from salvo.server.store.replicas.beats import Outage

TERMS = Created("m", PRESETS["classic"], FOR_BOTS, ("ada", "bob"))
PLACING = replay([Event(0, TERMS), Event(1000, Accepted(TERMS.players))])
ON_TURN = replace(PLACING, phase=Phase.BATTLE, turn=0)
LONG = Outage("sick", "replica", 10_000, 70_000)


def credited(visits, *outages, match=ON_TURN, of_all=()):
    troubles = Troubles(of_all, outages, {"sick", "well"})
    return credit(outages_of_match(match, [Visit(*it) for it in visits], troubles), match.since, 10**9)


@pytest.mark.parametrize(
    ("visits", "expected"),
    [
        ([(0, "sick", "stream", 500)], 60_000),
        ([(0, "sick", "call", 500)], 60_000),
        ([(0, "well", "stream", 500), (1, "sick", "stream", 500)], 0),
        ([(0, "well", "call", 500)], 0),
        ([(0, "well", "stream", 12_500)], 2500),
        ([(0, "well", "stream", 65_000)], MOST_DOUBT_MS),
        ([(0, "sick", "left", 400), (0, "well", "stream", 500)], 0),
        ([(0, "sick", "left", 13_000), (0, "well", "stream", 12_500)], 5000),
        ([(0, "sick", "call", 400), (0, "well", "call", 500)], MOST_DOUBT_MS),
        ([(0, "sick", "call", 400), (0, "well", "stream", 65_000)], MOST_DOUBT_MS),
        ([], MOST_DOUBT_MS),
        ([(0, "well", "left", 500)], MOST_DOUBT_MS),
        ([(0, "dead", "stream", 500)], MOST_DOUBT_MS),
        ([(0, "dead", "stream", 500), (0, "well", "stream", 14_000)], 4000),
    ],
)
def test_a_replicas_outage_credits_the_seats_that_it_can_have_touched(visits, expected):
    assert credited(visits, LONG) == expected


def test_the_first_release_may_have_any_seat_but_one_with_a_stream_elsewhere():
    outage = LONG._replace(kind="first_release")
    assert credited([(0, "well", "call", 500)], outage) == MOST_DOUBT_MS
    assert credited([(0, "well", "stream", 500)], outage) == 0


def test_placement_waits_for_either_seat():
    assert credited([(0, "well", "stream", 500), (1, "sick", "stream", 500)], LONG, match=PLACING) == 60_000


def test_time_set_aside_is_credited_to_that_match_alone():
    assert credited([], Outage("m", "match", 5000, 90_000), Outage("other", "match", 0, 10**6)) == 85_000


def test_whatever_other_replicas_do_a_seat_gets_the_total_outages_and_a_bounded_doubt():
    for seed in range(300):
        rng = Random(seed)
        starts = [rng.randrange(10**6) for _ in range(rng.randrange(40))]
        kinds = ["replica", "first_release"]
        outages = [
            Outage(rng.choice("abc"), rng.choice(kinds), it, it + rng.randrange(10**5)) for it in starts
        ]
        visits = [(0, name, rng.choice(["call", "left"]), rng.randrange(-9000, -1000)) for name in "ab"]
        visits.append((0, "well", rng.choice(["call", "stream", "left"]), -1000))
        assert 7000 <= credited(visits, *outages, of_all=((3000, 10_000),)) <= 7000 + MOST_DOUBT_MS, seed


def test_a_seat_with_a_stream_here_gets_the_same_without_its_visits_once_other_outages_are_past():
    for seed in range(300):
        rng = Random(seed)
        starts = [rng.randrange(10**6) for _ in range(rng.randrange(8))]
        outages = [
            Outage(rng.choice(["sick", "b"]), "replica", it, it + rng.randrange(10**5)) for it in starts
        ]
        of_all = ((start := rng.randrange(10**6), start + 9000),)
        here, others_until = outages_of_streams_on("sick", Troubles(of_all, outages))
        match = replace(ON_TURN, since=others_until + rng.choice([0, rng.randrange(10**5)]))
        visits = [(0, "b", rng.choice(["call", "stream", "left"]), 400), (0, "sick", "stream", 500)]
        assert credit(here, match.since, 10**9) == credited(visits, *outages, match=match, of_all=of_all), (
            seed
        )
