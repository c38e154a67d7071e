"""Each bot lives as it would under `python bot.py`, and apart from the other."""

import json
import subprocess
import sys

import psutil

from support.waiting import wait_until

HEAD = "import os, pathlib, pickle\nfrom salvo.sdk import Bot\n"


def test_two_copies_of_a_folder_each_use_their_own_modules_even_late(salvo, bot_file, tmp_path):
    for folder, pick in (("old", 0), ("new", -1)):
        (tmp_path / folder / "heat").mkdir(parents=True)
        (tmp_path / folder / "heat/map.py").write_text(f"PICK = {pick}")
        fire = "def fire(self, view):\n  from heat.map import PICK\n  return view.open_cells[PICK]"
        bot_file(fire, f"{folder}/bot.py")
    games = tmp_path / "games"
    salvo("arena", tmp_path / "old/bot.py", tmp_path / "new/bot.py", "--games", 1, "--records", games)
    assert [shot["at"] for shot in json.loads(games.read_text())["shots"][:2]] == ["A1", "J10"]


def test_a_bot_that_plays_itself_holds_no_fleet_but_its_own(salvo, bot_file):
    bot = bot_file("""
        def fire(self, view):
            import gc
            from salvo.sdk import FleetConfirmed
            if not view.shots:
                held = [each for each in gc.get_objects() if type(each) is FleetConfirmed and each.fleet]
                assert {each.seat for each in held} == {view.seat}
            return view.open_cells[0]
    """)
    salvo("arena", bot, bot, "--games", 1)


def test_a_pickle_of_the_scripts_own_and_a_process_pool_work_and_leave_no_process(salvo, tmp_path):
    (bot := tmp_path / "pooled.py").write_text(f"""{HEAD}
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
HERE = pathlib.Path(__file__).parent
POOLS = []

class Model:
    pick = -1

class Pooled(Bot):
    offset = 0

    def think(self, model):
        with open(HERE / "pids", "a") as pids:
            print(os.getpid(), file=pids)
        return model.pick + self.offset

    def fire(self, view):
        if not view.shots:
            POOLS.extend(ProcessPoolExecutor(1, get_context(method)) for method in (None, "spawn"))
            model = pickle.loads((HERE / "model").read_bytes())
            assert [pool.submit(self.think, model).result() for pool in POOLS] == [1, 1]
        return view.open_cells[0]

if __name__ == "__main__":
    (HERE / "model").write_bytes(pickle.dumps(Model()))
""")
    subprocess.run([sys.executable, bot], check=True)
    salvo("score", bot, "--games", 1, "--param", "offset=2")
    pids = set(map(int, (tmp_path / "pids").read_text().split()))
    assert len(pids) == 2
    wait_until(
        lambda: all(p.info["status"] == "zombie" for p in psutil.process_iter(["status"]) if p.pid in pids)
    )


def test_numpy_is_seeded_in_a_bot_that_imports_it_late(salvo, bot_file):
    bot = bot_file("""
        def fire(self, view):
            import numpy
            return view.open_cells[numpy.random.randint(len(view.open_cells))]
    """)
    one, two = (salvo("score", bot, "--games", 3, "--seed", 1, "--json").objects for _ in range(2))
    assert one == two


def test_a_bot_that_ends_its_process_while_loading_is_refused(salvo, bot_file):
    assert "exited with status 3" in salvo("score", bot_file("os._exit(3)"), "--workers", 1, status=2).stderr
