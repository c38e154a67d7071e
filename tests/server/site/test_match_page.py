"""The Match page in a browser: a replay, a live game, and what a spectator may not learn."""

import json
import re

import pytest
import pytest_asyncio
from playwright.async_api import expect

from salvo.server.engine.records.reader import read_record
from salvo.server.engine.records.verify import verify
from support.browser import assert_accessible
from support.wire import CLASSIC, Wire, battle, play_out

# Like CLASSIC, it has a ship on A1 and none on J10.
ELSEWHERE = ("A1-A5", "C2-C5", "E4-G4", "J1-J3", "E7-F7")


@pytest_asyncio.fixture(loop_scope="session")
async def pair(site):
    players = [await Wire.new(site.address), await Wire.new(site.address)]
    yield players
    for player in players:
        await player.channel.close()


@pytest_asyncio.fixture(loop_scope="session")
async def ended(site, pair):
    """A game of 33 shots, in which shots 9, 17, 23, 29 and 33 sink a ship: its address and winner."""
    match_id, winner, loser = await battle(*pair, rules="classic")
    await play_out(match_id, winner, loser)
    return f"{site.web_url}/matches/{match_id}", winner.name


async def shows(page, at, of=33):
    await expect(page.locator("#position")).to_have_text(f"{at} / {of}")
    await expect(page.locator("#seas .mark")).to_have_count(at)


async def test_a_replay_is_steered_by_keys_buttons_scrubber_and_links(page, ended):
    address, winner = ended
    await page.goto(address)
    await shows(page, 33)
    await expect(page.locator("#commentary")).to_have_text(f"{winner} wins: the whole fleet is sunk.")
    await expect(page.locator("#seas .sea .ship")).to_have_count(10)
    await expect(page.locator("#shots tr").first).to_contain_text(re.compile(r"A1 hit.*\d m?s"))
    await assert_accessible(page)

    for key, at in [("Home", 0), ("ArrowRight", 1), ("Shift+ArrowRight", 9), ("ArrowLeft", 8), ("End", 33)]:
        await page.keyboard.press(key)
        await shows(page, at)
    await page.get_by_role("link", name="Shot 17").click()
    await expect(page.locator("#commentary")).to_contain_text("You sank my Battleship!")
    await page.get_by_label("Shots shown").fill("28")
    await page.get_by_role("button", name="One shot on").click()
    await expect(page).to_have_url(f"{address}?at=29")
    await page.goto(await page.get_by_label("Link to this position").input_value())
    await shows(page, 29)


async def test_a_replay_plays_pauses_and_changes_speed(page, ended):
    await page.clock.install(time=0)
    await page.goto(ended[0])
    await page.clock.pause_at(3600)
    await page.get_by_role("button", name="Play").click()
    await page.clock.run_for(2000)
    await shows(page, 3)
    await page.get_by_role("button", name="Pause").click()
    await page.clock.run_for(2000)
    await shows(page, 3)
    await page.get_by_label("Speed").select_option("8")
    await page.get_by_role("button", name="Play").click()
    await page.clock.run_for(4000)
    await shows(page, 33)
    await expect(page.get_by_role("button", name="Play")).to_be_visible()


async def test_without_scripts_a_replay_says_the_same_and_steps_by_links(new_page, ended):
    plain, scripted = await new_page(java_script_enabled=False), await new_page()
    for at in (0, 9, 999):
        said = []
        for page in (plain, scripted):
            await page.goto(f"{ended[0]}?at={at}")
            seas = [await sea.get_attribute("aria-label") for sea in await page.locator("svg.sea").all()]
            said.append((seas, await page.locator("#commentary, .standing:visible").all_text_contents()))
        assert said[0] == said[1]
    await plain.get_by_role("link", name="Back").click()
    await expect(plain.locator("#seas .mark")).to_have_count(32)


async def test_a_replay_fits_a_phone_in_the_dark_and_its_download_verifies(new_page, ended):
    page = await new_page(viewport={"width": 375, "height": 700}, color_scheme="dark")
    await page.goto(ended[0])
    await assert_accessible(page)
    assert await page.evaluate("document.documentElement.scrollWidth") == 375
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download the record").click()
    record = read_record(json.loads((await (await download.value).path()).read_text()))
    assert verify(record) == [] and len(record.shots) == 33


async def test_only_the_board_alone_can_be_put_in_another_page(page, ended):
    whole = await page.goto(ended[0])
    assert f'src="{ended[0]}?embed=1"' in await page.get_by_label("Board for your own page").input_value()
    board = await page.goto(f"{ended[0]}?embed=1&at=9")
    await shows(page, 9)
    await expect(page.locator(".masthead, .panel")).to_have_count(0)
    await assert_accessible(page)
    closed = re.compile(r"frame-ancestors '(none|self)'")
    assert closed.search(whole.headers["content-security-policy"])
    assert not closed.search(board.headers["content-security-policy"])


