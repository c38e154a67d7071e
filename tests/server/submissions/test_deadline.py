import time

import aiohttp
import pytest
import redis

from salvo.server.classes.deadline import DeadlineSetting
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.clock import ServiceClock
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.acts import Acts
from salvo.server.store.submissions import places
from salvo.server.store.submissions.bots import AccountLimits, Bots
from salvo.server.store.submissions.chunks import Chunks
from salvo.server.store.submissions.deadline import HandInDeadline
from salvo.server.store.submissions.records import StoredBot, StoredVersion
from support.access import call
from support.hand_ins import end_trial, submit
from support.league import connected
from support.wire import Wire, refused


@pytest.fixture
async def teacher(hosting):
    teacher = await Wire.new(hosting.address, scopes=["SCOPE_ADMIN"])
    yield teacher
    await deadline(teacher, None)


async def deadline(teacher, closes_ms, account=""):
    return (await call(teacher, "SetDeadline", closes_ms=closes_ms, account=account, reason="Term")).closes_ms


def in_hours(hours):
    return int(time.time() + hours * 3600) * 1000


async def bot_of(wire):
    return (await call(wire, "GetBot", name=f"{wire.name}-bot")).bot


async def test_at_the_deadline_a_bot_stays_as_it_is_unless_an_admin_changes_it(teacher, ada, host):
    await deadline(teacher, in_hours(1))
    await end_trial(host, first := await submit(ada))
    await end_trial(host, second := await submit(ada, b"# two"))
    await deadline(teacher, 0)
    before = await bot_of(ada)
    with refused(Code.WRONG_PHASE) as seen:
        await submit(ada, b"# three")
    assert "Hand-ins closed at" in seen[0].message
    with refused(Code.WRONG_PHASE):
        await submit(ada, name=f"{ada.name}-other")
    with refused(Code.WRONG_PHASE):
        await call(ada, "UseVersion", name=before.name, version=first.version)
    with refused(Code.WRONG_PHASE):
        await call(ada, "StopBot", name=before.name)
    assert await bot_of(ada) == before and before.version == second.version
    await call(teacher, "UseVersion", name=before.name, version=first.version)
    assert (await bot_of(ada)).version == first.version


async def test_a_hand_in_that_was_in_time_plays_though_its_trial_ends_later(teacher, ada, host):
    made = await submit(ada)
    await deadline(teacher, 0)
    await end_trial(host, made)
    assert (await bot_of(ada)).version == made.version


async def test_the_store_itself_keeps_out_a_bundle_that_was_being_cleaned_at_the_deadline(
    hosting, teacher, ada
):
    blank = StoredBot(f"{ada.name}-bot", ada.name)
    late = blank._replace(versions=(StoredVersion("1", "on_trial", "bot.py", (), ("classic",), 3, 1),))
    async with connected(hosting.store_url) as store:
        bots, stage_id = Bots(store), await Chunks(store).stage(b"zip")
        await deadline(teacher, 0)
        with pytest.raises(Refusal, match="Hand-ins closed at"):
            await bots.hand_in(blank, lambda _: late, stage_id, AccountLimits(9, 9, 9), ada.name)
        assert await bots.get(blank.name) is None
        await deadline(teacher, in_hours(1), ada.name)
        await bots.hand_in(blank, lambda _: late, stage_id, AccountLimits(9, 9, 9), ada.name)
        assert (await bots.get(blank.name)).find("1")


async def test_an_extension_is_for_one_account_and_can_be_lifted(hosting, teacher, ada):
    closed, later = await deadline(teacher, 0), in_hours(1)
    assert await deadline(teacher, later, ada.name.upper()) == later
    await submit(ada)
    assert (await call(ada, "ListBots")).closes_ms == later
    with refused(Code.WRONG_PHASE):
        await submit(await Wire.new(hosting.address))
    assert await deadline(teacher, None, ada.name) == closed
    with refused(Code.WRONG_PHASE):
        await submit(ada, b"# two")
    acts = [it for it in (await call(teacher, "ListActs")).acts if it.by == teacher.name][:3]
    assert [(it.act, it.subject) for it in acts] == [*[("extension", ada.name)] * 2, ("deadline", "hand-ins")]
    await deadline(teacher, None)
    await submit(ada, b"# two")


async def test_a_student_sees_the_deadline_where_they_hand_in(hosting, teacher, ada):
    await submit(ada)
    await deadline(teacher, 4_102_444_800_000)
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {ada.token}"}) as session:
        for path in "/account", f"/account/bots/{ada.name}-bot":
            async with session.get(hosting.web_url + path) as page:
                assert "1 Jan 2100, 00:00 UTC" in await page.text()


async def test_a_deadline_waits_until_every_replica_is_known_to_be_upgraded(hosting):
    async with connected(hosting.store_url) as store:
        stored, clock = HandInDeadline(store), ServiceClock(store)
        clock.all_upgraded = False
        with pytest.raises(Refusal, match="every replica is upgraded"):
            await DeadlineSetting(stored, Directory(store), Acts(store), clock).set("teacher", "", 0, "Term")
        assert await stored.closes_ms() == 0


async def test_an_extension_needs_a_deadline_an_account_and_a_later_time(teacher, ada):
    with refused(Code.WRONG_PHASE):
        await deadline(teacher, in_hours(1), ada.name)
    await deadline(teacher, in_hours(2))
    with refused(Code.BAD_REQUEST):
        await deadline(teacher, in_hours(1), ada.name)
    with refused(Code.NOT_FOUND):
        await deadline(teacher, in_hours(3), "nobody")
    with refused(Code.BAD_REQUEST):
        await deadline(teacher, 2**62)
    with refused(Code.FORBIDDEN):
        await deadline(ada, in_hours(3), ada.name)


async def test_an_extension_of_a_newer_format_is_refused_and_left_alone(hosting, teacher, ada):
    await deadline(teacher, 0)
    with redis.Redis.from_url(hosting.store_url) as store:
        store.hset(places.extension(ada.name), "format", 2)
    with refused(Code.NEWER_FORMAT):
        await submit(ada)
    with refused(Code.NEWER_FORMAT):
        await deadline(teacher, None, ada.name)
