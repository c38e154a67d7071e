"""Running the commands that the documentation shows."""

import os
import re
import subprocess
from pathlib import Path


def blocks(page, language):
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def run_block(block, shell, cwd, **variables):
    environment = {**os.environ, "no_proxy": "127.0.0.1", **variables}
    done = subprocess.run(
        [shell, "-ec", block], cwd=cwd, env=environment, capture_output=True, text=True, timeout=110
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done
