"""What a replica leaves half done, another finishes."""

import time

from salvo.server.local import LocalReplica
from salvo.server.store import keys
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.competitions.ladders import LadderId, Ladders, SeasonId
from salvo.server.store.competitions.tickets import Arrangement, Ticket, Tickets
from support.ladder import meet
from support.waiting import until

BOTS = LadderId("classic", False)


async def test_a_game_that_was_paired_but_never_made_is_made(enter, admin, store):
    ada, bob = await enter(2)
    tickets, ladder, then = Tickets(store), await Ladders(store).get(BOTS), int(time.time() * 1000) - 5000
    names, season = (ada.name, bob.name), SeasonId(BOTS, admin.season.number)
    game = Arrangement("a" * 14, season, ladder.time_control, names, ("", ""), ("", ""), then)
    assert await tickets.arrange(
        ladder, game, [(Ticket(StoredPlayer(name, name, False)), 8) for name in names]
    )

    async def listed():
        return [match.id for match in (await bob.ListMatches(player=ada.name)).matches]

    assert await until(listed) == [game.match_id]


async def test_a_result_counts_once_and_outlives_its_log_when_its_replica_dies(
    enter, admin, ladder_url, raw, store
):
    ada, bob = await enter(2)
    match_id, tickets = await meet(ada, bob), Tickets(store)
    outbox, inbox = keys.OUTBOX[keys.partition_of_match(match_id)], keys.inbox(bob.name, bob.name, "ended")
    raw.set(inbox, "A list that cannot be written keeps the filing from ever being finished.")
    with LocalReplica(redis=ladder_url, house=False) as doomed:
        await bob.at(doomed.address).Resign(match_id=match_id)
        await until(lambda: raw.hexists(keys.directory("ladders:results"), match_id))
        doomed.process.kill()
    (unfiled,) = [entry for entry in raw.zrange(outbox, 0, -1) if entry.startswith(match_id.encode())]
    raw.delete(inbox)
    raw.zadd(outbox, {unfiled: 0})
    await until(lambda: raw.zscore(outbox, unfiled) is None)
    assert await tickets.live(match_id) is None

    assert raw.ttl(keys.log(match_id)) > 0
    raw.pexpire(keys.log(match_id), 0)
    assert raw.exists(keys.archived(match_id))
    assert await ada.scores() == {ada.name: (1, 1), bob.name: (1, 0)}
    assert [result.match_id for result in (await ada.ListResults()).results] == [match_id]
    assert (await admin.VoidMatches(match_id=match_id, reason="long after")).voided == 1
    assert await ada.scores() == {}
