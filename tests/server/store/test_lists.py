"""Lists of matches, and the counts of an account's seats, written as a filing writes them."""

import math
import secrets

import pytest

from salvo.server.engine.refusal import Refusal
from salvo.server.store import keys
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.matches import steps
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.matches.steps import Listing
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
        await inboxes.file([steps.assign(ada, "a" * 14, standing)])
        counts.append(tuple(await inboxes.seats_taken(ada, besides="")))
    assert counts == [(1, 1), (1, 1), (1, 0), (1, 0), (0, 0)]


@pytest.fixture
def unfiled(raw):
    """The id of a match that is in the outbox, and a way to ask whether it still is."""
    match_id = secrets.token_hex(7)
    outbox, member = keys.OUTBOX[keys.partition_of_match(match_id)], f"{match_id}:2"
    raw.zadd(outbox, {member: math.inf})
    yield match_id, lambda: raw.zscore(outbox, member) is not None
    raw.zrem(outbox, member)


async def test_a_filing_of_a_live_match_stays_in_the_outbox_if_the_match_may_have_ended(
    store, raw, ada, unfiled
):
    match_id, is_unfiled = unfiled
    deadlines = keys.DEADLINES[keys.partition_of_match(match_id)]
    filing = [steps.assign(ada, match_id, "playing")], steps.strike_if_live(match_id, 2)
    assert await Inboxes(store, DAY).file(*filing) and is_unfiled()
    raw.zadd(deadlines, {match_id: math.inf})
    assert not await Inboxes(store, DAY).file(*filing) and not is_unfiled()
    raw.zrem(deadlines, match_id)


async def test_a_damaged_list_stops_only_its_own_step_and_the_last(store, raw, ada, unfiled):
    (match_id, is_unfiled), inboxes = unfiled, Inboxes(store, DAY)
    raw.set(keys.inbox(ada.account, ada.name, "live"), "text", ex=60)
    first = steps.list_in([ada], Listing(match_id, DAY, False, None), DAY)
    with pytest.raises(Refusal, match="damaged"):
        await inboxes.file([*first, steps.assign(ada, match_id, "playing")], steps.strike(match_id, 2))
    assert await inboxes.seats_taken(ada, besides="") == [1, 0]
    assert is_unfiled()
