"""What a policy sees of a view."""

import subprocess
import sys

from salvo.sdk import View
from salvo.sdk.env import observe


def test_each_mark_has_its_plane_and_each_kind_of_ship_its_count():
    observation = observe(View.from_picture("# # . x o", "russian"))
    assert observation["sea"][:, 0, :6].tolist() == [
        [0, 0, 0, 0, 0, 1],
        [0, 0, 1, 0, 1, 0],
        [0, 0, 0, 1, 0, 0],
        [1, 1, 0, 0, 0, 0],
    ]
    assert observation["afloat"].tolist() == [1, 2, 2, 4]


def test_observe_needs_neither_library_and_duel_names_the_extra():
    script = """
import sys
sys.modules.update(gymnasium=None, pettingzoo=None)
from salvo.sdk import View, env
print(env.observe(View.from_picture("o"))["sea"][0].sum())
env.duel()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "99\n" and done.stderr.endswith("Install Salvo with its extra `rl`.\n")
