"""static/refresh.js, on a page whose content the test changes."""

from playwright.async_api import expect


async def show(page, site, content):
    """Opens a page that serves `content["html"]` in its refreshed part, with a clock that can be wound on."""

    async def serve(route):
        script = '<script type="module" src="/static/refresh.js"></script>'
        body = f'{script}<div id="notice"></div><div id="part" data-refresh>{content["html"]}</div>'
        await route.fulfill(body=body, content_type="text/html")

    await page.clock.install()
    await page.route("**/changing", serve)
    await page.goto(f"{site.web_url}/changing")


async def test_the_focus_stays_on_a_link_whose_row_has_moved(site, page):
    content = {"html": '<a href="/ada">ada</a> <a href="/bob">bob</a>'}
    await show(page, site, content)
    await page.get_by_text("bob").focus()
    content["html"] = '<a href="/bob">bob</a> <a href="/ada">ada</a>'
    await page.clock.fast_forward(3000)
    await expect(page.locator("#part")).to_have_text("bob ada")
    await expect(page.get_by_text("bob")).to_be_focused()
