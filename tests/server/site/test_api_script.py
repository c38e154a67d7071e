"""static/api.js, as a page's script uses it."""

import asyncio

from playwright.async_api import expect

from support.wire import EMPTY_WATER, Wire, battle


async def load(page, site):
    await page.goto(f"{site.web_url}/no-such-page")
    await page.evaluate("async () => { window.api = await import('/static/api.js') }")


async def follow(page, match_id):
    await page.evaluate(
        """(id) => new Promise((told) => {
          new api.PlaySocket().follow(id, (events) => told(window.seen = events));
        })""",
        match_id,
    )


async def test_a_call_gives_its_response_or_a_refusal_with_the_code(site, page):
    await load(page, site)
    answer = await page.evaluate("api.call('MatchService/ListRules')")
    assert "classic" in [rules["name"] for rules in answer["rules"]]
    refused = "api.call('AccountService/GetAccount').catch((it) => [it instanceof api.Refusal, it.code])"
    assert await page.evaluate(refused) == [True, "UNAUTHENTICATED"]


async def test_a_spectator_is_told_of_a_lost_connection_and_then_misses_no_event(site, page):
    match_id, first, second = await battle(await Wire.new(site.address), await Wire.new(site.address))
    sockets, reachable = [], asyncio.Event()

    async def relay(socket):
        if reachable.is_set():
            sockets.append((socket, socket.connect_to_server()))
        else:
            await socket.close()

    reachable.set()
    await page.route_web_socket("**/v1/play?*", relay)
    await load(page, site)
    await follow(page, match_id)

    reachable.clear()
    for end in sockets.pop():
        await end.close()
    await expect(page.locator("#notice")).to_contain_text("connection to the server is lost")
    await first.Fire(match_id=match_id, at=EMPTY_WATER[0])
    reachable.set()
    await expect(page.locator("#notice")).to_be_empty()
    await second.Fire(match_id=match_id, at=EMPTY_WATER[1])

    await page.wait_for_function("() => seen.length >= 7")
    seen = await page.evaluate("seen")
    assert [event["number"] for event in seen] == [1, 2, 3, 4, 5, 6, 7]
    assert [event["shot"]["at"] for event in seen[5:]] == list(EMPTY_WATER[:2])
    for player in (first, second):
        await player.channel.close()
