"""Lists of matches, and the counts of an account's seats, written as a filing writes them."""

import secrets

import pytest

from salvo.server.store import keys
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.matches.inboxes import Inboxes, Listing
from support.stores import client_of

DAY = 86_400_000


@pytest.fixture
async def store(connect, store_url):
    store = await connect(store_url)
    await store.up.wait()
    return store


@pytest.fixture
def raw(store_url):
    with client_of(store_url) as client:
        yield client


@pytest.fixture
def ada():
    name = f"ada{secrets.token_hex(4)}"
    return StoredPlayer(name, name, False)


@pytest.fixture
def end(store, raw, ada):
    async def end(time_ms, keep_ms, *, expired=False):
        match_id = secrets.token_hex(7)
        if not expired:
            raw.set(keys.log(match_id), "a log", ex=60)
        await Inboxes(store, keep_ms).list_match(ada, Listing(match_id, time_ms, True, time_ms))
        return match_id

    return end


async def test_a_shorter_keep_leaves_older_matches_listed_and_still_clears_expired_ones(store, raw, ada, end):
    key = keys.inbox(ada.account, ada.name, "ended")
    older = [await end(DAY + number, 180 * DAY) for number in range(20)]
    for number in range(200):
        await end(2 * DAY + 6000 * number, 5000, expired=True)
    assert raw.pttl(key) > 179 * DAY
    assert raw.zcard(key) < 60
    ids, _ = await Inboxes(store, 5000).page(ada, ended=True, size=100, after="")
    assert ids[-20:] == older[::-1]


@pytest.mark.parametrize("garbage", [b"", b"\xff\xfe", b"junk", b"000005265c01", b"000005265c01!!"])
async def test_garbage_in_a_list_fails_no_page(store, raw, ada, end, garbage):
    matches = [await end(DAY + number, DAY) for number in range(3)]
    raw.zadd(keys.inbox(ada.account, ada.name, "ended"), {garbage: 0})
    found, after = [], None
    while after != "":
        ids, after = await Inboxes(store, DAY).page(ada, ended=True, size=1, after=after or "")
        found += ids
    assert found == matches[::-1]


async def test_a_late_filing_of_a_challenge_does_not_open_it_again(store, ada):
    inboxes, counts = Inboxes(store, DAY), []
    for standing in ("asking", "asking", "playing", "asking", "over"):
        await inboxes.assign(ada, "a" * 14, standing)
        counts.append(await inboxes.seats_taken(ada.account, besides=""))
    assert counts == [(1, 1), (1, 1), (1, 0), (1, 0), (0, 0)]
