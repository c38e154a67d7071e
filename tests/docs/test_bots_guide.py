"""The bot developer's guide is followed from top to bottom, in an empty folder."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from salvo import sdk
from support.pages import run_block

GUIDE = (Path(__file__).parents[2] / "docs/bots.md").read_text()


def test_the_guide_leads_to_a_bot_that_beats_hunter_on_a_server(server, tmp_path):
    variables = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "SALVO_SERVER": server.address,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    shown = ""
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```$", GUIDE, re.MULTILINE | re.DOTALL):
        if language == "python":
            (tmp_path / re.match(r"# (\w+\.py)\n", code)[1]).write_text(code)
        elif code != "salvo serve\n":  # The `server` fixture runs this one, on a free port.
            shown += run_block(code, language, tmp_path, **variables).stdout
    assert "3 passed" in shown and "pilot.py is stronger" in shown and "would fire at" in shown
    assert "20 of 20 games verified" in shown and len(re.findall(r"^\S+ won$", shown, re.MULTILINE)) == 2
    records = map(json.loads, (tmp_path / "online.jsonl").read_text().splitlines())
    # These games have no seed, so the bar leaves room for luck. The arena's verdict is the proof.
    assert sum(record["players"][record["winner"]] != "house:hunter" for record in records) >= 5


@pytest.mark.parametrize("name", ["Bot", "View", "Runner", "Client"])
def test_the_reference_lists_exactly_the_public_names(name):
    section = GUIDE.split(f"### {name}\n")[1].split("###")[0]
    listed = re.findall(r"`(\w+)", "".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)))
    assert set(listed) == {member for member in vars(getattr(sdk, name)) if not member.startswith("_")}
