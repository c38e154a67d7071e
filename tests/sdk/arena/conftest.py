import json
import signal
from textwrap import dedent, indent

import pytest
from typer.testing import CliRunner

from salvo.cli.main import app


@pytest.fixture
def salvo():
    """The command in this process; its workers are real ones."""

    def run(*arguments, status=0):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        if "--json" in arguments:
            done.objects = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def bot_file(tmp_path):
    def write(methods, name="mine.py"):
        head = "import asyncio, os, random, signal, sys, time\nfrom salvo.sdk import Bot, Ship\n"
        (tmp_path / name).write_text(head + "class Mine(Bot):\n" + indent(dedent(methods), "    "))
        return tmp_path / name

    return write
