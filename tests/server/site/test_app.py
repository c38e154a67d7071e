"""What holds for every page: failures, who may read, the path prefix, the policy and static files."""

import re
from pathlib import Path

import aiohttp
import pytest

from salvo.server.local import LocalReplica
from salvo.server.site import rendering
from support.browser import assert_accessible
from support.wire import Wire, battle

PUBLIC_URL = "https://games.example/salvo"


@pytest.fixture(scope="module")
def club():
    """A site for members, under a path."""
    flags = ["--web-readers", "members", "--web-url", PUBLIC_URL, "--no-house"]
    with LocalReplica("--web", "127.0.0.1:0", *flags) as replica:
        yield replica


async def fetch(replica, path, method="GET", token="", headers=None):
    headers = (headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
    async with aiohttp.request(method, f"http://{replica.web_address}{path}", headers=headers) as response:
        return response, await response.text()


async def test_a_wrong_address_gets_a_page_that_leads_back(site, page):
    response = await page.goto(f"{site.web_url}/no/such/page")
    assert response.status == 404
    assert await page.get_by_role("heading").inner_text() == "Nothing at this address"
    assert await page.get_by_role("link", name="Go to the front page").get_attribute("href") == "/"
    await assert_accessible(page)


async def test_a_refusal_is_a_page_with_its_cause_as_text(site):
    response, text = await fetch(site, "/tv?rules=<b>x")
    assert (response.status, response.content_type) == (404, "text/html")
    assert "&lt;b&gt;x" in text and "<b>" not in text and "The ladders are" in text


async def test_a_refused_form_gets_a_page_and_a_refused_script_an_error(club):
    response, text = await fetch(club, "/play/guest", "POST", headers={"Accept": "text/html"})
    assert (response.status, response.content_type) == (401, "text/html")
    response, text = await fetch(club, "/play/guest", "POST")
    assert response.status == 401 and "ERROR_CODE_UNAUTHENTICATED" in text


async def test_a_reader_over_the_limit_is_told_when_to_return_and_a_member_reads_on():
    with LocalReplica("--web", "127.0.0.1:0", "--anonymous-commands", "1", "--no-house") as replica:
        response, text = await fetch(replica, "/tv")
        assert response.status == 429 and int(response.headers["Retry-After"]) > 0
        assert "Try again" in text
        ada = await Wire.new(replica.address)
        assert (await fetch(replica, "/tv", token=ada.token))[0].status == 200


@pytest.mark.parametrize("path", ["/", "/tv", "/play", "/ladders/classic/standings.csv", "/accounts"])
async def test_a_members_site_sends_a_stranger_to_sign_in_even_after_a_members_visit(club, path):
    ada = await Wire.new(club.address)
    assert (await fetch(club, path, token=ada.token))[0].status in (200, 404)
    response, text = await fetch(club, path)
    assert response.status == 401
    assert '<a class="button" href="/salvo/account">Sign in</a>' in text
    assert (await fetch(club, path, token="salvo_unknown"))[0].status == 401


async def test_a_stranger_can_load_the_page_that_signs_members_in(club):
    for path in ("/account", "/static/site.css"):
        assert (await fetch(club, path))[0].status == 200


async def test_a_players_private_match_is_not_shared_with_the_next_reader(site):
    ada, bob = await Wire.new(site.address), await Wire.new(site.address)
    match_id, *_ = await battle(ada, bob, private=True)
    assert (await fetch(site, f"/matches/{match_id}", token=ada.token))[0].status == 200
    assert (await fetch(site, f"/matches/{match_id}"))[0].status == 404
    assert (await fetch(site, f"/players/{ada.name}", token=ada.token))[0].status == 200
    assert match_id not in (await fetch(site, f"/players/{ada.name}"))[1]


async def test_a_cookie_that_no_longer_works_is_dropped_and_its_reader_goes_on(site):
    response, _ = await fetch(site, "/play/guest", "POST")
    ((name, cookie),) = response.cookies.items()
    assert cookie["httponly"] and cookie["samesite"] == "Lax"
    assert "guest-" in (await fetch(site, "/nowhere", headers={"Cookie": f"{name}={cookie.value}"}))[1]
    response, _ = await fetch(site, "/play", headers={"Cookie": f"{name}=salvo_revoked"})
    assert response.status == 200 and response.cookies[name]["max-age"] == "0"


@pytest.mark.parametrize("kept", ["", "/salvo"], ids=["stripped by the proxy", "passed on"])
async def test_every_link_starts_with_the_public_path(club, kept):
    ada = await Wire.new(club.address)
    for path in ("/", "/tv", "/play", "/account", "/ladders/classic", f"/players/{ada.name}", "/tournaments"):
        response, text = await fetch(club, kept + path, token=ada.token)
        links = re.findall(r'(?:href|src|action)="(/[^"]*)"', text)
        assert response.status == 200 and 'data-root="/salvo"' in text
        assert links and [link for link in links if not link.startswith("/salvo/")] == []


async def test_a_page_runs_no_script_but_the_sites_own(site, page, console_errors):
    await page.goto(f"{site.web_url}/nowhere")
    async with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        await page.evaluate(
            "document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))"
        )
    assert not await page.evaluate("'ran' in window")
    console_errors.clear()


async def test_only_an_embedded_board_may_be_framed(site):
    match_id, *_ = await battle(await Wire.new(site.address), await Wire.new(site.address))
    board = f"/matches/{match_id}"
    for path, framers in {f"{board}?embed=1": "*", board: "'none'", "/account?embed=1": "'none'"}.items():
        response, _ = await fetch(site, path)
        assert response.headers["Content-Security-Policy"].endswith(f"frame-ancestors {framers}")


@pytest.mark.parametrize("encoding", ["gzip", "identity"])
async def test_a_static_file_is_sent_whole_and_only_once(site, encoding):
    headers = {"Accept-Encoding": encoding}
    response, text = await fetch(site, "/static/tv.js", headers=headers)
    assert text == (Path(rendering.__file__).parent / "static/tv.js").read_text()
    assert response.headers.get("Content-Encoding", "identity") == encoding
    headers["If-None-Match"] = response.headers["ETag"]
    assert (await fetch(site, "/static/tv.js", headers=headers))[0].status == 304
    assert (await fetch(site, "/static/site.css", headers=headers))[0].status == 200


@pytest.mark.parametrize("name", ["missing.js", "..%2Fapp.py", "..%2Ftemplates%2Fbase.html"])
async def test_nothing_else_is_a_static_file(site, name):
    assert (await fetch(site, f"/static/{name}"))[0].status == 404
