import asyncio
import random
import urllib.request

import redis

from salvo._wire.tokens import hash_of
from salvo.server.engine.rules import PRESETS
from salvo.server.local import LocalReplica
from salvo.server.matches.rulebook import Rulebook
from salvo.server.settings import Settings
from salvo.server.store import keys
from salvo.server.store.local.private import private_store
from support.access import OPERATOR_TOKEN
from support.command import salvo
from support.wire import CLASSIC, Wire, battle, placing, refused

PASSWORD = "the-stores-password"


async def test_the_same_match_and_history_give_new_layouts(server, modes, ada):
    match_id = await placing(ada, await Wire.new(server.address))
    players = [ada, ada.at(modes["closed"])] * 20
    drawn = await asyncio.gather(*(player.DrawFleet(match_id=match_id) for player in players))
    assert len({each.SerializeToString() for each in drawn}) == len(drawn)


async def test_a_layout_depends_on_the_systems_entropy_alone(monkeypatch):
    async def drawn_from(seed):
        random.seed(0)
        monkeypatch.setattr(random, "_urandom", random.Random(seed).randbytes)
        return await Rulebook.draw_fleet(None, PRESETS["classic"])

    assert await drawn_from(1) == await drawn_from(1) != await drawn_from(2)


async def test_no_secret_reaches_the_log_the_metrics_or_a_crash(tmp_path):
    with private_store(tmp_path) as url:
        store = redis.Redis.from_url(url)
        store.execute_command("ACL", "SETUSER", "salvo", "on", f">{PASSWORD}", "~*", "&*", "+@all")
        flags = "--log-level", "debug", "--operator-token", OPERATOR_TOKEN
        with LocalReplica(*flags, redis=url.replace("://", f"://salvo:{PASSWORD}@"), house=False) as replica:
            ada, bob = await Wire.new(replica.address), await Wire.new(replica.address)
            match_id, first, _ = await battle(ada, bob)
            await first.Fire(match_id=match_id, at="J10")
            await Wire(replica.address, "operator", OPERATOR_TOKEN).GetAccount()
            damaged = (await ada.CreateToken()).token
            store.hset(keys.TOKENS, hash_of(damaged), "{")
            with refused("INTERNAL") as seen:
                await Wire(replica.address, ada.name, damaged).GetAccount()
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            metrics = direct.open(f"http://{replica.metrics_address}/metrics").read().decode()
            shown = replica.log.read_text() + metrics + str(seen[0])
    assert "Traceback" in shown and "salvo_" in metrics
    secrets = (PASSWORD, OPERATOR_TOKEN, ada.token, bob.token, damaged, *CLASSIC)
    assert [secret for secret in secrets if secret in shown] == []


def test_printed_settings_hold_no_secret():
    settings = Settings(redis=f"redis://:{PASSWORD}@127.0.0.1:1", operator_token=OPERATOR_TOKEN)
    shown = f"{settings} {settings!r} {settings.model_dump_json()}"
    refusal = salvo("serve", "--operator-token", PASSWORD, status=2).stderr
    assert "--operator-token" in refusal
    assert PASSWORD not in shown + refusal and OPERATOR_TOKEN not in shown


async def test_tokens_and_revocations_outlast_a_restart_of_everything(tmp_path):
    with LocalReplica(data_dir=tmp_path, house=False) as replica:
        ada = await Wire.new(replica.address)
        ended = await ada.CreateToken()
        await ada.RevokeToken(id=ended.grant.id)
    with LocalReplica(data_dir=tmp_path, house=False) as replica:
        assert (await ada.at(replica.address).GetAccount()).name == ada.name
        with refused("UNAUTHENTICATED"):
            await Wire(replica.address, ada.name, ended.token).GetAccount()
