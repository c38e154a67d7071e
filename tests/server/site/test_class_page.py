"""The organiser's page, in a browser."""

import csv
import secrets
from pathlib import Path

import pytest
from playwright.async_api import expect

from salvo.server.local import LocalReplica
from support.access import OPERATOR_TOKEN, call
from support.browser import assert_accessible
from support.hand_ins import submit
from support.judging_host import judging_host
from support.wire import Wire

NAMES = ["Zoë Ångström", "王芳", "<img src=x>", "=Omar Haddad"]


@pytest.fixture
def school():
    flags = "--web", "127.0.0.1:0", "--no-house", "--hosting", "--operator-token", OPERATOR_TOKEN
    with LocalReplica(*flags) as replica:
        yield replica


async def sign_in(page, school, token):
    await page.request.post(f"{school.web_url}/account/sign-in", form={"token": token})


async def test_only_an_organiser_sees_the_class_and_downloads_its_grades(page, new_page, school):
    admin = Wire(school.address, token=OPERATOR_TOKEN)
    await sign_in(page, school, admin.token)
    await page.goto(f"{school.web_url}/account")
    await page.get_by_role("link", name="Class", exact=True).click()
    await expect(page.get_by_text("No one is on the roster yet")).to_be_visible()

    listed = [{"name": name, "email": f"s{n}@example.edu", "id": f"00{n}"} for n, name in enumerate(NAMES)]
    made = (await call(admin, "ImportRoster", rows=listed, request_id=secrets.token_hex(16))).rows
    student = await new_page()
    addresses = [f"{school.web_url}/class", f"{school.web_url}/class/grades.csv"]
    assert [(await student.request.get(address)).status for address in addresses] == [401, 401]
    await sign_in(student, school, made[2].token)
    assert [(await student.request.get(address)).status for address in addresses] == [403, 403]

    states = page.locator("#people .badge")
    with judging_host(school.address) as host:
        host.faults = ["It crashed."]
        await submit(Wire(school.address, made[1].account, made[1].token))
        await expect(states.nth(1)).to_have_text("Failing")
        host.faults = []
        await submit(Wire(school.address, made[0].account, made[0].token))
        await expect(states).to_have_text(["Handed in", "Failing", "Nothing handed in", "Not signed in"])
    await expect(page.locator("#people tbody th")).to_contain_text(NAMES)
    await assert_accessible(page)
    await page.set_viewport_size({"width": 375, "height": 800})
    assert await page.evaluate("document.documentElement.scrollWidth") == 375
    await page.get_by_role("link", name="1 Failing").click()
    await expect(page.locator("#people tbody th")).to_have_text(["王芳 s1@example.edu"])

    async with page.expect_download() as started:
        await page.get_by_role("link", name="classic ladder").click()
    download = await started.value
    assert download.suggested_filename == "grades-classic.csv"
    sheet = Path(await download.path()).read_text()
    assert sheet.startswith("\ufeffaccount,")
    assert [(row["name"], row["id"]) for row in csv.DictReader(sheet.splitlines())] == [
        ("Zoë Ångström", "'000"),
        ("王芳", "'001"),
        ("<img src=x>", "'002"),
        ("'=Omar Haddad", "'003"),
    ]
    assert (await page.request.get(f"{addresses[1]}?tournament=none")).status == 404
