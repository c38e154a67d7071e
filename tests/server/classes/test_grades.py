"""From hand-ins to the grade sheet, by the commands that an organiser types."""

import asyncio
import csv
import json

import pytest
from typer.testing import CliRunner

from salvo.cli.main import app
from salvo.server.local import LocalReplica
from support.access import call
from support.hand_ins import end_trial, submit
from support.league import connected, record
from support.waiting import until
from support.wire import Wire

NAMES = ["Zoë Müller", "=1+1", "山田\u3000太郎", "Never Came", "Copy Cat"]


class Course:
    async def open(self, address, store_url):
        self.address, self.store_url = address, store_url
        self.teacher = await Wire.new(address, scopes=["SCOPE_ADMIN"])
        self.host = await Wire.new(address, scopes=["SCOPE_HOST"])
        rows = [{"name": name, "id": f"00{number}"} for number, name in enumerate(NAMES)]
        made = await call(self.teacher, "ImportRoster", rows=rows, request_id="the-class-of-this-test")
        self.students = [Wire(address, row.account, row.token) for row in made.rows]

    async def hand_in(self, student, name, data=b"# one", **log):
        made = await submit(student, data, name=name)
        await end_trial(self.host, made, **log)
        return made.version

    async def run(self, line, status=0):
        words = [*line.split(), "--server", self.address, "--token", self.teacher.token]
        done = await asyncio.to_thread(CliRunner().invoke, app, words, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    async def grades(self, options=""):
        return list(map(json.loads, (await self.run(f"admin grades --json {options}")).stdout.splitlines()))


@pytest.fixture
async def course(new_store):
    with new_store() as url, LocalReplica("--hosting", redis=url, house=False) as replica:
        await (course := Course()).open(replica.address, url)
        yield course


async def test_a_ladders_sheet_has_each_student_once_and_opens_as_text(course):
    zoe, formula, yamada, _, cat = course.students
    for student, name in (zoe, "strong"), (zoe, "second"), (formula, "weak"), (cat, "copied"):
        await call(student, "CreatePlayer", name=name)
    unplayed = await course.hand_in(yamada, "unplayed")
    await course.run("admin season open autumn --reason test")
    order = ["guest", "copied", "strong v2", "second", "weak"]
    async with connected(course.store_url) as store:
        await record(store, 1, [(a, b) for n, a in enumerate(order) for b in order[n + 1 :]] * 5)
    await course.run("admin ban copied --reason test")
    await course.run("admin season open spring --reason test")

    rows = await course.grades("--season autumn")
    assert [(it["player"], it["version"], it["place"], it["games"], it["wins"]) for it in rows] == [
        ("strong", "v2", 1, 20, 10),
        ("weak", None, 2, 20, 0),
        ("unplayed", unplayed, None, 0, 0),
        (None, None, None, 0, 0),
        ("copied", None, None, 20, 15),
    ]
    assert rows[0]["low"] < rows[0]["rating"] < rows[0]["high"] and rows[3]["rating"] is None
    assert not any(row["place"] for row in await course.grades())

    sheet = (await course.run("admin grades --season autumn --csv")).stdout_bytes
    assert sheet.startswith(b"\xef\xbb\xbf")
    cells = list(csv.DictReader(sheet.decode("utf-8-sig").splitlines()))
    assert list(cells[0]) == list(rows[0])
    assert [(it["name"], it["id"], it["place"]) for it in cells[:3]] == [
        ("Zoë Müller", "'000", "1"),
        ("'=1+1", "'001", "2"),
        (NAMES[2], "'002", ""),
    ]


async def test_one_command_holds_a_tournament_of_each_students_last_accepted_bot(course):
    zoe, formula, yamada, absent, cat = course.students
    await course.hand_in(zoe, "draft")
    assert "needs two students" in (await course.run("tournament create final --roster", 2)).stderr
    played = await course.hand_in(zoe, "alpha")
    await course.hand_in(zoe, "draft", b"# broken", faults=[{"kind": "crash"}])
    await course.hand_in(formula, "bravo")
    await call(formula, "StopBot", name="bravo")
    await course.hand_in(cat, "copied")
    await course.hand_in(await Wire.new(course.address), "guest")
    last = await submit(yamada, name="charlie")
    await course.run("admin ban copied --reason test")
    await course.run("admin deadline now --reason test")
    assert "still on trial: charlie" in (await course.run("tournament create final --roster", 2)).stderr
    await end_trial(course.host, last)

    told = (await course.run("tournament create final --roster")).stderr
    assert absent.name in told and "banned: copied" in told and "again: bravo" in told and "open" not in told
    await course.run("tournament create final --roster")
    entrants = (await call(course.teacher, "ListEntrants", name="final")).entrants
    assert sorted(it.name for it in entrants) == ["alpha", "bravo", "charlie"]

    async def played_out():
        """The name that comes later in the alphabet resigns."""
        for match in (await call(course.teacher, "ListMatches")).matches:
            await Wire(course.address, max(match.players), course.host.token).Resign(match_id=match.id)
        return (await call(course.teacher, "GetTournament", name="final")).tournament.winner

    assert await until(played_out) == "alpha"
    await course.hand_in(course.teacher, "alpha", b"# after the final")
    rows = await course.grades("--tournament final")
    assert [(it["player"], it["place"], it["games"], it["wins"], it["points"]) for it in rows[:4]] == [
        ("alpha", 1, 2, 2, rows[2]["points"] + 2),
        ("bravo", 2, 2, 1, rows[2]["points"] + 1),
        ("charlie", 3, 2, 0, rows[2]["points"]),
        (None, None, 0, 0, 0),
    ]
    assert rows[0]["version"] == played and rows[4]["place"] is None

    await course.run("tournament disqualify final alpha --reason test")
    assert [it["place"] for it in await course.grades("--tournament final")] == [None, 1, 2, None, None]
    await course.run("tournament set-result final bravo charlie 0-0 --reason test")
    assert [it["place"] for it in await course.grades("--tournament final")] == [None, 1, 1, None, None]
