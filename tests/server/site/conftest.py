import pytest
from playwright.async_api import expect

from support.browser import browser, console_errors, new_page, page, site  # noqa: F401

expect.set_options(timeout=20_000)


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker(pytest.mark.asyncio(loop_scope="session"), append=False)
