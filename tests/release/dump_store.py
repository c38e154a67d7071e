"""Plays a little of everything on a new server, and saves what it stored as the fixtures of a format.

    .venv/bin/python tests/release/dump_store.py tests/release/format2

The dump is a Redis command to a line, for `redis-cli` to read. Every secret in it says "test-only".
"""

import asyncio
import json
import re
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import redis

from salvo._wire.tokens import hash_of, id_of
from salvo.cli.session.rpcs import rpcs
from salvo.sdk import Client, Phase, Ship, TimeControl, TimeoutPolicy
from salvo.sdk._connection.client import connection_of
from salvo.sdk._connection.stream import PlayerStream
from salvo.server.engine.records.record import match_record
from salvo.server.local import LocalReplica
from salvo.server.store import keys
from salvo.server.store.local.private import private_store

OPERATOR_TOKEN = "test-only-token-of-the-operator-000"
FLEET = [Ship.parse(at) for at in ("A1-E1", "A3-D3", "A5-C5", "A7-C7", "A9-B9")]
TARGETS = [cell for ship in FLEET for cell in ship.cells]
WATER = [f"{column}{row}" for row in (10, 8) for column in "ABCDEFGHIJ"]
SLOW = {"placement_ms": 3_600_000, "shot_ms": 3_600_000, "reserve_ms": 0}
CLOCK = TimeControl(**SLOW, policy=TimeoutPolicy.FORFEIT)
YEAR_3000_MS = 32_503_680_000_000


async def placing(one, other, **terms):
    match = await one.challenge(other.player, time_control=CLOCK, **terms)
    return (await other.accept(match.id)).id


async def fight(match_id, winner, loser, hits):
    """The winner hits so often, and the loser only misses."""
    for player in (winner, loser):
        await player.confirm_fleet(match_id, FLEET)
    targets, water = TARGETS[:hits], WATER[:]
    while targets:
        now = (await winner.get_match(match_id))[-1]
        player, squares = (winner, targets) if now.turn == now.seat else (loser, water)
        await player.fire(match_id, squares.pop(0))


async def tournament_game(player):
    while True:
        async for match in player.list_matches(player.player):
            if match.terms.competition and match.phase is Phase.PLACEMENT:
                return match.id
        await asyncio.sleep(0.1)


async def play(address, folder):
    """Returns each secret that the server made, with the one to put in its place."""
    operator = Client(address, OPERATOR_TOKEN)
    code = (await rpcs(operator).create_invitation(uses=5, label="class")).code
    secrets = {code: "test-only-invitation"}
    ada, bob, eve = (Client(address) for _ in range(3))
    for client, name, kind in (ada, "ada", "bot"), (bob, "bob", "bot"), (eve, "eve", "person"):
        token = await client.create_account(name, kind=kind, invitation=code)
        client.player, secrets[token] = name, f"test-only-token-of-{name}"
    await ada.create_player("ada", version="v1")
    await ada.create_player("ada.next", version="v2")

    ended = await placing(ada, bob)
    await fight(ended, ada, bob, len(TARGETS))
    record = match_record((await ada.get_match(ended))[-1].state)
    (folder / "record.json").write_text(json.dumps(record) + "\n")
    await eve.resign(private := await placing(ada, eve, rules="salvo", private=True))
    for loser in (bob, bob, ada):
        rated, _ = await asyncio.gather(ada.queue(), bob.queue())
        await loser.resign(rated)
    await rpcs(operator).set_eligibility(player="ada.next", eligibility="ELIGIBILITY_BENCHED", reason="Late.")

    await fight(battle := await placing(ada, bob), ada, bob, 6)
    placement = await placing(bob, eve, rules="russian")
    await bob.confirm_fleet(placement, await bob.draw_fleet("russian"))
    invitation = await eve.challenge()

    terms = {"name": "cup", "format": "TOURNAMENT_FORMAT_ROUND_ROBIN", "games": 3, "time_control": SLOW}
    await rpcs(operator).create_tournament(terms=terms)
    for player in (ada, bob):
        await rpcs(player).enter_tournament(name="cup")
    await rpcs(operator).start_tournament(name="cup")
    async with attending(ada), attending(bob):
        await bob.resign(await tournament_game(bob))
        cup = await tournament_game(bob)

    contents = {"ended": ended, "private": private, "battle": battle, "placement": placement, "cup": cup}
    contents["invitation_code"] = invitation.invitation_code
    contents["standings"] = [standing._asdict() async for standing in ada.list_standings()]
    (folder / "contents.json").write_text(json.dumps(contents, indent=2) + "\n")
    return secrets


@asynccontextmanager
async def attending(client):
    stream = PlayerStream(connection_of(client), lambda match_id: None)
    running = asyncio.create_task(stream.run())
    yield
    running.cancel()


def commands(store):
    for key in sorted(store.scan_iter()):
        match store.type(key):
            case b"string":
                yield b"SET", key, store.get(key)
            case b"list":
                yield from ((b"RPUSH", key, item) for item in store.lrange(key, 0, -1))
            case b"set":
                yield from ((b"SADD", key, item) for item in sorted(store.smembers(key)))
            case b"hash":
                yield from ((b"HSET", key, *pair) for pair in sorted(store.hgetall(key).items()))
            case b"zset":
                scored = store.zrange(key, 0, -1, withscores=True)
                yield from ((b"ZADD", key, b"%.17g" % score, item) for item, score in scored)
            case other:
                raise NotImplementedError(other)
        if (life := store.pttl(key)) > 0:
            yield b"PEXPIRE", key, b"%d" % life


def quoted(word):
    if re.fullmatch(rb"[!#-&(-\[\]-~]+", word):
        return word.decode()
    if re.fullmatch(rb"[ -&(-\[\]-~]*", word):
        return f"'{word.decode()}'"
    return '"' + re.sub(rb"[^ !#-\[\]-~]", lambda found: b"\\x%02x" % found[0][0], word).decode() + '"'


def main(folder):
    folder.mkdir()  # A released format's fixtures are never written again.
    with tempfile.TemporaryDirectory() as scratch, private_store(Path(scratch)) as url:
        store = redis.Redis.from_url(url)
        store.hset(keys.META, "secret", "test-only-secret")
        flags = "--registration", "invitation", "--operator-token", OPERATOR_TOKEN
        with LocalReplica(*flags, redis=url, house=False) as replica:
            secrets = asyncio.run(play(replica.address, folder))
        text = "".join(" ".join(map(quoted, command)) + "\n" for command in commands(store))
    for made, plain in secrets.items():
        text = text.replace(hash_of(made), hash_of(plain)).replace(id_of(made), id_of(plain))
    # An invitation to register is the one thing that runs out while no server is running.
    (folder / "store.redis").write_text(re.sub(r'("expires_ms": ?)\d+', rf"\g<1>{YEAR_3000_MS}", text))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
