"""The site works from a wheel, installed where the checkout cannot be seen."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from playwright.async_api import expect

from salvo.server.local import LocalReplica
from support.wire import Wire, battle, play_out

ROOT = Path(__file__).parents[3]


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    venv.create(tmp_path / "venv", symlinks=True)
    python = str(tmp_path / "venv/bin/python")
    install = "install", "--quiet", "--no-index", "--no-deps", "--no-compile", wheel
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    # It borrows the libraries. Python reads no .pth file in a folder added so, and the checkout's is one.
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.chdir(tmp_path)
    where = "import salvo.server.site as site; print(site.__file__)"
    assert subprocess.check_output([python, "-c", where], text=True).startswith(str(packages))
    with LocalReplica("--web", "127.0.0.1:0", house=False, python=python) as replica:
        yield replica


async def test_the_pages_load_with_all_their_scripts_and_styles(installed, page):
    players = [await Wire.new(installed.address) for _ in range(2)]
    match_id, winner, loser = await battle(*players)
    await play_out(match_id, winner, loser)
    for player in players:
        await player.channel.close()

    paths = "", "tv", "play", "account", "ladders/classic", f"players/{winner.name}", f"matches/{match_id}"
    for path in paths:
        assert (await page.goto(f"{installed.web_url}/{path}")).status == 200, path
    await expect(page.locator("svg.sea")).to_have_count(2)
