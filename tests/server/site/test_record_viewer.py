"""`salvo replay FILE --web`: a local record in the site's viewer."""

import json
import signal

import pytest
from playwright.async_api import expect

from salvo.server.engine.match import replay
from salvo.server.engine.records.record import match_record
from support.browser import assert_accessible
from support.command import running, salvo
from support.game_logs import timed_log

MARKUP = "</script><img src=x>"


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "games.jsonl"
    salvo("arena", "house:hunter", "house:random", "--rules", "russian", "--games", 2, "--records", path)
    return json.loads(path.read_text().splitlines()[0])


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER", "echo opened %s")

    def save(record):
        (path := tmp_path / "game.json").write_text(json.dumps(record))
        return path

    return save


async def test_a_file_is_replayed_until_ctrl_c_with_its_names_as_text(page, record, saved):
    with running("replay", saved({**record, "players": [MARKUP, "bob"]}), "--web", "--at", 5) as command:
        address = command.expect(r"(http\S+)\s")[1]
        assert command.expect(r"opened (\S+)")[1] == address
        await page.goto(address)
        await expect(page.locator("#position")).to_have_text(f"5 / {len(record['shots'])}")
        await expect(page.get_by_role("heading", level=1)).to_have_text(f"{MARKUP} against bob")
        await page.keyboard.press("End")
        await expect(page.locator("#commentary")).to_contain_text("wins: the whole fleet is sunk.")
        await expect(page.locator("#seas .sea .ship")).to_have_count(20)
        await assert_accessible(page)
        assert (await page.request.get(address, headers={"Host": "other.example"})).status == 403
        command.process.send_signal(signal.SIGINT)
        assert command.status() in (130, -signal.SIGINT) and "Traceback" not in command.text


async def test_a_record_from_a_server_shows_its_date_round_versions_and_times(page, saved):
    with running("replay", saved(match_record(replay(timed_log()))), "--web") as command:
        await page.goto(command.expect(r"(http\S+)\s")[1])
        await expect(page.locator("#position")).to_contain_text("/ 30")
        await expect(page.locator(".match-title p")).to_contain_text(
            "cup, round 3 · versions v1 and none · 15 Jan 2027, 08:00 UTC"
        )
        await expect(page.locator("#shots tr").first).to_contain_text("9.0 s (+2.5 s not charged)")
        await expect(page.locator("#times")).to_contain_text("was ended after 35.0 s.")


async def test_a_file_is_coached_with_its_names_as_text(page, record, saved):
    shots = record["shots"][:3]
    sunk = [sum(shot["result"] == "sunk" and shot["seat"] == seat for shot in shots) for seat in (0, 1)]
    resigned = {"players": [MARKUP, "bob"], "shots": shots, "reason": "resigned", "ships_sunk": sunk}
    with running("replay", saved(record | resigned), "--web") as command:
        await page.goto(command.expect(r"(http\S+)\s")[1])
        await page.get_by_role("button", name="Ask the coach").click()
        await expect(page.locator("#seat-grades th")).to_have_text([MARKUP, "bob"])


async def test_an_unfinished_record_is_not_shown_as_live(page, record, saved):
    unfinished = {**record, "shots": record["shots"][:3], "winner": None, "reason": None}
    with running("replay", saved(unfinished), "--web") as command:
        await page.goto(command.expect(r"(http\S+)\s")[1])
        await expect(page.locator("#position")).to_have_text("3 / 3")
        await expect(page.locator("#outcome")).to_have_text("The game is unfinished.")
        await expect(page.locator("#live")).to_have_count(0)
        await expect(page.locator("#coach")).to_be_hidden()


def test_what_cannot_be_shown_is_refused_before_anything_is_served(record, saved):
    assert (
        "does not go with --bot or --json"
        in salvo("replay", saved(record), "--web", "--json", status=2).stderr
    )
    assert "--at goes from 0 to" in salvo("replay", saved(record), "--web", "--at", 999, status=2).stderr
    negative = saved({**record, "ships_sunk": [-1, 0]})
    assert "no match can have" in salvo("replay", negative, "--web", status=1).stderr
    twice = saved({**record, "shots": record["shots"][:1] * 2})
    assert "is not an open square" in salvo("replay", twice, "--web", status=1).stderr
