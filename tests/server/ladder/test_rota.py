"""Whose turn it is among hosted bots."""

import random
from collections import Counter

from salvo.server.ladder.hosted import CallUp
from salvo.server.ladder.pairing import PATIENCE_MS, Seeker, pair
from salvo.server.ladder.rota import IdleBot, called_up, rest_ms
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.competitions.tickets import Ticket

DAY_MS = 86_400_000


def test_a_new_version_goes_first_and_one_that_rests_last():
    idle = [IdleBot("settled", "a", 900, 0), IdleBot("recent", "b", 30, 9), IdleBot("waiting", "c", 50, 5)]
    called = called_up([*idle, IdleBot("new", "d", 0, 10)], 2, 20)
    assert [bot.name for bot in called] == ["new", "waiting", "recent", "settled"]


def test_one_owners_bots_do_not_crowd_out_their_opponents():
    idle = [IdleBot(f"many{number}", "ada", 0, 0) for number in range(50)]
    assert "lone" in [bot.name for bot in called_up([*idle, IdleBot("lone", "bob", 20, 5)], 2, 9)]


def test_a_version_settles_after_some_hundred_games_and_then_plays_four_a_day():
    assert rest_ms(99) == 0
    assert sum(map(rest_ms, range(300))) < DAY_MS < sum(map(rest_ms, range(400)))
    assert rest_ms(400) == rest_ms(10**9) == DAY_MS / 4


def test_a_hundred_bots_share_two_thousand_games_evenly_and_meet_many():
    rng, met = random.Random(15), Counter()
    bots = {str(number): IdleBot(str(number), str(number), 0, 0) for number in range(100)}
    ratings, recent = {name: rng.gauss(1500, 150) for name in bots}, dict.fromkeys(bots, ())
    for now in range(1, 2001):
        seekers = [
            Seeker(
                bot.name, bot.owner, ratings[bot.name], 80, PATIENCE_MS * (20 - place), recent[bot.name], 0
            )
            for place, bot in enumerate(called_up(bots.values(), 2, now))
        ]
        names = [seeker.name for seeker in pair(seekers, [], rng)[0]]
        for name, other in (names, names[::-1]):
            bots[name] = bots[name]._replace(games=bots[name].games + 1, paired_ms=now)
            met[name] += other not in recent[name]
            recent[name] = (other, *recent[name])
    assert all(36 <= bot.games <= 44 for bot in bots.values())
    assert min(met.values()) >= 10


def test_only_games_that_are_wanted_and_have_seats_are_started():
    due, other, third, settled, old = (
        Ticket(StoredPlayer(name, name, False, hosted=True)) for name in ("a", "b", "c", "settled", "old")
    )
    house = Ticket(StoredPlayer("house:hunter", "house", False))
    laptop = Ticket(StoredPlayer("laptop", "laptop", False), stored=b"ticket")
    pairs = [(settled, old), (settled, house), (due, old), (other, third), (laptop, settled), (laptop, house)]
    kept = CallUp((), frozenset({"settled", "old"}), seats=3).affordable(pairs)
    assert kept == [(due, old), (laptop, settled), (laptop, house)]