async def test_a_live_game_grows_and_shows_the_fleets_only_at_its_end(site, page, pair):
    match_id, first, second = await battle(*pair, rules="classic", time_control={"shot_ms": 120_000})
    await page.goto(f"{site.web_url}/matches/{match_id}")
    await expect(page.get_by_role("timer")).to_contain_text(f"{first.name} has")
    await first.Fire(match_id=match_id, at="A9")
    await second.Fire(match_id=match_id, at="J10")
    await shows(page, 2, of=2)
    await expect(page.locator("#seas .sea .ship")).to_have_count(0)
    await assert_accessible(page)

    await page.keyboard.press("ArrowLeft")
    await first.Fire(match_id=match_id, at="B9")
    await shows(page, 1, of=3)
    await page.keyboard.press("End")
    await expect(page.locator("#seas .sea .ship")).to_have_count(1)

    await second.Resign(match_id=match_id)
    await expect(page.locator("#outcome")).to_have_text(f"{first.name} wins: {second.name} resigned.")
    await expect(page.locator("#seas .sea .ship")).to_have_count(10)
    await expect(page.locator("#live")).to_have_count(0)


async def test_a_spectator_who_loses_the_connection_is_told_and_catches_up(site, page, pair):
    match_id, first, second = await battle(*pair, rules="classic", time_control={"shot_ms": 120_000})
    sockets, reachable = [], True

    async def relay(socket):
        if reachable:
            sockets.append(socket)
            socket.connect_to_server()
        else:
            await socket.close()

    await page.route_web_socket("**/v1/play?*", relay)
    await page.goto(f"{site.web_url}/matches/{match_id}")
    await first.Fire(match_id=match_id, at="A1")
    await shows(page, 1, of=1)
    reachable = False
    await sockets[-1].close()
    await expect(page.locator("#notice")).to_contain_text("connection to the server is lost")
    await second.Fire(match_id=match_id, at="J10")
    await first.Fire(match_id=match_id, at="B1")
    reachable = True
    await shows(page, 3, of=3)
    await expect(page.locator("#shots tr")).to_have_count(3)
    await expect(page.locator("#notice")).to_be_empty()


async def test_a_spectator_gets_the_same_wherever_the_unhit_ships_lie(site, new_page, pair):
    async def seen(ships):
        match_id, first, second = await battle(
            *pair, ships, rules="classic", time_control={"shot_ms": 120_000}
        )
        while first is not pair[0]:
            await first.Resign(match_id=match_id)
            match_id, first, second = await battle(
                *pair, ships, rules="classic", time_control={"shot_ms": 120_000}
            )
        await first.Fire(match_id=match_id, at="A1")
        await second.Fire(match_id=match_id, at="J10")
        page, frames = await new_page(), []
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
        html = await (await page.goto(f"{site.web_url}/matches/{match_id}")).text()
        await expect(page.get_by_role("timer")).to_contain_text("left")
        record = await (await page.request.get(f"{page.url}.json")).text()
        sent = [[json.loads(frame).get(part, []) for frame in frames] for part in ("events", "replies")]
        assert sum(map(len, sent[0])) == 7
        text = json.dumps([[item for items in part for item in items] for part in sent]) + html + record
        text = re.sub(r'"(charged|credited)Ms": "?\d+"?, |(Ms|_ms)": "?\d+|[0-9a-f]{64}', "", text)
        return re.sub(r"<time.*?</time>|[\d.]+ m?s( \(.*?\))?<", "", text.replace(match_id, ""))

    assert await seen(CLASSIC) == await seen(ELSEWHERE)


@pytest.mark.parametrize("ending", ["", ".json", "?embed=1"])
async def test_a_private_match_looks_like_no_match(site, page, pair, ending):
    private, *_ = await battle(*pair, rules="classic", private=True)
    missing = private[:-1] + ("a" if private[-1] != "a" else "b")
    answers = []
    for match_id in (private, missing):
        response = await page.request.get(f"{site.web_url}/matches/{match_id}{ending}")
        answers.append((response.status, (await response.text()).replace(match_id, "")))
    assert answers[0] == answers[1] and answers[0][0] == 404


async def test_a_challenge_has_a_page_but_no_record_and_a_bad_position_is_explained(site, page, pair):
    match_id = (await pair[0].Challenge(opponent=pair[1].name, rules="russian")).match.id
    await page.goto(address := f"{site.web_url}/matches/{match_id}")
    await expect(page.locator("#commentary")).to_have_text("The challenge waits for an answer.")
    assert "has no record" in await (await page.request.get(f"{address}.json")).text()
    await pair[1].Accept(match_id=match_id)
    await expect(page.locator("#commentary")).to_have_text("The fleets are being placed.")
    await expect(page.get_by_role("link", name="Download the record")).to_be_visible()
    assert (await page.goto(f"{address}?at=last")).status == 400
    await expect(page.get_by_role("main")).to_contain_text("at must be a number")
