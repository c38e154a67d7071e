"""The list of bans, which every call for standings needs."""

import json
from types import SimpleNamespace

from salvo.server.store import keys
from salvo.server.store.competitions import rulings
from salvo.server.store.competitions.rulings import RULINGS, Ruling, Rulings
from support.league import connected


async def test_bans_are_read_again_only_after_a_change_or_a_second(new_store, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(rulings, "time", clock)
    ban = Ruling(True, "Cheating.")
    with new_store() as url:
        async with connected(url) as store:
            here, elsewhere = Rulings(store), Rulings(store)
            assert await here.banned() == set()
            await elsewhere.set("Ada", ban)
            assert await here.banned() == {"ada"}

            # An older replica writes a ruling like this, and only reading them all can find it.
            await store.call(keys.DIRECTORY, "HSET", RULINGS, "bob", json.dumps(ban._asdict()))
            assert await here.banned() == {"ada"}
            clock.monotonic = lambda: 2
            assert await here.banned() == {"ada", "bob"}

            await elsewhere.set("Ada", None)
            assert await here.banned() == {"bob"}
