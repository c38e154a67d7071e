import re
import shutil
import subprocess
from pathlib import Path

import pytest

from salvo.host import trial as trials
from salvo.host.confined_bot import BotSettings
from salvo.sdk import View
from salvo.server.engine.rules import rules_named
from tests.support.command import objects, salvo
from tests.support.sandbox import needs_sandbox

EXAMPLES = Path(__file__).parents[3] / "examples"
FIRST_OPEN_SQUARE = r"""
#include <stdio.h>
#include <string.h>
int main(void) {
    static char line[1 << 17];
    while (fgets(line, sizeof line, stdin)) {
        char at[4] = "";
        sscanf(strstr(line, "\"open_cells\""), "\"open_cells\": [\"%3[A-Z0-9]", at);
        printf("{\"at\": \"%s\"}\n", at);
        fflush(stdout);
    }
}
"""


async def tried(folder, run="bot.py", params=(), rules=("classic",)):
    return await trials.trial(folder, run, params, map(rules_named, rules), BotSettings())


@needs_sandbox
async def test_a_python_bot_with_numpy_data_and_parameters_passes(python_bundle):
    folder = python_bundle(
        """
        step = 1
        async def fire(self, view): return view.open_cells[int(numpy.loadtxt("index.txt"))]
        def on_result(self, view): print(view.rules.name, self.step)
        """,
        head="import numpy",
    )
    (folder / "index.txt").write_text("0")
    log = await tried(folder, params=["step=3"], rules=["classic", "russian"])
    assert not log.faults
    assert log.text.splitlines() == ["classic 3"] * 4 + ["russian 3"] * 4


@needs_sandbox
async def test_a_node_bot_passes(tmp_path):
    shutil.copy(EXAMPLES / "hunter.js", tmp_path)
    assert not (await tried(tmp_path, "exec:node hunter.js")).faults


@needs_sandbox
async def test_a_compiled_bot_passes(tmp_path):
    subprocess.run(["cc", "-xc", "-", "-o", tmp_path / "bot"], input=FIRST_OPEN_SQUARE, text=True, check=True)
    assert not (await tried(tmp_path, "exec:./bot")).faults


@needs_sandbox
async def test_a_crash_comes_with_its_traceback_and_position(python_bundle):
    log = await tried(
        python_bundle("def fire(self, view): return view.open_cells[0 // (3 - len(view.shots))]")
    )
    (fault,) = log.faults
    assert fault.kind == "crash" and 'File "bot.py", line 5' in fault.message
    assert len(View.from_picture(fault.message.partition("from_picture):\n")[2], "classic").shots) == 3


@needs_sandbox
@pytest.mark.parametrize(
    ("head", "fire", "kind", "words"),
    [
        ("import no_such_package", "pass", "crash", ["'no_such_package'", "numpy and salvo.sdk"]),
        ("", "return 'A1'", "illegal", ["fired at before"]),
        ("", "open('notes.txt', 'w')", "crash", ["may write no file"]),
        ("", "print('bye'); os._exit(7)", "crash", ["exit status 7", "bye"]),
    ],
)
async def test_a_failure_names_its_cause(python_bundle, head, fire, kind, words):
    (fault,) = (await tried(python_bundle(f"def fire(self, view): {fire}", head))).faults
    assert fault.kind == kind
    assert [word for word in words if word not in fault.message] == []


async def test_an_interpreter_that_is_not_listed_is_refused_with_those_that_are(tmp_path):
    (fault,) = (await tried(tmp_path, "exec:perl bot.pl")).faults
    assert "'perl'" in fault.message and "python3" in fault.message


@needs_sandbox
async def test_a_long_trial_ends_early_and_passes(python_bundle, monkeypatch):
    monkeypatch.setattr(trials, "ENOUGH_SECONDS", 0)
    log = await tried(python_bundle("def fire(self, view): print('shot'); return 'A1'"))
    assert (log.text, list(log.faults)) == ("shot\n", [])


@needs_sandbox
def test_bot_check_plays_the_trial_on_what_would_be_handed_in(python_bundle):
    folder = python_bundle("def fire(self, view): return view.open_cells[aim.FIRST]", head="import aim")
    (folder / "aim.py").write_text("FIRST = 0")
    check = ("bot", "check", "--sandbox", "--rules", "classic", "--json")
    (passed,) = objects(salvo(*check, folder))
    assert (passed["passed"], passed["games"]) == (True, 4)
    assert re.search(r"slowest shot took (under 1|[1-9]\d*) ms", salvo(*check[:-1], folder).stdout)
    (alone,) = objects(salvo(*check, folder / "bot.py", status=1))
    assert "No module named 'aim'" in alone["faults"][0]["message"]
