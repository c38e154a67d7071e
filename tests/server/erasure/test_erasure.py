"""After an erasure the whole store is searched, and the others' results must be as they were."""

import asyncio
import json
import secrets
from contextlib import suppress
from types import SimpleNamespace

import pytest

from salvo.server.local import LocalReplica
from salvo.server.matches import packing
from salvo.server.store import keys
from salvo.server.store.competitions.rulings import RULINGS, Ruling
from salvo.server.store.erasure.plans import Plan
from support.access import call
from support.command import salvo
from support.cup import ROUND_ROBIN, Cup
from support.hand_ins import HOST_ID, end_trial, submit, upload
from support.ladder import Entrant, beat, meet, rated_game
from support.stores import client_of
from support.waiting import until
from support.wire import refused

PATIENT = {"placement_ms": 600_000, "shot_ms": 600_000}


@pytest.fixture(scope="module")
def service(new_store):
    with (
        new_store() as url,
        client_of(url) as raw,
        LocalReplica("--hosting", redis=url, house=False) as one,
        LocalReplica("--hosting", redis=url, house=False) as other,
    ):
        yield SimpleNamespace(raw=raw, one=one.address, other=other.address)


@pytest.fixture
async def admin(service):
    admin = await Entrant.new(service.one, scopes=["SCOPE_ADMIN"])
    await admin.UpdateLadder(time_control=PATIENT, reason="a test")
    await admin.OpenSeason(name=secrets.token_hex(8), reason="a test")
    return admin


def holding(raw, *words):
    """The keys that hold one of the words, in any case, in their names or in what they store."""
    read = {
        b"string": lambda key: [raw.get(key) or b""],
        b"list": lambda key: raw.lrange(key, 0, -1),
        b"set": raw.smembers,
        b"zset": lambda key: raw.zrange(key, 0, -1),
        b"hash": lambda key: [part for item in raw.hgetall(key).items() for part in item],
        b"none": lambda key: [],
    }
    forms = [form.encode().lower() for word in words for form in (word, json.dumps(word)[1:-1])]
    found = set()
    for key in raw.scan_iter():
        parts = [key, *read[raw.type(key)](key)]
        if b":archive:" in key:
            with suppress(Exception):
                parts += packing.unpack(key.decode()[-keys.ID_LENGTH :], parts[1])
        if any(form in part.lower() for part in parts for form in forms):
            found.add(keys.split(key)[1])
    return found


async def finished(admin, rpc, **fields):
    """The new name. As the command line does, this takes a name that has gone for the end."""
    answer = await call(admin, rpc, **{"reason": "a test", **fields})
    while not answer.finished:
        try:
            answer = await call(admin, rpc, **{"reason": "a test", **fields})
        except Exception as error:
            assert "that is complete" in str(error)
            break
    return answer.name


async def student(service, admin, **person):
    [row] = (await call(admin, "ImportRoster", rows=[person])).rows
    account = Entrant(service.other, row.account, row.token)
    await account.GetAccount()
    bot = Entrant(service.other, f"{row.account}-Rated", row.token)
    await account.CreatePlayer(name=bot.name, version=f"{row.name.split()[-1]}_v1")
    return account, bot


async def hosted(service, owner, printed):
    host, made = await Entrant.new(service.one, scopes=["SCOPE_HOST"]), await submit(owner)
    await end_trial(host, made)
    log = {"match_id": "0" * keys.ID_LENGTH, "version": made.version, "text": printed}
    await call(host, "ReportLog", host_id=HOST_ID, name=made.bot.name, log=log)
    return made.bot.name


async def ratings(reader, games):
    async def counted():
        rows = await reader.standings()
        return sum(row.games for row in rows) == 2 * games and rows

    return {row.name: (row.rating, row.low, row.high, row.games, row.wins) for row in await until(counted)}


