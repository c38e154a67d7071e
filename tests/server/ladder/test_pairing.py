from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from salvo.server.ladder.pairing import Seeker, pair


def seeker(name, rating=1500, **rest):
    return replace(Seeker(name, name, rating, deviation=20, waited_ms=0, recent=(), firsts=0), **rest)


HOUSE = [
    seeker(f"house:{name}", rating, owner="house")
    for name, rating in {"random": 700, "hunter": 1500, "admiral": 1800}.items()
]


def meetings(seekers, house=HOUSE, seed=1):
    return {" ".join(sorted(each.name for each in game)) for game in pair(seekers, house, Random(seed))}


def season(seekers, rounds):
    """Every game of a ladder on which each seeker queues again at once, and is paired every 250 ms."""
    rng, now, games = Random(1), {each.name: each for each in seekers}, []
    for _ in range(rounds):
        paired = pair(list(now.values()), HOUSE, rng)
        now = {name: replace(each, waited_ms=each.waited_ms + 250) for name, each in now.items()}
        for first, second in paired:
            games.append((first.name, second.name))
            for one, other, had in ((first, second, 1), (second, first, -1)):
                if one.name in now:
                    recent = (other.name, *one.recent[:7])
                    now[one.name] = replace(one, waited_ms=0, recent=recent, firsts=one.firsts + had)
    return games


def opponents(games, name):
    return Counter(game[1 - game.index(name)] for game in games if name in game)


@pytest.mark.parametrize("seed", range(20))
def test_no_one_plays_twice_or_meets_its_own_owner_and_no_one_overdue_is_left(seed):
    rng = Random(seed)
    seekers = [
        seeker(f"bot{n}", rng.gauss(1500, 600), owner=f"o{rng.randrange(4)}", waited_ms=rng.randrange(2000))
        for n in range(rng.randrange(10, 60))
    ]
    games = pair(seekers, HOUSE, rng)
    playing = Counter(each for game in games for each in game if each not in HOUSE)
    assert set(playing.values()) == {1}
    assert all(first.owner != second.owner for first, second in games)
    assert {each for each in seekers if each.waited_ms >= 1000} <= playing.keys()


def test_neighbours_in_rating_meet():
    seekers = [seeker("a", 1500), seeker("b", 1750), seeker("c", 1510), seeker("d", 1760)]
    assert meetings(seekers) == {"a c", "b d"}


@pytest.mark.parametrize("seed", range(5))
def test_the_least_certain_plays_first_unless_another_is_overdue(seed):
    new, known = seeker("new", 2500, deviation=500), [seeker("a", 1500), seeker("b", 1700)]
    assert meetings([*known, new], seed=seed) == {"b new"}
    assert meetings([replace(known[0], waited_ms=1000), known[1], new], seed=seed) == {"a b"}


def test_the_house_fills_in_at_once_for_one_who_is_alone():
    assert meetings([seeker("a")]) == {"a house:hunter"}
    twins = [seeker("a"), seeker("b", owner="a")]
    assert meetings(twins) == {"a house:hunter", "b house:hunter"}
    assert meetings(twins, house=[]) == set()


@pytest.mark.parametrize(
    "unsuited",
    [[seeker("a"), seeker("b", 2400)], [seeker("a", recent=("b",)), seeker("b", recent=("a",))]],
    ids=["far apart", "just met"],
)
def test_the_unsuited_wait_a_second_then_meet_the_house_or_failing_that_each_other(unsuited):
    assert meetings(unsuited) == set()
    overdue = [replace(each, waited_ms=1000) for each in unsuited]
    assert [game.count("house:") for game in meetings(overdue)] == [1, 1]
    assert meetings(overdue, house=[]) == {"a b"}


def test_over_a_season_opponents_vary_first_shots_even_out_and_everyone_meets_the_house():
    seekers = [seeker(f"bot{n}", 1300 + 20 * n) for n in range(30)]
    games = season(seekers, rounds=200)
    for each in seekers:
        met = opponents(games, each.name)
        assert met.total() > 100
        assert max(met.values()) < met.total() / 4
        assert 0.04 < sum(met[bot.name] for bot in HOUSE) / met.total() < 0.2
        assert abs(2 * sum(first == each.name for first, _ in games) - met.total()) <= 3


def test_a_lone_entrant_meets_the_anchor_too_and_alternates_the_first_shot():
    games = season([seeker("a", 1850)], rounds=100)
    assert opponents(games, "a")["house:hunter"] > 20
    assert sum(first == "a" for first, _ in games) == 50


@pytest.mark.parametrize("owners", [2, 4000], ids=["one owner has nearly all", "each has its own"])
def test_the_work_for_each_seeker_does_not_grow_with_the_queue(owners):
    def looks_for_each(count):
        looks = 0

        class Watched(Seeker):
            def __getattribute__(self, name):
                nonlocal looks
                looks += 1
                return super().__getattribute__(name)

        rng = Random(1)
        names = [(f"bot{n}", f"o{min(n, owners - 1)}") for n in range(count)]
        pair([Watched(*each, rng.gauss(1500, 300), 50, 0, (), 0) for each in names], HOUSE, rng)
        return looks / count

    assert looks_for_each(1000) < 1.3 * looks_for_each(250)
