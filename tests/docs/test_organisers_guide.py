"""The organiser's guide is followed from top to bottom, by a class of 30 on a server on loopback."""

import csv
import itertools
import json
import os
import re
import shlex
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import HTTPCookieProcessor, HTTPSHandler, ProxyHandler, build_opener

import pytest
import typer
from typer.testing import CliRunner

from salvo._child import child_process
from salvo.cli.commands.bots.submit import submit
from salvo.cli.main import app
from salvo.sdk import Refusal
from support.pages import blocks
from support.sandbox import needs_sandbox
from support.waiting import wait_until

QUICK_BOT = Path(__file__).parents[2] / "examples/hunter.js"  # It starts far sooner than a Python bot.
NAMES = itertools.product(
    ["Zoë", "José", "Маша", "芳", "Ada", "Ada"], ["Okafor", "Müller", "O'Neill", "Nguyễn", "王"]
)
CLASS = [(first, last, f"s{n}@students.example.org", f"00731{n:02}") for n, (first, last) in enumerate(NAMES)]


@contextmanager
def serving(block):
    """The port of the server that the block starts."""
    with socket.create_server(("127.0.0.1", 0)) as free:  # The links must name the site's port.
        block = block.replace("8051", str(free.getsockname()[1]))
    block = (
        block.replace("0.0.0.0", "127.0.0.1").replace("50051", "0").replace("salvo serve", "exec salvo serve")
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment, log = {**os.environ, "PATH": path, "SALVO_METRICS": "127.0.0.1:0"}, Path("serve.log")
    with (
        log.open("wb") as output,
        child_process(
            ["sh", "-ec", block], env=environment, stdout=output, stderr=subprocess.STDOUT
        ) as shell,
    ):
        listening = re.compile(r'"listen": ?"127\.0\.0\.1:(\d+)"')
        wait_until(lambda: listening.search(log.read_text()) or shell.poll() is not None)
        assert shell.poll() is None, log.read_text()
        yield listening.search(log.read_text())[1]


def type_line(line, environment):
    """What a shell would do with the line, without the cost of a process for each."""
    command, *words = shlex.split(line)
    if command == "export":
        environment.update(word.split("=") for word in words)
        return ""
    assert command == "salvo"
    redirect, file = (words.pop(-2), Path(words.pop())) if {"<", ">"} & {*words} else ("", None)
    given = file.read_text() if redirect == "<" else None
    done = CliRunner().invoke(app, words, input=given, env=environment, catch_exceptions=False)
    assert done.exit_code == 0, f"{line}\n{done.output}"
    if redirect == ">":
        file.write_bytes(done.stdout_bytes)
        return done.stderr
    return done.output


def open_link(link):
    """What the Account page does with a sign-in link. The page is that of the account."""
    site, token = link.split("/account#token=")
    browser = build_opener(
        ProxyHandler({}),
        HTTPCookieProcessor(),
        HTTPSHandler(context=ssl.create_default_context(cafile="class.pem")),
    )
    with browser.open(f"{site}/account/sign-in", f"token={token}".encode(), timeout=30) as page:
        return page.read().decode()


def sheet(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


class Term:
    """Types the guide's snippets, and does what its comments leave to the students and to time."""

    def __init__(self, folder, port):
        self.port, self.shown = port, ""
        self.terminals = {
            f"# {who}": {"XDG_CONFIG_HOME": str(folder / who)} for who in ("organiser", "student")
        }

    def follow(self, block, meanwhile=()):
        who, *lines = block.replace("50051", self.port).splitlines()
        for line in lines:
            if line.startswith("#"):
                next(meanwhile)()
                continue
            if re.search("TOKEN|brisk-otter", line):
                first = sheet("sign-ins.csv")[0]
                line = line.replace("TOKEN", first["token"]).replace("brisk-otter", first["account"])
            self.shown += type_line(line, self.terminals[who])

    def hand_in(self, student, file):
        where = {"server": f"localhost:{self.port}", "tls_ca": Path("class.pem"), "token": student["token"]}
        with suppress(typer.Exit):
            submit(Path(file), f"{student['account']}-bot", **where)

    def do_the_assignment(self, block):
        """The first student follows the guide. Of the last four bots, one breaks and one never works."""
        self.follow(block)
        _, *diligent, breaks, fails, idle, _ = sheet("sign-ins.csv")
        Path("broken.py").write_text(Path("pilot.py").read_text().replace("view.hits", "1 / 0"))
        with ThreadPoolExecutor(30) as laptops:
            list(laptops.map(self.hand_in, [breaks, *diligent], ["pilot.py", *[QUICK_BOT] * len(diligent)]))
            list(laptops.map(self.hand_in, [breaks, fails], ["broken.py"] * 2))
        assert idle["account"] in open_link(idle["link"])

    def reach_the_deadline(self):
        self.follow("# organiser\nsalvo admin deadline now --reason test")
        self.follow("# organiser\nsalvo admin roster show --json > roster.jsonl")
        with pytest.raises(Refusal, match="closed"):
            self.hand_in(sheet("sign-ins.csv")[-1], "pilot.py")


def test_the_organisers_steps_fit_on_one_screen():
    assert len("".join(blocks("organisers.md", "sh")[:2]).splitlines()) <= 24


@needs_sandbox
@pytest.mark.timeout(300)
def test_the_guide_takes_a_class_of_thirty_from_its_list_to_its_grade_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{last};{first};{email};{number}" for first, last, email, number in CLASS]
    Path("class.csv").write_text(
        "\n".join(["Programming 1", "", "Surname;First name;Email address;ID number", *rows])
    )
    start, path, assignment, *rest = (
        block.replace("salvo.example.org", "localhost").replace("--games 10", "--games 1 --rounds 2")
        for block in blocks("organisers.md", "sh")
    )
    with serving(start) as port:
        term = Term(tmp_path, port)
        term.follow(path, iter([lambda: term.do_the_assignment(assignment), term.reach_the_deadline]))
        for block in rest:
            term.follow(block)
        term.follow("# organiser\nsalvo admin grades --tournament final --csv > corrected.csv")

    roster = [json.loads(line) for line in Path("roster.jsonl").read_text().splitlines()]
    assert [(it["signed_in"], bool(it["last_hand_in_ms"]), it["failing"]) for it in roster] == [
        *[(True, True, False)] * 26,
        *[(True, True, True)] * 2,
        (True, False, False),
        (False, False, False),
    ]
    grades = sheet("grades.csv")
    assert [(row["name"], row["email"], row["id"]) for row in grades] == [
        (f"{first} {last}", email, f"'{number}") for first, last, email, number in CLASS
    ]
    entrants, absentees = grades[:27], grades[27:]
    assert entrants[-1]["version"] == entrants[0]["version"] != "", "the version before a broken one plays"
    assert all(1 <= int(row["place"]) <= 27 for row in entrants) and not any(
        row["place"] for row in absentees
    )
    assert sum(int(row["games"]) for row in entrants) == 2 * 26 and "26 of 26 games verified" in term.shown
    assert sheet("autumn.csv")[0]["player"] == "pilot-at-home"
    assert [row["account"] for row in sheet("corrected.csv")] == [row["account"] for row in grades[1:]]
    public = Path("serve.log").read_text() + Path("final.jsonl").read_text()
    assert not re.search("Okafor|students.example|00731", public)