async def test_nothing_of_an_erased_person_is_left_and_the_others_lose_nothing(service, admin):
    raw, person = service.raw, {"name": "Zoë Quillfeather", "email": "zq@example.edu", "id": "00771234"}
    zoe, bot = await student(service, admin, **person)
    bob, eve = [await Entrant.new(service.other) for _ in range(2)]
    played, expired, damaged = await rated_game(bob, bot), await beat(bot, eve), await beat(bot, bob)
    await beat(eve, bob)
    before = await ratings(bob, 4)
    await until(lambda: all(raw.pttl(keys.log(each)) > 0 for each in (played, expired, damaged)))
    raw.delete(keys.log(expired))
    raw.copy(keys.log(damaged), keys.damaged(keys.log(damaged)))
    raw.copy(keys.archived(damaged), keys.damaged(keys.archived(damaged)))
    raw.set(keys.damaged(keys.OUTBOX[1]), "about no one")
    cup = await Cup.open(service.one, ROUND_ROBIN, [bot, bob])
    attending = bob.play()
    await attending.ask(attend={"client_id": "attending"})
    await cup.Start()
    later = await Cup.open(service.one, ROUND_ROBIN, [zoe, eve])
    live = await meet(bot, eve)
    await zoe.Cancel(match_id=(await zoe.Challenge(opponent=bob.name)).match.id)
    await bob.Challenge(opponent=zoe.name)
    await zoe.join("a-request-that-waits")
    await hosted(service, zoe, "a private thought")
    await hosted(service, bob, f"lost to {bot.name}.")
    await upload(zoe, b"half an upload")
    await admin.SetEligibility(account=zoe.name, eligibility="ELIGIBILITY_BENCHED", reason="a test")
    raw.hset(RULINGS, bot.name.lower(), json.dumps(Ruling(False, "Lost", 1, "Quillfeather_v1")._asdict()))
    for account, closes_ms in (("", 2**43), (zoe.name, 2**44)):
        await call(admin, "SetDeadline", account=account, closes_ms=closes_ms, reason="a test")
    await call(admin, "CreateInvitation", label=f"friend of {zoe.name}")
    for name in (zoe.name, admin.name):
        await admin.SetEligibility(
            player=name, eligibility="ELIGIBILITY_BENCHED", reason="Zoë Quillfeather copied"
        )
    shots = [(await bob.events(each))[2:] for each in (played, expired)]
    traces = "quillfeather", zoe.name, *person.values(), "a private thought", "half an upload"
    assert {"roster", "acts", f"archive:{expired}", f"tournament:{cup.name}"} <= holding(raw, *traces)

    await finished(admin, "EraseAccount", account=zoe.name.upper(), reason="zq@example.edu asked")

    assert holding(raw, *traces) == set()
    with refused("UNAUTHENTICATED"):
        await zoe.GetAccount()
    after = await ratings(bob, 4)
    [new] = set(after) - set(before)
    assert after == {new if name == bot.name else name: rating for name, rating in before.items()}
    for match_id, events in zip((played, expired), shots, strict=True):
        seen = await bob.events(match_id)
        assert new in seen[1].accepted.players and seen[2:] == events
    assert not (await eve.events(live))[-1].ended.HasField("winner")
    assert [entrant.name for entrant in await later.table()] == [eve.name]
    assert (await cup.over()).winner == bob.name
    assert raw.pttl(keys.log(played)) > 0 and raw.exists(keys.damaged(keys.OUTBOX[1]))
    record = salvo("replay", played, "--json", "--server", service.other, "--token", bob.token).stdout
    assert new in record
    salvo("verify", "-", input=record)
    with refused("NOT_FOUND"):
        await call(admin, "EraseAccount", account=zoe.name, reason="again")
    await Entrant.new(service.other, name=zoe.name)


async def test_an_erasure_that_breaks_off_is_finished_by_another_replica(service, admin):
    ada, bob = await Entrant.new(service.one, name="Crashtest"), await Entrant.new(service.one)
    await beat(ada, bob)
    before, obstacle = await ratings(bob, 1), keys.archived("z" * keys.ID_LENGTH)
    service.raw.set(obstacle, bytes([packing.FORMAT + 1]))
    with refused("NEWER_FORMAT"):  # The sweep meets it with only some of the keys changed.
        while True:
            await call(admin, "EraseAccount", account=ada.name, reason="a test")
    assert service.raw.delete(obstacle) and holding(service.raw, ada.name)
    with refused("NAME_TAKEN"):
        await Entrant.new(service.other, name=ada.name)
    new = await finished(admin.at(service.other), "EraseAccount", account=ada.name)
    assert holding(service.raw, ada.name) == set()
    assert await ratings(bob, 1) == {new: before[ada.name], bob.name: before[bob.name]}
    assert [act for act in await admin.acts(20) if act[2] == new and act[1] == "erase"] == [
        (admin.name, "erase", new, "a test")
    ]


async def test_a_renamed_account_keeps_all_but_its_name_even_if_that_is_a_word_of_the_store(service, admin):
    ada, bob = await Entrant.new(service.other, name="classic"), await Entrant.new(service.other)
    match_id, bot = await beat(ada, bob), await hosted(service, ada, "hello")
    before = await ratings(bob, 1)

    assert await finished(admin, "RenamePlayer", player="classic", new_name="Modern") == "Modern"

    ada.name = "Modern"
    assert {player.name for player in (await ada.GetAccount()).players} == {"Modern", bot}
    assert [each.name for each in (await call(ada, "ListBots")).bots] == [bot]
    [match] = (await bob.ListMatches(player="Modern", ended=True)).matches
    assert (match.id, match.terms.rules.name) == (match_id, "classic") and "Modern" in match.players
    assert (await ratings(bob, 1))["Modern"] == before["classic"]
    await beat(ada, bob)
    assert (await ratings(bob, 2))["Modern"][3:] == (2, 2)
    with refused("NAME_TAKEN"):
        await Entrant.new(service.one, name="Classic")


async def test_what_cannot_be_erased_or_renamed_is_refused(service, admin):
    ada, bob = await asyncio.gather(*(Entrant.new(service.one) for _ in range(2)))
    await ada.CreatePlayer(name=f"{ada.name}-2")
    for code, account in (("FORBIDDEN", "house"), ("FORBIDDEN", "operator"), ("NOT_FOUND", f"{ada.name}-2")):
        with refused(code):
            await call(admin, "EraseAccount", account=account, reason="a test")
    for code, name in (("NAME_TAKEN", bob.name.upper()), ("BAD_NAME", "house-1")):
        with refused(code):
            await call(admin, "RenamePlayer", player=ada.name, new_name=name, reason="a test")
    options = "--reason", "a test", "--server", service.one, "--token", admin.token
    assert "--yes" in salvo("admin", "erase", ada.name, *options, status=2).stderr
    await ada.GetAccount()


def test_in_free_text_only_whole_names_are_replaced():
    plan = Plan(erasing=True, subject="ada", account="ada", names={"ada": "X"}, details=("Adá King",))
    kept = "adam, ada-2, ada.b, my_ada, house:ada, ada/bots"
    assert plan.text(f"ADA, (ada), by:\tada. ADÁ KING; {kept}") == f"X, (X), by:\tX. X; {kept}"


def test_a_new_name_that_holds_the_old_one_is_not_replaced_again():
    plan = Plan(erasing=False, subject="ada", account="ada", names={"ada": "ada-"})
    assert plan.text(plan.text("by ada")) == "by ada-"
