"""What a release left on the disk opens whole."""

import signal

import pytest

from support.club import Club
from support.compatible import within


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
async def test_a_releases_data_folder_opens_whole_and_plays_on(old, new, tmp_path, ending):
    with old.replica(data_dir=tmp_path, house=False) as replica:
        club = await Club.found(replica.address, replica.address)
        before = await club.as_seen_at(replica.address)
        replica.process.send_signal(ending)
        replica.process.wait(30)
    with new.replica(data_dir=tmp_path, house=False) as replica:
        after = await club.as_seen_at(replica.address)
        assert [name for name in before if not within(before[name], after.get(name, {}))] == []
        await club.play_on(replica.address, replica.address)
        assert "Traceback" not in replica.log.read_text()


def test_a_releases_credentials_sign_in_and_its_records_verify(old, new, tmp_path, monkeypatch):
    with old.replica(data_dir=tmp_path / "data") as replica:
        monkeypatch.setenv("SALVO_SERVER", replica.address)
        old.salvo("account", "create", "ada", "--kind", "bot")
        (record,) = old.rows("bot", "run", "house:hunter", "--name", "ada", "--against", "house:random")
        (tmp_path / "games.jsonl").write_text(old.salvo("export", "--player", "ada").stdout)
        bob = old.rows("account", "create", "bob")
    with new.replica("--listen", replica.address, data_dir=tmp_path / "data", house=False):
        assert within(bob, new.rows("account", "show"))
        assert new.rows("account", "use", "ada")[0]["name"] == "ada"
        assert old.rows("account", "show")[0]["name"] == "ada"  # It reads the file that today's wrote.
    (verdict,) = new.rows("verify", tmp_path / "games.jsonl")
    assert (verdict["id"], verdict["verified"]) == (record["id"], True)
