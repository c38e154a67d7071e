from pathlib import Path
from zipfile import ZipFile

import pytest
import redis

from salvo.server.local import LocalReplica
from salvo.server.store.local.private import private_store
from support.wire import Wire, battle, kinds, play_out


def contents(data_dir):
    """Every key that does not expire within the hour, with its value and its time of expiry."""
    with private_store(Path(data_dir)) as url, redis.Redis.from_url(url) as store:
        read = {
            b"string": store.get,
            b"hash": store.hgetall,
            b"set": store.smembers,
            b"list": lambda key: store.lrange(key, 0, -1),
            b"zset": lambda key: store.zrange(key, 0, -1, withscores=True),
            b"stream": store.xrange,
        }
        lasting = (key for key in set(store.scan_iter()) if store.ttl(key) not in (-2, *range(3600)))
        return {key: (read[store.type(key)](key), store.pexpiretime(key)) for key in lasting}


async def test_a_restored_server_is_the_same(salvo, tmp_path):
    with LocalReplica(data_dir=tmp_path / "old", house=False) as replica:
        players = await Wire.new(replica.address), await Wire.new(replica.address)
        ended, first, second = await battle(*players)
        await play_out(ended, first, second)
        live, first, second = await battle(*players)
        saved = [await first.events(match_id) for match_id in (ended, live)]
        salvo("backup", "running.salvo", "--data-dir", "old")
        await first.Resign(match_id=live)
    assert Path("running.salvo").stat().st_mode & 0o077 == 0
    assert not Path("old/store/dump.rdb").exists()

    salvo("restore", "running.salvo", "--data-dir", "new")
    with LocalReplica(data_dir=tmp_path / "new", house=False) as replica:
        first, second = first.at(replica.address), second.at(replica.address)
        assert [await first.events(match_id) for match_id in (ended, live)] == saved
        await play_out(live, first, second)
        assert kinds(await first.events(live)).count("shot") == 33

    salvo("backup", "running.salvo", "--data-dir", "new")
    salvo("restore", "running.salvo", "--data-dir", "copy")
    original = contents("new")
    assert any(live.encode() in key for key in original)
    assert contents("copy") == original


@pytest.fixture
def saved(salvo):
    with private_store(Path("old")) as url, redis.Redis.from_url(url) as store:
        store.set("kept", "precious")
    salvo("backup", "saved", "--data-dir", "old")
    return Path("saved")


def test_nothing_is_overwritten_but_an_earlier_backup(salvo, saved):
    Path("notes").write_text("mine")
    assert "is not a backup" in salvo("backup", "notes", "--data-dir", "old", status=2).output
    assert "no private store" in salvo("backup", saved, "--data-dir", "mistyped", status=2).output
    assert "already holds a store" in salvo("restore", saved, "--data-dir", "old", status=2).output
    assert Path("notes").read_text() == "mine"
    assert contents("old") == {b"kept": (b"precious", -1)}


def test_a_backup_that_cannot_be_read_leaves_the_folder_empty(salvo, saved):
    Path("cut").write_bytes(saved.read_bytes()[:-30])
    Path("changed").write_bytes(saved.read_bytes().replace(b"precious", b"previous"))
    for name, note in (("newer", '{"format": 2}'), ("foreign", '{"format": 1, "program": "valkey 99.0"}')):
        with ZipFile(name, "w") as archive:
            archive.writestr("backup.json", note)
            archive.writestr("store.rdb", "REDIS9999")
    for name, status, cause in (
        ("cut", 2, "damaged"),
        ("changed", 2, "damaged"),
        ("newer", 2, "newer Salvo"),
        ("foreign", 3, "needs valkey 99.0"),
    ):
        assert cause in salvo("restore", name, "--data-dir", "new", status=status).output
        assert not list(Path().glob("new/*"))
