import re

import psutil
import pytest

from support.command import running, salvo
from support.waiting import wait_until

BOT = """
import os, subprocess
from salvo.sdk import Bot

class Mine(Bot):
    def fire(self, view):
        print("pids", os.getpid(), subprocess.Popen(["sleep", "60"]).pid, "end")
        {move}
"""


@pytest.fixture
def play(user, fleet_file, tmp_path):
    def arguments(move):
        (tmp_path / "mine.py").write_text(BOT.format(move=move))
        return "play", "--fleet", fleet_file, "--against-bot", tmp_path / "mine.py"

    return arguments


def wait_until_gone(shown):
    def gone(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    pids = re.search(r"pids (\d+) (\d+) end", shown).groups()
    wait_until(lambda: all(map(gone, pids)))


def test_a_game_is_left_and_resumed_and_nothing_stays_running(play):
    command = play("return view.open_cells[-1]")
    left = salvo(*command, input="A1\nA2\n")
    assert re.search(r"my-Mine\S* fires at J10", left.stdout) and "--against-bot" in left.stderr
    wait_until_gone(left.stderr)
    resumed = salvo(*command, input="resign\n").stdout
    assert "Resuming" in resumed and "you resigned" in resumed


def test_the_full_screen_shows_a_fault_and_keeps_its_details_for_the_end(play):
    with running(*play("return 1 / 0"), terminal=True) as game:
        game.expect("YOUR TURN|Your bot failed")
        game.press("a1\r")
        wait_until(lambda: "Your bot failed: ZeroDivisionError" in game.text)
        assert "pids" not in game.text
        game.press("\x03")
        assert game.status() == 1
        assert "return 1 / 0" in game.text and "salvo replay" in game.text
        wait_until_gone(game.text)


def test_a_bot_that_dies_or_cannot_load_ends_the_command(play):
    assert "ended its process" in salvo(*play("os._exit(3)"), input="A1\nA2\n", status=1).stderr
    assert "SyntaxError" in salvo(*play("return ("), status=2).stderr
    assert "names the opponent" in salvo(*play("pass"), "--ladder", status=2).stderr


def test_the_screen_is_given_back_when_the_bot_dies(play):
    with running(*play("os._exit(3)"), terminal=True) as game:
        game.expect("YOUR TURN|ended its process")
        game.press("a1\r")
        assert game.status() == 1
        after_screen = game.text.rpartition("\x1b[?1049l")
        assert after_screen[1] and "ended its process" in after_screen[2] and "Traceback" not in game.text
