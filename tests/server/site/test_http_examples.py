"""The examples that reach the HTTP port with clients that are not Salvo's."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.async_api import expect

from salvo.sdk import Client
from support.browser import NODE_MODULES

ROOT = Path(__file__).parents[3]
WHOLE_FLEET = r"(won|Won).*, 5 ships to [0-4]\.|(lost|Lost).*, [0-4] ships to 5\."


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=100, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_curl_plays_a_whole_match(site):
    *shots, result = run("bash", ROOT / "examples/curl_match.sh", site.web_url).splitlines()
    ended = json.loads(result)
    assert (ended["reason"], ended["shipsSunk"][ended["winner"]]) == ("REASON_FLEET_SUNK", 5)
    assert [shot.split()[0] for shot in shots[:2]] == ["A1", "A2"]


@pytest.fixture(scope="module")
def connect_project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("connect")
    (folder / "node_modules").symlink_to(NODE_MODULES)
    (folder / "package.json").write_text('{"type": "module"}')
    shutil.copy(ROOT / "examples/connect_client.mjs", folder)
    protoc = sys.executable, "-m", "grpc_tools.protoc", "-I", ROOT / "proto"
    plugin = (
        "--plugin=node_modules/.bin/protoc-gen-es",
        "--es_out=.",
        "--es_opt=target=js,import_extension=js",
    )
    run(*protoc, *plugin, *ROOT.glob("proto/salvo/v1/*.proto"), cwd=folder)
    return folder


@pytest.mark.parametrize("flags", [[], ["--binary"]], ids=["json", "protobuf"])
def test_the_connect_client_reads_a_refusal_and_plays_a_whole_match(site, connect_project, flags):
    refusal, result = run(
        "node", "connect_client.mjs", site.web_url, *flags, cwd=connect_project
    ).splitlines()
    assert re.match("Refused with NOT_FOUND: .*house:nobody", refusal)
    assert re.search(WHOLE_FLEET, result)


async def start_page_bot(page, site, token):
    await page.goto((ROOT / "examples/browser_bot.html").as_uri())
    await page.get_by_label("Server").fill(site.web_url.replace("http", "ws"))
    await page.get_by_label("Token").fill(token)
    await page.get_by_role("button").click()


async def test_a_bot_in_a_page_of_another_origin_plays_a_whole_match(site, page):
    async with Client(site.address) as client:
        await start_page_bot(page, site, await client.create_account("page-bot"))
    await expect(page.get_by_role("log")).to_have_text(re.compile(rf"^({WHOLE_FLEET})\s*$"))


async def test_the_bot_in_a_page_shows_why_its_token_is_refused(site, page):
    await start_page_bot(page, site, "mistyped")
    await expect(page.get_by_role("log")).to_contain_text("token")
