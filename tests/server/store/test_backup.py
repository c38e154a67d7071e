"""The commands are those of docs/store.md, taken from the page."""

from salvo.server.local import LocalReplica
from support.pages import blocks, run_block
from support.wire import Wire, battle, kinds, play_out


async def test_a_restored_backup_plays_on_from_its_snapshot(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("data")  # Short enough to hold the socket.
    backup, restore = blocks("store.md", "sh")
    with LocalReplica(data_dir=tmp_path, house=False) as replica:
        players = await Wire.new(replica.address), await Wire.new(replica.address)
        match_id, first, second = await battle(*players)
        saved = await first.events(match_id)
        run_block(backup, "sh", tmp_path, store=f"-s {tmp_path}/store/store.sock")
        await first.Resign(match_id=match_id)
    run_block(restore, "sh", tmp_path, folder=f"{tmp_path}/store")
    with LocalReplica(data_dir=tmp_path, house=False) as replica:
        first, second = first.at(replica.address), second.at(replica.address)
        assert await first.events(match_id) == saved
        await play_out(match_id, first, second)
        assert kinds(await first.events(match_id)).count("shot") == 33
    assert (tmp_path / "salvo.rdb").stat().st_mode & 0o077 == 0
