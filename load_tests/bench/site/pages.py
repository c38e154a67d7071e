"""How long each page takes to arrive, and how much a browser with an empty cache loads for it."""

import asyncio
import re
import statistics
import time
from random import Random
from typing import NamedTuple
from urllib.parse import urljoin

import aiohttp

from salvo.load.bench.site.history import REGULARS, History

TOURNAMENT = "bench"
_CACHE_SECONDS = 1.2  # Longer than the site keeps an answer.
_IN_HTML = re.compile(r'<(?:link|script|img)\b[^>]*?\b(?:href|src)="([^"#]+)"')
_IMPORTED = re.compile(r'(?:\bfrom|\bimport)\s*\(?"(\.[^"]+)"')


class PageCost(NamedTuple):
    median_ms: float
    slowest_ms: float
    kb: float


def addresses(history: History, turn: int) -> dict[str, str]:
    """An address for each kind of page. They differ from turn to turn where they can."""
    rng = Random(turn)
    return {
        "front": "/",
        "ladder": "/ladders/classic",
        "ladder, later page": f"/ladders/classic?page={rng.randint(1, max(1, len(history.players) // 100))}",
        "ladder, search": f"/ladders/classic?q={rng.choice(history.players)[:6]}",
        "player": f"/players/{rng.choice(history.players)}",
        "player, busy": f"/players/{history.players[turn % REGULARS]}",
        "match": f"/matches/{rng.choice(history.matches)}",
        "tournament": f"/tournaments/{TOURNAMENT}",
        "tv": "/tv",
        "play": "/play",
        "account": "/account",
    }


async def measure_pages(site: str, history: History, views: int) -> dict[str, PageCost]:
    times: dict[str, list[float]] = {page: [] for page in addresses(history, 0)}
    weights = {}
    async with aiohttp.ClientSession() as session:
        for page, address in addresses(history, views).items():
            weights[page] = await _weight(session, site + address)
        for turn in range(views):
            await asyncio.sleep(_CACHE_SECONDS)
            for page, address in addresses(history, turn).items():
                times[page].append((await _get(session, site + address))[1])
    return {
        page: PageCost(statistics.median(taken), max(taken), weights[page] / 1000)
        for page, taken in times.items()
    }


async def _get(session: aiohttp.ClientSession, url: str) -> tuple[bytes, float]:
    """The body, and the milliseconds that it took. It waits out the rate limit, which is not counted."""
    for _ in range(30):
        began = time.perf_counter()
        async with session.get(url) as response:
            body = await response.read()
        if response.status == 200:
            return body, (time.perf_counter() - began) * 1000
        if response.status != 429:
            break
        await asyncio.sleep(1)
    raise RuntimeError(f"{url} answered {response.status}.")


async def _weight(session: aiohttp.ClientSession, page: str) -> int:
    """The uncompressed bytes of a page, its styles, images and scripts, and all that the scripts import."""
    found, total = [page], 0
    for url in found:
        body, _ = await _get(session, url)
        total += len(body)
        for link in (_IN_HTML if url == page else _IMPORTED).findall(body.decode(errors="replace")):
            if (target := urljoin(url, link)).startswith(urljoin(page, "/static/")) and target not in found:
                found.append(target)
    return total
