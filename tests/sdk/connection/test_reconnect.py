"""A bot's author writes nothing for a broken connection."""

import pytest

from salvo._wire.events import encode_fact
from salvo.sdk import Bot, Code, Refusal, Runner
from salvo.sdk._connection.feed import FeedReader
from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.events import Accepted, Created, Withdrawal, Withdrawn
from salvo.server.engine.rules import CLASSIC


async def play_through(client, faults):
    """This bot skips a square if it is asked twice, and repeats one if it is made twice."""

    class Marcher(Bot):
        fired = 0

        async def fire(self, view):
            self.fired += 1
            faults.get(self.fired, lambda: None)()
            return view.rules.sea.cells[self.fired - 1]

    async with Runner(client, Marcher, on_error=pytest.fail) as runner:
        [record] = [record async for record in runner.challenge("house:random")]
    own = [shot["at"] for shot in record["shots"] if shot["seat"] == 0]
    assert record["reason"] == "fleet_sunk"
    assert own == [str(cell) for cell in CLASSIC.sea.cells[: len(own)]]


async def test_a_shot_lost_with_its_connection_is_sent_again(sign_up, relay):
    await play_through(await sign_up(relay.address), dict.fromkeys([1, 5, 9], relay.cut))
    assert relay.connections == 4


async def test_a_silent_replica_is_left_and_the_unanswered_shot_lands_once(sign_up, relay, server):
    await play_through(await sign_up(f"{relay.address},{server.address}"), {3: relay.lose_answers})


async def test_an_outage_longer_than_the_clients_patience_is_raised(sign_up, relay):
    with pytest.raises(Refusal) as refused:
        await play_through(await sign_up(relay.address, patience=0.2), {3: relay.close})
    assert refused.value.code is Code.UNAVAILABLE


def test_a_feed_drops_repeats_notices_gaps_and_starts_over_when_rewound():
    def event(number, fact, rewound=False):
        message = encode_fact(fact)
        message.number, message.time_ms, message.rewound = number, 100 + number, rewound
        return message

    feed, terms = FeedReader("m"), Created("m", CLASSIC, FOR_BOTS, ("ada", "bob"))
    assert feed.fold(event(1, terms)) and feed.fold(event(2, Accepted(terms.players)))
    assert feed.fold(event(1, terms)) is None
    assert (feed.resume().after, feed.resume().after_time_ms, feed.state.phase) == (2, 102, "placement")
    with pytest.raises(Refusal, match="skipped"):
        feed.fold(event(4, Withdrawn(Withdrawal.EXPIRED)))
    feed.fold(event(1, terms, rewound=True))
    assert (feed.resume().after, feed.state.phase) == (1, "challenge")
