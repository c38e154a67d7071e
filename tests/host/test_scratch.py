import shutil
import tempfile

from salvo.host.scratch import scratch_folder


def test_a_host_clears_away_a_dead_hosts_bundles_but_not_a_live_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scratch_folder() as live:
        (live / "bot.py").touch()
        shutil.copytree(live, f"{live}-dead")
        other = shutil.copytree(live, tmp_path / "other")
        with scratch_folder() as new:
            assert set(tmp_path.iterdir()) == {live, other, new}
            assert (live / "bot.py").exists()
    assert list(tmp_path.iterdir()) == [other]
