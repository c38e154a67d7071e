"""The Account page, in a browser."""

import secrets

import pytest
from playwright.async_api import expect

from salvo.cli.session.rpcs import rpcs
from salvo.sdk import Client, Code, Refusal
from salvo.server.local import LocalReplica
from support.browser import assert_accessible


def new_name():
    return f"ada-{secrets.token_hex(3)}"


async def press(page, name):
    async with page.expect_navigation():
        await page.get_by_role("button", name=name, exact=True).click()


async def submit(page, button, **fields):
    for label, text in fields.items():
        await page.get_by_label(label, exact=True).fill(text)
    await press(page, button)


async def sign_up(page, site):
    await page.goto(f"{site.web_url}/account")
    await submit(page, "Make my account", Name=(name := new_name()))
    await expect(page.locator("h1")).to_have_text(name)
    return name


async def test_a_bots_token_plays_until_it_is_revoked(page, site):
    name = await sign_up(page, site)
    await submit(page, "Make a bot's token", Label="<b>pi</b>")
    await expect(page.get_by_role("alert")).to_contain_text("'<b>pi</b>' cannot be a label")
    await submit(page, "Make a bot's token", Label="my pi")
    token = await page.inner_text("#secret")
    await assert_accessible(page)
    await page.reload()
    await expect(page.locator(".tokens li")).to_have_count(2)
    async with Client(site.address, token) as bot:
        account = await bot.get_account()
        assert (account.name, {*account.scopes}) == (name, {"read", "play"})
        await bot.create_player(f"{name}-bot")
        await press(page, "Revoke my pi")
        await expect(page.get_by_role("link", name=f"{name}-bot")).to_be_visible()
        assert token not in await page.content()
        with pytest.raises(Refusal) as refused:
            await bot.get_account()
        assert refused.value.code is Code.UNAUTHENTICATED


async def test_a_link_signs_in_another_browser_once_its_reader_agrees(page, new_page, site):
    name = await sign_up(page, site)
    await expect(page.get_by_text("the only key")).to_be_visible()
    await press(page, "Make a sign-in link")
    await expect(page.get_by_text("the only key")).to_have_count(0)
    link = await page.inner_text("#secret")

    phone = await new_page(viewport={"width": 375, "height": 700})
    await phone.goto(link)
    await expect(phone).to_have_url(f"{site.web_url}/account")
    assert not await phone.context.cookies()
    await assert_accessible(phone)
    await press(phone, "Sign in with this link")
    await expect(phone.locator("h1")).to_have_text(name)
    assert await phone.evaluate("document.documentElement.scrollWidth") == 375
    assert await phone.evaluate("document.cookie") == ""

    await press(page, "Revoke sign-in link")
    await phone.reload()
    await expect(phone.locator("h1")).to_have_text("Sign in")


async def test_a_token_signs_in_and_out_without_scripts(new_page, site):
    async with Client(site.address) as client:
        await client.create_account(name := new_name())
        token = (await rpcs(client).create_token(scopes=["SCOPE_PLAY"])).token
    page = await new_page(java_script_enabled=False)
    await page.goto(f"{site.web_url}/account")
    for wrong in ("salvo_nothing", "пароль", " "):
        await submit(page, "Sign in", Token=wrong)
        await expect(page.get_by_role("alert")).to_contain_text("token")
    await submit(page, "Sign in", Token=f" {token} ")
    await expect(page.locator("h1")).to_have_text(name)
    await expect(page.get_by_text("cannot manage tokens")).to_be_visible()
    await press(page, "Sign out")
    await expect(page.locator("h1")).to_have_text("Sign in")
    assert not await page.context.cookies()


async def test_an_invitation_admits_to_a_site_for_members(page):
    operator = secrets.token_hex(32)
    flags = "--registration", "invitation", "--operator-token", operator, "--web-readers", "members"
    with LocalReplica("--web", "127.0.0.1:0", *flags) as site:
        async with Client(site.address, operator) as client:
            code = (await rpcs(client).create_invitation()).code
        await page.goto(f"{site.web_url}/account#invitation={code}")
        await submit(page, "Make my account", Name="ada lovelace")
        await expect(page.get_by_role("alert")).to_contain_text("cannot be a name")
        await submit(page, "Make my account", Name="ada")
        await expect(page.locator("h1")).to_have_text("ada")
        await press(page, "Sign out")
        await submit(page, "Make my account", Name="bob", Invitation=code)
        await expect(page.get_by_role("alert")).to_contain_text("invitation")
