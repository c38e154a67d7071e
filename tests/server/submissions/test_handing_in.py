import asyncio
import io
import json
import random
import zipfile

import pytest

from salvo.server.store.submissions import places
from salvo.server.store.submissions.chunks import CHUNK_BYTES
from salvo.v1 import accounts_pb2
from salvo.v1 import hosting_pb2 as pb
from support.access import call
from support.hand_ins import HOST_ID, end_trial, submit, upload
from support.stores import client_of
from support.wire import Wire, refused

CRASH = [{"kind": "crash", "message": "ZeroDivisionError, at shot 3"}]


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


async def bot_of(wire):
    return (await call(wire, "GetBot", name=f"{wire.name}-bot")).bot


async def test_a_server_takes_no_bots_until_asked_to(server):
    with refused("WRONG_PHASE") as seen:
        await submit(await Wire.new(server.address))
    assert "--host-bots" in seen[0].message


async def test_a_zip_of_several_chunks_comes_back_clean(ada):
    weights = random.Random(1).randbytes(2 * CHUNK_BYTES)
    files = {"mine/bot.py": b"# one", "mine/weights": weights, "__MACOSX/._bot.py": b"?"}
    made = await submit(ada, zipped(files), file_name="", params=["b=2", "a=1"], ladder=True)
    (version,) = made.bot.versions
    assert (version.state, version.run) == (pb.VERSION_STATE_ON_TRIAL, "bot.py")
    assert (version.params, version.rules, made.bot.version) == (["a=1", "b=2"], ["classic"], "")
    assert made.bot.ladder and version.submitted_ms > 1e12 and version.chunk_count == 3
    where = {"name": made.bot.name, "version": made.version}
    chunks = [(await call(ada, "GetChunk", index=index, **where)).data for index in range(3)]
    with zipfile.ZipFile(io.BytesIO(b"".join(chunks))) as bundle:
        assert {name: bundle.read(name) for name in bundle.namelist()} == {
            "bot.py": b"# one",
            "weights": weights,
        }
    with refused("NOT_FOUND"):
        await call(ada, "GetChunk", index=3, **where)


async def test_the_version_before_plays_on_when_a_new_one_fails(ada, host):
    good = await submit(ada)
    await end_trial(host, good)
    bad = await submit(ada, b"# two")
    await end_trial(host, bad, faults=CRASH, text="about to divide")
    await end_trial(host, bad)  # A second host's word comes too late.
    bot = await bot_of(ada)
    assert bot.version == good.version != bad.version
    assert bot.versions[0].state == pb.VERSION_STATE_FAILED
    assert list(bot.versions[0].faults) == [pb.BotFault(**CRASH[0])]
    assert (await call(ada, "GetBotLogs", name=bot.name)).logs[0].text == "about to divide"
    assert {player.name: player.version for player in (await ada.GetAccount()).players}[
        bot.name
    ] == good.version
    with refused("WRONG_PHASE"):
        await call(ada, "UseVersion", name=bot.name, version=bad.version)
    assert (await call(ada, "StopBot", name=bot.name)).bot.stopped
    assert not (await call(ada, "UseVersion", name=bot.name, version=good.version)).bot.stopped


async def test_a_call_that_is_sent_again_is_one_hand_in(hosting, ada):
    fields = {"name": f"{ada.name}-bot", "file_name": "bot.py", **await upload(ada, b"# one")}
    answers = await asyncio.gather(*(call(ada, "Submit", **fields) for _ in range(2)))
    answers.append(await call(ada, "Submit", **fields))
    assert answers[0].bot.versions == answers[1].bot.versions == answers[2].bot.versions
    with client_of(hosting.store_url) as store:
        assert store.llen(places.hand_ins(ada.name)) == 1


async def test_quotas_hold_and_what_is_dropped_leaves_no_keys(hosting, ada):
    made = [await submit(ada, b"# %d" % number) for number in range(3)]
    assert [each.version for each in made[2].bot.versions] == [made[2].version, made[1].version]
    await submit(ada, name=f"{ada.name}-2")
    with refused("LIMIT_REACHED") as seen:
        await submit(ada, name=f"{ada.name}-3")
    assert "2 hosted bots" in seen[0].message
    with refused("LIMIT_REACHED") as seen:
        await submit(ada, b"# another")
    assert "4 times an hour" in seen[0].message and 3000 < seen[0].retry_after <= 3600
    assert len((await ada.GetAccount()).players) == 3
    with client_of(hosting.store_url) as store:
        assert [store.ttl(places.bundle(each.bot.name, each.version)) for each in made] == [-2, -1, -1]
        assert not [*store.scan_iter(places.staged("*")), *store.scan_iter(places.upload(ada.name, "*"))]


