import asyncio
import csv
import json

import pytest
import redis
from typer.testing import CliRunner

from salvo.cli.main import app
from salvo.server.local import LocalReplica
from salvo.server.store import keys
from salvo.server.store.competitions.rulings import RULINGS
from salvo.server.store.local.private import private_store
from support.access import call
from support.hand_ins import end_trial, submit
from support.wire import Wire, refused


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    with (
        private_store(tmp_path_factory.mktemp("store")) as url,
        LocalReplica("--hosting", "--web", "127.0.0.1:0", redis=url, house=False) as replica,
        redis.Redis.from_url(url) as store,
    ):
        yield replica, store


@pytest.fixture
def store(school):
    school[1].delete(keys.directory("roster"))
    return school[1]


@pytest.fixture
def address(school, store):
    return school[0].address


@pytest.fixture
async def admin(address):
    return await Wire.new(address, scopes=["SCOPE_ADMIN", "SCOPE_HOST"])


def students(numbers):
    return [{"name": f"Zoë Ñandú {n}", "email": f"zoe{n}@example.org", "id": f"00{n}"} for n in numbers]


async def imported(admin, rows, **fields):
    return list((await call(admin, "ImportRoster", rows=rows, **fields)).rows)


async def people(admin):
    return list((await call(admin, "ListRoster")).people)


async def test_importing_again_updates_and_adds_and_only_a_retry_repeats_the_tokens(admin):
    first = await imported(admin, students([1, 2]), request_id="r" * 16)
    assert await imported(admin, students([1, 2]), request_id="r" * 16) == first
    new, renamed = await imported(admin, [*students([3]), {"name": "王芳", "id": "001"}])
    assert new.token and (renamed.account, renamed.token) == (first[0].account, "")
    assert [(it.name, it.email) for it in await people(admin)] == [
        ("王芳", "zoe1@example.org"),
        ("Zoë Ñandú 2", "zoe2@example.org"),
        ("Zoë Ñandú 3", "zoe3@example.org"),
    ]


async def test_imports_that_race_make_each_account_once(admin):
    answers = await asyncio.gather(*(imported(admin, students(range(20))) for _ in range(4)))
    assert sum(bool(row.token) for rows in answers for row in rows) == len(await people(admin)) == 20


async def test_one_doubtful_row_leaves_no_account(admin, store):
    accounts = store.zcard(keys.ACCOUNTS)
    with refused("BAD_REQUEST") as seen:
        await imported(admin, [*students([1, 2]), {"name": "Zoë", "line": 9}])
    assert "Line 9" in seen[0].message
    assert (await people(admin), store.zcard(keys.ACCOUNTS)) == ([], accounts)


async def test_a_roster_holds_two_thousand_people(admin):
    assert len({row.account for row in await imported(admin, students(range(2000)))}) == 2000
    with refused("BAD_REQUEST"):
        await imported(admin, students([2000]))
    assert len(await people(admin)) == 2000


async def test_the_roster_follows_a_student_from_signing_in_to_a_working_bot(admin, address, store):
    [row] = await imported(admin, students([1]))
    student = Wire(address, row.account, row.token)

    async def state():
        [it] = await people(admin)
        return it.signed_in, list(it.players), it.last_hand_in_ms > 0, it.failing

    assert await state() == (False, [], False, False)
    await student.GetAccount()
    assert await state() == (True, [], False, False)
    await end_trial(admin, await submit(student, name="Zed"), faults=[{"kind": "crash", "message": "no"}])
    assert await state() == (True, ["Zed"], True, True)
    await end_trial(admin, made := await submit(student, b"# two", name="Zed"))
    assert await state() == (True, ["Zed"], True, False)
    benching = {"banned": False, "reason": "Crashes", "until_ms": 1 << 50, "version": made.version}
    store.hset(RULINGS, "zed", json.dumps(benching))
    assert await state() == (True, ["Zed"], True, True)
    with refused("FORBIDDEN"):
        await people(student)


async def test_what_is_personal_is_in_one_key_and_the_token_in_none(admin, store):
    [row] = await imported(admin, students([918273645]))
    read = {b"hash": store.hgetall, b"list": lambda key: store.lrange(key, 0, -1), b"string": store.get}
    stored = {key: f"{key} {read.get(store.type(key), str)(key)}" for key in store.scan_iter(count=10_000)}
    assert [key for key, text in stored.items() if "918273645" in text] == [keys.directory("roster")]
    assert not any(row.token in text for text in stored.values())


async def test_a_newer_roster_is_refused(admin, store):
    store.hset(keys.directory("roster"), "someone", json.dumps({"format": 2}))
    with refused("NEWER_FORMAT"):
        await imported(admin, students([1]))


def test_the_sheet_has_a_link_for_each_new_student(school, address, tmp_path):
    def run(*words):
        done = CliRunner().invoke(
            app, ["admin", "roster", *words, "--server", address], catch_exceptions=False
        )
        assert done.exit_code == 0, done.output
        assert done.stdout.startswith("\ufeff") == ("--csv" in words)
        return done.stdout.removeprefix("\ufeff").splitlines()

    file = tmp_path / "class.csv"
    file.write_text("Name;Email\nZoë;zoe@example.org\n")
    assert "salvo_" in run("import", str(file))[1]
    file.write_text("Name;Email\nZoë;zoe@example.org\n=1+1;sum@example.org\n")
    old, new = csv.DictReader(run("import", str(file), "--csv"))
    assert (old["name"], old["token"], old["link"]) == ("Zoë", "", "")
    assert new["link"] == f"{school[0].web_url}/account#token={new['token']}" and new["name"] != "=1+1"
    assert all("token" not in json.loads(line) for line in run("import", str(file), "--json"))
    assert [line.split()[1] for line in run("show")] == ["name", "Zoë", "=1+1"]
