"""The site's benchmark has a history that the server reads, and an audience that sees everything."""

from functools import partial

from salvo.load.bench.site.audience import beside, spectators
from salvo.load.bench.site.duel import Duel
from salvo.load.bench.site.history import write_history
from salvo.server.local import LocalReplica
from salvo.server.store.local.private import private_store
from support.ladder import Entrant


async def test_the_server_reads_the_history_as_games_that_were_played(tmp_path):
    with private_store(tmp_path) as url:
        history = await write_history(url, 30, 40)
        with LocalReplica(redis=url, house=False) as server:
            reader = await Entrant.new(server.address)
            listed = (await reader.ListMatches(ended=True, page_size=100)).matches
            assert [match.id for match in listed] == history.matches[::-1]
            assert (await reader.GetMatch(match_id=listed[0].id)).match == listed[0]
            winners = [match.players[match.ended.winner] for match in listed]
            wins = {row.name: row.wins for row in await reader.standings() if row.wins}
            assert wins == {name: winners.count(name) for name in winners}


async def test_each_spectator_gets_every_event_of_the_timed_match():
    with LocalReplica("--web", "127.0.0.1:0", house=False) as server:
        async with (
            Duel(server.address) as duel,
            beside(partial(spectators, server.web_url.rstrip("/"), duel.id, 3)) as counts,
        ):
            assert len(await duel.play(10, 1000)) == 10
    assert counts == {"events": 3 * (5 + 10 + 1)}
