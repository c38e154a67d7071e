"""The organiser's guide is followed from top to bottom, with its server on loopback."""

import csv
import os
import re
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from typer.testing import CliRunner

from salvo._child import child_process
from salvo.cli.main import app
from support.pages import blocks
from support.waiting import wait_until


@contextmanager
def serving(block):
    """The port of the server that the block starts."""
    block = block.replace("0.0.0.0:50051", "127.0.0.1:0").replace("salvo serve", "exec salvo serve")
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
        file.write_text(done.stdout)
        return done.stderr
    return done.output


def test_the_guide_leads_from_an_empty_server_to_the_final_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    start, *steps = (
        block.replace("salvo.example.org", "localhost") for block in blocks("organisers.md", "sh")
    )
    terminals = {f"# {who}": {"XDG_CONFIG_HOME": str(tmp_path / who)} for who in ("organiser", "student")}
    shown = ""
    with serving(start) as port:
        for step in steps:
            who, *lines = step.replace("50051", port).splitlines()
            for line in lines:
                if "CODE" in line:
                    line = line.replace("CODE", re.search(r"^code +(\S+)", shown, re.MULTILINE)[1])
                shown += type_line(line, terminals[who])
    assert re.search(r"^voided +3$", shown, re.MULTILINE) and "Not the student's own code" in shown
    season = {row["name"]: row for row in csv.DictReader(Path("autumn.csv").read_text().splitlines())}
    assert (season["ada-bot"]["games"], season["ada-bot"]["version"][:5]) == ("2", "code-")
    assert Path("autumn.jsonl").read_text().count('"ada-bot"') == 2
    final = list(csv.DictReader(Path("final.csv").read_text().splitlines()))
    assert len(final) == 3 and f"final: won by {final[0]['name']}" in shown
    games = sum(int(row["wins"]) for row in final)
    assert games >= 4 and f"{games} of {games} games verified" in shown
