"""The site as a user gets it: from a wheel, in an environment that cannot see the checkout."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from playwright.async_api import expect

from support.installation import Installation
from support.wire import Wire, battle, play_out

ROOT = Path(__file__).parents[3]


@pytest.fixture
def installed_site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    venv.create(tmp_path / "env", symlinks=True)
    python = str(tmp_path / "env/bin/python")
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-compile", wheel]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    # This lends the dependencies, but not the .pth file among them that leads to the checkout.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    found = subprocess.check_output([python, "-c", "import salvo; print(*salvo.__path__)"], text=True)
    assert found.strip() == str(packages / "salvo")
    with Installation(python).replica("--web", "127.0.0.1:0", "--no-house") as replica:
        yield replica


async def test_every_page_works_from_a_wheel(installed_site, page):
    site = installed_site
    match_id, first, _ = await battle(await Wire.new(site.address), await Wire.new(site.address))
    await first.Fire(match_id=match_id, at="A1")
    paths = ["/", "/play", "/account", "/tournaments", "/ladders/classic", "/ladders/classic/standings.csv"]
    for path in [*paths, f"/players/{first.name}"]:
        response = await (page.request.get if path.endswith(".csv") else page.goto)(site.web_url + path)
        assert response.status == 200, path
    for path in (f"/matches/{match_id}", "/tv"):
        await page.goto(site.web_url + path)
        await expect(page.locator("#commentary")).to_contain_text(f"{first.name} fires at A1")
    ended, winner, loser = await battle(await Wire.new(site.address), await Wire.new(site.address))
    await play_out(ended, winner, loser)
    assert (await page.goto(f"{site.web_url}/matches/{ended}")).status == 200
    await expect(page.locator("svg.sea")).to_have_count(2)
