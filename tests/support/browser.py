"""Real Chromium on a real site. A test fails if a page of its own reports an error.

The browser lives on the session's event loop. So do the tests that use it, and an async fixture that they use
must too: `@pytest_asyncio.fixture(loop_scope="session")`.
"""

import shutil
from pathlib import Path

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright

from salvo.server.local import LocalReplica

NODE_MODULES = Path(__file__).parents[2] / "node_modules"
# Without these, Chromium calls its maker's servers. Playwright adds the other flags of that kind.
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    program = shutil.which("chromium-headless-shell")
    assert program, "Chromium's headless shell is not on PATH. `make test` installs it."
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=program, args=_FLAGS)
        yield chromium
        await chromium.close()


@pytest.fixture(scope="session")
def site():
    with LocalReplica("--web", "127.0.0.1:0") as replica:
        yield replica


@pytest.fixture
def console_errors():
    """What the test's pages have reported. A test that causes an error on purpose takes it out."""
    return []


@pytest_asyncio.fixture(loop_scope="session")
async def new_page(browser, console_errors):
    """Opens a page as a new visitor, with Playwright's options for a context, such as `viewport`."""
    contexts = []

    def note(message):
        # Chromium also logs each refused call and each error page, which are answers and not faults.
        refused = message.text.startswith("Failed to load resource: the server responded with a status of 4")
        if message.type == "error" and not (refused and "/static/" not in message.location["url"]):
            console_errors.append(f"{message.text} ({message.location['url']})")

    async def opened(**options):
        contexts.append(context := await browser.new_context(**options))
        context.set_default_timeout(20_000)
        context.on("console", note)
        context.on("weberror", lambda failure: console_errors.append(failure.error.stack))
        return await context.new_page()

    yield opened
    reported = list(console_errors)
    for context in contexts:
        await context.close()
    assert not reported


@pytest_asyncio.fixture(loop_scope="session")
async def page(new_page):
    return await new_page()


async def assert_accessible(page):
    """axe-core finds nothing serious or critical on the page as it is now."""
    if not await page.evaluate("'axe' in window"):
        await page.evaluate((NODE_MODULES / "axe-core/axe.min.js").read_text())
    # The preload fetches style sheets in a way that the site's policy forbids.
    violations = await page.evaluate(
        "axe.run({preload: false, resultTypes: ['violations']}).then((found) => found.violations)"
    )
    findings = [
        f"{violation['id']}: {node['html']}\n{node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not findings, "\n".join(findings)