@pytest.mark.parametrize(
    ("data", "fields", "code", "cause"),
    [
        (zipped({"../bot.py": "#"}), {"file_name": ""}, "BAD_REQUEST", "'../bot.py'"),
        (zipped({"bot.py": "#", "zeros": bytes(3 << 20)}), {"file_name": ""}, "BAD_REQUEST", "'zeros'"),
        (bytes((1 << 20) + 1), {}, "BAD_REQUEST", "at most 1 MiB"),
        (b"#", {"params": ["depth"]}, "BAD_REQUEST", "NAME=VALUE"),
        (b"#", {"params": ["a=1", "a=2"]}, "BAD_REQUEST", "two values"),
        (b"#", {"rules": ["chess"]}, "UNKNOWN_RULES", "chess"),
        (b"#", {"name": "house:mine"}, "BAD_NAME", "reserved"),
    ],
    ids=["outside", "unpacked", "large", "param", "twice", "rules", "name"],
)
async def test_a_bad_hand_in_is_refused_by_its_cause_and_makes_nothing(ada, data, fields, code, cause):
    with refused(code) as seen:
        await submit(ada, data, **fields)
    assert cause in seen[0].message
    assert len((await ada.GetAccount()).players) == 1


async def test_an_upload_must_be_whole_and_few_are_open(ada):
    fields = await upload(ada, b"#") | {"chunk_count": 2}
    with refused("NOT_FOUND"):
        await call(ada, "Submit", name=f"{ada.name}-bot", **fields)
    for _ in range(8):
        await upload(ada, b"#")
    with refused("LIMIT_REACHED"):
        await upload(ada, b"#")


async def test_only_the_owner_and_an_admin_see_a_bot(hosting, ada, host):
    made = await submit(ada)
    name, eve = made.bot.name, await Wire.new(hosting.address)
    admin = await Wire.new(hosting.address, scopes=["SCOPE_ADMIN"])
    reader = Wire(hosting.address, ada.name, (await ada.CreateToken(scopes=[accounts_pb2.SCOPE_READ])).token)
    await end_trial(host, made)
    version = {"version": made.version}
    calls = {"GetBot": {}, "GetBotLogs": {}, "GetChunk": version, "UseVersion": version, "StopBot": {}}
    for rpc, fields in calls.items():
        for stranger, code in ((eve, "NOT_FOUND"), (host, "NOT_FOUND"), (reader, "FORBIDDEN")):
            with refused(code):
                await call(stranger, rpc, name=name, **fields)
        await call(admin, rpc, name=name, **fields)
    with refused("FORBIDDEN"):
        await call(eve, "ListBots", account=ada.name)
    with refused("FORBIDDEN"):
        await end_trial(ada, made)
    with refused("NAME_TAKEN"):
        await submit(eve, name=name)
    assert [bot.name for bot in (await call(admin, "ListBots", account=ada.name)).bots] == [name]


async def test_a_player_that_is_handed_in_is_no_longer_its_owners_to_play(hosting, ada):
    name = f"{ada.name}-bot"
    await ada.CreatePlayer(name=name, version="laptop")
    stream = Wire(hosting.address, name, ada.token).play()
    await stream.ask(unfollow={})
    assert (await submit(ada, name=name.upper())).bot.name == name
    with refused("FORBIDDEN"):
        await stream.read_until(lambda: False)
    with refused("FORBIDDEN"):
        await ada.CreatePlayer(name=name, version="laptop")
    with refused("NAME_TAKEN"):
        await submit(ada, name=ada.name)


async def test_a_bundle_does_not_inherit_a_version_that_was_declared_for_other_code(ada):
    version = (await submit(ada)).version
    await ada.CreatePlayer(name=f"{ada.name}-2", version=version)
    with refused("FORBIDDEN") as seen:
        await submit(ada, name=f"{ada.name}-2")
    assert "Change a file" in seen[0].message


async def test_logs_are_cut_and_the_oldest_dropped(ada, host):
    name, matches = (await submit(ada)).bot.name, [letter * 14 for letter in "abc"]
    for match_id in (*matches, matches[-1]):
        log = {
            "match_id": match_id,
            "text": "€" * 20_000,
            "faults": [{"message": "x" * 20_000 + "the cause"}],
        }
        await call(host, "ReportLog", host_id=HOST_ID, name=name, log=log)
    assert [log.match_id for log in (await call(ada, "GetBotLogs", name=name)).logs] == matches[:0:-1]
    (log,) = (await call(ada, "GetBotLogs", name=name, match_id=matches[1])).logs
    assert log.cut and log.text == "€" * 341
    assert len(log.faults[0].message) < 9000 and log.faults[0].message.endswith("the cause")


async def test_a_bot_in_a_newer_format_is_refused_and_left_alone(hosting, ada):
    name = (await submit(ada)).bot.name
    with client_of(hosting.store_url) as store:
        newer = json.dumps(json.loads(store.hget(places.BOTS, name)) | {"format": 2}).encode()
        store.hset(places.BOTS, name, newer)
        with refused("NEWER_FORMAT"):
            await submit(ada, b"# two")
        assert store.hget(places.BOTS, name) == newer
        store.hdel(places.BOTS, name)
