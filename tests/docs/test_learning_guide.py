"""The guide to training runs as it is written, with less training and fewer games."""

import os
import re
import sys
from pathlib import Path

import pytest

from salvo.server.local import LocalReplica
from support.pages import blocks, run_block
from support.sandbox import needs_sandbox

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("number", "printed"), [(0, r"Sunk in \d+ shots\n"), (1, r"(seat_. (won|lost)\n){2}")]
)
def test_each_loop_plays_to_the_end(number, printed, capsys):
    exec(blocks("learning.md", "python")[number], {})
    assert re.fullmatch(printed, capsys.readouterr().out)


@needs_sandbox
def test_the_learner_beats_random_and_passes_its_trial_as_a_hosted_bot(new_store, tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    [block] = blocks("learning.md", "sh")
    block = block.replace("--steps 3000", "--steps 500").replace("--games 200", "--games 20")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with new_store() as url, LocalReplica("--host-bots", redis=url, house=False) as replica:
        shown = run_block(block, "sh", tmp_path, PATH=path, SALVO_SERVER=replica.address).stdout
    assert float(re.search(r"Step 500: ([\d.]+) shots", shown)[1]) < 55
    assert "won 20 and house:random won 0" in shown and "passed its trial. ada-learner now plays" in shown
