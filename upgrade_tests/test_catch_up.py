"""The first release archives nothing, so today's replicas do it for the games that it filed."""

from salvo.server.store import keys
from support.ladder import Entrant, rated_game
from support.stores import client_of
from support.waiting import until


async def test_a_game_filed_by_an_old_replica_outlasts_its_log(mixed):
    old, new = mixed.replicas
    ada, bob = [await Entrant.new(old.address) for _ in range(2)]
    match_id = await rated_game(ada, bob)
    before = await ada.GetMatch(match_id=match_id)
    with client_of(mixed.url) as raw:
        await until(lambda: raw.pttl(keys.log(match_id)) > 0)
        old.process.terminate()
        await until(lambda: raw.exists(keys.archived(match_id)), 60)
        raw.delete(keys.log(match_id))
        assert raw.ttl(keys.inbox(ada.name, ada.name, "ended")) > 3650 * 86400
    ada = ada.at(new.address)
    assert await ada.GetMatch(match_id=match_id) == before
    assert list((await ada.ListMatches(player=ada.name, ended=True)).matches) == [before.match]
    assert "Traceback" not in new.log.read_text()
