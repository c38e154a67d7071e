"""What `salvo bot run` tells a bot's author beside the results."""

import re
from pathlib import Path

import pytest

from support import command

STUCK = """
import asyncio, time
from salvo.sdk import Bot

class Stuck(Bot):
    {kind} fire(self, view):
        while True: {wait}
"""

CHATTY = """
import sys
from salvo.sdk import Bot

class Chatty(Bot):
    def place(self, view):
        print("two", "lines\\nhere", file=sys.stderr)
        return ["A1-A5", "B1-B4", "C1-C3", "D1-D3", "E1-E2"]

    {kind} fire(self, view):
        print("fired", len(view.shots))
        return view.open_cells[0]

    def on_results(self, view):
        pass
"""


@pytest.mark.parametrize(
    ("kind", "wait"),
    [("def", "time.sleep(0.01)"), ("async def", "await asyncio.sleep(1)"), ("async def", "time.sleep(0.01)")],
)
def test_a_bot_that_loops_for_ever_is_shown_its_line(user, tmp_path, kind, wait):
    (tmp_path / "stuck.py").write_text(STUCK.format(kind=kind, wait=wait))
    clock = "--shot-time", 1, "--reserve", 0, "--on-timeout", "forfeit"
    done = command.salvo("bot", "run", tmp_path / "stuck.py", "--against", "house:random", *clock, status=1)
    assert "(timeout)" in done.stdout and done.stderr.count("fire() gave no answer in") == 1
    assert re.findall(r'File ".*/(.*)", line (\d+)', done.stderr) == [("stuck.py", "7")]


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_prints_carry_their_match_and_shot(user, salvo, kind):
    Path("chatty.py").write_text(CHATTY.format(kind=kind))
    done = salvo("bot", "run", "chatty.py", "--against", "house:random")
    match = re.search(r"^Match (\w+)", done.stdout, re.MULTILINE)[1]
    assert done.stdout.startswith(f"[{match} shot 1] fired 0\n[{match} shot 2] fired 1\n")
    assert f"[{match} place] two lines\n[{match} place] here\n" in done.stderr


def test_check_passes_ships_as_text_and_points_out_a_misspelt_method(tmp_path):
    (tmp_path / "chatty.py").write_text(CHATTY.format(kind="def"))
    done = command.salvo("bot", "check", tmp_path / "chatty.py", "--rules", "classic", "--workers", 1)
    assert "Chatty.on_results() is never called. Did you mean on_result()?" in done.stderr


def test_a_ladder_bot_is_shown_its_rating(user, salvo):
    done = salvo("bot", "run", "house:hunter", "--name", f"{user}-a", "--ladder", "--games", 1)
    assert re.search(r"Rating -?\d+ \(-?\d+ to \d+\) after 1 game", done.stderr)


def test_check_loads_the_bot_only_in_its_child(tmp_path):
    loaders = tmp_path / "loaders.txt"
    signing = f"import os\nwith open({str(loaders)!r}, 'a') as file: print(os.getpid(), file=file)\n"
    (tmp_path / "signing.py").write_text(signing + CHATTY.format(kind="def"))
    done = command.salvo("bot", "check", tmp_path / "signing.py", "--rules", "classic", "--workers", 1)
    assert done.stderr.count("Did you mean on_result()?") == 1
    assert len(set(loaders.read_text().split())) == 1
